//! Finds the rows of a segment that pass a filter.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::encoding::{Fields, encode_filter};
use super::view::SegmentView;
use crate::arrays::{RowSet, Selection, WINDOW, WindowBits, set_bits};
use crate::features::TimeAndImportance;
use crate::filter::{Condition, Filter};
use crate::ids::Position;
use crate::kernel::Kernel;

/// A filter in the form that segments match.
pub(crate) struct FilterPlan {
    facets: Vec<u8>,
    times: Option<RangeInclusive<i64>>,
    kernel: Kernel,
    pub condition: Condition,
    needs_scan: bool,
}

impl FilterPlan {
    pub fn new(filter: &Filter, now_ms: i64, kernel: Kernel) -> Self {
        let times = match filter.until_ms {
            None => filter.since_ms.map(|since| since..=i64::MAX),
            Some(i64::MIN) => Some(RangeInclusive::new(0, -1)),
            Some(until) => Some(filter.since_ms.unwrap_or(i64::MIN)..=until - 1),
        };
        let needs_scan = !filter.metadata.is_empty()
            || !filter.conditions.is_empty()
            || filter.as_of_ms.is_some();
        Self {
            facets: encode_filter(filter),
            times,
            kernel,
            condition: filter.current_condition(now_ms),
            needs_scan,
        }
    }

    /// The live rows of `view` that pass, if there are any. Its first row is at `base`.
    pub fn select<'a>(&self, view: &'a SegmentView, base: Position) -> Option<Selection<'a>> {
        let (mut rows, mut count) = (view.live_set().map(Cow::Borrowed), view.live_count());
        let mut is_filtered = false;
        if !self.facets.is_empty() || self.times.is_some() {
            let (passing_count, passing) = self.kernel.vectorized(
                #[inline(always)]
                || {
                    let rows = passing_rows(view, self)?;
                    Some((rows.count(), rows))
                },
            )?;
            if passing_count < count {
                (rows, count, is_filtered) = (Some(passing), passing_count, true);
            }
        }
        if self.needs_scan || view.segment.facets.has_ends {
            let left =
                view.live_rows().filter(|&row| rows.as_ref().is_none_or(|rows| rows.contains(row)));
            let passing = Vec::from_iter(
                left.filter(|&row| self.condition.holds_for(&view.segment.documents.record(row))),
            );
            if passing.len() < count {
                (rows, count, is_filtered) =
                    (Some(Cow::Owned(RowSet::from_sorted(&passing))), passing.len(), true);
            }
        }
        let segment_rows = view.rows();
        (count > 0).then_some(Selection { rows, count, segment_rows, is_filtered, base })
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
                keep_within(times, &documents.features[window * WINDOW..], &mut bits);
            }
            _ => {}
        }
        passing.push(bits);
    }
    Some(Cow::Owned(RowSet::from_windows(windows.start, passing)))
}

#[inline(always)]
fn keep_within(times: &RangeInclusive<i64>, rows: &[TimeAndImportance], bits: &mut WindowBits) {
    for (word, rows) in bits.iter_mut().zip(rows.chunks(64)) {
        for bit in set_bits(*word) {
            let passes = rows[bit].timestamp_ms().is_some_and(|time| times.contains(&time));
            *word &= !(u64::from(!passes) << bit);
        }
    }
}
