//! Hits as people read them.

use std::collections::HashSet;

use console::style;
use jiff::SignedDuration;
use memlane_core::{Analyzer, BranchHit, Hit, Record};

use crate::terminal::{WIDTH, clip, indented};

/// The columns that the numbers before a hit's text take.
const NUMBERS_WIDTH: usize = 41;
/// The words that a snippet shows before the first one that matches.
const LEAD_WORDS: usize = 3;
/// A match further into a record than this many words is not looked for.
const MAX_WORDS: usize = 5_000;

/// A record's role and tool, like `user` or `tool_output db_query`.
pub fn speaker(record: &Record) -> String {
    let parts = [record.role.map(|role| role.as_str()), record.tool.as_deref()];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn age(record: &Record, now_ms: i64) -> Option<String> {
    let age = SignedDuration::from_millis(now_ms.saturating_sub(record.timestamp_ms?).max(0));
    Some(match age.as_hours() / 24 {
        0 => format!("{}h", age.as_hours()),
        days @ 1..1000 => format!("{days}d"),
        days => format!("{}y", days / 365),
    })
}

fn rank(place: Option<BranchHit>) -> String {
    place.map_or("-".into(), |place| format!("#{}", place.rank))
}

/// The part of the hit that matched, in `width` columns.
pub fn excerpt(hit: &Hit, question: &str, width: usize) -> String {
    let part = hit.matched_part(question);
    // A log's repeated lines would fill the space before the one that matters.
    let mut seen = HashSet::new();
    let lines = Vec::from_iter(part.lines().map(str::trim).filter(|&line| seen.insert(line)));
    let shown = snippet(&lines.join(" "), question, width - 1);
    let is_cut = !hit.record.content.trim_start().starts_with(part.trim_start());
    if is_cut && !shown.starts_with('…') { format!("…{shown}") } else { shown }
}

/// The stretch of `text`, `width` columns long, that has the most of the question's terms.
fn snippet(text: &str, question: &str, width: usize) -> String {
    let analyzer = Analyzer::default();
    let wanted = analyzer.terms(question).0;
    let words: Vec<&str> = text.split_whitespace().take(MAX_WORDS).collect();
    let matches = |word: &&str| {
        let terms = analyzer.terms(word).0;
        terms.into_iter().filter(|term| wanted.contains(term)).collect::<Vec<_>>()
    };
    let matches: Vec<_> = words.iter().map(matches).collect();
    let terms_from = |start: usize| {
        let mut columns = 0;
        let shown = words[start..].iter().zip(&matches[start..]).take_while(|(word, _)| {
            columns += 1 + word.chars().count();
            columns <= width
        });
        shown.flat_map(|(_, terms)| terms).collect::<HashSet<_>>().len()
    };
    let matching = (0..words.len()).filter(|&index| !matches[index].is_empty());
    let starts = [0].into_iter().chain(matching.map(|index| index.saturating_sub(LEAD_WORDS)));
    match starts.min_by_key(|&start| std::cmp::Reverse(terms_from(start))) {
        Some(start @ 1..) => clip(&format!("…{}", words[start..].join(" ")), width),
        _ => clip(text, width),
    }
}

pub fn print_header() {
    say!("{}", style("     score words  vec recency import. age").dim());
}

/// Prints a line for each hit, under [`print_header`].
pub fn print_brief(hits: &[Hit], question: &str, now_ms: i64) {
    for hit in hits {
        say!(
            "    {:.4} {:>5} {:>4}  ×{:.2}  ×{:.2} {:>4} {}",
            hit.score,
            rank(hit.sparse),
            rank(hit.dense),
            hit.explanation.recency_factor,
            hit.explanation.importance_factor,
            age(&hit.record, now_ms).unwrap_or_default(),
            excerpt(hit, question, WIDTH - NUMBERS_WIDTH)
        );
    }
}

pub fn print_in_full(hits: &[Hit], question: &str, now_ms: i64) {
    for (number, hit) in (1..).zip(hits) {
        let record = &hit.record;
        let labels = [
            Some(record.id.clone()),
            Some(speaker(record)).filter(|speaker| !speaker.is_empty()),
            record.agent_id.as_ref().map(|agent| format!("agent {agent}")),
            record.session_id.as_ref().map(|session| format!("session {session}")),
            age(record, now_ms).map(|age| format!("{age} old")),
        ];
        let labels = labels.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        say!("\n{number:>3}. {}", style(clip(&labels, WIDTH - 5)).bold());
        indented(5, &excerpt(hit, question, 2 * WIDTH - 25));
        let (words, vector) = (rank(hit.sparse), rank(hit.dense));
        let reasons =
            format!("{:.4} = {}; by words {words}, by vector {vector}", hit.score, hit.explanation);
        indented(5, &reasons);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_moves_to_the_match_only_when_it_has_to() {
        let text = format!("{}the disk ran out of space", "step ok ".repeat(50));
        assert_eq!(snippet(&text, "disks space", 40), "…step ok the disk ran out of space");
        assert_eq!(snippet(&text, "step", 16), "step ok step ok…");
        assert_eq!(snippet(&text, "absent", 8), "step ok…");
        assert_eq!(snippet("", "absent", 8), "");
    }
}
