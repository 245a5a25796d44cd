//! A text as BM25 sees it.

use super::tokens::Term;

/// The distinct terms of a text in hash order, each with its count.
#[derive(Debug, Clone)]
pub struct TermCounts {
    pub(crate) counts: Vec<(Term, u16)>,
    /// The number of words in the text. An identifier counts as its parts.
    pub length: u32,
}

impl TermCounts {
    /// Each term, and how often the text has it.
    pub fn each(&self) -> impl Iterator<Item = (Term, u16)> {
        self.counts.iter().copied()
    }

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
