//! The BM25 formula, and a query's terms weighted by the whole store's statistics.

use crate::error::{Result, require};
use crate::text::{QueryTerm, QueryTerms, Respelling, Term, TermCounts};

/// The share of its weight that a term keeps if it is only a close spelling of the query's word.
const GUESS_WEIGHT: f64 = 0.7;

/// BM25's two parameters. They apply at search time, so changing them needs no new index.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bm25 {
    k1: f32,
    b: f32,
}

impl Default for Bm25 {
    fn default() -> Self {
        Self { k1: 1.2, b: 0.75 }
    }
}

impl Bm25 {
    /// How long repeats of a term keep adding to the score, from 0 to 1,000. The default is 1.2.
    pub fn k1(self, k1: f32) -> Self {
        Self { k1, ..self }
    }

    /// How much a long record is marked down, from 0 to 1. The default is 0.75.
    pub fn b(self, b: f32) -> Self {
        Self { b, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require((0.0..=1000.0).contains(&self.k1), "k1", self.k1, "from 0 to 1000")?;
        require((0.0..=1.0).contains(&self.b), "b", self.b, "from 0 to 1")
    }
}

#[derive(Clone, Copy)]
pub(crate) struct WeightedTerm {
    pub term: Term,
    /// The term's idf, times k1 + 1, times its count in the query.
    pub weight: f32,
    /// The term's part in the query: its [`rarity`].
    pub rarity: f32,
}

/// A small store says little about which words are rare, so [`rarity`] adds this many records.
const IMAGINED_RECORDS: usize = 100;
/// No record is expected to have more of a long query than about this many rare words.
const LONGEST_QUESTION: f64 = 8.0;

/// The idf of a term that `with` of the `records` have, in a store that is a little larger.
fn rarity(with: usize, records: usize) -> f64 {
    idf(with, records + IMAGINED_RECORDS)
}

fn idf(with: usize, records: usize) -> f64 {
    (((records - with) as f64 + 0.5) / (with as f64 + 0.5)).ln_1p()
}

/// A query's words, weighted for BM25.
pub struct Keywords {
    /// All the query's terms, whether or not a record has them.
    pub(crate) all_terms: TermCounts,
    /// The terms that some live record has, heaviest first. Every path adds terms in this order, so
    /// sums round alike in any layout.
    pub(crate) terms: Vec<WeightedTerm>,
    pub(crate) saturation: Saturation,
    pub(crate) respellings: Vec<Respelling>,
    /// The score of a record of average length with each term of the query once, known or not.
    full_score: f64,
    /// The rarity of all the query's terms together, and that of a term which no record has.
    rarities: (f64, f64),
}

impl Keywords {
    /// Weighs the terms of `query` by the statistics of the live records: their number, and their
    /// total length in words.
    pub fn new(query: QueryTerms, parameters: Bm25, (records, total_length): (usize, u64)) -> Self {
        let (k1, b) = (f64::from(parameters.k1), f64::from(parameters.b));
        let (mut full_score, mut full_rarity) = (0.0, 0.0);
        let weigh = |&QueryTerm { term, repeats, records: with, is_guess }: &QueryTerm| {
            let (idf, rarity) = (idf(with, records), rarity(with, records));
            full_rarity += rarity;
            full_score += idf * f64::from(repeats);
            let trust = if is_guess { GUESS_WEIGHT } else { 1.0 };
            let weight = (trust * idf * (k1 + 1.0) * f64::from(repeats)) as f32;
            (with > 0).then_some(WeightedTerm { term, weight, rarity: (trust * rarity) as f32 })
        };
        let mut terms: Vec<_> = query.terms.iter().filter_map(weigh).collect();
        terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let saturation = Saturation {
            // The base stays above zero, so that an absent term scores 0 rather than 0/0.
            base: ((k1 * (1.0 - b)) as f32).max(1e-30),
            per_word: (k1 * b * records as f64 / total_length.max(1) as f64) as f32,
        };
        let rarities = (full_rarity, rarity(0, records));
        let all_terms = query.counts();
        Self { all_terms, terms, saturation, respellings: query.respellings, full_score, rarities }
    }

    /// The terms that some record has with their weights, heaviest first. A term adds
    /// `weight * frequency / (frequency + (base + per_word * length))` to a record's score.
    pub fn weights(&self) -> impl Iterator<Item = (Term, f32)> {
        self.terms.iter().map(|own| (own.term, own.weight))
    }

    /// The `base` and the `per_word` of [`Self::weights`].
    pub fn base_and_per_word(&self) -> (f32, f32) {
        (self.saturation.base, self.saturation.per_word)
    }

    /// Leaves these terms out of the share of the query that a record has, unless it has no others.
    pub(crate) fn expect_none_of(&mut self, spare: &TermCounts) {
        let is_spare = |term: Term| spare.frequency(term).is_some();
        let expected = self.all_terms.counts.iter().filter(|&&(term, _)| !is_spare(term)).count();
        if expected == 0 || expected == self.all_terms.counts.len() {
            return;
        }
        let (mut known, mut full) = (0, 0.0);
        for term in &mut self.terms {
            match is_spare(term.term) {
                true => term.rarity = 0.0,
                false => (known, full) = (known + 1, full + f64::from(term.rarity)),
            }
        }
        self.rarities.0 = full + expected.saturating_sub(known) as f64 * self.rarities.1;
    }

    /// A record's BM25 score, and the share of the query that it has, from 0 to 1. Each of its
    /// `labels` that the query names, such as its date, counts as a rare word that both have.
    pub(crate) fn found_in(
        &self,
        frequency: impl Fn(Term) -> u16,
        length: f32,
        labels: usize,
    ) -> (f32, f64) {
        let (full, rarest) = self.rarities;
        let (mut score, mut found) = (0.0, labels as f64 * rarest);
        let full = full + found;
        for term in &self.terms {
            if let frequency @ 1.. = frequency(term.term) {
                score += self.saturation.score(term.weight, frequency.into(), length);
                found += f64::from(term.rarity);
            }
        }
        let expected = (full * full.min(LONGEST_QUESTION * rarest)).sqrt();
        // The margin covers the rounding of the terms' rarities.
        (score, if found > 0.0 { (found / expected * 1.000_001).min(1.0) } else { 0.0 })
    }

    /// How much of the query a record with this score has, from 0 to 1.
    pub(crate) fn coverage(&self, score: f32) -> f64 {
        (f64::from(score) / self.full_score).min(1.0)
    }
}

/// The part of BM25 by which repeats of a term add less and less, sooner in a short record.
#[derive(Clone, Copy)]
pub(crate) struct Saturation {
    base: f32,
    per_word: f32,
}

impl Saturation {
    #[inline(always)]
    pub fn score(self, weight: f32, frequency: f32, length: f32) -> f32 {
        weight * frequency / (frequency + (self.base + self.per_word * length))
    }
}
