//! Lets one record stand for all that have its text.

use std::collections::HashSet;

use super::facts::{Facts, Findings, Need};
use super::joined::Ranked;
use crate::ids::Position;
use crate::top_k::Candidate;

/// The branches' lists, with each record exchanged for its copy of the greatest `merit`, whose second
/// part breaks ties; of equals, the one that was added last.
pub(super) fn best_of_each(
    findings: &Findings<impl Facts>,
    merit: impl Fn(Position) -> (f64, i64),
) -> [Vec<Candidate>; 2] {
    let listed = findings.lists.iter().flatten().map(|candidate| candidate.position());
    findings.facts.announce(Need::Copies, listed);
    let exchanged = |candidate: &Candidate| {
        let copies = findings.facts.copies(candidate.position()).map(|copy| (merit(copy), copy));
        let best =
            copies.max_by(|a, b| a.0.0.total_cmp(&b.0.0).then((a.0.1, a.1).cmp(&(b.0.1, b.1))));
        best.map_or(*candidate, |(_, position)| Candidate::new(candidate.score(), position))
    };
    findings.lists.each_ref().map(|list| list.iter().map(exchanged).collect())
}

/// Drops each record whose text an earlier one has. The lists have none such, but neighbours may.
pub(super) fn keep_first(ranked: &mut Vec<Ranked>, facts: &impl Facts) {
    let mut seen = HashSet::with_capacity(ranked.len());
    ranked.retain(|ranked| seen.insert(facts.fingerprint(ranked.position)));
}
