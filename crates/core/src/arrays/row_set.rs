//! A set of a segment's rows, as one bitmap for each window.

use std::ops::Range;

use crate::ids::Row;

/// The rows in a window, which are scored together: their 32-bit scores fill half of a 32 KiB L1
/// cache.
pub(crate) const WINDOW: usize = 4096;

pub(crate) type WindowBits = [u64; WINDOW / 64];

/// The indexes of the ones in `word`, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// A set of rows. It holds bitmaps for a range of windows only, so a session's set is tiny however
/// large the segment.
#[derive(Clone, Default)]
pub(crate) struct RowSet {
    first_window: usize,
    windows: Vec<WindowBits>,
}

crate::arrays::saved_fields!(RowSet { first_window, windows });

impl RowSet {
    pub fn from_windows(first_window: usize, windows: Vec<WindowBits>) -> Self {
        Self { first_window, windows }
    }

    /// The set of rows `0..rows`.
    pub fn full(rows: usize) -> Self {
        let windows = (0..rows.div_ceil(WINDOW)).map(|window| Self::full_window(window, rows));
        Self::from_windows(0, windows.collect())
    }

    /// The part of rows `0..rows` that lies in `window`.
    pub fn full_window(window: usize, rows: usize) -> WindowBits {
        std::array::from_fn(|word| match rows.saturating_sub(window * WINDOW + word * 64) {
            64.. => u64::MAX,
            count => (1 << count) - 1,
        })
    }

    pub fn from_sorted(rows: &[Row]) -> Self {
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else {
            return Self::default();
        };
        let first_window = first.index() / WINDOW;
        let mut windows = vec![[0; WINDOW / 64]; last.index() / WINDOW - first_window + 1];
        let words = windows.as_flattened_mut();
        for &row in rows {
            words[(row.index() - first_window * WINDOW) / 64] |= 1 << (row.0 % 64);
        }
        Self { first_window, windows }
    }

    pub fn windows(&self) -> Range<usize> {
        self.first_window..self.first_window + self.windows.len()
    }

    #[inline(always)]
    pub fn window(&self, window: usize) -> &WindowBits {
        self.windows.get(window.wrapping_sub(self.first_window)).unwrap_or(&[0; WINDOW / 64])
    }

    #[inline(always)]
    pub fn contains(&self, row: Row) -> bool {
        let row = row.index();
        self.window(row / WINDOW)[row % WINDOW / 64] >> (row % 64) & 1 == 1
    }

    pub fn remove(&mut self, row: Row) {
        let row = row.index();
        self.windows[row / WINDOW - self.first_window][row % WINDOW / 64] &= !(1 << (row % 64));
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.windows.as_flattened().iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The members that lie in `window`, in order.
    #[inline(always)]
    pub fn rows_in(&self, window: usize) -> impl Iterator<Item = Row> {
        self.window(window).iter().enumerate().flat_map(move |(index, &word)| {
            set_bits(word).map(move |bit| Row::at(window * WINDOW + index * 64 + bit))
        })
    }
}
