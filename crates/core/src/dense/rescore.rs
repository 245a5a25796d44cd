//! Turns distances between codes into exact scores, for just the records that need it.

use super::rounded::ScaledVector;
use super::vectors::Vectors;
use crate::ids::{Position, Row};
use crate::kernel::{Kernel, fetch};
use crate::metric::Metric;
use crate::top_k::{Candidate, TopK};
use crate::work::Work;

/// Records whose vectors are fetched at once. They must fit the L1 cache.
const FETCHED_AT_ONCE: usize = 24;

/// A record and a lower bound on its distance, packed so that nearer sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Estimate(u64);

impl Estimate {
    #[inline(always)]
    pub fn new(distance: f32, position: Position) -> Self {
        let distance = if distance > 0.0 { distance } else { 0.0 };
        Self(u64::from(distance.to_bits()) << 32 | u64::from(position.0))
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn position(self) -> Position {
        Position(self.0 as u32)
    }
}

/// How many of a beam's nodes may be rescored. The rest only guide the walk.
pub(super) fn contenders(k: usize) -> usize {
    2 * k + 8
}

/// The distance beyond which nothing can enter `best`, with room for rounding.
pub(super) fn max_distance(best: &TopK, metric: Metric) -> f32 {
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
    query: ScaledVector,
    (kernel, metric): (Kernel, Metric),
    locate: impl Fn(Position) -> (&'a Vectors, Row),
    best: &mut TopK,
) {
    let score_all = |estimates: &[Estimate], best: &mut TopK| {
        kernel.vectorized(
            #[inline(always)]
            || {
                for batch in estimates.chunks(FETCHED_AT_ONCE) {
                    let places = || batch.iter().map(|estimate| locate(estimate.position()));
                    fetch(places().map(|(vectors, row)| vectors.nodes_of(row)));
                    fetch(places().map(|(vectors, row)| vectors.first_of_row(row)));
                    for (estimate, (vectors, row)) in batch.iter().zip(places()) {
                        let score = vectors.score_row(query, row);
                        best.push(Candidate::new(score, estimate.position()));
                    }
                }
            },
        );
        best.tighten();
        Work { dense_bytes: estimates.len() * size_of_val(query.values), ..Work::default() }
            .record();
    };
    let k = best.k();
    if estimates.len() > k {
        estimates.select_nth_unstable(k);
        score_all(&estimates[..k], best);
        let limit = max_distance(best, metric);
        estimates.drain(..k);
        estimates.retain(|estimate| estimate.distance() <= limit);
    }
    if !estimates.is_empty() {
        score_all(estimates, best);
    }
    estimates.clear();
}
