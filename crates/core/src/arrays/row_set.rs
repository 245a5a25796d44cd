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
    /// A set with no rows, and with room for those in `windows`.
    pub fn empty(windows: Range<usize>) -> Self {
        match windows.len() {
            0 => Self::default(),
            len => Self { first_window: windows.start, windows: vec![[0; WINDOW / 64]; len] },
        }
    }

    /// The set of rows `0..rows`.
    pub fn full(rows: usize) -> Self {
        let windows = vec![[u64::MAX; WINDOW / 64]; rows.div_ceil(WINDOW)];
        let mut full = Self { first_window: 0, windows };
        full.truncate(rows);
        full
    }

    pub fn from_sorted(rows: &[Row]) -> Self {
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else {
            return Self::default();
        };
        let mut set = Self::empty(first.index() / WINDOW..last.index() / WINDOW + 1);
        set.insert_all(rows);
        set
    }

    /// Whether the set has no windows. Of all changes that take rows out, only [`Self::remove`] and
    /// [`Self::toggle_all`] may leave an empty set with windows.
    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    pub fn bits(&self) -> &[WindowBits] {
        &self.windows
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

    /// Adds those of `rows` that lie in the set's windows.
    pub fn insert_all(&mut self, rows: &[Row]) {
        self.change_all(rows, |word, bit| word | bit);
    }

    /// Adds or takes out each of `rows` that lies in the set's windows.
    pub fn toggle_all(&mut self, rows: &[Row]) {
        self.change_all(rows, |word, bit| word ^ bit);
    }

    #[inline(always)]
    fn change_all(&mut self, rows: &[Row], change: impl Fn(u64, u64) -> u64) {
        let (first_word, words) =
            (self.first_window * WINDOW / 64, self.windows.as_flattened_mut());
        let mut apply = |row: &Row| {
            if let Some(word) = words.get_mut((row.index() / 64).wrapping_sub(first_word)) {
                *word = change(*word, 1 << (row.0 % 64));
            }
        };
        // The work for a row is so little that the loop's own would count.
        let (fours, rest) = rows.as_chunks::<4>();
        fours.iter().for_each(|four| four.iter().for_each(&mut apply));
        rest.iter().for_each(apply);
    }

    /// Adds the rows that are in just one of two bitmaps of the set's windows.
    pub fn insert_differing(&mut self, a: &[WindowBits], b: &[WindowBits]) {
        let pairs = a.as_flattened().iter().zip(b.as_flattened());
        let words = self.windows.as_flattened_mut().iter_mut();
        words.zip(pairs).for_each(|(word, (a, b))| *word |= a ^ b);
    }

    /// The rows that are in just one of two bitmaps, which start at `first_window`.
    pub fn differing(first_window: usize, a: &[WindowBits], b: &[WindowBits]) -> Self {
        let windows = a.iter().zip(b).map(|(a, b)| std::array::from_fn(|word| a[word] ^ b[word]));
        Self { first_window, windows: windows.collect() }
    }

    pub fn unite(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else if !other.is_empty() {
            let (own, others) = (self.windows(), other.windows());
            let both = own.start.min(others.start)..own.end.max(others.end);
            if both != own {
                let narrow = std::mem::replace(self, Self::empty(both));
                self.combine(&narrow, |_, own| own);
            }
            self.combine(&other, |own, other| own | other);
        }
    }

    pub fn intersect(&mut self, other: &Self) {
        self.keep_windows(other.windows());
        self.combine(other, |own, other| own & other);
        self.trim();
    }

    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, |own, other| own & !other);
        self.trim();
    }

    /// Keeps the rows below `rows`.
    pub fn truncate(&mut self, rows: usize) {
        let first = rows.saturating_sub(self.first_window * WINDOW);
        let words = self.windows.as_flattened_mut();
        if let Some([partial, rest @ ..]) = words.get_mut(first / 64..) {
            *partial &= (1 << (first % 64)) - 1;
            rest.fill(0);
        }
        self.trim();
    }

    /// Changes the words of the windows that both sets have.
    #[inline(always)]
    fn combine(&mut self, other: &Self, change: impl Fn(u64, u64) -> u64) {
        let start = self.first_window.max(other.first_window);
        let own = self.windows.iter_mut().skip(start - self.first_window);
        for (own, other) in own.zip(other.windows.iter().skip(start - other.first_window)) {
            own.iter_mut().zip(other).for_each(|(own, &other)| *own = change(*own, other));
        }
    }

    /// Drops the windows at either end that have no rows, so that no branch visits them.
    fn trim(&mut self) {
        let has_rows = |bits: &WindowBits| bits.iter().fold(0, |any, word| any | word) != 0;
        let end = self.windows.iter().rposition(has_rows).map_or(0, |last| last + 1);
        let start = self.windows[..end].iter().position(has_rows).unwrap_or(0);
        self.keep_windows(self.first_window + start..self.first_window + end);
    }

    fn keep_windows(&mut self, kept: Range<usize>) {
        self.windows.truncate(kept.end.saturating_sub(self.first_window));
        let dropped = kept.start.saturating_sub(self.first_window).min(self.windows.len());
        self.windows.drain(..dropped);
        self.first_window += dropped;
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
