//! Building an inverted index from texts, or from other indexes.

use rayon::prelude::*;

use super::postings::{self, Header, LANES, Posting, Run};
use super::{Occurrences, SparseIndex, TermInfo};
use crate::arrays::HashIndex;
use crate::parallel::BuildThreads;
use crate::text::{Analyzer, Term};

/// Texts that one thread inverts at a time.
const TEXTS_PER_CHUNK: usize = 4096;
/// A term gets a column if one row in this many has it.
const COLUMN_DENSITY: usize = 8;

impl SparseIndex {
    pub fn from_texts(texts: &[&str], analyzer: Analyzer, threads: BuildThreads) -> Self {
        let chunks = texts.par_chunks(TEXTS_PER_CHUNK).with_min_len(threads.min_job_len());
        let chunks: Vec<Self> = chunks.map(|texts| Self::invert(texts, analyzer)).collect();
        let chunks = match <[Self; 1]>::try_from(chunks) {
            Ok([only]) => return only,
            Err(chunks) => chunks,
        };
        let parts: Vec<&Self> = chunks.iter().collect();
        Self::merge(&parts, |chunk, row| Some((chunk * TEXTS_PER_CHUNK) as u32 + row))
    }

    fn invert(texts: &[&str], analyzer: Analyzer) -> Self {
        let (mut postings, mut lengths) = (Vec::new(), Vec::with_capacity(texts.len()));
        for (text, row) in texts.iter().zip(0u32..) {
            let terms = analyzer.count_terms(text);
            postings.extend(terms.counts.iter().map(|&(term, frequency)| (term, row, frequency)));
            lengths.push(terms.length as f32);
        }
        postings.sort_by_key(|posting| posting.0);
        let mut writer = Writer::new(lengths);
        for run in postings.chunk_by(|a, b| a.0 == b.0) {
            run.iter().for_each(|&(_, row, frequency)| writer.push(row, frequency));
            writer.end_term(run[0].0);
        }
        writer.finish()
    }

    /// Joins indexes. `new_row` numbers the surviving rows of each part, in order, from 0.
    pub fn merge(parts: &[&Self], new_row: impl Fn(usize, u32) -> Option<u32>) -> Self {
        let (mut lengths, mut sources) = (Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let survivors =
                part.lengths.iter().zip(0..).filter(|&(_, row)| new_row(index, row).is_some());
            lengths.extend(survivors.map(|(&length, _)| length));
            let terms = part.dictionary.hashes().iter().zip(0u32..);
            sources.extend(terms.map(|(&term, number)| (term, index as u32, number)));
        }
        sources.sort_by_key(|source| source.0);

        let mut writer = Writer::new(lengths);
        for run in sources.chunk_by(|a, b| a.0 == b.0) {
            for &(_, part, number) in run {
                let mut copy = |row, frequency| {
                    if let Some(row) = new_row(part as usize, row) {
                        writer.push(row, frequency);
                    }
                };
                match parts[part as usize].occurrences(number as usize) {
                    Occurrences::Runs(runs) => {
                        runs.flat_map(Run::rows).for_each(|(row, count)| copy(row, count));
                    }
                    Occurrences::Column(column) => {
                        let present = column.iter().zip(0..).filter(|&(&count, _)| count > 0);
                        present.for_each(|(&count, row)| copy(row, count.into()));
                    }
                }
            }
            writer.end_term(run[0].0);
        }
        writer.finish()
    }
}

/// Takes terms in hash order, and each term's rows in order.
#[derive(Default)]
struct Writer {
    lengths: Vec<f32>,
    hashes: Vec<Term>,
    terms: Vec<TermInfo>,
    headers: Vec<Header>,
    postings: Vec<Posting>,
    columns: Vec<u8>,
    /// The current term's rows, with its frequency in each.
    rows: Vec<(u32, u16)>,
}

impl Writer {
    fn new(lengths: Vec<f32>) -> Self {
        Self { lengths, ..Self::default() }
    }

    fn push(&mut self, row: u32, frequency: u16) {
        self.rows.push((row, frequency));
    }

    fn end_term(&mut self, term: Term) {
        let (rows, lengths) = (&self.rows, &self.lengths);
        let Some(max_frequency) = rows.iter().map(|&(_, count)| count).max() else { return };
        let lengths_per_occurrence =
            rows.iter().map(|&(row, count)| lengths[row as usize] / f32::from(count));
        let (first_run, mut start) = (self.headers.len(), self.postings.len());
        if rows.len() * COLUMN_DENSITY >= lengths.len() && max_frequency <= u8::MAX.into() {
            start = self.columns.len();
            self.columns.resize(start + lengths.len(), 0);
            rows.iter().for_each(|&(row, count)| self.columns[start + row as usize] = count as u8);
        } else {
            postings::encode(rows, lengths, (&mut self.headers, &mut self.postings));
        }
        self.hashes.push(term);
        self.terms.push(TermInfo {
            start: start as u64,
            first_run: first_run as u64,
            runs: (self.headers.len() - first_run) as u32,
            rows: rows.len() as u32,
            max_frequency: max_frequency.into(),
            min_length_per_occurrence: lengths_per_occurrence.fold(f32::MAX, f32::min),
        });
        self.rows.clear();
    }

    fn finish(mut self) -> SparseIndex {
        self.postings.extend([Posting::default(); LANES]);
        SparseIndex {
            dictionary: HashIndex::new(self.hashes.into()),
            terms: self.terms.into(),
            headers: self.headers.into(),
            postings: self.postings.into(),
            columns: self.columns.into(),
            total_length: self.lengths.iter().map(|&length| length as u64).sum(),
            lengths: self.lengths.into(),
        }
    }
}
