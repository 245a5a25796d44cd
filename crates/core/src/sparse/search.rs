//! Searching one segment, a window at a time.

use std::cell::RefCell;

use super::bm25::Keywords;
use super::floor::Tally;
use super::postings::Scoring;
use super::window::{Rows, Scratch, Window, WindowTerm};
use super::{Occurrences, SparseIndex};
use crate::arrays::{Selection, WINDOW};
use crate::ids::Row;
use crate::kernel::{Kernel, prefetch};
use crate::parallel::NextWindow;
use crate::top_k::{Candidate, TopK};
use crate::work::Work;

/// Bounds are widened by this much for each term, so that rounding never drops a hit.
const ROUNDING: f32 = 1e-6;
/// The headers of a term's runs that are requested at once: those of a million rows.
const PREFETCHED_HEADERS: usize = 256;

thread_local! {
    static SCRATCH: RefCell<Box<Scratch>> = RefCell::new(Scratch::new());
}

/// One query term's way through a segment.
struct Cursor<'a> {
    /// The term's remaining rows. Runs drop off the front as windows go by.
    occurrences: Occurrences<'a>,
    scoring: Scoring,
    /// The most that the term can add to a score.
    bound: f32,
}

impl SparseIndex {
    /// Offers `best` every selected row in the given windows that could enter it.
    pub fn search(
        &self,
        keywords: &Keywords,
        kernel: Kernel,
        selection: &Selection,
        next_window: NextWindow,
        best: &mut TopK,
    ) {
        let mut cursors = self.cursors(keywords);
        let bound: f32 = cursors.iter().map(|cursor| cursor.bound).sum();
        // The rounding of a sum is relative to all of it, not just to the terms that remain.
        let margin = 2.0 * bound * ROUNDING * (cursors.len() + 4) as f32;
        let (mut terms, mut work) = (Vec::with_capacity(cursors.len()), Work::default());
        let mut tally = Tally::up_to(bound);
        SCRATCH.with_borrow_mut(|scratch| {
            kernel.widely_vectorized(
                #[inline(always)]
                || {
                    while let Some(window) = next_window(best) {
                        let floor = best.floor_score().unwrap_or(f32::MIN_POSITIVE);
                        if bound + margin < floor {
                            return;
                        }
                        if gather(&mut cursors, window, margin, &mut terms) < floor {
                            continue;
                        }
                        let (first_row, lengths) = (window * WINDOW, &self.lengths[..]);
                        let mask = selection.rows.as_deref().map(|rows| rows.window(window));
                        let base = selection.base + Row::at(first_row);
                        let mut window =
                            Window { first_row, lengths, mask, floor, kernel, work: &mut work };
                        for &(slot, score) in window.score(&terms, scratch) {
                            best.push(Candidate::new(score, base + Row(slot)));
                            tally.add(score);
                        }
                        if let Some(score) = tally.reached_by(best.share()) {
                            best.share_reaches(Candidate::last_with(score));
                        }
                    }
                },
            );
        });
        work.record();
    }

    fn cursors(&self, keywords: &Keywords) -> Vec<Cursor<'_>> {
        let cursors = keywords.terms.iter().filter_map(|term| {
            let number = self.find(term.term)?;
            let info = self.terms.values[number];
            let shortest = info.max_frequency * info.min_length_per_occurrence;
            let occurrences = self.occurrences(number);
            if let Occurrences::Runs(runs) = occurrences {
                // A thread that starts in the middle would wait for these, one term after another.
                prefetch(&runs.headers[..runs.headers.len().min(PREFETCHED_HEADERS)]);
            }
            Some(Cursor {
                occurrences,
                scoring: (term.weight, keywords.saturation),
                bound: keywords.saturation.score(term.weight, info.max_frequency, shortest),
            })
        });
        cursors.collect()
    }
}

/// Lists the terms that occur in `window`, heaviest first, and returns the most that they can add.
#[inline(always)]
fn gather<'a>(
    cursors: &mut [Cursor<'a>],
    window: usize,
    margin: f32,
    terms: &mut Vec<WindowTerm<'a>>,
) -> f32 {
    terms.clear();
    let mut rest = 0.0;
    for cursor in cursors.iter_mut().rev() {
        let rows = match &mut cursor.occurrences {
            Occurrences::Runs(runs) => runs.seek(window).map(Rows::Run),
            Occurrences::Column(column) => column.chunks(WINDOW).nth(window).map(Rows::Column),
        };
        if let Some(rows) = rows {
            terms.push(WindowTerm { rows, scoring: cursor.scoring, rest });
            rest = rest.max(margin) + cursor.bound;
        }
    }
    terms.reverse();
    rest
}
