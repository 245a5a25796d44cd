//! Chooses and checks a store's settings.

use std::sync::Arc;

use super::MemoryStore;
use super::writer::Writer;
use crate::config::{Config, DenseBackend};
use crate::error::Result;
use crate::kernel::Kernel;
use crate::limits;
use crate::metric::Metric;
use crate::parallel::usable_cores;
use crate::snapshot::State;
use crate::text::Analyzer;

/// Makes a [`MemoryStore`].
#[derive(Debug, Clone)]
#[must_use]
pub struct StoreBuilder {
    config: Config,
    dimensions: Option<usize>,
    /// A kernel to use instead of the selected one. `build` puts either in `config`.
    kernel: Option<Kernel>,
}

impl Default for StoreBuilder {
    fn default() -> Self {
        let config = Config {
            metric: Metric::default(),
            analyzer: Analyzer::default(),
            backend: DenseBackend::default(),
            kernel: Kernel::PORTABLE,
            ef: Self::DEFAULT_EF,
            ef_construction: 128,
            min_graph_nodes: 2048,
            staging_capacity: 256,
            merge_threads: usable_cores().div_ceil(4),
            defers_work: false,
        };
        Self { config, dimensions: None, kernel: None }
    }
}

impl MemoryStore {
    /// Starts from the default settings: cosine, the `tuned` back end, English stemming.
    pub fn builder() -> StoreBuilder {
        StoreBuilder::default()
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
        Self { config: Config { metric, ..self.config }, ..self }
    }

    /// How text becomes terms.
    pub fn analyzer(self, analyzer: Analyzer) -> Self {
        Self { config: Config { analyzer, ..self.config }, ..self }
    }

    /// Which HNSW serves the dense branch.
    pub fn dense_backend(self, backend: DenseBackend) -> Self {
        Self { config: Config { backend, ..self.config }, ..self }
    }

    /// How many of the nearest nodes a graph search follows links from. More is slower, and finds
    /// more of the true neighbours.
    pub fn ef(self, ef: usize) -> Self {
        Self { config: Config { ef, ..self.config }, ..self }
    }

    /// How many candidates the `tuned` graph gathers for each node's links; 128 unless set. More
    /// builds more slowly, and finds nearer ones. A bulk build treats anything above 512 as 512. A
    /// merge that extends a graph also walks it with this ef.
    pub fn ef_construction(self, ef_construction: usize) -> Self {
        Self { config: Config { ef_construction, ..self.config }, ..self }
    }

    /// How many writes are buffered before they become a segment; 256 unless set. Every search
    /// scans the buffer.
    pub fn staging_capacity(self, staging_capacity: usize) -> Self {
        Self { config: Config { staging_capacity, ..self.config }, ..self }
    }

    /// The threads of one background merge; a quarter of the cores unless set.
    pub fn merge_threads(self, merge_threads: usize) -> Self {
        Self { config: Config { merge_threads, ..self.config }, ..self }
    }

    /// The fewest distinct vectors for which a segment gets a graph.
    #[doc(hidden)]
    pub fn min_graph_nodes(self, min_graph_nodes: usize) -> Self {
        Self { config: Config { min_graph_nodes, ..self.config }, ..self }
    }

    /// Leaves every merge, and so every graph, to the owner of a `SavedIndex`.
    pub(super) fn deferring_work(self) -> Self {
        Self { config: Config { defers_work: true, ..self.config }, ..self }
    }

    #[doc(hidden)]
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    /// Makes an empty store, or says which setting is out of range.
    pub fn build(self) -> Result<MemoryStore> {
        for (name, value, limit) in [
            ("the number of dimensions", self.dimensions.unwrap_or(1), limits::MAX_DIMENSIONS),
            ("ef", self.config.ef, limits::MAX_EF),
            ("ef_construction", self.config.ef_construction, limits::MAX_EF),
            ("staging_capacity", self.config.staging_capacity, 1 << 16),
            ("merge_threads", self.config.merge_threads, limits::MAX_THREADS),
        ] {
            limits::check_count(name, value, limit)?;
        }
        let kernel = self.kernel.map_or_else(Kernel::selected, Ok)?;
        let config = Arc::new(Config { kernel, ..self.config });
        Ok(MemoryStore { writer: Writer::new(State::new(config.clone(), self.dimensions)), config })
    }
}
