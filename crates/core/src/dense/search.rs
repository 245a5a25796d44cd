//! Searching one segment: whether to walk or to scan, and doing either.

use super::codes::{BATCH, Estimator};
use super::hnsw::{Effort, Graph, Neighbour};
use super::rescore::{Estimate, contenders, max_distance, rescore};
use super::rounded::ScaledVector;
use super::sketches::{SketchEstimator, Sketches};
use super::{AnyGraph, DenseIndex};
use crate::arrays::Selection;
use crate::ids::{Node, Position};
use crate::parallel::NextWindow;
use crate::top_k::TopK;
use crate::work::Work;

/// A walk scores about this many nodes for each entry of its beam.
const NODES_PER_BEAM_ENTRY: usize = 12;
/// A node scored by a walk costs about as much as this many of a filter's scattered rows in a scan.
const SCANNED_ROWS_PER_NODE: f64 = 1.5;
/// Distances that differ by less than this, in units of the sketches' noise, are a blur.
const LEAST_SPREAD_IN_NOISES: f32 = 0.4;
/// From this ef on, walks use the codes. Whoever asks for so much wants the last of the recall,
/// which the sketches' noise would cost.
const EF_FOR_CODES: usize = 400;
/// A scan rescores once it has this many estimates, which tightens the bound for the rest.
const ESTIMATES_PER_ROUND: usize = 8192;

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
        let contenders = if vectors.has_chunks { usize::MAX } else { contenders(k) };
        while effort.results < vectors.len() {
            let estimates = if let Some(estimator) = &sketched {
                let nearest = self.nearest(graph, estimator, selection, effort)?;
                if is_blurred(&nearest, estimator) {
                    sketched = None;
                    continue;
                }
                self.rows_of(bounds(&nearest, estimator).take(contenders), selection, k)
            } else {
                let coded = self.codes.encode(query);
                let estimator = self.codes.estimator(&coded);
                let nearest = self.nearest(graph, &estimator, selection, effort)?;
                self.rows_of(bounds(&nearest, &estimator).take(contenders), selection, k)
            };
            if estimates.len() >= k {
                return Some(estimates);
            }
            effort = Effort::unlimited(effort.results * 4);
        }
        None
    }

    /// The nearest nodes that have a selected row, unless a scan costs less.
    fn nearest(
        &self,
        graph: &Graph,
        estimator: &impl Estimator,
        selection: &Selection,
        effort: Effort,
    ) -> Option<Vec<Neighbour>> {
        match selection.rows.as_deref() {
            None if self.vectors.unused_nodes == 0 => graph.search(estimator, effort, |_| true),
            rows => graph.search(estimator, filtered(effort, selection)?, |node| {
                let users = self.vectors.rows_of(node);
                users.iter().any(|&row| rows.is_none_or(|rows| rows.contains(row)))
            }),
        }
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
            let mut previous = None;
            let rows = self.vectors.rows_of(node).iter().copied();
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

    /// Offers `best` every selected row in the given windows that could enter it. The codes only
    /// rule out rows that certainly cannot, so the result is that of scoring them all in full.
    pub fn scan(
        &self,
        query: ScaledVector,
        selection: &Selection,
        next_window: NextWindow,
        best: &mut TopK,
    ) {
        let vectors = &*self.vectors;
        let (codes, coded) = (&self.codes, self.codes.encode(query));
        let estimator = codes.estimator(&coded);
        let locate = |position: Position| (vectors, position.row_from(selection.base));
        let (mut nodes, mut rows, mut estimates) = (Vec::new(), Vec::new(), Vec::<Estimate>::new());
        while let Some(window) = next_window(best) {
            nodes.clear();
            rows.clear();
            selection.for_each_in(window, |row| {
                for &node in vectors.nodes_of(row) {
                    nodes.push(node);
                    rows.push(selection.base + row);
                }
            });
            Work { dense_bytes: nodes.len() * estimator.bytes_per_node(), ..Work::default() }
                .record();
            let limit = max_distance(best, vectors.metric);
            codes.kernel.vectorized(
                #[inline(always)]
                || {
                    let mut distances = [0.0; BATCH];
                    for (nodes, rows) in nodes.chunks(BATCH).zip(rows.chunks(BATCH)) {
                        estimator.fetch(nodes);
                        estimator.distances(nodes, &mut distances);
                        for ((&node, &position), squared) in nodes.iter().zip(rows).zip(&distances)
                        {
                            let least = estimator.certain_least(node, *squared);
                            let estimate = Estimate::new(least, position);
                            if estimate.distance() > limit {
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

/// Each node, with what its distance is seldom below.
fn bounds(nearest: &[Neighbour], estimator: &impl Estimator) -> impl Iterator<Item = (Node, f32)> {
    nearest.iter().map(|near| (near.node(), estimator.likely_least(near.node(), near.distance())))
}

/// Whether the farther half of the nodes lies within the sketches' noise, as near-duplicates do.
/// Which of them the walk kept was then chance.
fn is_blurred(nearest: &[Neighbour], estimator: &SketchEstimator) -> bool {
    nearest.last().is_some_and(|last| {
        let spread = last.distance().sqrt() - nearest[nearest.len() / 2].distance().sqrt();
        spread < LEAST_SPREAD_IN_NOISES * estimator.noise(last.node())
    })
}

/// The effort for a walk that admits only some nodes, unless scanning those costs less. The walk
/// may cost twice the scan before it gives up, as when the filter excludes all that is near.
fn filtered(effort: Effort, selection: &Selection) -> Option<Effort> {
    let scan_cost = (selection.count as f64 / SCANNED_ROWS_PER_NODE) as usize;
    // Rejected nodes take up places in the beam, so it must be deeper: halfway to where it would
    // pass as many admitted nodes as without a filter.
    let widened = |places: usize| places.saturating_mul(selection.segment_rows) / selection.count;
    let depth = widened(effort.depth).midpoint(effort.depth);
    let nodes = depth.min(widened(effort.results)).max(effort.results) * NODES_PER_BEAM_ENTRY;
    let is_narrow = selection.count < selection.segment_rows / 2;
    if is_narrow && nodes > scan_cost {
        return None;
    }
    Some(Effort { budget: 2 * scan_cost.max(nodes), depth, ..effort })
}
