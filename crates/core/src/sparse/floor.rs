//! A cheap first bound on the k-th best score, which lets a search prune from its first window.

use super::bm25::Keywords;
use super::{Occurrences, SparseIndex};
use crate::arrays::Selection;

/// The postings that are sampled for each of the k results. More give a higher bound, and take
/// longer.
const POSTINGS_PER_RESULT: usize = 3;

impl SparseIndex {
    /// A score that k selected rows reach with one heavy term alone, if that is quickly found.
    pub fn score_reached_by(
        &self,
        k: usize,
        keywords: &Keywords,
        selection: &Selection,
    ) -> Option<f32> {
        let wanted = k * POSTINGS_PER_RESULT;
        // Under a narrow filter, most of the sample would be thrown away.
        if selection.count < selection.segment_rows / 2 {
            return None;
        }
        let (weight, runs) = keywords.terms.iter().find_map(|term| {
            let number = self.find(term.term).filter(|&term| self.rows_with(term) as usize >= k)?;
            let Occurrences::Runs(runs) = self.occurrences(number) else { return None };
            Some((term.weight, runs))
        })?;
        let mut scores = Vec::with_capacity(wanted);
        for run in runs {
            scores.extend(run.postings().iter().take(wanted - scores.len()).map(|&posting| {
                let score = run.score(posting, (weight, keywords.saturation), &self.lengths);
                // The bits of a positive float order it.
                let is_selected = selection.contains(run.row_of(posting));
                if is_selected { score.to_bits() } else { 0 }
            }));
            if scores.len() == wanted {
                break;
            }
        }
        let at = scores.len() - k;
        Some(f32::from_bits(*scores.select_nth_unstable(at).1)).filter(|&score| score > 0.0)
    }
}
