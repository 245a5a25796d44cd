//! The `instant-distance` back end: a plain HNSW over whole vectors, as the yardstick for `tuned`.

use std::cell::RefCell;
use std::sync::Arc;

use instant_distance::{Builder, Hnsw, Search};

use super::rounded::ScaledVector;
use super::vectors::Vectors;
use crate::ids::Node;
use crate::kernel::Kernel;

/// The reference graph has 64 links a node at the bottom, and about 0.4 upper lists of 32.
const BYTES_PER_NODE: usize = 4 * (64 + 13) + size_of::<Point>() + size_of::<u32>();

thread_local! {
    static SEARCH: RefCell<Search> = RefCell::default();
}

/// A point of the graph. It uses the segment's vectors and the same SIMD code as `tuned`, so that
/// the comparison is fair.
#[derive(Clone)]
struct Point {
    vectors: Arc<Vectors>,
    kernel: Kernel,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Node(Node),
    Query(Box<(Vec<i16>, f32)>),
}

impl Point {
    #[inline(always)]
    fn vector(&self) -> ScaledVector<'_> {
        match &self.source {
            Source::Node(node) => self.vectors.get(*node),
            Source::Query(query) => ScaledVector { values: &query.0, factor: query.1 },
        }
    }
}

impl instant_distance::Point for Point {
    fn distance(&self, other: &Self) -> f32 {
        self.kernel.vectorized(
            #[inline(always)]
            || 1.0 - self.vector().score(other.vector(), self.vectors.metric),
        )
    }
}

pub(crate) struct ReferenceGraph {
    graph: Hnsw<Point>,
    vectors: Arc<Vectors>,
    kernel: Kernel,
}

impl ReferenceGraph {
    /// Builds the graph. `ef` is fixed here, as instant-distance has no way to set it for a query.
    pub fn build(vectors: &Arc<Vectors>, kernel: Kernel, ef: usize) -> Self {
        let point = |node| Point { vectors: vectors.clone(), kernel, source: Source::Node(node) };
        let points = Node::first(vectors.len()).map(point).collect();
        let (graph, _) = Builder::default().seed(0).ef_search(ef).build_hnsw(points);
        Self { graph, vectors: vectors.clone(), kernel }
    }

    /// The nearest nodes, nearest first.
    pub fn search(&self, query: ScaledVector) -> Vec<Node> {
        let source = Source::Query(Box::new((query.values.to_vec(), query.factor)));
        let point = Point { vectors: self.vectors.clone(), kernel: self.kernel, source };
        SEARCH.with_borrow_mut(|search| {
            let nodes =
                self.graph.search(&point, search).filter_map(|item| match item.point.source {
                    Source::Node(node) => Some(node),
                    Source::Query(_) => None,
                });
            nodes.collect()
        })
    }

    pub fn size_bytes(&self) -> usize {
        self.vectors.len() * BYTES_PER_NODE
    }
}
