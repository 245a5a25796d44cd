//! Searching the graph: the paper's algorithms 2 and 5.

use std::cell::RefCell;

use super::beam::{Beam, Neighbour};
use super::{BOTTOM_LINKS, Graph, NO_LINK, level_of};
use crate::dense::codes::{BATCH, Estimator};
use crate::ids::Node;
use crate::kernel::prefetch;
use crate::work::Work;

/// Nodes that are scored at once.
const GROUP: usize = 8;
/// Bytes that are on their way beyond the group being scored. A CPU may drop further prefetches.
const BYTES_AHEAD: usize = 1600;
/// A node is expanded whenever fewer than this many wait for their scores, so that the memory
/// never idles. It may not be the best one once those are in, which wastes a few.
const LEAST_WAITING: usize = 16;
/// Clearing this many words in a row costs as much as clearing one somewhere.
const WORDS_CLEARED_PER_STORE: usize = 8;

#[derive(Default)]
struct Scratch {
    /// A bit for each node, so that a million nodes fit the L2 cache. All zero between walks.
    visited: Vec<u64>,
    /// The visited nodes in the order in which they are scored, and then spare room.
    queue: Vec<Node>,
    beam: Beam,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// How hard a walk tries.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// How many nodes the walk returns.
    pub results: usize,
    /// How many of the nearest nodes have their links followed: the paper's ef.
    pub depth: usize,
    /// The walk gives up after scoring this many nodes.
    pub budget: usize,
}

impl Effort {
    pub fn unlimited(ef: usize) -> Self {
        Self { results: ef, depth: usize::MAX, budget: usize::MAX }
    }
}

impl Graph {
    /// The nearest nodes that `admit` accepts, nearest first; `None` if the budget ran out.
    pub fn search(
        &self,
        estimator: &impl Estimator,
        effort: Effort,
        admit: impl Fn(Node) -> bool,
    ) -> Option<Vec<Neighbour>> {
        let start = self.descend(estimator, 0);
        self.search_layer(estimator, start, 0, effort, admit)
    }

    /// Walks greedily down to `layer`, and returns the node from which to search it.
    pub(super) fn descend(&self, estimator: &impl Estimator, layer: usize) -> Neighbour {
        estimator.kernel().vectorized(
            #[inline(always)]
            || {
                let mut distances = [0.0; BATCH];
                estimator.distances(&[self.entry], &mut distances);
                let mut nearest = Neighbour::new(distances[0], self.entry);
                for upper in (layer + 1..=level_of(self.entry)).rev() {
                    let mut from = NO_LINK;
                    while from != nearest.node() {
                        from = nearest.node();
                        let nodes = self.neighbours(from, upper);
                        estimator.fetch(nodes);
                        estimator.distances(nodes, &mut distances);
                        for (&node, &distance) in nodes.iter().zip(&distances) {
                            nearest = nearest.min(Neighbour::new(distance, node));
                        }
                    }
                }
                nearest
            },
        )
    }

    pub(super) fn search_layer(
        &self,
        estimator: &impl Estimator,
        start: Neighbour,
        layer: usize,
        effort: Effort,
        admit: impl Fn(Node) -> bool,
    ) -> Option<Vec<Neighbour>> {
        SCRATCH.with_borrow_mut(|scratch| {
            let words = self.len().div_ceil(64);
            scratch.visited.resize(words.max(scratch.visited.len()), 0);
            scratch.visited[start.node().index() / 64] |= 1 << (start.node().0 % 64);
            scratch.beam.reset(effort.results);
            scratch.beam.insert(start, admit(start.node()));
            let scored = estimator.kernel().vectorized(
                #[inline(always)]
                || self.widen(estimator, layer, effort, &admit, scratch),
            );
            let Scratch { visited, queue, beam } = scratch;
            visited[start.node().index() / 64] = 0;
            match scored * WORDS_CLEARED_PER_STORE < words {
                true => queue[..scored].iter().for_each(|&node| visited[node.index() / 64] = 0),
                false => visited[..words].fill(0),
            }
            (scored <= effort.budget).then(|| {
                let mut results = Vec::with_capacity(effort.results.min(self.len()));
                results.extend(beam.results());
                results
            })
        })
    }

    /// Follows links until the beam stops improving or the budget is exceeded, and returns how many
    /// nodes it queued.
    #[inline(always)]
    fn widen(
        &self,
        estimator: &impl Estimator,
        layer: usize,
        effort: Effort,
        admit: &impl Fn(Node) -> bool,
        Scratch { visited, queue, beam }: &mut Scratch,
    ) -> usize {
        let (links, visited) = (&self.links[..], &mut visited[..]);
        let ahead = (BYTES_AHEAD / estimator.bytes_per_node()).clamp(1, LEAST_WAITING);
        let (mut distances, mut entering) = ([0.0; GROUP], [Neighbour::new(0.0, Node(0)); GROUP]);
        // Three marks that follow each other along the queue.
        let (mut scored, mut prefetched, mut queued) = (0, 0, 0);
        let mut lists_read = 0;
        while queued <= effort.budget {
            while queued - scored < LEAST_WAITING
                && let Some(node) = beam.expand_next(effort.depth)
            {
                if queue.len() < queued + BOTTOM_LINKS {
                    queue.resize(2 * (queued + BOTTOM_LINKS), NO_LINK);
                }
                let (fresh, mut count) = (&mut queue[queued..][..BOTTOM_LINKS], 0);
                for &link in links[self.slots(node, layer)].iter().take_while(|&&l| l != NO_LINK) {
                    // Whether a link is new is a coin toss, so count it without a branch.
                    let (word, bit) = (&mut visited[link.index() / 64], 1 << (link.0 % 64));
                    fresh[count % BOTTOM_LINKS] = link;
                    count += usize::from(*word & bit == 0);
                    *word |= bit;
                }
                (queued, lists_read) = (queued + count, lists_read + 1);
            }
            if scored == queued {
                break;
            }
            let group = &queue[scored..queued.min(scored + GROUP)];
            scored += group.len();
            let coming = &queue[prefetched..queued.min(scored + ahead)];
            estimator.prefetch(coming);
            prefetched += coming.len();
            estimator.distances(group, &mut distances);

            let (ceiling, mut count) = (beam.ceiling(), 0);
            for (&node, &distance) in group.iter().zip(&distances) {
                let neighbour = Neighbour::new(distance, node);
                entering[count % GROUP] = neighbour;
                count += usize::from(neighbour < ceiling);
            }
            for &neighbour in &entering[..count] {
                if neighbour < beam.ceiling() {
                    prefetch(&links[self.slots(neighbour.node(), layer)]);
                    beam.insert(neighbour, admit(neighbour.node()));
                }
            }
        }
        let list_bytes = BOTTOM_LINKS * size_of::<Node>();
        let dense_bytes = scored * estimator.bytes_per_node() + lists_read * list_bytes;
        Work { graph_nodes: scored, dense_bytes, ..Work::default() }.record();
        queued
    }
}
