//! The keyword branch: exact BM25 over an inverted index.

mod bm25;
mod build;
mod cursor;
mod floor;
mod search;

use bytemuck::{Pod, Zeroable};

pub use bm25::Bm25;
pub(crate) use bm25::{Scorer, WeightedTerm};

use crate::arrays::{Flat, HashIndex};
use crate::text::Term;

/// Marks a term that is stored as postings.
const NO_COLUMN: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct TermInfo {
    /// Where its postings start.
    start: u64,
    /// Rows that have it, deleted ones included.
    rows: u32,
    column: u32,
    /// These two bound the term's score, whatever k1, b and the average length are.
    max_frequency: f32,
    min_length_per_occurrence: f32,
}

/// One segment's inverted index.
pub(crate) struct SparseIndex {
    dictionary: HashIndex,
    terms: Flat<TermInfo>,
    posting_rows: Flat<u32>,
    posting_frequencies: Flat<u16>,
    /// For each very common term, its frequency in every row. That is smaller than its postings,
    /// scores with SIMD, and finds any row in one step.
    columns: Flat<u8>,
    lengths: Flat<f32>,
    total_length: u64,
}

/// The rows that have a term.
#[derive(Clone, Copy)]
enum Occurrences<'a> {
    Postings { rows: &'a [u32], frequencies: &'a [u16] },
    Column(&'a [u8]),
}

impl SparseIndex {
    /// The term's number in this segment.
    pub fn find(&self, term: Term) -> Option<usize> {
        self.dictionary.find(term).next()
    }

    pub fn rows_with(&self, term: usize) -> u32 {
        self.terms[term].rows
    }

    pub fn total_length(&self) -> u64 {
        self.total_length
    }

    /// The words in each row.
    pub fn lengths(&self) -> &[f32] {
        &self.lengths
    }

    pub fn row_has(&self, row: u32, term: Term) -> bool {
        self.find(term).is_some_and(|number| match self.occurrences(number) {
            Occurrences::Column(column) => column[row as usize] > 0,
            Occurrences::Postings { rows, .. } => rows.binary_search(&row).is_ok(),
        })
    }

    fn occurrences(&self, term: usize) -> Occurrences<'_> {
        let info = self.terms[term];
        if info.column != NO_COLUMN {
            let rows = self.lengths.len();
            return Occurrences::Column(&self.columns[info.column as usize * rows..][..rows]);
        }
        let range = info.start as usize..info.start as usize + info.rows as usize;
        Occurrences::Postings {
            rows: &self.posting_rows[range.clone()],
            frequencies: &self.posting_frequencies[range],
        }
    }

    pub fn size_bytes(&self) -> usize {
        self.dictionary.size_bytes()
            + self.terms.size_bytes()
            + self.posting_rows.size_bytes()
            + self.posting_frequencies.size_bytes()
            + self.columns.size_bytes()
            + self.lengths.size_bytes()
    }
}
