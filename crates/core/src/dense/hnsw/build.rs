//! Building the graph: the paper's algorithms 1 and 4, in batches.
//!
//! Within a batch, threads only read the graph; their links are written in a fixed order
//! afterwards. So the graph is the same on any number of threads, and no lock is needed.

use rayon::prelude::*;

use super::{BOTTOM_LINKS, Effort, Graph, LINKS, NO_LINK, Neighbour, level_of, scramble};
use crate::arrays::Flat;
use crate::dense::codes::{BATCH, Codes, Gauge};

/// Nodes in one batch cannot link to each other, so a batch is a small share of those before it.
const BATCH_SHARE: usize = 32;
const MAX_BATCH: usize = 16_384;

/// A node and one of its layers.
type List = (u32, usize);

impl Graph {
    /// A graph over all of `codes`. The first nodes keep the links that they have in `base`.
    pub fn build(codes: Codes, base: Option<&Self>, ef: usize, progress: &dyn Fn(f64)) -> Self {
        let mut graph = Self::unlinked(codes.len());
        let inherited = base.map_or(1, |base| graph.inherit(base));
        // Records arrive in runs on one topic; shuffling spreads each run over many batches.
        let mut order: Vec<u32> = (inherited as u32..codes.len() as u32).collect();
        order.sort_by_cached_key(|&node| scramble(!node));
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
        let first_upper_list = (0..nodes as u32).map(|node| {
            let first = upper_lists as u32;
            upper_lists += level_of(node);
            first
        });
        let first_upper_list = first_upper_list.collect();
        let mut links = Flat::zeroed(nodes * BOTTOM_LINKS + upper_lists * LINKS);
        links.fill(NO_LINK);
        Self { links, first_upper_list, entry: 0 }
    }

    fn inherit(&mut self, base: &Self) -> usize {
        let (bottom, upper) = base.links.split_at(base.len() * BOTTOM_LINKS);
        let upper_start = self.len() * BOTTOM_LINKS;
        self.links[..bottom.len()].copy_from_slice(bottom);
        self.links[upper_start..][..upper.len()].copy_from_slice(upper);
        self.entry = base.entry;
        base.len()
    }

    fn insert(&mut self, codes: Codes, batch: &[u32], ef: usize) {
        // Nodes that start near each other walk the same part of the graph, so taking them in
        // that order finds most of it in the cache.
        let start_of = |&node: &u32| {
            let region = self.descend(&codes.gauge_of_node(node), 1);
            (region.node(), node)
        };
        let mut batch: Vec<(u32, u32)> = batch.par_iter().map(start_of).collect();
        batch.sort_unstable();
        let outgoing: Vec<(List, Vec<u32>)> = batch
            .par_iter()
            .flat_map_iter(|&(_, node)| self.choose_links(codes, node, ef))
            .collect();

        let mut incoming = Vec::new();
        for ((node, layer), targets) in &outgoing {
            self.set_links((*node, *layer), targets);
            incoming.extend(targets.iter().map(|&target| (target, *layer as u32, *node)));
        }
        incoming.par_sort_unstable();
        let relinked: Vec<(List, [u32; BOTTOM_LINKS])> = incoming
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

    fn set_links(&mut self, (node, layer): List, links: &[u32]) {
        let slots = self.slots(node, layer);
        let links = links.iter().chain(std::iter::repeat(&NO_LINK));
        self.links[slots].iter_mut().zip(links).for_each(|(slot, &link)| *slot = link);
    }

    fn choose_links(&self, codes: Codes, node: u32, ef: usize) -> Vec<(List, Vec<u32>)> {
        let (gauge, top) = (codes.gauge_of_node(node), level_of(node).min(level_of(self.entry)));
        let mut start = self.descend(&gauge, top);
        let on_layer = |layer| {
            let nearest = self.search_layer(&gauge, start, layer, Effort::unlimited(ef), |_| true);
            let nearest = nearest.unwrap_or_default();
            start = nearest.first().copied().unwrap_or(start);
            ((node, layer), diverse(codes, &nearest, LINKS))
        };
        (0..=top).rev().map(on_layer).collect()
    }

    fn with_links_added(
        &self,
        codes: Codes,
        (node, layer): List,
        added: impl Iterator<Item = u32>,
    ) -> [u32; BOTTOM_LINKS] {
        let capacity = self.slots(node, layer).len();
        let mut links = Vec::with_capacity(BATCH);
        links.extend(self.neighbours(node, layer).iter().copied().chain(added));
        if links.len() > capacity {
            let mut nearest = Vec::with_capacity(links.len());
            let mut distances = [0.0; BATCH];
            for nodes in links.chunks(BATCH) {
                let gauge = codes.gauge_of_node(node);
                gauge.fetch(nodes);
                gauge.distances(nodes, &mut distances);
                nearest.extend(nodes.iter().zip(distances).map(|(&n, d)| Neighbour::new(d, n)));
            }
            nearest.sort_unstable();
            links = diverse(codes, &nearest, capacity);
        }
        std::array::from_fn(|slot| links.get(slot).copied().unwrap_or(NO_LINK))
    }

    /// Pruning can remove the last link to a node, which no search could then find. Links each
    /// such node from the nearest reachable one that has room.
    fn connect_strays(&mut self, codes: Codes, ef: usize) {
        let mut reached = vec![false; self.len()];
        self.mark_reachable(self.entry, &mut reached);
        for stray in 0..self.len() as u32 {
            if reached[stray as usize] {
                continue;
            }
            let effort = Effort { budget: 100 * ef, ..Effort::unlimited(ef) };
            let nearest = self.search(&codes.gauge_of_node(stray), effort, |n| reached[n as usize]);
            let has_room = |&node: &u32| self.neighbours(node, 0).len() < BOTTOM_LINKS;
            let anywhere = (0..self.len() as u32).filter(|&node| reached[node as usize]);
            let nearby = nearest.into_iter().flatten().map(Neighbour::node);
            if let Some(host) = nearby.chain(anywhere).find(has_room) {
                let slot = self.slots(host, 0).start + self.neighbours(host, 0).len();
                self.links[slot] = stray;
                self.mark_reachable(stray, &mut reached);
            }
        }
    }

    fn mark_reachable(&self, from: u32, reached: &mut [bool]) {
        reached[from as usize] = true;
        let mut pending = std::collections::VecDeque::from([from]);
        while let Some(node) = pending.pop_front() {
            for &link in self.neighbours(node, 0) {
                if !std::mem::replace(&mut reached[link as usize], true) {
                    pending.push_back(link);
                }
            }
        }
    }
}

/// Keeps a candidate only if no kept one is nearer to it than the node is, so that links point in
/// different directions. Of candidates with equal codes it keeps one.
fn diverse(codes: Codes, nearest: &[Neighbour], limit: usize) -> Vec<u32> {
    codes.kernel.vectorized(
        #[inline(always)]
        || {
            let mut kept: Vec<u32> = Vec::with_capacity(limit);
            let mut distances = [0.0; 4];
            'candidates: for candidate in nearest {
                let gauge = codes.gauge_of_node(candidate.node());
                for others in kept.chunks(distances.len()) {
                    gauge.distances(others, &mut distances);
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
