//! How a search is run.

use crate::{Bm25, ParallelMode, Ranking, Result, ThreadPool, limits};

/// Which retrievers answer a query.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Branch {
    /// Both, fused and ranked.
    #[default]
    Hybrid,
    /// BM25 alone, in its own order and with its own scores.
    Sparse,
    /// Nearest vectors alone, in their own order and with their own scores.
    Dense,
}

/// The settings of a search. The defaults suit an agent's lookups.
#[derive(Debug, Clone)]
#[must_use]
pub struct SearchOptions {
    pub(crate) top_k: usize,
    pub(crate) candidates: usize,
    pub(crate) ef: Option<usize>,
    pub(crate) exact: bool,
    pub(crate) branch: Branch,
    pub(crate) bm25: Bm25,
    pub(crate) ranking: Ranking,
    pub(crate) mode: ParallelMode,
    pub(crate) pool: Option<ThreadPool>,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            top_k: 10,
            candidates: 100,
            ef: None,
            exact: false,
            branch: Branch::default(),
            bm25: Bm25::default(),
            ranking: Ranking::classic(),
            mode: ParallelMode::default(),
            pool: None,
        }
    }
}

impl SearchOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many hits to return; 10 unless set.
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// How many records each branch finds; 100 unless set, and never fewer than `top_k`.
    pub fn candidates(self, candidates: usize) -> Self {
        Self { candidates, ..self }
    }

    /// Overrides [the store's ef](crate::StoreBuilder::ef), on the `tuned` back end.
    pub fn ef(self, ef: usize) -> Self {
        Self { ef: Some(ef), ..self }
    }

    /// Whether the dense branch scans every vector instead of walking a graph. Slow, but exact.
    pub fn exact(self, exact: bool) -> Self {
        Self { exact, ..self }
    }

    /// Which retrievers answer; both unless set.
    pub fn branch(self, branch: Branch) -> Self {
        Self { branch, ..self }
    }

    /// BM25's parameters.
    pub fn bm25(self, bm25: Bm25) -> Self {
        Self { bm25, ..self }
    }

    /// How a hybrid search orders the branches' candidates.
    pub fn ranking(self, ranking: Ranking) -> Self {
        Self { ranking, ..self }
    }

    /// What runs at once; [`ParallelMode::Auto`] unless set.
    pub fn mode(self, mode: ParallelMode) -> Self {
        Self { mode, ..self }
    }

    /// The threads to run on. Unless set, all searches share one pool with a thread for each core.
    pub fn pool(self, pool: &ThreadPool) -> Self {
        Self { pool: Some(pool.clone()), ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        limits::check_count("top-k", self.top_k, limits::MAX_TOP_K)?;
        limits::check_count("the number of candidates", self.candidates, limits::MAX_TOP_K)?;
        limits::check_count("ef", self.ef.unwrap_or(1), limits::MAX_EF)?;
        self.bm25.validate()?;
        self.ranking.validate()
    }
}
