//! The `tuned` back end: a hierarchical navigable small world graph (Malkov and Yashunin, 2018)
//! over 8-bit codes.

mod beam;
mod build;
mod walk;

pub(crate) use beam::Neighbour;
pub(crate) use walk::Effort;

use crate::arrays::Flat;
use crate::ids::Node;

/// Links of a node on the upper layers, and links that a new node makes: the paper's M.
const LINKS: usize = 16;
/// Links of a node on the bottom layer: two cache lines.
const BOTTOM_LINKS: usize = 2 * LINKS;
/// The value that fills the unused end of a list of links.
const NO_LINK: Node = Node(u32::MAX);

pub(crate) struct Graph {
    /// Each node's bottom list, then the lists of the upper layers.
    links: Flat<Node>,
    /// For each node, the number of its first list among the upper layers' lists.
    first_upper_list: Flat<u32>,
    entry: Node,
}

crate::arrays::saved_fields!(Graph { links, first_upper_list, entry });

/// The top layer of a node. It depends on the node's number alone, so it survives a merge.
fn level_of(node: Node) -> usize {
    (scramble(node.0).leading_zeros() / LINKS.ilog2()) as usize
}

fn scramble(number: u32) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes())
}

impl Graph {
    fn len(&self) -> usize {
        self.first_upper_list.len()
    }

    #[inline(always)]
    fn slots(&self, node: Node, layer: usize) -> std::ops::Range<usize> {
        if layer == 0 {
            let start = node.index() * BOTTOM_LINKS;
            return start..start + BOTTOM_LINKS;
        }
        let list = self.first_upper_list[node.index()] as usize + layer - 1;
        let start = self.len() * BOTTOM_LINKS + list * LINKS;
        start..start + LINKS
    }

    #[inline(always)]
    fn neighbours(&self, node: Node, layer: usize) -> &[Node] {
        let slots = &self.links[self.slots(node, layer)];
        &slots[..slots.iter().filter(|&&link| link != NO_LINK).count()]
    }
}
