//! Scoring one segment, a window at a time, with MaxScore (Turtle and Flood, 1995).
//!
//! The heaviest terms are added up for every row that has them. Once the other terms together
//! could not lift a row into the top k by themselves, they are only looked up for the few rows
//! that are still in the running. The scores are those of adding up everything.

use std::cell::RefCell;

use super::bm25::Saturation;
use super::cursor::{Cursor, seek_all};
use super::{Occurrences, Scorer, SparseIndex};
use crate::Work;
use crate::arrays::{WINDOW, WindowBits, set_bits};
use crate::dense::kernel::Kernel;
use crate::parallel::NextWindow;
use crate::segment::Selection;
use crate::top_k::{Candidate, TopK};

/// Bounds are widened by this much for each term, so that rounding never drops a hit.
const ROUNDING: f32 = 1e-6;
/// Where a filter leaves a window this few rows, every term is looked up for them.
const FEW_ROWS: u32 = 48;
/// Where a window had this few postings, revisiting them beats sweeping the accumulator.
const FEW_POSTINGS: usize = 96;
/// A term is added up anyway if it has at most this many times the postings of those before it.
const CHEAPER_THAN_LOOKUPS: usize = 2;

struct Scratch {
    /// All zero between windows.
    sums: [f32; WINDOW],
    /// Rows still in the running, in order, with their scores so far.
    contenders: [(u32, f32); WINDOW],
}

thread_local! {
    static SCRATCH: RefCell<Box<Scratch>> =
        RefCell::new(Box::new(Scratch { sums: [0.0; WINDOW], contenders: [(0, 0.0); WINDOW] }));
}

struct Search<'a> {
    cursors: Vec<Cursor<'a>>,
    /// The most that all terms can add.
    bound: f32,
    lengths: &'a [f32],
    saturation: Saturation,
    work: Work,
}

impl SparseIndex {
    /// Offers `best` every selected row in the given windows that could enter it.
    pub fn search(
        &self,
        scorer: &Scorer,
        kernel: Kernel,
        selection: &Selection,
        next_window: NextWindow,
        best: &mut TopK,
    ) {
        let mut coming = next_window(best);
        let mut search = self.open(scorer, coming.unwrap_or(0));
        SCRATCH.with_borrow_mut(|scratch| {
            kernel.vectorized(
                #[inline(always)]
                || {
                    while let Some(window) = coming {
                        let mask = selection.rows().map(|rows| rows.window(window));
                        let floor = best.floor_score().unwrap_or(f32::MIN_POSITIVE);
                        if search.bound < floor {
                            return;
                        }
                        for &(row, score) in
                            search.score_window(window * WINDOW, mask, floor, scratch)
                        {
                            best.push(Candidate::new(score, selection.base + row));
                        }
                        coming = next_window(best);
                    }
                },
            );
        });
        search.work.note();
    }

    fn open(&self, scorer: &Scorer, first_window: usize) -> Search<'_> {
        let slack = 1.0 + ROUNDING * (scorer.terms.len() + 4) as f32;
        let (mut cursors, mut bound) = (Vec::with_capacity(scorer.terms.len()), 0.0);
        for term in scorer.terms.iter().rev() {
            let Some(number) = self.find(term.term) else { continue };
            let (info, occurrences) = (self.terms[number], self.occurrences(number));
            let (weight, rows) = (term.weight, info.rows as usize);
            cursors.push(Cursor { occurrences, added: &[], weight, rows, rest: bound });
            let shortest = info.max_frequency * info.min_length_per_occurrence;
            bound += slack * scorer.saturation.score(weight, info.max_frequency, shortest);
        }
        cursors.reverse();
        if first_window > 0 {
            seek_all(&mut cursors, (first_window * WINDOW) as u32);
        }
        // The rounding of a sum is relative to all of it, not just to the terms that remain.
        let margin = bound * (slack - 1.0);
        cursors.iter_mut().rev().skip(1).for_each(|cursor| cursor.rest += margin);
        Search {
            cursors,
            bound: bound + margin,
            lengths: &self.lengths,
            saturation: scorer.saturation,
            work: Work::default(),
        }
    }
}

impl Search<'_> {
    /// The rows of the window from `first` on that score `floor` or more.
    #[inline(always)]
    fn score_window<'s>(
        &mut self,
        first: usize,
        mask: Option<&WindowBits>,
        floor: f32,
        scratch: &'s mut Scratch,
    ) -> &'s [(u32, f32)] {
        let (mut count, mut added) = (0, 0);
        match mask {
            Some(mask) if mask.iter().map(|word| word.count_ones()).sum::<u32>() <= FEW_ROWS => {
                for (index, &word) in mask.iter().enumerate() {
                    for bit in set_bits(word) {
                        scratch.contenders[count] = ((first + index * 64 + bit) as u32, 0.0);
                        count += 1;
                    }
                }
            }
            _ => {
                added = self.terms_to_add(floor);
                let mut postings = 0;
                for cursor in &mut self.cursors[..added] {
                    let rows =
                        cursor.add_up(first, self.lengths, self.saturation, &mut scratch.sums);
                    postings += rows;
                    cursor.count_work(rows, &mut self.work);
                }
                let needed = (floor - self.cursors[added - 1].rest).max(f32::MIN_POSITIVE);
                count = match postings <= FEW_POSTINGS {
                    true => revisit(&self.cursors[..added], mask, needed, scratch),
                    false => sweep(first, mask, needed, scratch),
                };
            }
        }
        for cursor in &mut self.cursors[added..] {
            if count == 0 {
                break;
            }
            cursor.count_work(count, &mut self.work);
            count = cursor.look_up(
                &mut scratch.contenders[..count],
                self.lengths,
                self.saturation,
                floor,
            );
        }
        &scratch.contenders[..count]
    }

    #[inline(always)]
    fn terms_to_add(&self, floor: f32) -> usize {
        let mut postings = 0;
        for (index, pair) in self.cursors.windows(2).enumerate() {
            postings += pair[0].rows;
            let is_cheap = matches!(pair[1].occurrences, Occurrences::Postings { .. })
                && pair[1].rows <= CHEAPER_THAN_LOOKUPS * postings;
            if pair[0].rest < floor && !is_cheap {
                return index + 1;
            }
        }
        self.cursors.len()
    }
}

/// Moves sums of `needed` or more to the contenders by scanning all, and clears the accumulator.
#[inline(always)]
fn sweep(first: usize, mask: Option<&WindowBits>, needed: f32, scratch: &mut Scratch) -> usize {
    let mut count = 0;
    for (index, sums) in scratch.sums.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        // Sums are never negative, so their bits order them, and an integer maximum vectorises.
        if sums.iter().fold(0, |most, sum| sum.to_bits().max(most)) < needed.to_bits() {
            *sums = [0.0; 32];
            continue;
        }
        let mut bits = 0u32;
        for (bit, &sum) in sums.iter().enumerate() {
            bits |= u32::from(sum >= needed) << bit;
        }
        bits &= mask.map_or(u32::MAX, |mask| (mask[index / 2] >> (index % 2 * 32)) as u32);
        for bit in set_bits(bits.into()) {
            scratch.contenders[count % WINDOW] =
                ((first + index * 32 + bit) as u32, sums[bit % 32]);
            count += 1;
        }
        *sums = [0.0; 32];
    }
    count
}

/// Does the same as [`sweep`] by going through the postings that were added.
#[inline(always)]
fn revisit(
    cursors: &[Cursor],
    mask: Option<&WindowBits>,
    needed: f32,
    scratch: &mut Scratch,
) -> usize {
    let mut count = 0;
    for cursor in cursors {
        for &row in cursor.added {
            let slot = row as usize % WINDOW;
            let sum = std::mem::take(&mut scratch.sums[slot]);
            let passes = mask.is_none_or(|mask| mask[slot / 64] >> (slot % 64) & 1 == 1);
            scratch.contenders[count % WINDOW] = (row, sum);
            count += usize::from((sum >= needed) & passes);
        }
    }
    if cursors.len() > 1 {
        scratch.contenders[..count].sort_unstable_by_key(|contender| contender.0);
    }
    count
}
