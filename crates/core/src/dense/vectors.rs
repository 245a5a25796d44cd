//! A segment's distinct vectors ("nodes"), kept as given, and which rows use which.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::kernel::{float, prefetch};
use crate::Metric;
use crate::arrays::{Flat, Jagged, JaggedBuilder};

/// A vector, and the factor that brings it to the length at which the metric compares it.
#[derive(Clone, Copy)]
pub(crate) struct Scaled<'a> {
    pub values: &'a [f32],
    pub factor: f32,
}

impl<'a> Scaled<'a> {
    pub fn new(values: &'a [f32], metric: Metric) -> Self {
        let factor = match metric {
            Metric::Cosine => float::dot(values, values).sqrt().recip(),
            Metric::L2 => 1.0,
        };
        Self { values, factor }
    }

    /// Both must be scaled for the cosine. A vector of length zero is like no other.
    #[inline(always)]
    pub fn cosine(self, other: Self) -> f32 {
        Some(self.score(other, Metric::Cosine)).filter(|cosine| !cosine.is_nan()).unwrap_or(0.0)
    }

    /// The score that hits report.
    #[inline(always)]
    pub fn score(self, other: Self, metric: Metric) -> f32 {
        match metric {
            Metric::Cosine => (float::dot(self.values, other.values)
                * (self.factor * other.factor))
                .clamp(-1.0, 1.0),
            Metric::L2 => -float::squared_distance(self.values, other.values).sqrt(),
        }
    }
}

/// Marks a row with no vector or several, or a node with no row or several.
const NOT_ONE: u32 = u32::MAX;

/// Lists that nearly always have one entry, which then costs one load instead of two.
pub(crate) struct MostlySingle {
    single: Flat<u32>,
    lists: Jagged<u32>,
}

impl MostlySingle {
    fn new(lists: Jagged<u32>) -> Self {
        let single = (0..lists.len() as u32).map(|index| match lists.get(index) {
            [only] => *only,
            _ => NOT_ONE,
        });
        Self { single: single.collect(), lists }
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &[u32] {
        match &self.single[index as usize] {
            &NOT_ONE => self.lists.get(index),
            only => std::slice::from_ref(only),
        }
    }

    fn size_bytes(&self) -> usize {
        self.single.size_bytes() + self.lists.size_bytes()
    }
}

pub(crate) struct Vectors {
    pub dim: usize,
    pub metric: Metric,
    values: Flat<f32>,
    factors: Flat<f32>,
    pub nodes_of_row: MostlySingle,
    pub rows_of_node: MostlySingle,
    pub rows_with_vectors: usize,
    /// Nodes whose rows are all gone. The graph still passes through them.
    pub unused_nodes: usize,
    /// Whether some row has several vectors.
    pub has_chunks: bool,
}

impl Vectors {
    /// Equal vectors share a node: copies would crowd each other's links and cut the graph apart.
    /// The nodes of `inherited` come first, whether or not a row still uses them.
    pub fn collect<'a, Row: Iterator<Item = &'a [f32]>>(
        inherited: Option<&'a Self>,
        rows: impl Iterator<Item = Row>,
        metric: Metric,
    ) -> Option<Self> {
        let mut distinct = Distinct::default();
        if let Some(base) = inherited {
            for node in 0..base.len() as u32 {
                distinct.node_of(base.get(node).values);
            }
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
        if rows_with_vectors == 0 {
            return None;
        }
        let (vectors, lists) = (distinct.vectors, lists.finish());
        let dim = vectors[0].len();
        let mut values = Flat::zeroed(vectors.len() * dim);
        for (slot, vector) in values.chunks_exact_mut(dim).zip(&vectors) {
            slot.copy_from_slice(vector);
        }
        let uses = (0..lists.len() as u32)
            .flat_map(|row| lists.get(row).iter().map(move |&node| (node, row)));
        let users = Jagged::grouped(vectors.len(), uses);
        Some(Self {
            unused_nodes: (0..users.len() as u32)
                .filter(|&node| users.get(node).is_empty())
                .count(),
            dim,
            metric,
            factors: values.chunks_exact(dim).map(|v| Scaled::new(v, metric).factor).collect(),
            values,
            rows_of_node: MostlySingle::new(users),
            nodes_of_row: MostlySingle::new(lists),
            rows_with_vectors,
            has_chunks,
        })
    }

    pub fn len(&self) -> usize {
        self.factors.len()
    }

    #[inline(always)]
    pub fn get(&self, node: u32) -> Scaled<'_> {
        let values = &self.values[node as usize * self.dim..][..self.dim];
        Scaled { values, factor: self.factors[node as usize] }
    }

    pub fn of_row(&self, row: u32) -> impl Iterator<Item = &[f32]> {
        self.nodes_of_row.get(row).iter().map(|&node| self.get(node).values)
    }

    #[inline(always)]
    pub fn prefetch_row(&self, row: u32) {
        for &node in self.nodes_of_row.get(row) {
            prefetch(&self.values[node as usize * self.dim..][..self.dim]);
            prefetch(&self.factors[node as usize..][..1]);
        }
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
            + self.factors.size_bytes()
            + self.nodes_of_row.size_bytes()
            + self.rows_of_node.size_bytes()
    }
}

#[derive(Default)]
struct Distinct<'a> {
    vectors: Vec<&'a [f32]>,
    node_by_hash: HashMap<u64, u32>,
}

impl<'a> Distinct<'a> {
    fn node_of(&mut self, vector: &'a [f32]) -> u32 {
        let bytes: &[u8] = bytemuck::cast_slice(vector);
        let mut hash = xxh3_64(bytes);
        loop {
            let node = *self.node_by_hash.entry(hash).or_insert_with(|| {
                self.vectors.push(vector);
                self.vectors.len() as u32 - 1
            });
            if bytemuck::cast_slice::<f32, u8>(self.vectors[node as usize]) == bytes {
                return node;
            }
            hash = hash.wrapping_add(1);
        }
    }
}
