//! Searching one segment: whether to walk or to scan, and doing either.

use super::codes::{BATCH, Margin};
use super::hnsw::{Effort, Graph};
use super::rescore::{Estimate, reach, rescore};
use super::{DenseIndex, Navigator, Scaled};
use crate::Work;
use crate::parallel::NextWindow;
use crate::segment::Selection;
use crate::top_k::TopK;

/// A walk scores about this many nodes for each entry of its beam.
const NODES_PER_BEAM_ENTRY: usize = 12;
/// A node scored by a walk costs about as much as this many rows of a scan, which streams.
const SCANNED_ROWS_PER_NODE: usize = 3;
/// A scan rescores once it has this many estimates, which tightens the bound for the rest.
const ESTIMATES_PER_ROUND: usize = 8192;

impl DenseIndex {
    /// Estimates for the `k` nearest selected rows and a few more, by the graph. `None` means that
    /// a scan is the cheaper way, or the only way, to find `k`.
    pub fn walk(
        &self,
        query: Scaled,
        selection: &Selection,
        k: usize,
        ef: usize,
    ) -> Option<Vec<Estimate>> {
        let estimates = match self.navigator.as_ref()? {
            Navigator::Tuned(graph) => return self.walk_tuned(graph, query, selection, k, ef),
            Navigator::Reference(_) if selection.is_filtered => return None,
            Navigator::Reference(graph) => {
                // Its order is already exact, so its first k rows are the ones to score.
                let ranked = graph
                    .search(query)
                    .into_iter()
                    .zip(0..)
                    .map(|(node, rank)| (node, rank as f32));
                let mut ranked = self.rows_of(ranked, selection, k);
                ranked.sort_unstable();
                ranked
                    .iter()
                    .take(k)
                    .map(|row| Estimate::new(0.0, row.position()))
                    .collect::<Vec<_>>()
            }
        };
        (estimates.len() >= k).then_some(estimates)
    }

    fn walk_tuned(
        &self,
        graph: &Graph,
        query: Scaled,
        selection: &Selection,
        k: usize,
        ef: usize,
    ) -> Option<Vec<Estimate>> {
        let vectors = &*self.vectors;
        let (codes, coded) = (self.codes.view(), self.codes.encode(query));
        let lower_bound = codes.lower_bound(coded.probe(), Margin::Likely);
        // The nearest nodes may be chunks of the same few rows.
        let chunks_per_row = match vectors.has_chunks {
            true => vectors.len().div_ceil(vectors.rows_with_vectors).min(4),
            false => 1,
        };
        let mut effort = Effort { depth: ef, ..Effort::unlimited(ef.max(k * chunks_per_row)) };
        loop {
            if effort.results >= vectors.len() {
                return None;
            }
            let nearest = match selection.rows() {
                None if vectors.unused_nodes == 0 => {
                    graph.search(codes, coded.probe(), effort, |_| true)
                }
                rows => {
                    let admit = |node| {
                        let users = vectors.rows_of_node.get(node);
                        users.iter().any(|&row| rows.is_none_or(|rows| rows.contains(row)))
                    };
                    graph.search(codes, coded.probe(), filtered(effort, selection)?, admit)
                }
            };
            let bounds =
                nearest?.into_iter().map(|n| (n.node(), lower_bound(n.node(), n.distance())));
            let estimates = self.rows_of(bounds, selection, k);
            if estimates.len() >= k {
                return Some(estimates);
            }
            effort = Effort::unlimited(effort.results * 4);
        }
    }

    /// Expands nodes into their selected rows. Rows that share a node tie, so its first k suffice.
    fn rows_of(
        &self,
        nodes: impl Iterator<Item = (u32, f32)>,
        selection: &Selection,
        k: usize,
    ) -> Vec<Estimate> {
        let mut estimates = Vec::with_capacity(nodes.size_hint().0);
        for (node, distance) in nodes {
            let mut previous = None;
            let rows = self.vectors.rows_of_node.get(node).iter().copied();
            let rows =
                rows.filter(|&row| previous.replace(row) != Some(row) && selection.contains(row));
            estimates.extend(rows.take(k).map(|row| Estimate::new(distance, selection.base + row)));
        }
        if self.vectors.has_chunks {
            estimates.sort_unstable_by_key(|&estimate| (estimate.position(), estimate));
            estimates.dedup_by_key(|estimate| estimate.position());
        }
        estimates
    }

    /// Offers `best` every selected row in the given windows that could enter it. The codes only rule
    /// out rows that certainly cannot, so the result is that of scoring them all in floats.
    pub fn scan(
        &self,
        query: Scaled,
        selection: &Selection,
        next_window: NextWindow,
        best: &mut TopK,
    ) {
        let vectors = &*self.vectors;
        let (codes, coded) = (self.codes.view(), self.codes.encode(query));
        let lower_bound = codes.lower_bound(coded.probe(), Margin::Certain);
        let locate = |position| (vectors, position - selection.base);
        let (mut nodes, mut rows, mut estimates) = (Vec::new(), Vec::new(), Vec::<Estimate>::new());
        while let Some(window) = next_window(best) {
            nodes.clear();
            rows.clear();
            selection.for_each_in(window, |row| {
                for &node in vectors.nodes_of_row.get(row) {
                    nodes.push(node);
                    rows.push(selection.base + row);
                }
            });
            Work { dense_bytes: nodes.len() * codes.bytes_per_node(), ..Work::default() }.note();
            let reach = reach(best, vectors.metric);
            codes.kernel.vectorized(
                #[inline(always)]
                || {
                    const STEP: usize = BATCH / 4;
                    let mut distances = [0.0; STEP];
                    let mut coming = nodes.chunks(STEP).skip(1);
                    for (nodes, rows) in nodes.chunks(STEP).zip(rows.chunks(STEP)) {
                        codes.prefetch(coming.next().unwrap_or_default());
                        codes.distances(coded.probe(), nodes, &mut distances);
                        for ((&node, &position), &squared) in nodes.iter().zip(rows).zip(&distances)
                        {
                            let estimate = Estimate::new(lower_bound(node, squared), position);
                            if estimate.distance() > reach {
                                continue;
                            }
                            match estimates.last_mut() {
                                Some(last) if last.position() == position => {
                                    *last = estimate.min(*last)
                                }
                                _ => estimates.push(estimate),
                            }
                        }
                    }
                },
            );
            if estimates.len() >= ESTIMATES_PER_ROUND {
                rescore(&mut estimates, query, (codes.kernel, vectors.metric), locate, best);
            }
        }
        rescore(&mut estimates, query, (codes.kernel, vectors.metric), locate, best);
    }
}

/// The effort for a walk that admits only some nodes, unless scanning those costs less. The walk
/// may cost twice the scan before it gives up, as when the filter excludes all that is near.
fn filtered(effort: Effort, selection: &Selection) -> Option<Effort> {
    let scan_cost = selection.count / SCANNED_ROWS_PER_NODE;
    let beam = effort.results * selection.segment_rows / selection.count;
    let is_narrow = selection.count < selection.segment_rows / 2;
    if is_narrow && beam * NODES_PER_BEAM_ENTRY > scan_cost {
        return None;
    }
    let budget = 2 * scan_cost.max(beam * NODES_PER_BEAM_ENTRY);
    Some(Effort { budget, ..Effort::unlimited(effort.results) })
}
