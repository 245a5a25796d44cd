//! Counts what searches read, so that a benchmark can set their speed against the memory's.

use std::cell::Cell;

thread_local! {
    static DONE: Cell<Work> = Cell::default();
}

/// What searches have read on one thread.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Work {
    /// Postings and column entries that BM25 scored.
    pub postings: usize,
    /// The bytes of postings, columns and record lengths that were read.
    pub keyword_bytes: usize,
    /// Nodes that walks of the `tuned` graph scored.
    pub graph_nodes: usize,
    /// The bytes of codes, sketches, links and vectors that were read.
    pub dense_bytes: usize,
}

impl Work {
    /// What `searches` reads on the calling thread, which in sequential mode is all of it.
    pub fn of<T>(searches: impl FnOnce() -> T) -> (T, Self) {
        DONE.take();
        (searches(), DONE.take())
    }

    #[inline]
    pub(crate) fn record(self) {
        let done = DONE.get();
        DONE.set(Self {
            postings: done.postings.wrapping_add(self.postings),
            keyword_bytes: done.keyword_bytes.wrapping_add(self.keyword_bytes),
            graph_nodes: done.graph_nodes.wrapping_add(self.graph_nodes),
            dense_bytes: done.dense_bytes.wrapping_add(self.dense_bytes),
        });
    }
}
