//! A store's settings, fixed when it is made.

use crate::kernel::Kernel;
use crate::metric::Metric;
use crate::parallel::BuildThreads;
use crate::text::Analyzer;

/// Which HNSW implementation serves the dense branch.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DenseBackend {
    /// Walks 4-bit sketches or 8-bit codes with SIMD kernels, then rescores the best.
    #[default]
    Tuned,
    /// The `instant-distance` crate, as a reference. Its ef is fixed when the store is built, it
    /// scans instead of walking under a filter, and it is slow to build past 100,000 vectors.
    InstantDistance,
}

impl DenseBackend {
    /// The name used in flags and CSV files.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Tuned => "tuned",
            Self::InstantDistance => "instant-distance",
        }
    }
}

#[derive(Debug, Clone)]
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
    /// Whether the store leaves every merge, and so every graph, to its owner.
    pub defers_work: bool,
}

/// What building a segment needs besides its records.
pub(crate) struct BuildContext<'a> {
    pub config: &'a Config,
    pub threads: BuildThreads,
    /// A function that is told what share of the graph is built.
    pub progress: &'a (dyn Fn(f64) + Sync),
}
