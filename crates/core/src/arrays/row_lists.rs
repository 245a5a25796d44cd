//! Many lists of rows, of which any adjacent ones quickly become one [`RowSet`].
//!
//! The lists lie end to end. At some places in them, the *cuts*, a bitmap holds each row that has
//! occurred an odd number of times so far. So where no row occurs twice between two cuts, the XOR
//! of their bitmaps is the set of the rows between them, however many lists those are.

use std::ops::Range;

use super::flat::Flat;
use super::jagged::{Jagged, LazyJagged};
use super::lazy::Lazy;
use super::row_set::{RowSet, WINDOW, WindowBits};
use crate::ids::Row;

/// A list with one row in this many has a cut at each end, so its set takes no work for each row.
const ROWS_PER_COMMON_MEMBER: usize = 128;
/// A shorter list than this is quick to read, however few rows the segment has.
const MIN_COMMON_LEN: usize = 512;
/// Other cuts are this many common lists apart, at which the bitmaps are as large as the lists.
const SPACING: usize = 4;
/// Reading a window of two bitmaps takes about as long as marking this many rows.
const WINDOW_COST: usize = 16;
/// The ends of up to this many lists are read first, to find the windows that they touch.
const FEW_LISTS: usize = 32;

/// The rows and the bitmaps are verified as they are read, so a set is kept within the segment
/// whatever they hold.
pub(crate) struct RowLists {
    lists: LazyJagged<Row>,
    /// How many of the lists' rows come before each cut.
    cuts: Flat<u64>,
    /// Each cut's bitmap.
    parities: Lazy<WindowBits>,
    segment_rows: usize,
}

crate::arrays::saved_fields!(RowLists { lists, cuts, parities, segment_rows });

impl RowLists {
    /// Each list must be in order, and not empty.
    pub fn new(lists: Jagged<Row>, segment_rows: usize) -> Self {
        let common = MIN_COMMON_LEN.max(segment_rows / ROWS_PER_COMMON_MEMBER);
        let (mut cuts, mut parities) = (Vec::new(), Vec::new());
        if segment_rows >= MIN_COMMON_LEN {
            let mut parity = RowSet::empty(0..segment_rows.div_ceil(WINDOW));
            let (mut passed, mut due) = (0, 0);
            for list in 0..=lists.len() {
                let rows = if list < lists.len() { lists.get(list) } else { &[] };
                if passed >= due || rows.len() >= common {
                    cuts.push(passed as u64);
                    parities.extend_from_slice(parity.bits());
                    due = passed + if rows.len() >= common { 0 } else { SPACING * common };
                }
                parity.toggle_all(rows);
                passed += rows.len();
            }
        }
        let (lists, parities) = (LazyJagged::new(lists), Flat::from(parities).into());
        Self { lists, cuts: cuts.into(), parities, segment_rows }
    }

    /// The rows that are in any of these runs of lists; those outside `windows` may be left out.
    /// Within one run, no row may occur twice.
    pub fn union(&self, runs: &[Range<usize>], windows: Range<usize>) -> RowSet {
        let mut set = RowSet::empty(self.touched(runs, windows));
        if set.is_empty() {
            return set;
        }
        for run in runs {
            let span = self.lists.span(run.clone());
            if span.len() == self.segment_rows {
                // A time filter often takes a segment whole.
                return RowSet::full(self.segment_rows);
            }
            if !self.add_by_cuts(&span, &mut set) {
                set.insert_all(self.lists.values(span));
            }
        }
        set.truncate(self.segment_rows);
        set
    }

    /// Narrows `windows` to those that the runs may touch.
    fn touched(&self, runs: &[Range<usize>], windows: Range<usize>) -> Range<usize> {
        if runs.iter().map(Range::len).sum::<usize>() > FEW_LISTS {
            return windows;
        }
        let (mut start, mut end) = (usize::MAX, 0);
        for list in runs.iter().cloned().flatten() {
            let span = self.lists.span(list..list + 1);
            let window_at = |at: usize| self.lists.values(at..at + 1)[0].index() / WINDOW;
            (start, end) = (start.min(window_at(span.start)), end.max(window_at(span.end - 1) + 1));
        }
        start.max(windows.start)..end.min(windows.end)
    }

    /// Adds the rows in `span` by way of the cuts nearest to its ends, if that is the quicker way.
    fn add_by_cuts(&self, span: &Range<usize>, set: &mut RowSet) -> bool {
        let windows = set.windows();
        let cost = WINDOW_COST * windows.len();
        if span.len() <= cost || self.cuts.is_empty() {
            return false;
        }
        let [(first, first_gap), (last, last_gap)] =
            [span.start, span.end].map(|at| self.cut_near(at));
        let gaps = first_gap.len() + last_gap.len();
        if span.len() <= cost + gaps {
            return false;
        }
        let [first, last] = [first, last].map(|cut| {
            let base = cut * self.segment_rows.div_ceil(WINDOW);
            self.parities.get(base + windows.start..base + windows.end)
        });
        if gaps == 0 {
            set.insert_differing(first, last);
        } else {
            let mut between = RowSet::differing(windows.start, first, last);
            between.toggle_all(self.lists.values(first_gap));
            between.toggle_all(self.lists.values(last_gap));
            set.unite(between);
        }
        true
    }

    /// The cut nearest to a place in the lists, and the span between the two.
    fn cut_near(&self, at: usize) -> (usize, Range<usize>) {
        let before = self.cuts.partition_point(|&cut| cut as usize <= at) - 1;
        let back = self.cuts[before] as usize..at;
        match self.cuts.get(before + 1).map(|&cut| at..cut as usize) {
            Some(ahead) if ahead.len() < back.len() => (before + 1, ahead),
            _ => (before, back),
        }
    }
}
