//! Finds the nearest of a selection's nodes, in the way that costs least.
//!
//! Costs are counted in nodes that an unfiltered walk scores. Skimming a row costs as much as one.

use super::codes::Estimator;
use super::hnsw::{Effort, Graph, Neighbour};
use super::skim::skim;
use super::vectors::Vectors;
use crate::arrays::{Selection, set_bits};
use crate::ids::Node;

/// A walk scores about this many nodes for each entry of its beam.
const NODES_PER_BEAM_ENTRY: usize = 12;
/// A walk that heeds a filter pays this many times as much for a node.
const FILTERED_WALK_COST: usize = 2;
/// An exact scan reads a row's code, which is twice its sketch.
const SCANNED_ROW_COST: usize = 2;
/// Reading and testing the links of one node of the fringe.
const FRINGE_NODE_COST: usize = 2;
/// The beam of the walk grows by one entry for this many nodes of the fringe.
const FRINGE_PER_BEAM_ENTRY: usize = 14;
/// One in this many of the results is expected within the fringe. Its links bring the others.
const FRINGE_SHARE: usize = 4;
/// Fewer selected rows than this are scanned exactly, as skimming them would save little.
const LEAST_SKIMMED: usize = 4096;
/// Entries of the tables between rows and nodes that are on their way beyond the one being read.
const ENTRIES_AHEAD: usize = 48;

pub(super) struct SelectedNodes<'a> {
    pub graph: &'a Graph,
    pub vectors: &'a Vectors,
    pub selection: &'a Selection<'a>,
}

impl SelectedNodes<'_> {
    /// The nearest nodes that have a selected row, nearest first; `None` if an exact scan costs
    /// less. If `estimator` reads less than such a scan, it may skim all the nodes, and then keeps
    /// `skim_at_least` of them or more.
    pub fn nearest(
        &self,
        estimator: &impl Estimator,
        effort: Effort,
        skim_at_least: Option<usize>,
    ) -> Option<Vec<Neighbour>> {
        let Selection { rows, count, segment_rows, .. } = self.selection;
        if rows.is_none() && self.vectors.unused_nodes == 0 {
            return self.graph.search(estimator, effort, None);
        }
        let skim_at_least = skim_at_least.filter(|_| *count >= LEAST_SKIMMED);
        let scan_cost = if skim_at_least.is_some() { *count } else { SCANNED_ROW_COST * count };
        let is_narrow = *count < segment_rows / 2;
        // Rejected nodes take up places in the beam, so it must be deeper: halfway to where it would
        // pass as many admitted nodes as without a filter.
        let widened = |places: usize| places.saturating_mul(*segment_rows) / count;
        let depth = widened(effort.depth).midpoint(effort.depth);

        let by_fringe = || {
            let reach = effort.results + widened(effort.results) / FRINGE_SHARE;
            let ef = effort.results + reach / FRINGE_PER_BEAM_ENTRY;
            let cost = ef * NODES_PER_BEAM_ENTRY + reach * FRINGE_NODE_COST;
            (is_narrow && cost < scan_cost)
                .then(|| self.by_fringe(estimator, (ef, reach), effort.results))?
        };
        let by_walk = || {
            let nodes =
                depth.min(widened(effort.results)).max(effort.results) * NODES_PER_BEAM_ENTRY;
            // A walk gives up at the scan's cost, as when the filter excludes all that is near.
            let effort =
                Effort { budget: (2 * nodes).max(scan_cost / FILTERED_WALK_COST), depth, ..effort };
            let is_cheaper = !is_narrow || nodes * FILTERED_WALK_COST <= scan_cost;
            is_cheaper
                .then(|| self.graph.search(estimator, effort, Some(&|node| self.has(node))))?
        };
        let by_skim = || {
            let kept = skim_at_least?.max(effort.results * 3 / 2);
            Some(skim(estimator, &self.all(), kept))
        };
        by_fringe().or_else(by_walk).or_else(by_skim)
    }

    /// `None` if the query's surroundings have far less than their share of the selected nodes.
    fn by_fringe(
        &self,
        estimator: &impl Estimator,
        (ef, reach): (usize, usize),
        results: usize,
    ) -> Option<Vec<Neighbour>> {
        let mut around = self.graph.surroundings(estimator, ef, reach);
        let (nodes, mut kept) = (&mut around.nodes[..], 0);
        for index in 0..nodes.len() {
            if let Some(&later) = nodes.get(index + ENTRIES_AHEAD) {
                self.vectors.prefetch_rows_of(later);
            }
            // Without a branch, the tests do not wait for each other.
            nodes[kept] = nodes[index];
            kept += usize::from(self.has(nodes[kept]));
        }
        let nearest = skim(estimator, &nodes[..kept], results);
        let within = nearest.partition_point(|near| near.distance() <= around.radius);
        let expected = reach * self.selection.count / self.selection.segment_rows;
        (nearest.len() == results && 2 * within >= expected.min(results)).then_some(nearest)
    }

    #[inline(always)]
    fn has(&self, node: Node) -> bool {
        match self.vectors.rows_of(node) {
            &[row] => self.selection.contains(row),
            rows => rows.iter().any(|&row| self.selection.contains(row)),
        }
    }

    /// The nodes of the selected rows. They are in order, which makes reading them much faster.
    fn all(&self) -> Vec<Node> {
        let (mut bits, mut rows) =
            (vec![0u64; self.vectors.len().div_ceil(64)], Vec::with_capacity(self.selection.count));
        for window in self.selection.windows() {
            self.selection.for_each_in(window, |row| rows.push(row));
        }
        for (index, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(index + ENTRIES_AHEAD) {
                self.vectors.prefetch_nodes_of(later);
            }
            for node in self.vectors.nodes_of(row) {
                bits[node.index() / 64] |= 1 << (node.0 % 64);
            }
        }
        let mut nodes = Vec::with_capacity(rows.len());
        for (index, &word) in bits.iter().enumerate() {
            set_bits(word).for_each(|bit| nodes.push(Node::at(index * 64 + bit)));
        }
        nodes
    }
}
