//! The nearest nodes that a walk has seen, in a sorted array.

use crate::ids::Node;

/// The flag of a node whose links have been followed.
const EXPANDED: u64 = 1;
/// The flag of a node that fails the filter: the walk passes through it, but it is no result.
const WAYPOINT: u64 = 2;
const FLAG_BITS: u32 = 2;

/// A squared distance and a node, packed so that nearer sorts first and ties sort by node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Neighbour(u64);

impl Neighbour {
    #[inline(always)]
    pub fn new(distance: f32, node: Node) -> Self {
        Self(u64::from(distance.to_bits()) << 32 | u64::from(node.0 << FLAG_BITS))
    }

    #[inline(always)]
    pub fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    #[inline(always)]
    pub fn node(self) -> Node {
        Node(self.0 as u32 >> FLAG_BITS)
    }
}

#[derive(Default)]
pub(super) struct Beam {
    entries: Vec<Neighbour>,
    /// How many more results it takes to fill the beam.
    vacancies: usize,
    /// The index before which every entry has been expanded.
    cursor: usize,
}

impl Beam {
    pub fn reset(&mut self, results: usize) {
        self.entries.clear();
        (self.vacancies, self.cursor) = (results, 0);
    }

    /// The bound that a neighbour must be below to enter.
    #[inline(always)]
    pub fn ceiling(&self) -> Neighbour {
        match self.entries.last() {
            Some(&last) if self.vacancies == 0 => last,
            _ => Neighbour(u64::MAX),
        }
    }

    /// Takes in a neighbour that is below the ceiling.
    #[inline(always)]
    pub fn insert(&mut self, neighbour: Neighbour, is_result: bool) {
        let at = self.entries.partition_point(|&entry| entry < neighbour);
        self.entries.insert(at, Neighbour(neighbour.0 | if is_result { 0 } else { WAYPOINT }));
        self.cursor = self.cursor.min(at);
        if is_result {
            match self.vacancies {
                0 => drop(self.entries.pop()),
                _ => self.vacancies -= 1,
            }
            while self.vacancies == 0
                && self.entries.pop_if(|last| last.0 & WAYPOINT != 0).is_some()
            {}
        }
    }

    /// The nearest node whose links have not been followed. Once the beam is full, only its first
    /// `depth` entries qualify.
    #[inline(always)]
    pub fn expand_next(&mut self, depth: usize) -> Option<Node> {
        while self.cursor < depth || self.vacancies > 0 {
            let entry = self.entries.get_mut(self.cursor)?;
            self.cursor += 1;
            if entry.0 & EXPANDED == 0 {
                entry.0 |= EXPANDED;
                return Some(entry.node());
            }
        }
        None
    }

    /// The nodes that pass the filter, nearest first.
    pub fn results(&self) -> impl Iterator<Item = Neighbour> {
        let results = self.entries.iter().filter(|entry| entry.0 & WAYPOINT == 0);
        results.map(|entry| Neighbour(entry.0 & !EXPANDED))
    }
}
