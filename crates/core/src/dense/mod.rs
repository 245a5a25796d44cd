//! The dense branch: nearest vectors, by a graph walk or an exact scan.

mod codes;
mod hnsw;
pub(crate) mod kernel;
mod reference;
mod rescore;
mod rounded;
mod search;
mod sketches;
mod trial;
mod vectors;

use std::sync::Arc;

use codes::CodeTable;
use hnsw::Graph;
use reference::ReferenceGraph;
pub(crate) use rescore::{Estimate, rescore};
pub(crate) use rounded::{Given, Rounded, Scaled};
use sketches::Sketches;
pub(crate) use vectors::Vectors;

use crate::arrays::{BlockWriter, Loader, Saved};
use crate::parallel::BuildThreads;
use crate::segment::BuildContext;
use crate::store::Config;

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

enum Navigator {
    Tuned(Graph, Option<Sketches>),
    Reference(ReferenceGraph),
}

impl Saved for Navigator {
    fn save(&self, out: &mut BlockWriter) -> std::io::Result<()> {
        let Self::Tuned(graph, sketches) = self else {
            return Err(std::io::Error::other("an instant-distance graph cannot be saved"));
        };
        graph.save(out).and_then(|()| sketches.save(out))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        Some(Self::Tuned(Graph::load(from)?, Saved::load(from)?))
    }
}

/// One segment's vectors, codes and graph.
pub(crate) struct DenseIndex {
    pub vectors: Arc<Vectors>,
    codes: CodeTable,
    /// Absent where a scan is as fast.
    navigator: Option<Navigator>,
}

crate::arrays::saved_fields!(DenseIndex { vectors, codes, navigator });

impl DenseIndex {
    /// Indexes each row's vectors; `None` if there are none. The graph extends that of `base`.
    pub fn build<'a, Row: Iterator<Item = Given<'a>>>(
        rows: impl Iterator<Item = Row> + Clone,
        base: Option<&'a Self>,
        context: &BuildContext,
    ) -> Option<Self> {
        let config = context.config;
        let (base_vectors, base_graph) = match base {
            Some(Self { vectors, navigator: Some(Navigator::Tuned(graph, _)), .. }) => {
                (Some(&**vectors), Some(graph))
            }
            _ => (None, None),
        };
        let vectors = Arc::new(Vectors::collect(base_vectors, rows, config.metric, config.kernel)?);
        let codes = CodeTable::new(&vectors, config.kernel, context.threads);
        let wants_graph =
            context.threads == BuildThreads::Pool && vectors.len() >= config.min_graph_nodes;
        let navigator = wants_graph.then(|| match config.backend {
            DenseBackend::Tuned => {
                let ef = config.ef_construction;
                let graph = Graph::build(codes.view(), base_graph, ef, context.progress);
                let sketches = Sketches::new(&vectors, &codes.centre, config.kernel);
                let sketches = sketches.filter(|own| trial::passes(own, &graph, &codes, &vectors));
                Navigator::Tuned(graph, sketches)
            }
            DenseBackend::InstantDistance => {
                Navigator::Reference(ReferenceGraph::build(&vectors, config.kernel, config.ef))
            }
        });
        Some(Self { vectors, codes, navigator })
    }

    pub fn has_graph(&self) -> bool {
        self.navigator.is_some()
    }

    /// Whether it is large enough for a graph, but was sealed in a hurry without one.
    pub fn lacks_graph(&self, config: &Config) -> bool {
        !self.has_graph() && self.vectors.len() >= config.min_graph_nodes
    }

    pub fn size_bytes(&self) -> usize {
        let graph = match &self.navigator {
            Some(Navigator::Tuned(graph, sketches)) => {
                graph.size_bytes() + sketches.as_ref().map_or(0, Sketches::size_bytes)
            }
            Some(Navigator::Reference(graph)) => graph.size_bytes(),
            None => 0,
        };
        self.vectors.size_bytes() + self.codes.size_bytes() + graph
    }
}
