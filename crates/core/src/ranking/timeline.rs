//! Puts first the records that a query asks for by their time.

use super::explanation::Explanation;
use super::facts::{Facts, Findings, Need};
use super::hit::BranchHit;
use super::joined::Ranked;

/// The answer to a query that names only a time: that time's records, newest first. They take
/// turns with any records that mention the date, such as a note of an appointment.
pub(super) fn of_time_alone(findings: &Findings<impl Facts>) -> Vec<Ranked> {
    findings.facts.announce(Need::Record, findings.lists[0].iter().map(|own| own.position()));
    let words = findings.keywords.iter().flat_map(|keywords| &keywords.all_terms.counts);
    let has_all =
        |position| words.clone().all(|&(term, _)| findings.facts.has_term(position, term));
    let mut mentions = findings.lists[0]
        .iter()
        .zip(1..)
        .map(|(own, rank)| (own.position(), Some(BranchHit { rank, score: own.score() })))
        .filter(|(position, _)| has_all(*position) && !findings.newest.contains(position));
    let mut order = Vec::new();
    for &position in &findings.newest {
        order.extend([(position, None)].into_iter().chain(mentions.next()));
    }
    let ranked = order.into_iter().chain(mentions).zip(1..).map(|((position, sparse), place)| {
        let time = 1.0 / f64::from(place);
        let explanation = Explanation { time, ..Explanation::of_match([0.0; 2]) };
        Ranked { position, score: time, explanation, places: [sparse, None] }
    });
    ranked.collect()
}

/// Lifts the newest matches above all others, each by a share that takes it past the next.
pub(super) fn put_latest_first(
    ranked: &mut Vec<Ranked>,
    findings: &Findings<impl Facts>,
    collapses_copies: bool,
) {
    /// How far each stands above the hit behind it.
    const LEAD: f64 = 1.1;
    let best = ranked.first().map_or(0.0, |first| first.score);
    for &position in findings.newest.iter().rev() {
        let explanation = Explanation::of_match([0.0; 2]);
        let unranked = Ranked { position, score: 0.0, explanation, places: [None; 2] };
        let text = collapses_copies.then(|| findings.facts.fingerprint(position));
        ranked.retain(|own| {
            own.position == position
                || text.is_none_or(|text| text != findings.facts.fingerprint(own.position))
        });
        let place = ranked.iter().position(|own| own.position == position);
        let mut own = place.map_or(unranked, |place| ranked.remove(place));
        let score = LEAD * ranked.first().map_or(best, |first| first.score);
        let per_share =
            Explanation { time: 1.0, ..own.explanation }.score() - own.explanation.score();
        if own.score < score / LEAD && per_share.is_normal() {
            (own.explanation.time, own.score) = ((score - own.score) / per_share, score);
        }
        ranked.insert(ranked.partition_point(|other| other.score > own.score), own);
    }
}
