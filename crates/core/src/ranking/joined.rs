//! The records of both candidate lists, each once, and their order by score.

use super::explanation::Explanation;
use super::hit::BranchHit;
use crate::ids::Position;
use crate::top_k::Candidate;

const FREE: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub position: Position,
    /// The record's rank in each branch, from 1; 0 where the branch did not find it.
    pub ranks: [u16; 2],
}

pub(super) struct Joined<'a> {
    pub entries: Vec<Entry>,
    lists: &'a [Vec<Candidate>; 2],
    /// Indexes of entries by position, open-addressed.
    table: Vec<u16>,
}

impl<'a> Joined<'a> {
    /// Joins the lists, and leaves room for `extra` records that are in neither list.
    pub fn new(lists: &'a [Vec<Candidate>; 2], extra: usize) -> Self {
        let capacity = lists[0].len() + lists[1].len() + extra;
        let table = vec![FREE; (6 * capacity).next_power_of_two()];
        let mut joined = Self { entries: Vec::with_capacity(capacity), lists, table };
        for (branch, candidates) in lists.iter().enumerate() {
            for (candidate, rank) in candidates.iter().zip(1..) {
                let index = joined.enter(candidate.position());
                joined.entries[index].ranks[branch] = rank;
            }
        }
        joined
    }

    /// The index of the record's entry, which is added if it is new.
    #[inline(always)]
    pub fn enter(&mut self, position: Position) -> usize {
        let mask = self.table.len() - 1;
        let mut slot = (position.0.wrapping_mul(0x9e37_79b1) >> 12) as usize & mask;
        while self.table[slot] != FREE
            && self.entries[usize::from(self.table[slot])].position != position
        {
            slot = (slot + 1) & mask;
        }
        if self.table[slot] == FREE {
            self.table[slot] = self.entries.len() as u16;
            self.entries.push(Entry { position, ranks: [0; 2] });
        }
        self.table[slot].into()
    }

    /// The `count` entries with the greatest `key`, greatest first. Both functions take an index.
    #[inline(always)]
    pub fn best(
        &self,
        count: usize,
        key: impl Fn(usize) -> f64,
        explain: impl Fn(usize) -> Explanation,
    ) -> Vec<Ranked> {
        let keys = self.entries.iter().enumerate().map(|(i, entry)| (key(i), entry.position));
        Vec::from_iter(best_first(keys, count).map(|index| {
            let (position, explanation) = (self.entries[index].position, explain(index));
            Ranked { position, score: explanation.score(), explanation, places: self.places(index) }
        }))
    }

    #[inline(always)]
    fn places(&self, index: usize) -> [Option<BranchHit>; 2] {
        std::array::from_fn(|branch| {
            let rank = usize::from(self.entries[index].ranks[branch]);
            Some(BranchHit { rank, score: self.lists[branch].get(rank.checked_sub(1)?)?.score() })
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub position: Position,
    pub score: f64,
    pub explanation: Explanation,
    /// The record's rank and score in the sparse branch and in the dense one.
    pub places: [Option<BranchHit>; 2],
}

/// The indexes of the `count` greatest keys, greatest first. Each key comes with its record's
/// position, which breaks ties.
pub(super) fn best_first(
    keys: impl Iterator<Item = (f64, Position)>,
    count: usize,
) -> impl Iterator<Item = usize> {
    // Integers compare without branches, which halves the time of the selection.
    let pack = |((key, position), index): ((f64, Position), u32)| {
        let bits = key.to_bits();
        let falling = if key.is_sign_negative() { bits } else { !bits & u64::MAX >> 1 };
        u128::from(falling) << 64 | u128::from(position.0) << 32 | u128::from(index)
    };
    let mut order: Vec<u128> = keys.zip(0..).map(pack).collect();
    if order.len() > count {
        order.select_nth_unstable(count);
        order.truncate(count);
    }
    order.sort_unstable();
    order.into_iter().map(|packed| packed as u32 as usize)
}
