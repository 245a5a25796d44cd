//! Reading a store as it was at one moment.

use std::sync::Arc;

use super::State;
use crate::search;
use crate::segment::SegmentView;
use crate::{Query, Record, Result, SearchOptions, SearchResult};

/// A store at one moment. Later writes and merges change nothing that it returns. It keeps the
/// memory of that moment alive, so drop it when done.
#[derive(Clone)]
pub struct Snapshot(pub(super) Arc<State>);

/// The size and shape of a store.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoreStats {
    /// Live records.
    pub records: usize,
    /// Those of them that are still in the staging buffer.
    pub staged: usize,
    /// Deleted or replaced records that segments still hold.
    pub deleted: usize,
    /// Segments.
    pub segments: usize,
    /// Segments that have a graph; the others are scanned.
    pub graphs: usize,
    /// The length of the vectors, once it is known.
    pub dimensions: Option<usize>,
    /// The segments' indexes, with the vectors that rescoring needs.
    pub index_bytes: usize,
    /// The segments' text and attributes.
    pub record_bytes: usize,
    /// How often the buffer has become a segment.
    pub flushes: u64,
    /// Merges finished.
    pub merges: u64,
}

impl Snapshot {
    /// The best records for `query`.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<SearchResult> {
        search::search_one(&self.0, query, options)
    }

    /// The results of `queries`, in their order. If one is refused, none is run.
    pub fn search_batch(
        &self,
        queries: &[Query],
        options: &SearchOptions,
    ) -> Result<Vec<SearchResult>> {
        search::search_batch(&self.0, queries, options)
    }

    /// The record with this id, with its vectors [as they are kept](Record::embeddings).
    pub fn get(&self, id: &str) -> Option<Record> {
        self.0.get(id)
    }

    /// Its size and shape.
    pub fn stats(&self) -> StoreStats {
        let state = &*self.0;
        let total = |measure: fn(&SegmentView) -> usize| state.segments.iter().map(measure).sum();
        StoreStats {
            records: state.live_count(),
            staged: state.staging.live_count(),
            deleted: total(|view| view.rows() - view.live_count()),
            segments: state.segments.len(),
            graphs: total(|view| {
                view.segment.dense.iter().filter(|dense| dense.has_graph()).count()
            }),
            dimensions: state.dimensions,
            index_bytes: total(|view| view.segment.index_bytes()),
            record_bytes: total(|view| view.segment.documents.size_bytes()),
            flushes: state.flushes,
            merges: state.merges,
        }
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Snapshot").field(&self.stats()).finish()
    }
}
