//! A segment's distinct vectors ("nodes"), and which rows use which.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::kernel::{Kernel, prefetch};
use super::{Given, Scaled};
use crate::Metric;
use crate::arrays::{Flat, Jagged, JaggedBuilder, Lazy, MostlySingle};

pub(crate) struct Vectors {
    pub dim: usize,
    pub metric: Metric,
    values: Lazy<i16>,
    steps: Flat<f32>,
    factors: Flat<f32>,
    pub nodes_of_row: MostlySingle,
    pub rows_of_node: MostlySingle,
    pub rows_with_vectors: usize,
    /// Nodes whose rows are all gone. The graph still passes through them.
    pub unused_nodes: usize,
    /// Whether some row has several vectors.
    pub has_chunks: bool,
}

crate::arrays::saved_fields!(Vectors {
    dim,
    metric,
    values,
    steps,
    factors,
    nodes_of_row,
    rows_of_node,
    rows_with_vectors,
    unused_nodes,
    has_chunks
});

impl Vectors {
    /// Equal vectors share a node: copies would crowd each other's links and cut the graph apart.
    /// The nodes of `inherited` come first, whether or not a row still uses them.
    pub fn collect<'a, Row: Iterator<Item = Given<'a>>>(
        inherited: Option<&'a Self>,
        rows: impl Iterator<Item = Row> + Clone,
        metric: Metric,
        kernel: Kernel,
    ) -> Option<Self> {
        let dim = rows.clone().flatten().next()?.len();
        let most = inherited.map_or(0, Self::len) + rows.clone().flatten().count();
        let mut distinct = Distinct::new(most, dim, metric, kernel);
        if let Some(base) = inherited {
            (0..base.len() as u32).for_each(|node| _ = distinct.node_of(base.given(node)));
        }
        let (mut lists, mut nodes) = (JaggedBuilder::new(), Vec::new());
        let (mut rows_with_vectors, mut has_chunks) = (0, false);
        for row in rows {
            nodes.clear();
            nodes.extend(row.map(|vector| distinct.node_of(vector)));
            rows_with_vectors += usize::from(!nodes.is_empty());
            has_chunks |= nodes.len() > 1;
            lists.push(&nodes);
        }
        let (Distinct { values, steps, factors, .. }, lists) = (distinct, lists.finish());
        let uses = (0..lists.len() as u32)
            .flat_map(|row| lists.get(row).iter().map(move |&node| (node, row)));
        let users = Jagged::grouped(steps.len(), uses);
        Some(Self {
            unused_nodes: (0..users.len() as u32)
                .filter(|&node| users.get(node).is_empty())
                .count(),
            dim,
            metric,
            values: values.truncated(steps.len() * dim).into(),
            steps: steps.into(),
            factors: factors.into(),
            rows_of_node: MostlySingle::new(&users),
            nodes_of_row: MostlySingle::new(&lists),
            rows_with_vectors,
            has_chunks,
        })
    }

    pub fn len(&self) -> usize {
        self.factors.len()
    }

    #[inline(always)]
    pub fn get(&self, node: u32) -> Scaled<'_> {
        let start = node as usize * self.dim;
        let values = self.values.get(start..start + self.dim);
        Scaled { values, factor: self.factors[node as usize] }
    }

    fn given(&self, node: u32) -> Given<'_> {
        Given::Rounded { values: self.get(node).values, step: self.steps[node as usize] }
    }

    pub fn of_row(&self, row: u32) -> impl Iterator<Item = Given<'_>> {
        self.nodes_of_row.get(row).iter().map(|&node| self.given(node))
    }

    /// For fetching: its first vector's values. The factor is prefetched on the way.
    #[inline(always)]
    pub fn first_of_row(&self, row: u32) -> &[i16] {
        self.nodes_of_row.get(row).first().map_or(&[], |&node| {
            prefetch(&self.factors[node as usize..][..1]);
            self.values.unverified_row(node, self.dim)
        })
    }

    /// The score of the row's best vector.
    #[inline(always)]
    pub fn score_row(&self, query: Scaled, row: u32) -> f32 {
        let mut best = f32::NEG_INFINITY;
        for &node in self.nodes_of_row.get(row) {
            best = best.max(query.score(self.get(node), self.metric));
        }
        best
    }

    pub fn size_bytes(&self) -> usize {
        self.values.size_bytes()
            + self.steps.size_bytes()
            + self.factors.size_bytes()
            + self.nodes_of_row.size_bytes()
            + self.rows_of_node.size_bytes()
    }
}

struct Distinct {
    dim: usize,
    metric: Metric,
    kernel: Kernel,
    /// With room for every vector that may come.
    values: Flat<i16>,
    steps: Vec<f32>,
    factors: Vec<f32>,
    node_by_hash: HashMap<u64, u32>,
}

impl Distinct {
    fn new(most: usize, dim: usize, metric: Metric, kernel: Kernel) -> Self {
        let (values, node_by_hash) = (Flat::zeroed(most * dim), HashMap::with_capacity(most));
        Self { dim, metric, kernel, values, steps: Vec::new(), factors: Vec::new(), node_by_hash }
    }

    fn node_of(&mut self, vector: Given) -> u32 {
        let next = self.steps.len();
        let (known, free) = self.values.split_at_mut(next * self.dim);
        let values = &mut free[..self.dim];
        let (step, factor) = self.kernel.vectorized(
            #[inline(always)]
            || {
                let step = vector.round_into(values);
                (step, Scaled::new(values, step, self.metric).factor)
            },
        );
        let mut hash = xxh3_64_with_seed(bytemuck::cast_slice(values), step.to_bits().into());
        loop {
            let node = *self.node_by_hash.entry(hash).or_insert(next as u32) as usize;
            if node == next {
                self.steps.push(step);
                self.factors.push(factor);
            }
            if node == next
                || self.steps[node] == step && known[node * self.dim..].starts_with(values)
            {
                return node as u32;
            }
            hash = hash.wrapping_add(1);
        }
    }
}
