//! The rows of a segment that a query may return. Both branches work from the same selection.

use std::borrow::Cow;
use std::ops::Range;

use super::row_set::{RowSet, WINDOW};
use crate::ids::{Position, Row};

pub(crate) struct Selection<'a> {
    /// The selected rows; `None` selects every row.
    pub rows: Option<Cow<'a, RowSet>>,
    /// The number of selected rows, which is never zero.
    pub count: usize,
    pub segment_rows: usize,
    /// Whether a filter, and not just deletes, leaves rows out.
    pub is_filtered: bool,
    /// The position of the segment's first row in the snapshot.
    pub base: Position,
}

impl Selection<'_> {
    #[inline(always)]
    pub fn contains(&self, row: Row) -> bool {
        self.rows.as_ref().is_none_or(|rows| rows.contains(row))
    }

    /// The windows that may hold selected rows.
    pub fn windows(&self) -> Range<usize> {
        self.rows.as_deref().map_or(0..self.segment_rows.div_ceil(WINDOW), RowSet::windows)
    }

    pub fn for_each_in(&self, window: usize, visit: impl FnMut(Row)) {
        let end = self.segment_rows.min((window + 1) * WINDOW);
        match &self.rows {
            Some(rows) => rows.rows_in(window).for_each(visit),
            None => (window * WINDOW..end).map(Row::at).for_each(visit),
        }
    }
}
