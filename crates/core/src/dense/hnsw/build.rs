//! Building the graph: the paper's algorithms 1 and 4, in batches.
//!
//! Within a batch, threads only read the graph; their links are written in a fixed order
//! afterwards. So the graph is the same on any number of threads, and no lock is needed.

use rayon::prelude::*;

use super::beam::Neighbour;
use super::walk::Effort;
use super::{BOTTOM_LINKS, Graph, LINKS, NO_LINK, level_of, scramble};
use crate::arrays::Flat;
use crate::dense::codes::{BATCH, CodeTable, Estimator};
use crate::ids::Node;

/// Nodes in one batch cannot link to each other, so a batch is a small share of those before it.
const BATCH_SHARE: usize = 32;
const MAX_BATCH: usize = 16_384;

/// A node and one of its layers.
type List = (Node, usize);

impl Graph {
    /// A graph over all of `codes`. The first nodes keep the links that they have in `base`.
    pub fn build(
        codes: &CodeTable,
        base: Option<&Self>,
        ef: usize,
        progress: &dyn Fn(f64),
    ) -> Self {
        let mut graph = Self::unlinked(codes.len());
        let inherited = base.map_or(1, |base| graph.inherit(base));
        // Records arrive in runs on one topic; shuffling spreads each run over many batches.
        let mut order: Vec<Node> = (inherited..codes.len()).map(Node::at).collect();
        order.sort_by_cached_key(|&node| scramble(!node.0));
        let mut done = 0;
        while done < order.len() {
            let size = (done / BATCH_SHARE).clamp(1, MAX_BATCH).min(order.len() - done);
            graph.insert(codes, &order[done..done + size], ef);
            done += size;
            progress(done as f64 / order.len() as f64);
        }
        graph.connect_strays(codes, ef);
        graph
    }

    fn unlinked(nodes: usize) -> Self {
        let mut upper_lists = 0;
        let first_upper_list = Node::first(nodes).map(|node| {
            let first = upper_lists as u32;
            upper_lists += level_of(node);
            first
        });
        let first_upper_list = first_upper_list.collect();
        let mut links = Flat::zeroed(nodes * BOTTOM_LINKS + upper_lists * LINKS);
        links.fill(NO_LINK);
        Self { links, first_upper_list, entry: Node(0) }
    }

    fn inherit(&mut self, base: &Self) -> usize {
        let (bottom, upper) = base.links.split_at(base.len() * BOTTOM_LINKS);
        let upper_start = self.len() * BOTTOM_LINKS;
        self.links[..bottom.len()].copy_from_slice(bottom);
        self.links[upper_start..][..upper.len()].copy_from_slice(upper);
        self.entry = base.entry;
        base.len()
    }

    fn insert(&mut self, codes: &CodeTable, batch: &[Node], ef: usize) {
        // Nodes that start near each other walk the same part of the graph, so taking them in
        // that order finds most of it in the cache.
        let start_of = |&node: &Node| {
            let region = self.descend(&codes.estimator_from(node), 1);
            (region.node(), node)
        };
        let mut batch: Vec<(Node, Node)> = batch.par_iter().map(start_of).collect();
        batch.sort_unstable();
        let outgoing: Vec<(List, Vec<Node>)> = batch
            .par_iter()
            .flat_map_iter(|&(_, node)| self.choose_links(codes, node, ef))
            .collect();

        let mut incoming = Vec::new();
        for ((node, layer), targets) in &outgoing {
            self.set_links((*node, *layer), targets);
            incoming.extend(targets.iter().map(|&target| (target, *layer as u32, *node)));
        }
        incoming.par_sort_unstable();
        let relinked: Vec<(List, [Node; BOTTOM_LINKS])> = incoming
            .par_chunk_by(|a, b| (a.0, a.1) == (b.0, b.1))
            .map(|group| {
                let list = (group[0].0, group[0].1 as usize);
                (list, self.with_links_added(codes, list, group.iter().map(|link| link.2)))
            })
            .collect();
        for (list, links) in &relinked {
            self.set_links(*list, links);
        }

        for &(_, node) in &batch {
            if level_of(node) > level_of(self.entry) {
                self.entry = node;
            }
        }
    }

    fn set_links(&mut self, (node, layer): List, links: &[Node]) {
        let slots = self.slots(node, layer);
        let links = links.iter().chain(std::iter::repeat(&NO_LINK));
        self.links[slots].iter_mut().zip(links).for_each(|(slot, &link)| *slot = link);
    }

    fn choose_links(&self, codes: &CodeTable, node: Node, ef: usize) -> Vec<(List, Vec<Node>)> {
        let (estimator, top) =
            (codes.estimator_from(node), level_of(node).min(level_of(self.entry)));
        let mut start = self.descend(&estimator, top);
        let on_layer = |layer| {
            let nearest =
                self.search_layer(&estimator, start, layer, Effort::unlimited(ef), |_| true);
            let nearest = nearest.unwrap_or_default();
            start = nearest.first().copied().unwrap_or(start);
            ((node, layer), diverse(codes, &nearest, LINKS))
        };
        (0..=top).rev().map(on_layer).collect()
    }

    fn with_links_added(
        &self,
        codes: &CodeTable,
        (node, layer): List,
        added: impl Iterator<Item = Node>,
    ) -> [Node; BOTTOM_LINKS] {
        let capacity = self.slots(node, layer).len();
        let mut links = Vec::with_capacity(BATCH);
        links.extend(self.neighbours(node, layer).iter().copied().chain(added));
        if links.len() > capacity {
            let mut nearest = Vec::with_capacity(links.len());
            let mut distances = [0.0; BATCH];
            for nodes in links.chunks(BATCH) {
                let estimator = codes.estimator_from(node);
                estimator.fetch(nodes);
                estimator.distances(nodes, &mut distances);
                nearest.extend(nodes.iter().zip(distances).map(|(&n, d)| Neighbour::new(d, n)));
            }
            nearest.sort_unstable();
            links = diverse(codes, &nearest, capacity);
        }
        std::array::from_fn(|slot| links.get(slot).copied().unwrap_or(NO_LINK))
    }

    /// Pruning can remove the last link to a node, which no search could then find. This links each
    /// such node from the nearest reachable one that has room.
    fn connect_strays(&mut self, codes: &CodeTable, ef: usize) {
        let mut reached = vec![false; self.len()];
        self.mark_reachable(self.entry, &mut reached);
        for stray in Node::first(self.len()) {
            if reached[stray.index()] {
                continue;
            }
            let effort = Effort { budget: 100 * ef, ..Effort::unlimited(ef) };
            let nearest = self.search(&codes.estimator_from(stray), effort, |n| reached[n.index()]);
            let has_room = |&node: &Node| self.neighbours(node, 0).len() < BOTTOM_LINKS;
            let anywhere = Node::first(self.len()).filter(|&node| reached[node.index()]);
            let nearby = nearest.into_iter().flatten().map(Neighbour::node);
            if let Some(host) = nearby.chain(anywhere).find(has_room) {
                let slot = self.slots(host, 0).start + self.neighbours(host, 0).len();
                self.links[slot] = stray;
                self.mark_reachable(stray, &mut reached);
            }
        }
    }

    fn mark_reachable(&self, from: Node, reached: &mut [bool]) {
        reached[from.index()] = true;
        let mut pending = std::collections::VecDeque::from([from]);
        while let Some(node) = pending.pop_front() {
            for &link in self.neighbours(node, 0) {
                if !std::mem::replace(&mut reached[link.index()], true) {
                    pending.push_back(link);
                }
            }
        }
    }
}

/// Chooses a node's links. It keeps a candidate only if no kept one is nearer to it than the node
/// is, so that links point in different directions. Of candidates with equal codes it keeps one.
fn diverse(codes: &CodeTable, nearest: &[Neighbour], limit: usize) -> Vec<Node> {
    codes.kernel.vectorized(
        #[inline(always)]
        || {
            let mut kept: Vec<Node> = Vec::with_capacity(limit);
            let mut distances = [0.0; 4];
            'candidates: for candidate in nearest {
                let estimator = codes.estimator_from(candidate.node());
                for others in kept.chunks(distances.len()) {
                    estimator.distances(others, &mut distances);
                    if distances[..others.len()]
                        .iter()
                        .any(|&d| d < candidate.distance() || d == 0.0)
                    {
                        continue 'candidates;
                    }
                }
                kept.push(candidate.node());
                if kept.len() == limit {
                    break;
                }
            }
            kept
        },
    )
}
