//! A store's settings, fixed when it is made.

use super::MemoryStore;
use crate::{Analyzer, DenseBackend, Kernel, Metric, Result, limits, usable_cores};

pub(crate) struct Config {
    pub metric: Metric,
    pub analyzer: Analyzer,
    pub backend: DenseBackend,
    pub kernel: Kernel,
    pub ef: usize,
    pub ef_construction: usize,
    pub min_graph_nodes: usize,
    pub staging_capacity: usize,
    pub merge_threads: usize,
    pub defers_work: bool,
}

/// Makes a [`MemoryStore`].
#[derive(Debug, Clone)]
#[must_use]
pub struct StoreBuilder {
    dimensions: Option<usize>,
    metric: Metric,
    analyzer: Analyzer,
    backend: DenseBackend,
    kernel: Option<Kernel>,
    ef: usize,
    ef_construction: usize,
    min_graph_nodes: usize,
    staging_capacity: usize,
    merge_threads: usize,
    defers_work: bool,
}

impl Default for StoreBuilder {
    fn default() -> Self {
        Self {
            dimensions: None,
            metric: Metric::default(),
            analyzer: Analyzer::default(),
            backend: DenseBackend::default(),
            kernel: None,
            ef: Self::DEFAULT_EF,
            ef_construction: 128,
            min_graph_nodes: 2048,
            staging_capacity: 256,
            merge_threads: usable_cores().div_ceil(4),
            defers_work: false,
        }
    }
}

impl StoreBuilder {
    /// The ef of a store that sets none.
    pub const DEFAULT_EF: usize = 100;

    /// The length of every vector. Unless set, the first vector decides.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self { dimensions: Some(dimensions), ..self }
    }

    /// How vectors are compared; cosine unless set.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// How text becomes terms.
    pub fn analyzer(self, analyzer: Analyzer) -> Self {
        Self { analyzer, ..self }
    }

    /// Which HNSW serves the dense branch.
    pub fn dense_backend(self, backend: DenseBackend) -> Self {
        Self { backend, ..self }
    }

    /// How many of the nearest nodes a graph search follows links from. More is slower, and finds
    /// more of the true neighbours.
    pub fn ef(self, ef: usize) -> Self {
        Self { ef, ..self }
    }

    /// The ef with which the `tuned` graph is built; 128 unless set.
    pub fn ef_construction(self, ef_construction: usize) -> Self {
        Self { ef_construction, ..self }
    }

    /// How many writes are buffered before they become a segment; 256 unless set. Every search
    /// scans the buffer.
    pub fn staging_capacity(self, staging_capacity: usize) -> Self {
        Self { staging_capacity, ..self }
    }

    /// The threads of one background merge; a quarter of the cores unless set.
    pub fn merge_threads(self, merge_threads: usize) -> Self {
        Self { merge_threads, ..self }
    }

    /// The fewest distinct vectors for which a segment gets a graph.
    #[doc(hidden)]
    pub fn min_graph_nodes(self, min_graph_nodes: usize) -> Self {
        Self { min_graph_nodes, ..self }
    }

    /// Nothing is merged, and no graph is built, but by `SavedIndex::merge_once`.
    pub(super) fn deferring_work(self) -> Self {
        Self { defers_work: true, ..self }
    }

    #[doc(hidden)]
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    /// Makes an empty store, or says which setting is out of range.
    pub fn build(self) -> Result<MemoryStore> {
        for (name, value, limit) in [
            ("the number of dimensions", self.dimensions.unwrap_or(1), limits::MAX_DIMENSIONS),
            ("ef", self.ef, limits::MAX_EF),
            ("ef_construction", self.ef_construction, limits::MAX_EF),
            ("staging_capacity", self.staging_capacity, 1 << 16),
            ("merge_threads", self.merge_threads, limits::MAX_THREADS),
        ] {
            limits::check_count(name, value, limit)?;
        }
        let config = Config {
            metric: self.metric,
            analyzer: self.analyzer,
            backend: self.backend,
            kernel: self.kernel.map_or_else(Kernel::selected, Ok)?,
            ef: self.ef,
            ef_construction: self.ef_construction,
            min_graph_nodes: self.min_graph_nodes,
            staging_capacity: self.staging_capacity,
            merge_threads: self.merge_threads,
            defers_work: self.defers_work,
        };
        Ok(MemoryStore::with_config(config, self.dimensions))
    }
}
