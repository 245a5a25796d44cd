#![allow(dead_code, reason = "each test file uses its own share of these")]

use std::collections::{HashMap, HashSet};

use memlane_core::{Query, Record};

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(x, y)| x * y).sum()
}

pub fn text(query: &Query) -> &str {
    query.text.as_deref().unwrap()
}

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(str::to_lowercase)
}

/// How often each word without digits occurs, the most frequent first.
pub fn word_counts(records: &[Record]) -> Vec<usize> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in records.iter().flat_map(|record| words(&record.content)) {
        if word.chars().all(char::is_alphabetic) {
            *counts.entry(word).or_default() += 1;
        }
    }
    let mut counts: Vec<usize> = counts.into_values().collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    counts
}

/// The `s` of Zipf's `count = c / rank^s`, through ranks 10 and `rank`.
pub fn zipf_exponent(counts: &[usize], rank: usize) -> f64 {
    (counts[9] as f64 / counts[rank - 1] as f64).ln() / (rank as f64 / 10.0).ln()
}

pub fn distinct_share(records: &[Record]) -> f64 {
    let texts: HashSet<_> = records.iter().map(|record| &record.content).collect();
    texts.len() as f64 / records.len() as f64
}

/// The `count` records nearest to the query, the nearest first.
pub fn nearest<'a>(records: &'a [Record], query: &Query, count: usize) -> Vec<(f32, &'a Record)> {
    let vector = query.embedding.as_deref().unwrap();
    let mut scored: Vec<_> =
        records.iter().map(|r| (cosine(vector, &r.embeddings[0]), r)).collect();
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    scored.truncate(count);
    scored
}

pub fn assert_new_and_distinct(queries: &[Query], records: &[Record]) {
    let spelling = |text: &str| words(text).collect::<Vec<_>>();
    let mut seen: HashSet<_> = records.iter().map(|record| spelling(&record.content)).collect();
    for query in queries {
        assert!(seen.insert(spelling(text(query))), "{:?} is a copy", text(query));
    }
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
