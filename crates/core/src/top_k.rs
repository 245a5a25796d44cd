//! The best k of a stream of scored records.

use crate::arrays::keep_in_front;
use crate::ids::Position;

/// A score and a record's position in its snapshot, packed so that a greater value is a better
/// candidate: a higher score, or an equal one that was added earlier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Candidate(pub(crate) u64);

const SIGN: u32 = 1 << 31;

impl Candidate {
    /// A value below every real candidate.
    pub(crate) const NONE: Self = Self(0);

    /// The record at `position`, with the score that a branch gave it.
    #[inline(always)]
    pub fn new(score: f32, position: Position) -> Self {
        // Adding zero turns -0 into 0, so that they tie.
        let bits = (score + 0.0).to_bits();
        let ordered = if bits & SIGN == 0 { bits | SIGN } else { !bits };
        Self(u64::from(ordered) << 32 | u64::from(!position.0))
    }

    /// A candidate that loses every tie. As a floor, it lets in the records with just this score.
    #[inline(always)]
    pub(crate) fn last_with(score: f32) -> Self {
        Self::new(score, Position(u32::MAX))
    }

    #[inline(always)]
    pub(crate) fn score(self) -> f32 {
        let ordered = (self.0 >> 32) as u32;
        f32::from_bits(if ordered & SIGN == 0 { !ordered } else { ordered & !SIGN })
    }

    #[inline(always)]
    pub(crate) fn position(self) -> Position {
        Position(!(self.0 as u32))
    }
}

/// The best k so far. It buffers up to 2k candidates and then selects, which costs less than a
/// heap's sifting.
pub(crate) struct TopK {
    k: usize,
    /// The floor: nothing at or below it can be among the best k.
    floor: Candidate,
    kept: Vec<Candidate>,
    share: usize,
    share_floor: Candidate,
}

impl TopK {
    pub fn new(k: usize) -> Self {
        Self::for_one_of(1, k)
    }

    /// The top-k of one of `threads` threads that look for the best `k` together.
    pub fn for_one_of(threads: usize, k: usize) -> Self {
        let (kept, share) = (Vec::with_capacity(2 * k), k.div_ceil(threads));
        Self { k, floor: Candidate::NONE, kept, share, share_floor: Candidate::NONE }
    }

    pub fn k(&self) -> usize {
        self.k
    }

    pub fn floor(&self) -> Candidate {
        self.floor
    }

    /// The score that a newcomer must at least reach, once there is one.
    #[inline(always)]
    pub fn floor_score(&self) -> Option<f32> {
        (self.floor != Candidate::NONE).then(|| self.floor.score())
    }

    #[inline(always)]
    pub fn push(&mut self, candidate: Candidate) {
        if candidate > self.floor {
            self.kept.push(candidate);
            if self.kept.len() == 2 * self.k {
                self.make_room();
            }
        }
    }

    /// Selects only if the floor has not risen past enough of the candidates.
    fn make_room(&mut self) {
        self.drop_below_floor();
        if self.kept.len() > self.k + self.k / 4 {
            self.tighten();
        }
        self.find_share_floor();
    }

    /// Selects this thread's share, if it is one of several and holds far more than that.
    pub fn find_share_floor(&mut self) {
        if self.share < self.k && self.kept.len() >= self.share + self.share / 2 {
            let last = *self.kept.select_nth_unstable_by(self.share - 1, |a, b| b.cmp(a)).1;
            self.share_reaches(last);
        }
    }

    /// Raises the floor to the k-th best so far.
    pub fn tighten(&mut self) {
        if self.kept.len() >= self.k {
            let last = *self.kept.select_nth_unstable_by(self.k - 1, |a, b| b.cmp(a)).1;
            self.raise_floor(last);
            self.kept.truncate(self.k);
        }
    }

    /// Raises the floor, which is sound if k candidates at or above it are held elsewhere.
    pub fn raise_floor(&mut self, floor: Candidate) {
        self.floor = self.floor.max(floor);
    }

    /// How many candidates must reach a score for [`Self::share_reaches`]: k, or one thread's part.
    pub fn share(&self) -> usize {
        self.share
    }

    /// Notes that [`Self::share`] of the candidates offered here are at or above `bound`.
    pub fn share_reaches(&mut self, bound: Candidate) {
        self.share_floor = self.share_floor.max(bound);
        if self.share == self.k {
            self.raise_floor(bound);
        }
    }

    /// The highest of those bounds. The lowest of all threads' is a floor for each of them.
    pub fn share_floor(&self) -> Candidate {
        self.share_floor
    }

    /// Lets go of the candidates that a raised floor has ruled out.
    pub fn drop_below_floor(&mut self) {
        let count = keep_in_front(&mut self.kept, |candidate| candidate >= self.floor);
        self.kept.truncate(count);
    }

    /// Empties `other` into this.
    pub fn take_from(&mut self, other: &mut Self) {
        other.kept.drain(..).for_each(|candidate| self.push(candidate));
    }

    /// The best k candidates, best first.
    pub fn into_sorted(mut self) -> Vec<Candidate> {
        if self.kept.len() > self.k {
            self.make_room();
        }
        self.kept.sort_unstable_by(|a, b| b.cmp(a));
        self.kept.truncate(self.k);
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn agrees_with_a_stable_sort() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        for _ in 0..500 {
            let (k, len) = (rng.random_range(1..20), rng.random_range(0..200));
            let mut scored: Vec<_> =
                (0..len).map(|i| (rng.random_range(-9..9) as f32, Position(i))).collect();
            let mut best = TopK::new(k);
            scored.iter().for_each(|&(score, position)| best.push(Candidate::new(score, position)));
            scored.sort_by(|a, b| b.0.total_cmp(&a.0));
            scored.truncate(k);
            let found: Vec<_> =
                best.into_sorted().iter().map(|c| (c.score(), c.position())).collect();
            assert_eq!(found, scored);
        }
    }
}
