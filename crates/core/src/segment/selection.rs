//! The rows of a segment that a query may return. Both branches work from the same selection.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use super::encoding::{Fields, encode_filter};
use super::{SegmentView, Signals};
use crate::Filter;
use crate::arrays::{RowSet, WINDOW, WindowBits, set_bits};
use crate::dense::kernel::Kernel;

/// A filter in the form that segments match.
pub(crate) struct FilterPlan {
    facets: Vec<u8>,
    times: Option<RangeInclusive<i64>>,
}

impl FilterPlan {
    pub fn new(filter: &Filter) -> Self {
        let times = (filter.since_ms.is_some() || filter.until_ms.is_some()).then(|| match filter
            .until_ms
            .map_or(Some(i64::MAX), |until| until.checked_sub(1))
        {
            Some(last) => filter.since_ms.unwrap_or(i64::MIN)..=last,
            None => RangeInclusive::new(0, -1),
        });
        Self { facets: encode_filter(filter), times }
    }
}

pub(crate) struct Selection<'a> {
    /// `None` selects every row.
    rows: Option<Cow<'a, RowSet>>,
    /// Never zero.
    pub count: usize,
    pub segment_rows: usize,
    /// Whether a filter, and not just deletes, leaves rows out.
    pub is_filtered: bool,
    /// The position of the segment's first row in the snapshot.
    pub base: u32,
}

impl<'a> Selection<'a> {
    /// `None` if no live row passes.
    pub fn new(
        view: &'a SegmentView,
        base: u32,
        plan: &FilterPlan,
        kernel: Kernel,
    ) -> Option<Self> {
        let (mut rows, mut count) = (view.live_set().map(Cow::Borrowed), view.live_count());
        let mut is_filtered = false;
        if !plan.facets.is_empty() || plan.times.is_some() {
            let (passing_count, passing) = kernel.vectorized(
                #[inline(always)]
                || {
                    let rows = passing_rows(view, plan)?;
                    Some((rows.count(), rows))
                },
            )?;
            if passing_count < count {
                (rows, count, is_filtered) = (Some(passing), passing_count, true);
            }
        }
        (count > 0).then_some(Self { rows, count, segment_rows: view.rows(), is_filtered, base })
    }

    #[inline(always)]
    pub fn rows(&self) -> Option<&RowSet> {
        self.rows.as_deref()
    }

    #[inline(always)]
    pub fn contains(&self, row: u32) -> bool {
        self.rows().is_none_or(|rows| rows.contains(row))
    }

    /// The windows that may hold selected rows.
    pub fn windows(&self) -> Range<usize> {
        self.rows().map_or(0..self.segment_rows.div_ceil(WINDOW), RowSet::windows)
    }

    pub fn for_each_in(&self, window: usize, visit: impl FnMut(u32)) {
        let end = self.segment_rows.min((window + 1) * WINDOW);
        match self.rows() {
            Some(rows) => rows.rows_in(window).for_each(visit),
            None => ((window * WINDOW) as u32..end as u32).for_each(visit),
        }
    }
}

#[inline(always)]
fn passing_rows<'a>(view: &'a SegmentView, plan: &FilterPlan) -> Option<Cow<'a, RowSet>> {
    let (segment, documents) = (&*view.segment, &view.segment.documents);
    let mut windows = 0..documents.spans.len();
    if let Some(times) = &plan.times {
        let overlaps = |&window: &usize| documents.spans[window].overlaps(times);
        windows = windows.clone().find(overlaps)?..windows.rfind(overlaps)? + 1;
    }
    let facets = Fields(&plan.facets).map(|facet| segment.facets.rows_with(facet, documents));
    let mut sets: Vec<Cow<RowSet>> = facets.collect::<Option<_>>()?;
    sets.extend(view.live_set().map(Cow::Borrowed));
    if sets.len() == 1 && plan.times.is_none() {
        return sets.pop();
    }
    for set in &sets {
        windows = windows.start.max(set.windows().start)..windows.end.min(set.windows().end);
    }
    let mut passing = Vec::with_capacity(windows.len());
    for window in windows.clone() {
        let mut bits = RowSet::full_window(window, documents.len());
        for set in &sets {
            bits.iter_mut().zip(set.window(window)).for_each(|(word, other)| *word &= other);
        }
        match (&plan.times, &documents.spans[window]) {
            (Some(times), span) if !span.overlaps(times) => bits.fill(0),
            (Some(times), span) if !span.lies_within(times) => {
                keep_within(times, &documents.signals[window * WINDOW..], &mut bits);
            }
            _ => {}
        }
        passing.push(bits);
    }
    Some(Cow::Owned(RowSet::from_windows(windows.start, passing)))
}

#[inline(always)]
fn keep_within(times: &RangeInclusive<i64>, rows: &[Signals], bits: &mut WindowBits) {
    for (word, rows) in bits.iter_mut().zip(rows.chunks(64)) {
        for bit in set_bits(*word) {
            let passes = rows[bit].timestamp_ms().is_some_and(|time| times.contains(&time));
            *word &= !(u64::from(!passes) << bit);
        }
    }
}
