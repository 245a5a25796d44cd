//! A cheap first bound on the k-th best score, which lets a search prune from its first window.

use super::{Occurrences, Scorer, SparseIndex};
use crate::segment::Selection;

/// Postings sampled for each of the k results. More give a higher bound, and take longer.
const POSTINGS_PER_RESULT: usize = 3;

impl SparseIndex {
    /// A score that k selected rows reach with one heavy term alone, if that is quickly found.
    pub fn score_reached_by(
        &self,
        k: usize,
        scorer: &Scorer,
        selection: &Selection,
    ) -> Option<f32> {
        let wanted = k * POSTINGS_PER_RESULT;
        // Under a narrow filter, most of the sample would be thrown away.
        if selection.count < selection.segment_rows / 2 {
            return None;
        }
        let (weight, rows, frequencies) =
            scorer.terms.iter().find_map(|term| match self.occurrences(self.find(term.term)?) {
                Occurrences::Postings { rows, frequencies } if rows.len() >= k => {
                    Some((term.weight, rows, frequencies))
                }
                _ => None,
            })?;
        let sample = rows.iter().zip(frequencies).take(wanted);
        let score = |(&row, &frequency): (&u32, &u16)| {
            let score =
                scorer.saturation.score(weight, frequency.into(), self.lengths[row as usize]);
            // The bits of a positive float order it.
            if selection.contains(row) { score.to_bits() } else { 0 }
        };
        let mut scores: Vec<u32> = sample.map(score).collect();
        let at = scores.len() - k;
        Some(f32::from_bits(*scores.select_nth_unstable(at).1)).filter(|&score| score > 0.0)
    }
}
