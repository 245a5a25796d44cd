//! The dense branch: nearest vectors, by a graph walk or an exact scan.

mod codes;
mod hnsw;
mod order;
mod reference;
mod rescore;
mod rounded;
mod scan;
mod search;
mod selected;
mod sketches;
mod skim;
mod stripes;
mod sum;
mod trial;
mod vectors;

use std::sync::Arc;

use codes::CodeTable;
use hnsw::{Base, Graph};
use order::Renumbering;
use reference::ReferenceGraph;
pub(crate) use rescore::{Estimate, rescore};
pub(crate) use rounded::InputVector;
pub use rounded::{RoundedVector, ScaledVector};
use sketches::Sketches;
pub use sum::VectorSum;
use vectors::Vectors;

use crate::arrays::{BlockWriter, Loader, Saved};
use crate::config::{BuildContext, Config, DenseBackend};
use crate::parallel::BuildThreads;

/// Linking a node into a graph costs as much as building a graph anew costs for this many nodes.
const BUILT_PER_INSERTED: usize = 3;

/// A graph of either back end.
enum AnyGraph {
    Tuned(Graph, Option<Sketches>),
    Reference(ReferenceGraph),
}

impl Saved for AnyGraph {
    fn save(&self, out: &mut BlockWriter) -> std::io::Result<()> {
        let Self::Tuned(graph, sketches) = self else {
            return Err(std::io::Error::other("an instant-distance graph cannot be saved"));
        };
        graph.save(out).and_then(|()| sketches.save(out))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        Some(Self::Tuned(Graph::load(from)?, Saved::load(from)?))
    }

    fn size_bytes(&self) -> usize {
        match self {
            Self::Tuned(graph, sketches) => graph.size_bytes() + sketches.size_bytes(),
            Self::Reference(graph) => graph.size_bytes(),
        }
    }
}

/// One segment's vectors, codes and graph.
pub(crate) struct DenseIndex {
    pub vectors: Arc<Vectors>,
    /// The sum of every row's vectors.
    pub sum: VectorSum,
    codes: CodeTable,
    /// The graph, which is absent where a scan is as fast.
    graph: Option<AnyGraph>,
}

crate::arrays::saved_fields!(DenseIndex { vectors, sum, codes, graph });

impl DenseIndex {
    /// Indexes each row's vectors; `None` if there are none. The graph extends that of `base`, if
    /// that saves work. The base comes with the number of `rows` that are from it, which are first.
    pub fn build<'a, Chunks: Iterator<Item = InputVector<'a>>>(
        rows: impl Iterator<Item = Chunks> + Clone,
        base: Option<(&'a Self, usize)>,
        context: &BuildContext,
    ) -> Option<Self> {
        let config = context.config;
        let base = base.and_then(|(base, inherited_rows)| {
            let Some(AnyGraph::Tuned(graph, _)) = &base.graph else { return None };
            let all = rows.clone().flatten().count();
            let added = rows.clone().skip(inherited_rows).flatten().count();
            (added * BUILT_PER_INSERTED < all).then_some((base, graph))
        });
        let inherited = base.map(|(base, _)| &*base.vectors);
        let mut vectors = Vectors::collect(inherited, rows, config.metric, config.kernel)?;
        let mut codes = CodeTable::new(&vectors, config.kernel, context.threads);
        let wants_graph =
            context.threads == BuildThreads::Pool && vectors.len() >= config.min_graph_nodes;
        let (vectors, graph) = match wants_graph.then_some(config.backend) {
            None => (Arc::new(vectors), None),
            Some(DenseBackend::Tuned) => {
                let graph = tuned_graph(&mut vectors, &mut codes, base, context);
                (Arc::new(vectors), Some(graph))
            }
            Some(DenseBackend::InstantDistance) => {
                let vectors = Arc::new(vectors);
                let graph = ReferenceGraph::build(&vectors, config.kernel, config.ef);
                (vectors, Some(AnyGraph::Reference(graph)))
            }
        };
        Some(Self { sum: vectors.sum(config.kernel), vectors, codes, graph })
    }

    pub fn has_graph(&self) -> bool {
        self.graph.is_some()
    }

    /// Whether the segment is large enough for a graph, but was sealed without one.
    pub fn lacks_graph(&self, config: &Config) -> bool {
        !self.has_graph() && self.vectors.len() >= config.min_graph_nodes
    }
}

/// Renumbers the nodes so that near ones lie together, and links them.
fn tuned_graph(
    vectors: &mut Vectors,
    codes: &mut CodeTable,
    base: Option<(&DenseIndex, &Graph)>,
    context: &BuildContext,
) -> AnyGraph {
    let (config, numbers) = (context.config, &Renumbering::by_locality(codes));
    rayon::join(|| vectors.renumber(numbers), || codes.renumber(numbers));
    let base = base.map(|(base, graph)| Base { graph, codes: &base.codes, vectors, numbers });
    let graph = Graph::build(codes, base, config.ef_construction, context.progress);
    let sketches = Sketches::new(vectors, &codes.centre, config.kernel);
    let sketches = sketches.filter(|own| trial::passes(own, &graph, codes, vectors));
    AnyGraph::Tuned(graph, sketches)
}
