//! The `classic` ranking: reciprocal rank fusion (Cormack et al., 2009), recency and importance.

use super::joined::Joined;
use super::priors::Priors;
use super::{Findings, Ranked, Ranking, best_first};
use crate::Explanation;
use crate::segment::Signals;

/// The best `count` of both lists, best first.
pub(super) fn rank(findings: &Findings, ranking: &Ranking, count: usize) -> Vec<Ranked> {
    let joined = Joined::new(findings.lists, 0);
    let entries = &joined.entries;
    // A loop of nothing but loads keeps many cache misses in flight.
    let signals: Vec<Signals> =
        entries.iter().map(|entry| findings.scope.signals_at(entry.position)).collect();
    let priors = Priors::new(ranking, findings.now_ms);
    let share = |rank: u16| if rank > 0 { 1.0 / (ranking.rrf_k + f64::from(rank)) } else { 0.0 };
    let explain = |index: usize| Explanation {
        recency_factor: priors.recency(signals[index]),
        importance_factor: priors.importance(signals[index]),
        ..Explanation::of_match(entries[index].ranks.map(share))
    };
    let key = |index| (priors.sort_key(&explain(index), signals[index]), entries[index].position);
    let ranked = best_first((0..entries.len()).map(key), count).map(|index| {
        let (position, explanation) = (entries[index].position, explain(index));
        Ranked { position, score: explanation.score(), explanation, places: joined.places(index) }
    });
    ranked.collect()
}
