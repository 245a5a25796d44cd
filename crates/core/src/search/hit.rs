//! What a search returns.

use std::time::Duration;

use crate::Record;

/// A record's place among one branch's candidates.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct BranchHit {
    /// 1 is best.
    pub rank: usize,
    /// BM25 in the sparse branch; the [metric's score](crate::Metric) in the dense one.
    pub score: f32,
}

/// A record, and why it was found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The record, without its vectors; [`get`](crate::MemoryStore::get) has those.
    pub record: Record,
    /// `relevance * recency_factor * importance_factor`.
    pub score: f64,
    /// The fused score of the branches, or a lone branch's own score.
    pub relevance: f64,
    /// At most 1; exactly 1 for a lone branch.
    pub recency_factor: f64,
    /// At least 1; exactly 1 for a lone branch.
    pub importance_factor: f64,
    /// Its place among the keyword candidates, if it was one.
    pub sparse: Option<BranchHit>,
    /// Its place among the dense candidates, if it was one.
    pub dense: Option<BranchHit>,
}

/// The wall time of each stage. `sparse` and `dense` overlap when the branches run at once.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageTimings {
    /// Tokenizing the query and finding its BM25 candidates.
    pub sparse: Duration,
    /// Finding the nearest vectors.
    pub dense: Duration,
    /// Ranking the candidates and copying out the hits.
    pub fusion: Duration,
    /// The whole query, which also includes applying its filter and any fork and join.
    pub total: Duration,
}

/// The answer to one query.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SearchResult {
    /// Best first. Of equal scores, the record that was added first comes first.
    pub hits: Vec<Hit>,
    /// Whether no vector took part, because the query or the store has none or none was wanted.
    pub keyword_only: bool,
    /// Where the time went.
    pub timings: StageTimings,
}
