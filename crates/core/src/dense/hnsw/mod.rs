//! The `tuned` back end: a hierarchical navigable small world graph (Malkov and Yashunin, 2018)
//! over 8-bit codes.

mod beam;
mod build;
mod walk;

pub(crate) use beam::Neighbour;
pub(crate) use walk::Effort;

use crate::arrays::Flat;

/// Links of a node on the upper layers, and links that a new node makes: the paper's M.
const LINKS: usize = 16;
/// Links of a node on the bottom layer: two cache lines.
const BOTTOM_LINKS: usize = 2 * LINKS;
/// Fills the unused end of a list of links.
const NO_LINK: u32 = u32::MAX;

pub(crate) struct Graph {
    /// Each node's bottom list, then the lists of the upper layers.
    links: Flat<u32>,
    /// Which upper list is a node's first.
    first_upper_list: Flat<u32>,
    entry: u32,
}

crate::arrays::saved_fields!(Graph { links, first_upper_list, entry });

/// The top layer of a node. It depends on the node's number alone, so it survives a merge.
fn level_of(node: u32) -> usize {
    (scramble(node).leading_zeros() / LINKS.ilog2()) as usize
}

fn scramble(node: u32) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&node.to_le_bytes())
}

impl Graph {
    fn len(&self) -> usize {
        self.first_upper_list.len()
    }

    #[inline(always)]
    fn slots(&self, node: u32, layer: usize) -> std::ops::Range<usize> {
        if layer == 0 {
            let start = node as usize * BOTTOM_LINKS;
            return start..start + BOTTOM_LINKS;
        }
        let list = self.first_upper_list[node as usize] as usize + layer - 1;
        let start = self.len() * BOTTOM_LINKS + list * LINKS;
        start..start + LINKS
    }

    #[inline(always)]
    fn neighbours(&self, node: u32, layer: usize) -> &[u32] {
        let slots = &self.links[self.slots(node, layer)];
        &slots[..slots.iter().filter(|&&link| link != NO_LINK).count()]
    }

    pub fn size_bytes(&self) -> usize {
        self.links.size_bytes() + self.first_upper_list.size_bytes()
    }
}
