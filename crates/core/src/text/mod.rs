//! Turns text into the terms that BM25 counts.

mod dates;
mod passage;
mod stop_words;
mod words;

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub(crate) use dates::{DAY_MS, dates_in};
pub(crate) use passage::PASSAGE_BYTES;
use words::Span;

/// A term is known by the 64-bit hash of its text, so indexes hold no strings.
pub type Term = u64;

/// Longer runs of letters are not English, and would only cost the stemmer time.
const MAX_STEMMED_BYTES: usize = 40;
const CACHE_SLOTS: usize = 1 << 14;
const STOP_WORD: Term = 0;

thread_local! {
    /// The terms of recent tokens: stemming costs ten times more than the rest of analysis.
    static RECENT: RefCell<Vec<(u64, Term)>> = RefCell::new(vec![(0, STOP_WORD); CACHE_SLOTS]);
}

/// A term's upper half, which is enough to recognise it among a query's few, and sorts alike.
pub(crate) fn short_term(term: Term) -> u32 {
    (term >> 32) as u32
}

/// The distinct terms of a text in hash order, each with its count.
#[derive(Debug, Clone)]
pub struct TermCounts {
    pub(crate) counts: Vec<(Term, u16)>,
    /// The number of words in the text. An identifier counts as its parts.
    pub length: u32,
}

impl TermCounts {
    /// How often the text has `term`, if at all.
    #[inline]
    pub fn frequency(&self, term: Term) -> Option<u16> {
        self.counts.binary_search_by_key(&term, |count| count.0).ok().map(|at| self.counts[at].1)
    }

    /// The number of distinct terms that both texts have.
    pub(crate) fn shared_with(&self, other: &Self) -> usize {
        self.counts.iter().filter(|&&(term, _)| other.frequency(term).is_some()).count()
    }
}

/// The tokenizer: Unicode words without case or accents, identifiers whole and split, and n-grams
/// for scripts written without spaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Analyzer {
    stemming: bool,
    stop_words: bool,
}

impl Default for Analyzer {
    fn default() -> Self {
        Self { stemming: true, stop_words: true }
    }
}

impl Analyzer {
    #[doc(hidden)]
    pub const STOP_WORDS: &[&str] = stop_words::STOP_WORDS;

    /// Whether English words are reduced to their stems. On by default.
    pub fn stemming(self, stemming: bool) -> Self {
        Self { stemming, ..self }
    }

    /// Whether English function words are dropped. On by default.
    pub fn stop_words(self, stop_words: bool) -> Self {
        Self { stop_words, ..self }
    }

    /// The terms of `text` as strings, and its length in words.
    #[doc(hidden)]
    pub fn terms(&self, text: &str) -> (Vec<String>, usize) {
        let (mut terms, mut length) = (Vec::new(), 0);
        words::split(text, &mut |token, span| {
            if let Some(term) = self.term_text(token) {
                terms.push(term);
                length += usize::from(span == Span::Word);
            }
        });
        (terms, length)
    }

    /// The terms of `text` as hashes, with their counts.
    #[doc(hidden)]
    pub fn count_terms(&self, text: &str) -> TermCounts {
        let mut terms = Vec::with_capacity(text.len() / 4);
        let mut length = 0;
        let settings = u64::from(self.stemming) | u64::from(self.stop_words) << 1;
        RECENT.with_borrow_mut(|recent| {
            words::split(text, &mut |token, span| {
                let key = xxh3_64_with_seed(token.as_bytes(), settings);
                let slot = &mut recent[key as usize % CACHE_SLOTS];
                if slot.0 != key {
                    let term = self.term_text(token);
                    *slot = (key, term.map_or(STOP_WORD, |term| xxh3_64(term.as_bytes())));
                }
                if slot.1 != STOP_WORD {
                    terms.push(slot.1);
                    length += u32::from(span == Span::Word);
                }
            });
        });
        terms.sort_unstable();
        let mut counts = Vec::with_capacity(terms.len());
        let runs = terms.chunk_by(|a, b| a == b);
        counts.extend(runs.map(|run| (run[0], u16::try_from(run.len()).unwrap_or(u16::MAX))));
        TermCounts { counts, length }
    }

    /// The short form of the term that stands for a name: a person's first name, or all of an
    /// identifier. A name like "agent 7" has none, which is 0.
    #[doc(hidden)]
    pub fn name_term(&self, name: &str) -> u32 {
        let mut words = name.split_whitespace();
        let first =
            words.next().filter(|_| words.all(|word| word.starts_with(char::is_alphabetic)));
        let whole =
            self.terms(first.unwrap_or_default()).0.into_iter().rev().max_by_key(String::len);
        whole.map_or(0, |term| short_term(xxh3_64(term.as_bytes())))
    }

    fn term_text(&self, token: &str) -> Option<String> {
        // Going through upper case folds "ß" to "ss" and both Greek sigmas to one.
        let mut term = match token.is_ascii() {
            true => token.to_ascii_lowercase(),
            false => token.to_uppercase().chars().flat_map(char::to_lowercase).collect(),
        };
        if term.ends_with("'s") {
            term.truncate(term.len() - 2);
        }
        if self.stop_words && Self::STOP_WORDS.contains(&term.as_str()) {
            return None;
        }
        let is_english =
            term.len() <= MAX_STEMMED_BYTES && term.bytes().all(|b| b.is_ascii_lowercase());
        if self.stemming && is_english {
            return Some(Stemmer::create(Algorithm::English).stem(&term).into_owned());
        }
        Some(term)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        Analyzer::default().terms(text).0.join(" ")
    }

    #[test]
    fn english_is_stemmed_and_loses_its_function_words() {
        assert_eq!(terms("The user’s flights were 'cancelled'."), "user flight cancel");
    }

    #[test]
    fn stemming_and_stop_words_can_be_switched_off() {
        let plain = Analyzer::default().stemming(false).stop_words(false);
        assert_eq!(plain.terms("The flights").0, ["the", "flights"]);
        assert_eq!(Analyzer::default().count_terms("The flights").length, 1);
        assert_eq!(plain.count_terms("The flights").length, 2);
    }

    #[test]
    fn identifiers_are_kept_whole_and_split() {
        assert_eq!(terms("pkg/net_io.rs,"), "pkg/net_io.rs pkg net_io.rs net_io net io rs");
        assert_eq!(terms("parseHTTPBody URLs"), "pars http parsehttpbodi bodi url");
        assert_eq!(Analyzer::default().terms("load_user_cfg").1, 3);
    }

    #[test]
    fn case_width_and_accents_fold_but_other_marks_stay() {
        assert_eq!(terms("Straße ＡＢＣ Cafe\u{301} ΟΔΌΣ"), terms("STRASSE abc café οδος"));
        assert_ne!(terms("が"), terms("か"));
        assert_ne!(terms("мой"), terms("мои"));
        assert_eq!(terms("हिन्दी भाषा"), "हिन्दी भाषा");
    }

    #[test]
    fn unspaced_scripts_give_characters_and_pairs() {
        assert_eq!(terms("备份db。猫"), "备 份 备份 db 猫");
    }
}
