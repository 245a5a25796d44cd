//! Example searches. Each is the first of its candidates in which one signal decides the order,
//! so what the screen claims is what just happened, on any history.

use std::collections::HashMap;

use anyhow::Result;
use console::style;
use memlane_core::{Hit, MemoryStore, Query, Record, SearchOptions};

use super::history::History;
use super::hits;
use crate::terminal::{WIDTH, clip};

const HITS_SHOWN: usize = 2;
/// Each candidate query has to be embedded, which takes a real model milliseconds.
const IDENTIFIERS_TRIED: usize = 30;

/// A query, and the record that should come first, where that is known.
type Candidate<'a> = (&'a Query, Option<&'a str>);

struct Lesson {
    signal: &'static str,
    claim: &'static str,
    holds: fn(&Hit, &Hit) -> bool,
}

const KEYWORDS: Lesson = Lesson {
    signal: "Keywords",
    claim: "pin down a name that vectors blur",
    holds: |first, _| {
        first.sparse.is_some_and(|place| place.rank == 1)
            && first.dense.is_none_or(|place| place.rank > 1)
    },
};
const MEANING: Lesson = Lesson {
    signal: "Meaning",
    claim: "finds what keywords miss",
    holds: |first, _| {
        first.dense.is_some_and(|place| place.rank == 1)
            && first.sparse.is_none_or(|place| place.rank > 10)
    },
};
const RECENCY: Lesson = Lesson {
    signal: "Recency",
    claim: "lifts the newer record",
    holds: |first, second| {
        first.score / first.explanation.recency_factor
            < second.score / second.explanation.recency_factor
    },
};
const IMPORTANCE: Lesson = Lesson {
    signal: "Importance",
    claim: "lifts what matters more",
    holds: |first, second| {
        first.score / first.explanation.importance_factor
            < second.score / second.explanation.importance_factor
    },
};

pub fn text(query: &Query) -> &str {
    query.text.as_deref().unwrap_or_default()
}

pub fn show(
    store: &MemoryStore,
    history: &History,
    queries: &[Query],
    options: &SearchOptions,
) -> Result<()> {
    let names = identifiers(&history.records).into_iter().map(|name| history.query(name));
    let names = names.collect::<Result<Vec<_>>>()?;
    let facts = || history.facts.iter();
    let paraphrases = facts().map(|fact| (&fact.paraphrase, Some(&*fact.answer_id)));
    let changed = facts().filter(|fact| !fact.outdated_ids.is_empty());
    let changed = changed.map(|fact| (&fact.question, Some(&*fact.answer_id)));
    let lessons: [(Lesson, Vec<Candidate>); 4] = [
        (KEYWORDS, names.iter().map(|query| (query, None)).collect()),
        (MEANING, paraphrases.collect()),
        (RECENCY, changed.collect()),
        (IMPORTANCE, Vec::new()),
    ];

    hits::print_header();
    let options = options.clone().top_k(HITS_SHOWN);
    for (lesson, candidates) in lessons {
        let others = queries.iter().map(|query| (query, None));
        lesson.show(store, candidates.into_iter().chain(others), &options, history.now_ms)?;
    }
    Ok(())
}

impl Lesson {
    fn show<'a>(
        &self,
        store: &MemoryStore,
        candidates: impl Iterator<Item = Candidate<'a>>,
        options: &SearchOptions,
        now_ms: i64,
    ) -> Result<()> {
        let signal = style(self.signal).bold();
        for (query, answer) in candidates {
            let found = store.search(query, options)?.hits;
            if let [first, second] = &found[..]
                && answer.is_none_or(|id| id == first.record.id)
                && (self.holds)(first, second)
            {
                let room = WIDTH - 7 - self.signal.len() - self.claim.len();
                say!("  {signal} {}: \"{}\"", self.claim, clip(text(query), room));
                hits::print_brief(&found, text(query), now_ms);
                return Ok(());
            }
        }
        say!("  {signal}: decides none of the queries that were tried.");
        Ok(())
    }
}

/// Words like `TKT-4022` or `load_user_cfg` that only a few of the newest records have.
fn identifiers(records: &[Record]) -> Vec<&str> {
    let newest = records.iter().rev().take(2_000);
    let words = newest.flat_map(|record| record.content.split_whitespace().take(200));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let is_identifier = |word: &&str| {
        (6..30).contains(&word.len())
            && word.starts_with(char::is_alphabetic)
            && word.contains(|c: char| c.is_ascii_digit() || c == '_')
    };
    let mut counts = HashMap::<&str, (usize, usize)>::new();
    for (order, word) in words.filter(is_identifier).enumerate() {
        counts.entry(word).or_insert((0, order)).0 += 1;
    }
    let mut rarest: Vec<_> = counts.into_iter().collect();
    rarest.sort_unstable_by_key(|&(_, count_and_order)| count_and_order);
    rarest.into_iter().take(IDENTIFIERS_TRIED).map(|(word, _)| word).collect()
}
