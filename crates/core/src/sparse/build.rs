//! Building an inverted index from texts, or from other indexes.

use rayon::prelude::*;

use super::postings::{self, Header, LANES, Posting, Run};
use super::{Occurrences, SparseIndex, TermInfo};
use crate::arrays::HashIndex;
use crate::ids::Row;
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
        Self::merge(&parts, |chunk, row| Some(Row::at(chunk * TEXTS_PER_CHUNK + row.index())))
    }

    fn invert(texts: &[&str], analyzer: Analyzer) -> Self {
        let (mut postings, mut lengths) = (Vec::new(), Vec::with_capacity(texts.len()));
        for (text, row) in texts.iter().zip(Row::first(texts.len())) {
            let terms = analyzer.count_terms(text);
            postings.extend(terms.counts.iter().map(|&(term, frequency)| (term, row, frequency)));
            lengths.push(terms.length as f32);
        }
        postings.sort_by_key(|posting| posting.0);
        let mut writer = Writer { lengths, ..Writer::default() };
        for run in postings.chunk_by(|a, b| a.0 == b.0) {
            writer.rows.extend(run.iter().map(|&(_, row, frequency)| (row, frequency)));
            writer.end_term(run[0].0);
        }
        writer.finish()
    }

    /// Joins indexes. `new_row` numbers the surviving rows of each part, in order, from 0.
    pub fn merge(parts: &[&Self], new_row: impl Fn(usize, Row) -> Option<Row>) -> Self {
        let (mut lengths, mut sources) = (Vec::new(), Vec::new());
        for (index, part) in parts.iter().enumerate() {
            let kept = Row::first(part.lengths.len()).filter(|&row| new_row(index, row).is_some());
            lengths.extend(kept.map(|row| part.lengths[row.index()]));
            let terms = part.terms.hashes.iter().zip(0u32..);
            sources.extend(terms.map(|(&term, number)| (term, index as u32, number)));
        }
        sources.sort_by_key(|source| source.0);

        let mut writer = Writer { lengths, ..Writer::default() };
        for run in sources.chunk_by(|a, b| a.0 == b.0) {
            for &(_, part, number) in run {
                let mut copy = |row, frequency| {
                    writer.rows.extend(new_row(part as usize, row).map(|row| (row, frequency)));
                };
                match parts[part as usize].occurrences(number as usize) {
                    Occurrences::Runs(runs) => {
                        runs.flat_map(Run::rows).for_each(|(row, count)| copy(row, count));
                    }
                    Occurrences::Column(column) => {
                        let present = column.iter().zip(0..).filter(|&(&count, _)| count > 0);
                        present.for_each(|(&count, row)| copy(Row(row), count.into()));
                    }
                }
            }
            writer.end_term(run[0].0);
        }
        writer.finish()
    }
}

/// Writes an index. It takes terms in hash order, and each term's rows in order.
#[derive(Default)]
struct Writer {
    lengths: Vec<f32>,
    terms: Vec<(Term, TermInfo)>,
    headers: Vec<Header>,
    postings: Vec<Posting>,
    columns: Vec<u8>,
    /// The current term's rows, with its frequency in each.
    rows: Vec<(Row, u16)>,
}

impl Writer {
    fn end_term(&mut self, term: Term) {
        let (rows, lengths) = (&self.rows, &self.lengths);
        let Some(max_frequency) = rows.iter().map(|&(_, count)| count).max() else { return };
        let lengths_per_occurrence =
            rows.iter().map(|&(row, count)| lengths[row.index()] / f32::from(count));
        let (first_run, mut start) = (self.headers.len(), self.postings.len());
        if rows.len() * COLUMN_DENSITY >= lengths.len() && max_frequency <= u8::MAX.into() {
            start = self.columns.len();
            self.columns.resize(start + lengths.len(), 0);
            rows.iter().for_each(|&(row, count)| self.columns[start + row.index()] = count as u8);
        } else {
            postings::encode(rows, lengths, (&mut self.headers, &mut self.postings));
        }
        let info = TermInfo {
            start: start as u64,
            first_run: first_run as u64,
            runs: (self.headers.len() - first_run) as u32,
            rows: rows.len() as u32,
            max_frequency: max_frequency.into(),
            min_length_per_occurrence: lengths_per_occurrence.fold(f32::MAX, f32::min),
        };
        self.terms.push((term, info));
        self.rows.clear();
    }

    fn finish(mut self) -> SparseIndex {
        self.postings.extend([Posting::default(); LANES]);
        SparseIndex {
            terms: HashIndex::new(&self.terms),
            headers: self.headers.into(),
            postings: self.postings.into(),
            columns: self.columns.into(),
            total_length: self.lengths.iter().map(|&length| length as u64).sum(),
            lengths: self.lengths.into(),
        }
    }
}
