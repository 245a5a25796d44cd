//! The records that one query may return, and their positions in the snapshot.

use std::ops::Range;

use crate::arrays::WINDOW;
use crate::segment::{FilterPlan, Segment, Selection};
use crate::store::{Staged, State};
use crate::{Filter, ThreadPool};

/// A segment that has at least one such record.
pub(super) struct Part<'a> {
    pub segment: &'a Segment,
    pub selection: Selection<'a>,
}

/// What a run of windows belongs to.
pub(super) enum Piece<'a> {
    Part(&'a Part<'a>),
    Staging,
}

pub(super) struct Scope<'a> {
    pub state: &'a State,
    pub parts: Vec<Part<'a>>,
    /// By position.
    pub staged: Vec<(u32, &'a Staged)>,
    pub staging_base: u32,
}

impl<'a> Scope<'a> {
    pub fn new(state: &'a State, filter: &Filter) -> Self {
        let plan = FilterPlan::new(filter);
        let (mut parts, mut base) = (Vec::with_capacity(state.segments.len()), 0);
        for view in &state.segments {
            let selection = Selection::new(view, base, &plan, state.config.kernel);
            parts.extend(selection.map(|selection| Part { segment: &view.segment, selection }));
            base += view.rows() as u32;
        }
        let passes_all = *filter == Filter::default();
        let mut staged = Vec::with_capacity(state.staging.live_count());
        let passing =
            state.staging.live().filter(|(_, staged)| passes_all || filter.matches(&staged.record));
        staged.extend(passing.map(|(slot, staged)| (base + slot, staged)));
        Self { state, parts, staged, staging_base: base }
    }

    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.selection.count).sum::<usize>() + self.staged.len()
    }

    /// Cuts `parts`, and the staging buffer, into about one run of windows for each thread.
    pub fn pieces(
        &self,
        parts: &[&'a Part<'a>],
        pool: &ThreadPool,
    ) -> Vec<(Piece<'a>, Range<usize>)> {
        let rows: usize = parts.iter().map(|part| part.selection.count).sum();
        let rows_per_piece = rows.div_ceil(pool.threads()).max(WINDOW);
        let mut pieces = Vec::new();
        for part in parts {
            let windows = part.selection.windows();
            let step = windows.len().div_ceil(part.selection.count.div_ceil(rows_per_piece));
            let run = |start: usize| (Piece::Part(part), start..windows.end.min(start + step));
            pieces.extend(windows.clone().step_by(step).map(run));
        }
        pieces.extend((!self.staged.is_empty()).then_some((Piece::Staging, 0..1)));
        pieces
    }

    /// The part that holds a position, if any of its segment's rows passed the filter.
    #[inline(always)]
    fn part_at(&self, position: u32) -> Option<&Part<'a>> {
        let after = self.parts.partition_point(|part| part.selection.base <= position);
        let part = self.parts.get(after.checked_sub(1)?)?;
        (position - part.selection.base < part.selection.segment_rows as u32).then_some(part)
    }

    /// Whether the query may return the record at a position.
    #[inline(always)]
    pub fn admits(&self, position: u32) -> bool {
        match self.part_at(position) {
            Some(Part { selection, .. }) => selection.contains(position - selection.base),
            None => self.staged.binary_search_by_key(&position, |staged| staged.0).is_ok(),
        }
    }
}
