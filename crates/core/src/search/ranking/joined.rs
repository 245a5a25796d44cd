//! The records of both candidate lists, each once.

use crate::BranchHit;
use crate::top_k::Candidate;

const FREE: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub position: u32,
    /// From 1; 0 where the branch did not find it.
    pub ranks: [u16; 2],
}

pub(super) struct Joined<'a> {
    pub entries: Vec<Entry>,
    lists: [&'a [Candidate]; 2],
    /// Indexes of entries by position, open-addressed.
    table: Vec<u16>,
}

impl<'a> Joined<'a> {
    /// Leaves room for `extra` records that are in neither list.
    pub fn new(lists: [&'a [Candidate]; 2], extra: usize) -> Self {
        let capacity = lists[0].len() + lists[1].len() + extra;
        let table = vec![FREE; (6 * capacity).next_power_of_two()];
        let mut joined = Self { entries: Vec::with_capacity(capacity), lists, table };
        for (branch, candidates) in lists.into_iter().enumerate() {
            for (candidate, rank) in candidates.iter().zip(1..) {
                let index = joined.enter(candidate.position());
                joined.entries[index].ranks[branch] = rank;
            }
        }
        joined
    }

    /// The index of the record's entry, which is added if it is new.
    #[inline(always)]
    pub fn enter(&mut self, position: u32) -> usize {
        let mask = self.table.len() - 1;
        let mut slot = (position.wrapping_mul(0x9e37_79b1) >> 12) as usize & mask;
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

    #[inline(always)]
    pub fn places(&self, index: usize) -> [Option<BranchHit>; 2] {
        std::array::from_fn(|branch| {
            let rank = usize::from(self.entries[index].ranks[branch]);
            Some(BranchHit { rank, score: self.lists[branch].get(rank.checked_sub(1)?)?.score() })
        })
    }
}
