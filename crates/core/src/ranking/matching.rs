//! How well a record itself matches, from 0 to 1: the branches' scores on one scale, and weighted.

use super::facts::{Facts, Findings};
use super::joined::Entry;
use crate::options::{Ranking, Signal};
use crate::top_k::Candidate;

/// The dense branch's weight beside that of keywords which cover the whole query.
const MEANING_WEIGHT: f64 = 0.25;
/// Without coverage, keywords weigh 0.6 of the whole.
const FIXED_KEYWORD_WEIGHT: f64 = 1.5 * MEANING_WEIGHT;
/// A list's scale spans at least this share of its best score, so that near-ties stay near-ties.
const NARROWEST_SPAN: f64 = 0.2;

pub(super) struct Matching {
    /// What each branch gives for each rank. Rank 0, for a record that it did not find, gives 0.
    by_rank: [Vec<f64>; 2],
}

impl Matching {
    pub fn new(findings: &Findings<impl Facts>, ranking: &Ranking) -> Self {
        let [sparse, dense] = &findings.lists;
        let coverage = match sparse.first().zip(findings.keywords.as_ref()) {
            None => 0.0,
            Some(_) if !ranking.uses(Signal::Coverage) => FIXED_KEYWORD_WEIGHT,
            Some((best, keywords)) => keywords.coverage(best.score()),
        };
        let meaning = if dense.is_empty() { 0.0 } else { MEANING_WEIGHT };
        let weights = [coverage, meaning].map(|weight| weight / (coverage + meaning));

        // A scale starts at the most that a record outside the list could have scored.
        let last = |list: &[Candidate]| list.last().map_or(0.0, |last| f64::from(last.score()));
        let is_cut = sparse.len() == findings.list_length;
        let floors = [if is_cut { last(sparse) } else { 0.0 }, last(dense)];
        let by_rank = std::array::from_fn(|branch| {
            let (list, weight) = (&findings.lists[branch], weights[branch]);
            let mut shares = Vec::with_capacity(1 + list.len());
            shares.push(0.0);
            if ranking.uses(Signal::Scores) {
                shares.extend(scaled(list, floors[branch]).map(|share| weight * share));
            } else {
                let share = |rank| (ranking.rrf_k + 1.0) / (ranking.rrf_k + rank as f64);
                shares.extend((1..=list.len()).map(|rank| weight * share(rank)));
            }
            shares
        });
        Self { by_rank }
    }

    /// The shares of an entry's match that come from the keywords and from the vector.
    #[inline(always)]
    pub fn of(&self, entry: Entry) -> [f64; 2] {
        std::array::from_fn(|branch| self.by_rank[branch][usize::from(entry.ranks[branch])])
    }
}

/// The list's scores on a scale from 1 for the best to 0 at `floor`.
fn scaled(list: &[Candidate], floor: f64) -> impl Iterator<Item = f64> {
    let best = list.first().map_or(0.0, |best| f64::from(best.score()));
    let span = (best - floor).max(NARROWEST_SPAN * best.abs()).max(f64::MIN_POSITIVE);
    list.iter().map(move |candidate| 1.0 - (best - f64::from(candidate.score())) / span)
}
