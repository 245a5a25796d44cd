//! Turns distances between codes into exact scores, for just the records that need it.

use super::kernel::{Kernel, fetch};
use super::{Scaled, Vectors};
use crate::top_k::{Candidate, TopK};
use crate::{Metric, Work};

/// Records whose vectors are fetched at once. They must fit the L1 cache.
const FETCHED_AT_ONCE: usize = 24;

/// A record and a lower bound on its distance, packed so that nearer sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Estimate(u64);

impl Estimate {
    #[inline(always)]
    pub fn new(distance: f32, position: u32) -> Self {
        let distance = if distance > 0.0 { distance } else { 0.0 };
        Self(u64::from(distance.to_bits()) << 32 | u64::from(position))
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn position(self) -> u32 {
        self.0 as u32
    }
}

/// The distance beyond which nothing can enter `best`, with room for rounding.
pub(super) fn reach(best: &TopK, metric: Metric) -> f32 {
    match (best.floor_score(), metric) {
        (None, _) => f32::INFINITY,
        (Some(cosine), Metric::Cosine) => (2.0 - 2.0 * cosine + 1e-4).sqrt(),
        // Below 1e-18, squares underflow and unequal distances tie at zero.
        (Some(negated), Metric::L2) => -negated * 1.0001 + 1e-18,
    }
}

/// Scores the k most promising records, then any other that could still beat the k-th.
pub(crate) fn rescore<'a>(
    estimates: &mut Vec<Estimate>,
    query: Scaled,
    (kernel, metric): (Kernel, Metric),
    locate: impl Fn(u32) -> (&'a Vectors, u32),
    best: &mut TopK,
) {
    let score_all = |estimates: &[Estimate], best: &mut TopK| {
        kernel.vectorized(
            #[inline(always)]
            || {
                for batch in estimates.chunks(FETCHED_AT_ONCE) {
                    let places = || batch.iter().map(|estimate| locate(estimate.position()));
                    fetch(places().map(|(vectors, row)| vectors.nodes_of_row.get(row)));
                    fetch(places().map(|(vectors, row)| vectors.first_of_row(row)));
                    for (estimate, (vectors, row)) in batch.iter().zip(places()) {
                        best.push(Candidate::new(
                            vectors.score_row(query, row),
                            estimate.position(),
                        ));
                    }
                }
            },
        );
        best.tighten();
        Work { dense_bytes: estimates.len() * size_of_val(query.values), ..Work::default() }.note();
    };
    let k = best.k();
    if estimates.len() > k {
        estimates.select_nth_unstable(k);
        score_all(&estimates[..k], best);
        let reach = reach(best, metric);
        estimates.drain(..k);
        estimates.retain(|estimate| estimate.distance() <= reach);
    }
    if !estimates.is_empty() {
        score_all(estimates, best);
    }
    estimates.clear();
}
