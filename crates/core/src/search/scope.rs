//! The records that one query may return, and their positions in the snapshot.

use std::collections::HashSet;
use std::ops::Range;

use crate::arrays::Selection;
use crate::filter::{Filter, Plan};
use crate::ids::{Position, Row};
use crate::parallel::{ThreadPool, usable_cores};
use crate::segment::{Segment, passing_records};
use crate::snapshot::{Staged, State};

/// Above this many tests, indexing the staging buffer costs less than testing each record.
const MAX_TESTS_PER_RECORD: usize = 64;

/// A segment in which the query may return at least one record.
pub(super) struct Part<'a> {
    pub segment: &'a Segment,
    pub selection: Selection<'a>,
}

/// What a run of windows belongs to.
pub(super) enum Piece<'a> {
    Part(&'a Part<'a>),
    Staging,
}

/// A snapshot under one query's filter.
pub(super) struct Scope<'a> {
    pub state: &'a State,
    pub parts: Vec<Part<'a>>,
    /// The staged records that pass the filter, in the order of their positions.
    pub staged: Vec<(Position, &'a Staged)>,
    /// The position of the staging buffer's first row.
    pub staging_base: Position,
}

impl<'a> Scope<'a> {
    pub fn new(state: &'a State, filter: &Filter, clock_ms: i64) -> Self {
        let plan = filter.plan(state.has_endings().then_some(clock_ms));
        let (mut parts, mut base) = (Vec::with_capacity(state.segments.len()), Position(0));
        for view in &state.segments {
            let selection = view.select(&plan, base, state.config.kernel);
            parts.extend(selection.map(|selection| Part { segment: &view.segment, selection }));
            base = base + Row::at(view.rows());
        }
        let staged = passing_staged(state, &plan, base);
        Self { state, parts, staged, staging_base: base }
    }

    /// This scope with only the first record of each text in each segment, and in the buffer.
    pub fn thinned(&self) -> Scope<'_> {
        let parts = self.parts.iter().map(|Part { segment, selection }| Part {
            segment,
            selection: segment.copies.first_of_each(selection),
        });
        let mut seen = HashSet::new();
        let staged = self.staged.iter().filter(|(_, staged)| seen.insert(staged.fingerprint));
        Scope { parts: parts.collect(), staged: staged.copied().collect(), ..*self }
    }

    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.selection.count).sum::<usize>() + self.staged.len()
    }

    /// Cuts `parts`, and the staging buffer, into about one run of windows for each thread that
    /// has a core, but into none of less than about `least_rows`.
    pub fn pieces(
        &self,
        parts: &[&'a Part<'a>],
        least_rows: usize,
        pool: &ThreadPool,
    ) -> Vec<(Piece<'a>, Range<usize>)> {
        let rows: usize = parts.iter().map(|part| part.selection.count).sum();
        let threads = pool.threads().min(usable_cores()).min(rows / least_rows).max(1);
        let rows_per_piece = rows.div_ceil(threads);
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
}

/// The live staged records that pass. The buffer's first row is at `base`.
fn passing_staged<'a>(
    state: &'a State,
    plan: &Plan,
    base: Position,
) -> Vec<(Position, &'a Staged)> {
    let live = || state.staging.live().map(|(row, staged)| (base + row, staged));
    let mut passing = Vec::with_capacity(state.staging.live_count());
    match plan.test_count() {
        0 => passing.extend(live()),
        1..=MAX_TESTS_PER_RECORD => {
            passing.extend(live().filter(|(_, staged)| plan.passes(&staged.record)))
        }
        _ => {
            let records = Vec::from_iter(live().map(|(_, staged)| &staged.record));
            let (places, mut next) = (passing_records(&records, plan), 0..);
            passing
                .extend(live().filter(|_| next.next().is_some_and(|at| places.contains(Row(at)))));
        }
    }
    passing
}
