//! One query term's way through a segment.

use super::Occurrences;
use super::bm25::Saturation;
use crate::Work;
use crate::arrays::WINDOW;

/// Postings that are compared at once.
const SKIP_BLOCK: usize = 32;

pub(super) struct Cursor<'a> {
    /// Postings shrink from the front as windows go by.
    pub occurrences: Occurrences<'a>,
    /// The postings that the current window added up.
    pub added: &'a [u32],
    pub weight: f32,
    pub rows: usize,
    /// The most that the terms after this one can add.
    pub rest: f32,
}

impl Cursor<'_> {
    /// Each row reads a frequency and a length, and for a posting its row number.
    #[inline(always)]
    pub fn count_work(&self, rows: usize, work: &mut Work) {
        let bytes_per_row = match self.occurrences {
            Occurrences::Column(_) => size_of::<u8>() + size_of::<f32>(),
            Occurrences::Postings { .. } => size_of::<u16>() + size_of::<f32>() + size_of::<u32>(),
        };
        work.postings += rows;
        work.keyword_bytes += rows * bytes_per_row;
    }

    /// Adds the term to `sums`, and returns how many rows that may have touched.
    #[inline(always)]
    pub fn add_up(
        &mut self,
        first: usize,
        lengths: &[f32],
        saturation: Saturation,
        sums: &mut [f32; WINDOW],
    ) -> usize {
        match &mut self.occurrences {
            Occurrences::Column(column) => {
                for ((sum, &frequency), &length) in
                    sums.iter_mut().zip(&column[first..]).zip(&lengths[first..])
                {
                    *sum += saturation.score(self.weight, frequency.into(), length);
                }
                WINDOW
            }
            Occurrences::Postings { rows, frequencies } => {
                if rows.first().is_some_and(|&row| (row as usize) < first) {
                    skip_to(first as u32, rows, frequencies);
                }
                let mut count = 0;
                for (&row, &frequency) in rows.iter().zip(*frequencies) {
                    let row = row as usize;
                    if row >= first + WINDOW {
                        break;
                    }
                    sums[row % WINDOW] +=
                        saturation.score(self.weight, frequency.into(), lengths[row]);
                    count += 1;
                }
                (self.added, *rows) = rows.split_at(count);
                *frequencies = &frequencies[count..];
                count
            }
        }
    }

    /// Adds the term to each contender, keeps those that can still reach `floor`, and counts them.
    #[inline(always)]
    pub fn look_up(
        &mut self,
        contenders: &mut [(u32, f32)],
        lengths: &[f32],
        saturation: Saturation,
        floor: f32,
    ) -> usize {
        let mut kept = 0;
        for index in 0..contenders.len() {
            let (row, partial) = contenders[index];
            let frequency = match &mut self.occurrences {
                Occurrences::Column(column) => column[row as usize].into(),
                Occurrences::Postings { rows, frequencies } => {
                    skip_to(row, rows, frequencies);
                    if rows.first() == Some(&row) { frequencies[0] } else { 0 }
                }
            };
            let score =
                partial + saturation.score(self.weight, frequency.into(), lengths[row as usize]);
            contenders[kept] = (row, score);
            kept += usize::from(score + self.rest >= floor);
        }
        kept
    }
}

/// Brings every cursor near `target`. The binary searches take their steps in turn, so that their
/// cache misses overlap.
pub(super) fn seek_all(cursors: &mut [Cursor], target: u32) {
    let mut stride =
        cursors.iter().map(|cursor| cursor.rows).max().unwrap_or(0).next_power_of_two();
    while stride > SKIP_BLOCK {
        stride /= 2;
        for cursor in cursors.iter_mut() {
            if let Occurrences::Postings { rows, frequencies } = &mut cursor.occurrences
                && let Some(&row) = rows.get(stride)
            {
                let step = std::hint::select_unpredictable(row < target, stride, 0);
                (*rows, *frequencies) = (&rows[step..], &frequencies[step..]);
            }
        }
    }
}

/// Drops the postings before `target`: gallops, then counts one block without branches.
#[inline(always)]
fn skip_to(target: u32, rows: &mut &[u32], frequencies: &mut &[u16]) {
    let (mut at, mut stride) = (0, SKIP_BLOCK);
    let is_before = |at: usize| rows.get(at).is_some_and(|&row| row < target);
    while is_before(at + stride) {
        at += stride;
        stride *= 2;
    }
    while stride > SKIP_BLOCK {
        stride /= 2;
        at += if is_before(at + stride) { stride } else { 0 };
    }
    at += match rows[at..].first_chunk::<SKIP_BLOCK>() {
        Some(block) => block.iter().map(|&row| u32::from(row < target)).sum::<u32>() as usize,
        None => rows[at..].partition_point(|&row| row < target),
    };
    (*rows, *frequencies) = (&rows[at..], &frequencies[at..]);
}
