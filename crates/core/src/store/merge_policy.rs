//! Which segments to merge next.
//!
//! Every segment costs each search a graph walk or a scan, so they are kept few: each stays
//! several times larger than all newer ones together. That is affordable because a merge extends
//! the oldest part's graph instead of building a new one.

use std::ops::Range;

use crate::segment::SegmentView;

const SIZE_RATIO: usize = 6;
/// A segment of which more than this share is dead is rebuilt.
pub(super) const MAX_WASTE: f64 = 0.25;

/// What the policy knows of a segment.
pub(super) struct SegmentSummary {
    pub live: usize,
    pub waste: f64,
    pub is_merging: bool,
}

impl SegmentSummary {
    pub fn of(view: &SegmentView, is_merging: bool) -> Self {
        Self { live: view.live_count(), waste: view.waste(), is_merging }
    }
}

/// The segments to merge next, if any. They are adjacent, which keeps records in the order in which
/// they were added.
pub(super) fn next_merge(segments: &[SegmentSummary]) -> Option<Range<usize>> {
    let free_from =
        segments.iter().rposition(|segment| segment.is_merging).map_or(0, |last| last + 1);
    let outgrown = (free_from..segments.len().saturating_sub(1)).find(|&oldest| {
        let newer: usize = segments[oldest + 1..].iter().map(|segment| segment.live).sum();
        newer * SIZE_RATIO >= segments[oldest].live
    });
    outgrown.map(|oldest| oldest..segments.len()).or_else(|| {
        let wasteful = segments.iter().position(|it| !it.is_merging && it.waste > MAX_WASTE)?;
        Some(wasteful..wasteful + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summaries(sizes: &[usize]) -> Vec<SegmentSummary> {
        sizes.iter().map(|&live| SegmentSummary { live, waste: 0.0, is_merging: false }).collect()
    }

    #[test]
    fn a_million_writes_leave_few_segments_and_are_copied_few_times() {
        let (mut sizes, mut copied) = (Vec::new(), 0);
        for _ in 0..4000 {
            sizes.push(256);
            while let Some(parts) = next_merge(&summaries(&sizes)) {
                let merged: usize = sizes[parts.clone()].iter().sum();
                sizes.splice(parts, [merged]);
                copied += merged;
            }
            assert!(sizes.len() <= 5, "{sizes:?}");
        }
        assert!(copied < 30 * 4000 * 256, "{copied}");
    }

    #[test]
    fn new_segments_merge_while_older_ones_are_busy() {
        let mut segments = summaries(&[1000, 900, 10, 10]);
        segments[..2].iter_mut().for_each(|segment| segment.is_merging = true);
        assert_eq!(next_merge(&segments), Some(2..4));
    }

    #[test]
    fn a_mostly_deleted_segment_is_rebuilt_alone() {
        let mut segments = summaries(&[1000, 10]);
        assert_eq!(next_merge(&segments), None);
        segments[0].waste = 0.5;
        assert_eq!(next_merge(&segments), Some(0..1));
    }
}
