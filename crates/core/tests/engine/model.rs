//! The plain reference: a list of records, scored one by one in 64-bit floats.

use std::collections::HashMap;

use memlane_core::{Analyzer, Hit, Metric, Query, Record};

struct Entry {
    record: Record,
    terms: Vec<String>,
    length: usize,
}

#[derive(Default)]
pub struct Model {
    entries: Vec<Entry>,
}

/// Ids and scores, best first; of equal scores, the one added first.
pub type Scored<'a> = Vec<(&'a str, f64)>;

impl Model {
    /// `records` must have distinct ids.
    pub fn of(records: &[Record]) -> Self {
        Self { entries: records.iter().cloned().map(entry).collect() }
    }

    pub fn add(&mut self, record: Record) {
        self.delete(&record.id);
        self.entries.push(entry(record));
    }

    pub fn delete(&mut self, id: &str) -> bool {
        let found = self.entries.iter().position(|entry| entry.record.id == id);
        found.map(|index| self.entries.remove(index)).is_some()
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.entries.iter().map(|entry| &entry.record)
    }

    pub fn bm25(&self, query: &Query, k1: f64, b: f64) -> Scored<'_> {
        let count = self.entries.len() as f64;
        let average = self.entries.iter().map(|entry| entry.length as f64).sum::<f64>() / count;
        let idf = |term: String| {
            let with = self.entries.iter().filter(|e| e.terms.contains(&term)).count() as f64;
            (term, (1.0 + (count - with + 0.5) / (with + 0.5)).ln())
        };
        let terms = Analyzer::default().terms(query.text.as_ref().unwrap()).0;
        let terms: Vec<(String, f64)> = terms.into_iter().map(idf).collect();
        self.rank(query, |entry| {
            let scores = terms.iter().filter_map(|(term, idf)| {
                let tf = entry.terms.iter().filter(|&other| other == term).count() as f64;
                let norm = k1 * (1.0 - b + b * entry.length as f64 / average);
                (tf > 0.0).then(|| idf * tf * (k1 + 1.0) / (tf + norm))
            });
            scores.reduce(|sum, score| sum + score)
        })
    }

    pub fn nearest(&self, query: &Query, metric: Metric) -> Scored<'_> {
        let target = query.embedding.as_ref().unwrap();
        let sum = |a: &[f32], b: &[f32], term: fn(f64, f64) -> f64| -> f64 {
            a.iter().zip(b).map(|(&x, &y)| term(x.into(), y.into())).sum()
        };
        let dot = |a: &[f32], b: &[f32]| sum(a, b, |x, y| x * y);
        let score = |vector: &Vec<f32>| match metric {
            Metric::L2 => -sum(target, vector, |x, y| (x - y).powi(2)).sqrt(),
            _ => dot(target, vector) / (dot(target, target) * dot(vector, vector)).sqrt(),
        };
        self.rank(query, |entry| entry.record.embeddings.iter().map(score).reduce(f64::max))
    }

    fn rank(&self, query: &Query, score: impl Fn(&Entry) -> Option<f64>) -> Scored<'_> {
        let passing = self.entries.iter().filter(|entry| query.filter.matches(&entry.record));
        let mut scored: Scored =
            passing.filter_map(|entry| Some((entry.record.id.as_str(), score(entry)?))).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}

fn entry(record: Record) -> Entry {
    let (terms, length) = Analyzer::default().terms(&record.content);
    Entry { record, terms, length }
}

/// The hits must be the best `k` of `expected`. Only scores within rounding may swap places.
#[track_caller]
pub fn assert_best(hits: &[Hit], expected: &Scored, k: usize) {
    assert_eq!(hits.len(), expected.len().min(k));
    let mut unused: HashMap<&str, f64> = expected.iter().copied().collect();
    for (hit, &(_, at_this_rank)) in hits.iter().zip(expected) {
        let own = unused.remove(hit.record.id.as_str()).expect("an allowed record, once");
        for wanted in [own, at_this_rank] {
            let is_close = (hit.score - wanted).abs() <= 1e-5 * wanted.abs().max(1.0);
            assert!(is_close, "{} scores {}, not {wanted}", hit.record.id, hit.score);
        }
    }
}
