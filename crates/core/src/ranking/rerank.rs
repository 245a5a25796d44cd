//! Multiplies the best scores by a reranker's opinion of those records.

use super::facts::{Facts, Findings, Need};
use super::joined::Ranked;
use crate::error::Result;
use crate::features::Direction;
use crate::ids::Position;
use crate::options::Reranker;
use crate::text::Analyzer;

/// The logarithm of the factor between two records whose scores from the reranker are one standard
/// deviation apart.
const WEIGHT: f64 = 0.4;
/// A passage starts with this many of the last words of the turn before, which it may answer.
const CONTEXT_WORDS: usize = 20;
/// The most bytes of those words, as some scripts have no spaces.
const CONTEXT_BYTES: usize = 300;
/// Of a longer text, the reranker reads this much around the place that matched.
const PASSAGE_BYTES: usize = 2_000;

/// Reorders `ranked`. No factor is below 1, so these records stay ahead of those that follow.
pub(super) fn apply(
    ranked: &mut [Ranked],
    findings: &Findings<impl Facts>,
    reranker: &Reranker,
) -> Result<()> {
    if ranked.len() < 2 {
        return Ok(());
    }
    let (facts, positions) = (&findings.facts, ranked.iter().map(|ranked| ranked.position));
    facts.announce(Need::Neighbours, positions.clone());
    facts.announce(Need::Record, positions.filter_map(|position| turn_before(position, facts)));
    let passages = Vec::from_iter(ranked.iter().map(|ranked| passage(ranked, findings)));
    let scores = reranker.score(findings.text, &Vec::from_iter(passages.iter().map(|p| &**p)))?;
    let (scores, count) = (scores.iter().map(|&score| f64::from(score)), scores.len() as f64);
    let mean = scores.clone().sum::<f64>() / count;
    let deviation =
        (scores.clone().map(|score| (score - mean).powi(2)).sum::<f64>() / count).sqrt();
    let least = scores.clone().fold(f64::INFINITY, f64::min);
    for (ranked, score) in ranked.iter_mut().zip(scores) {
        let factor = (WEIGHT * (score - least) / deviation.max(f64::MIN_POSITIVE)).exp();
        ranked.explanation.rerank_factor = factor;
        ranked.score *= factor;
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

fn passage(ranked: &Ranked, findings: &Findings<impl Facts>) -> String {
    let text = findings.facts.text(ranked.position);
    let by_words = || Analyzer::default().best_passage(text, findings.text);
    let by_vector = || findings.nearest_chunk(ranked.position);
    let place = match ranked.explanation.meaning > ranked.explanation.keywords {
        _ if text.len() <= PASSAGE_BYTES => None,
        true => by_vector().or_else(by_words),
        false => by_words().or_else(by_vector),
    };
    let middle = place.map_or(0, |place| place.start.midpoint(place.end));
    let start = middle.saturating_sub(PASSAGE_BYTES / 2);
    let start = text.floor_char_boundary(start.min(text.len().saturating_sub(PASSAGE_BYTES)));
    let part = &text[start..text.floor_char_boundary(start + PASSAGE_BYTES)];
    match end_of_turn_before(ranked.position, &findings.facts).filter(|_| start == 0) {
        Some(context) => format!("{context}\n{part}"),
        None => part.into(),
    }
}

/// Nothing is taken from a turn that the query's filter leaves out.
fn turn_before(position: Position, facts: &impl Facts) -> Option<Position> {
    let session = Some(facts.turn(position).session).filter(|&session| session != 0)?;
    facts.adjacent_turn(position, session, Direction::Earlier).filter(|&turn| facts.admits(turn))
}

fn end_of_turn_before(position: Position, facts: &impl Facts) -> Option<String> {
    let text = facts.text(turn_before(position, facts)?);
    let end = &text[text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BYTES))..];
    let words = Vec::from_iter(end.split_whitespace());
    Some(words[words.len().saturating_sub(CONTEXT_WORDS)..].join(" "))
}
