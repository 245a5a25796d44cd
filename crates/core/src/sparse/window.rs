//! Scoring one window, with MaxScore (Turtle and Flood, 1995).
//!
//! The heaviest terms are added up for every row that has them. Once the other terms together
//! could not lift a row into the top k by themselves, they are only looked up for the few rows
//! that are still in the running. The scores are those of adding up everything.

use super::postings::{Posting, Run, Scoring};
use crate::arrays::{WINDOW, WindowBits, keep_in_front, set_bits};
use crate::kernel::Kernel;
use crate::work::Work;

/// Looking a term up for one row costs about as much as adding this many postings.
const POSTINGS_PER_LOOKUP: usize = 12;
/// Adding a column costs about as much as adding this many postings.
const POSTINGS_PER_COLUMN: usize = WINDOW / 3;
/// Where a window had this few postings, revisiting them beats sweeping the accumulator.
const FEW_POSTINGS: usize = 200;
/// A term is added up anyway if it has at most this many times the postings of those before it.
const CHEAPER_THAN_LOOKUPS: usize = 4;
/// Terms are looked up once they can add less than this share of the floor. Nearer to the floor,
/// so many rows stay in the running that adding up costs less.
const REST_FOR_LOOKUPS: f32 = 0.6;

/// A query's term in one window.
#[derive(Clone, Copy)]
pub(super) struct WindowTerm<'a> {
    pub rows: Rows<'a>,
    pub scoring: Scoring,
    /// The most that the terms after this one can add.
    pub rest: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Run(Run<'a>),
    /// The term's frequency in each row of the window.
    Column(&'a [u8]),
}

impl WindowTerm<'_> {
    /// What adding up the term costs, in postings.
    #[inline(always)]
    fn cost(&self) -> usize {
        match self.rows {
            Rows::Run(run) => run.postings().len(),
            Rows::Column(_) => POSTINGS_PER_COLUMN,
        }
    }
}

#[repr(C, align(64))]
pub(super) struct Scratch {
    /// Each slot's score so far. All are zero between windows.
    sums: [f32; WINDOW],
    /// The slots still in the running, with their scores so far.
    contenders: [(u32, f32); WINDOW],
}

impl Scratch {
    pub fn new() -> Box<Self> {
        Box::new(Self { sums: [0.0; _], contenders: [(0, 0.0); _] })
    }
}

pub(super) struct Window<'a> {
    pub first_row: usize,
    /// The lengths of all rows of the segment.
    pub lengths: &'a [f32],
    /// The selected slots, unless all are.
    pub mask: Option<&'a WindowBits>,
    pub floor: f32,
    pub kernel: Kernel,
    pub work: &'a mut Work,
}

impl Window<'_> {
    /// The slots that score `floor` or more. `terms` is heaviest first, and not empty.
    #[inline(always)]
    pub fn score<'s>(
        &mut self,
        terms: &[WindowTerm],
        scratch: &'s mut Scratch,
    ) -> &'s [(u32, f32)] {
        let selected =
            self.mask.map(|mask| mask.iter().map(|word| word.count_ones() as usize).sum());
        let lookup_cost = selected.unwrap_or(WINDOW) * POSTINGS_PER_LOOKUP;
        let (added, cost) = self.terms_to_add(terms, lookup_cost);
        let mut count = 0;
        if let Some(mask) = self.mask.filter(|_| added == 0) {
            for (index, &word) in mask.iter().enumerate() {
                for bit in set_bits(word) {
                    scratch.contenders[count] = ((index * 64 + bit) as u32, 0.0);
                    count += 1;
                }
            }
        } else {
            for term in &terms[..added] {
                self.add_up(term, &mut scratch.sums);
            }
            // Only under a narrow filter can this be zero or less, so that rows without a sum stay.
            let needed = self.floor - terms[added - 1].rest;
            count = match cost <= FEW_POSTINGS && needed > 0.0 {
                true => revisit(&terms[..added], self.mask, needed, scratch),
                false => sweep(self.kernel, self.mask, needed, scratch),
            };
        }
        for term in &terms[added..] {
            count = self.look_up(term, &mut scratch.contenders[..count]);
        }
        &scratch.contenders[..count]
    }

    /// How many of the heaviest terms to add up for every row, and what that costs in postings.
    /// `lookup_cost` is that of looking one term up for every selected row.
    #[inline(always)]
    fn terms_to_add(&self, terms: &[WindowTerm], lookup_cost: usize) -> (usize, usize) {
        let (mut added, mut cost) = (0, 0);
        while let Some(next) = terms.get(added).filter(|next| next.cost() <= lookup_cost) {
            let is_cheap =
                matches!(next.rows, Rows::Run(_)) && next.cost() <= CHEAPER_THAN_LOOKUPS * cost;
            if added > 0 && terms[added - 1].rest < self.floor * REST_FOR_LOOKUPS && !is_cheap {
                break;
            }
            (added, cost) = (added + 1, cost + next.cost());
        }
        (added, cost)
    }

    #[inline(always)]
    fn add_up(&mut self, term: &WindowTerm, sums: &mut [f32; WINDOW]) {
        match term.rows {
            Rows::Run(run) => {
                run.add_to(sums, term.scoring, self.lengths);
                self.count(run.postings().len(), size_of::<Posting>());
            }
            Rows::Column(column) => {
                let ((weight, saturation), lengths) =
                    (term.scoring, &self.lengths[self.first_row..]);
                for ((sum, &frequency), &length) in sums.iter_mut().zip(column).zip(lengths) {
                    *sum += saturation.score(weight, frequency.into(), length);
                }
                self.count(column.len(), size_of::<u8>() + size_of::<f32>());
            }
        }
    }

    /// Adds the term to each contender, keeps those that can still reach the floor, and counts
    /// them.
    #[inline(always)]
    fn look_up(&mut self, term: &WindowTerm, contenders: &mut [(u32, f32)]) -> usize {
        let (lengths, (weight, saturation)) = (self.lengths, term.scoring);
        match term.rows {
            Rows::Run(run) => {
                for (slot, sum) in contenders.iter_mut() {
                    let posting = run.nearest(*slot as usize);
                    let is_own = posting.slot() == *slot as usize;
                    let score = run.score(posting, term.scoring, lengths).to_bits();
                    *sum += f32::from_bits(std::hint::select_unpredictable(is_own, score, 0));
                }
                self.count(contenders.len(), size_of::<Posting>());
            }
            Rows::Column(column) => {
                for (slot, sum) in contenders.iter_mut() {
                    let length = lengths[self.first_row + *slot as usize];
                    *sum += saturation.score(weight, column[*slot as usize].into(), length);
                }
                self.count(contenders.len(), size_of::<u8>() + size_of::<f32>());
            }
        }
        // The pruning has a pass of its own, so that the loads above do not wait for each other's
        // outcome.
        keep_in_front(contenders, |(_, sum)| sum + term.rest >= self.floor)
    }

    #[inline(always)]
    fn count(&mut self, postings: usize, bytes_of_each: usize) {
        self.work.postings += postings;
        self.work.keyword_bytes += postings * bytes_of_each;
    }
}

/// Moves sums of `needed` or more to the contenders by scanning all, and clears the accumulator.
#[inline(always)]
fn sweep(kernel: Kernel, mask: Option<&WindowBits>, needed: f32, scratch: &mut Scratch) -> usize {
    // The words that still have bits, each with its first slot.
    let (mut words, mut left) = ([(0u64, 0u32); WINDOW / 64], 0);
    for (index, sums) in scratch.sums.as_chunks::<64>().0.iter().enumerate() {
        let bits = kernel.at_least(sums, needed) & mask.map_or(u64::MAX, |mask| mask[index]);
        words[left % words.len()] = (bits, index as u32 * 64);
        left += usize::from(bits != 0);
    }
    // A word has few bits, and how many is unpredictable. So each round takes one from every word.
    let mut count = 0;
    while left > 0 {
        for index in 0..std::mem::take(&mut left) {
            let (bits, first) = words[index % words.len()];
            let (slot, rest) = (first + bits.trailing_zeros(), bits & bits.wrapping_sub(1));
            scratch.contenders[count % WINDOW] = (slot, scratch.sums[slot as usize % WINDOW]);
            count += 1;
            words[left % words.len()] = (rest, first);
            left += usize::from(rest != 0);
        }
    }
    // Hiding the zeros keeps this a loop of stores, which is faster than a call of `memset`.
    scratch.sums.as_chunks_mut::<16>().0.fill(std::hint::black_box([0.0; 16]));
    count
}

/// Does the same as [`sweep`] by going through the postings that were added.
#[inline(always)]
fn revisit(
    added: &[WindowTerm],
    mask: Option<&WindowBits>,
    needed: f32,
    scratch: &mut Scratch,
) -> usize {
    let mut count = 0;
    for term in added {
        // A column costs too much to come here.
        let Rows::Run(run) = term.rows else { continue };
        for slot in run.postings().iter().map(|posting| posting.slot()) {
            let sum = std::mem::take(&mut scratch.sums[slot]);
            let passes = mask.is_none_or(|mask| mask[slot / 64] >> (slot % 64) & 1 == 1);
            scratch.contenders[count % WINDOW] = (slot as u32, sum);
            count += usize::from((sum >= needed) & passes);
        }
    }
    count
}
