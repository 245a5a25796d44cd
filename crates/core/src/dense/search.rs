//! Searching one segment by its graph: on which form of the vectors, and how widely.

use super::codes::Estimator;
use super::hnsw::{Effort, Graph, Neighbour};
use super::rescore::{Estimate, contenders};
use super::rounded::ScaledVector;
use super::selected::SelectedNodes;
use super::sketches::{SketchEstimator, Sketches};
use super::{AnyGraph, DenseIndex};
use crate::arrays::Selection;
use crate::ids::Node;

/// Distances that differ by less than this, in units of the sketches' noise, are a blur.
const LEAST_SPREAD_IN_NOISES: f32 = 0.4;
/// From this ef on, walks use the codes. Whoever asks for so much wants the last of the recall,
/// which the sketches' noise would cost.
const EF_FOR_CODES: usize = 400;
/// More vectors than this would push each other out of the cache before they are rescored.
const PREFETCHED_VECTORS: usize = 128;

impl DenseIndex {
    /// Estimates for the `k` nearest selected rows and a few more, by the graph. `None` means that
    /// a scan is the cheaper way, or the only way, to find `k`.
    pub fn walk(
        &self,
        query: ScaledVector,
        selection: &Selection,
        k: usize,
        ef: usize,
    ) -> Option<Vec<Estimate>> {
        let estimates = match self.graph.as_ref()? {
            AnyGraph::Tuned(graph, sketches) => {
                return self.walk_tuned((graph, sketches.as_ref()), query, selection, k, ef);
            }
            AnyGraph::Reference(_) if selection.is_filtered => return None,
            AnyGraph::Reference(graph) => {
                // The reference's order is already exact, so its first k rows are the ones to
                // score.
                let nodes = graph.search(query).into_iter().zip(0..);
                let mut rows = self.rows_of(nodes.map(|(n, rank)| (n, rank as f32)), selection, k);
                rows.sort_unstable();
                Vec::from_iter(rows.iter().take(k).map(|row| Estimate::new(0.0, row.position())))
            }
        };
        (estimates.len() >= k).then_some(estimates)
    }

    fn walk_tuned(
        &self,
        (graph, sketches): (&Graph, Option<&Sketches>),
        query: ScaledVector,
        selection: &Selection,
        k: usize,
        ef: usize,
    ) -> Option<Vec<Estimate>> {
        let vectors = &*self.vectors;
        // The nearest nodes may be chunks of the same few rows.
        let chunks_per_row = match vectors.has_chunks {
            true => vectors.len().div_ceil(vectors.rows_with_vectors).min(4),
            false => 1,
        };
        let sketches = sketches.filter(|_| ef < EF_FOR_CODES);
        let mut sketched = sketches.map(|sketches| sketches.estimator(query, &self.codes.centre));
        // Sketches put some of the k nearest just beyond the k-th place.
        let spare = if sketched.is_some() { 4 + k / 8 } else { 0 };
        let wanted = k * chunks_per_row;
        let mut effort =
            Effort { depth: ef.max(wanted), ..Effort::unlimited(ef.max(wanted + spare)) };
        let selected = SelectedNodes { graph, vectors, selection };
        while effort.results < vectors.len() {
            let estimates = if let Some(estimator) = &sketched {
                let nearest = selected.nearest(estimator, effort, Some(contenders(wanted)))?;
                if is_blurred(&nearest, estimator) {
                    sketched = None;
                    continue;
                }
                self.estimates(&nearest, estimator, selection, k)
            } else {
                let coded = self.codes.encode(query);
                let estimator = self.codes.estimator(&coded);
                self.estimates(
                    &selected.nearest(&estimator, effort, None)?,
                    &estimator,
                    selection,
                    k,
                )
            };
            if estimates.len() >= k {
                return Some(estimates);
            }
            effort = Effort::unlimited(effort.results * 4);
        }
        None
    }

    /// The selected rows of the nodes that contend, each with what its distance is seldom below.
    fn estimates(
        &self,
        nearest: &[Neighbour],
        estimator: &impl Estimator,
        selection: &Selection,
        k: usize,
    ) -> Vec<Estimate> {
        let contenders = if self.vectors.has_chunks { usize::MAX } else { contenders(k) };
        let nearest = &nearest[..nearest.len().min(contenders)];
        let nodes = nearest.iter().map(|near| near.node());
        // Rescoring reads one array after another, and would wait for each.
        nodes.clone().for_each(|node| self.vectors.prefetch_rows_of(node));
        nodes.take(k.min(PREFETCHED_VECTORS)).for_each(|node| self.vectors.prefetch(node));
        let least =
            |near: &Neighbour| (near.node(), estimator.likely_least(near.node(), near.distance()));
        self.rows_of(nearest.iter().map(least), selection, k)
    }

    /// Expands nodes into their selected rows. Rows that share a node tie, so its first k suffice.
    fn rows_of(
        &self,
        nodes: impl Iterator<Item = (Node, f32)>,
        selection: &Selection,
        k: usize,
    ) -> Vec<Estimate> {
        let mut estimates = Vec::with_capacity(nodes.size_hint().0);
        for (node, distance) in nodes {
            let estimate = |row| Estimate::new(distance, selection.base + row);
            match self.vectors.rows_of(node) {
                &[row] if selection.contains(row) => {
                    self.vectors.prefetch_nodes_of(row);
                    estimates.push(estimate(row));
                }
                rows => {
                    let distinct = rows.chunk_by(|a, b| a == b).map(|same| same[0]);
                    estimates.extend(
                        distinct.filter(|&row| selection.contains(row)).take(k).map(estimate),
                    );
                }
            }
        }
        if self.vectors.has_chunks {
            estimates.sort_unstable_by_key(|&estimate| (estimate.position(), estimate));
            estimates.dedup_by_key(|estimate| estimate.position());
        }
        estimates
    }
}

/// Whether the farther half of the nodes lies within the sketches' noise, as near-duplicates do.
/// Which of them the walk kept was then chance.
fn is_blurred(nearest: &[Neighbour], estimator: &SketchEstimator) -> bool {
    nearest.last().is_some_and(|last| {
        let spread = last.distance().sqrt() - nearest[nearest.len() / 2].distance().sqrt();
        spread < LEAST_SPREAD_IN_NOISES * estimator.noise(last.node())
    })
}
