//! Searching the graph: the paper's algorithms 2 and 5.

use std::cell::RefCell;

use super::beam::{Beam, Neighbour};
use super::{BOTTOM_LINKS, Graph, NO_LINK, level_of};
use crate::Work;
use crate::dense::codes::{BATCH, Codes, Probe};
use crate::dense::kernel::prefetch;

/// Nodes expanded in one step. Two keep twice the cache misses in flight for a few wasted ones.
const NODES_PER_STEP: usize = BATCH / BOTTOM_LINKS;

#[derive(Default)]
struct Scratch {
    /// A bit for each node, so that a million nodes fit the L2 cache.
    visited: Vec<u64>,
    beam: Beam,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// How hard a walk tries.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// How many nodes it returns.
    pub results: usize,
    /// How many of the nearest nodes have their links followed: the paper's ef.
    pub depth: usize,
    /// It gives up after scoring this many nodes.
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
        codes: Codes,
        probe: Probe,
        effort: Effort,
        admit: impl Fn(u32) -> bool,
    ) -> Option<Vec<Neighbour>> {
        let start = self.descend(codes, probe, 0);
        self.search_layer(codes, probe, start, 0, effort, admit)
    }

    /// Walks greedily down to `layer`, and returns the node from which to search it.
    pub(super) fn descend(&self, codes: Codes, probe: Probe, layer: usize) -> Neighbour {
        codes.kernel.vectorized(
            #[inline(always)]
            || {
                let mut distances = [0.0; BATCH];
                codes.distances(probe, &[self.entry], &mut distances);
                let mut nearest = Neighbour::new(distances[0], self.entry);
                for upper in (layer + 1..=level_of(self.entry)).rev() {
                    let mut from = NO_LINK;
                    while from != nearest.node() {
                        from = nearest.node();
                        let nodes = self.neighbours(from, upper);
                        codes.prefetch(nodes);
                        codes.distances(probe, nodes, &mut distances);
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
        codes: Codes,
        probe: Probe,
        start: Neighbour,
        layer: usize,
        effort: Effort,
        admit: impl Fn(u32) -> bool,
    ) -> Option<Vec<Neighbour>> {
        SCRATCH.with_borrow_mut(|Scratch { visited, beam }| {
            visited.clear();
            visited.resize(self.len().div_ceil(64), 0);
            visited[start.node() as usize / 64] |= 1 << (start.node() % 64);
            beam.reset(effort.results);
            beam.insert(start, admit(start.node()));
            let finished = codes.kernel.vectorized(
                #[inline(always)]
                || self.widen(codes, probe, layer, effort, &admit, visited, beam),
            );
            finished.then(|| {
                let mut results = Vec::with_capacity(effort.results.min(self.len()));
                results.extend(beam.results());
                results
            })
        })
    }

    /// Follows links until the beam stops improving. Returns false if the budget ran out first.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "separate borrows stay in registers")]
    fn widen(
        &self,
        codes: Codes,
        probe: Probe,
        layer: usize,
        effort: Effort,
        admit: &impl Fn(u32) -> bool,
        visited: &mut [u64],
        beam: &mut Beam,
    ) -> bool {
        let links = &self.links[..];
        let (mut fresh, mut distances) = ([0; BATCH], [0.0; BATCH]);
        let mut entering = [Neighbour::new(0.0, 0); BATCH];
        let (mut scored, mut lists_read) = (0, 0);
        while scored <= effort.budget {
            let (mut count, mut expanded) = (0, 0);
            while expanded < NODES_PER_STEP
                && let Some(node) = beam.expand_next(effort.depth)
            {
                expanded += 1;
                for &link in &links[self.slots(node, layer)] {
                    if link == NO_LINK {
                        break;
                    }
                    // Whether a link is new is a coin toss, so count it without a branch.
                    let (word, bit) = (&mut visited[link as usize / 64], 1 << (link % 64));
                    fresh[count % BATCH] = link;
                    count += usize::from(*word & bit == 0);
                    *word |= bit;
                }
            }
            if expanded == 0 {
                break;
            }
            lists_read += expanded;
            let fresh = &fresh[..count];
            codes.prefetch(fresh);
            codes.distances(probe, fresh, &mut distances);
            scored += count;

            let (ceiling, mut count) = (beam.ceiling(), 0);
            for (&node, &distance) in fresh.iter().zip(&distances) {
                let neighbour = Neighbour::new(distance, node);
                entering[count % BATCH] = neighbour;
                count += usize::from(neighbour < ceiling);
            }
            for &neighbour in &entering[..count] {
                if neighbour < beam.ceiling() {
                    prefetch(&links[self.slots(neighbour.node(), layer)]);
                    beam.insert(neighbour, admit(neighbour.node()));
                }
            }
        }
        let list_bytes = BOTTOM_LINKS * size_of::<u32>();
        let dense_bytes = scored * codes.bytes_per_node() + lists_read * list_bytes;
        Work { graph_nodes: scored, dense_bytes, ..Work::default() }.note();
        scored <= effort.budget
    }
}
