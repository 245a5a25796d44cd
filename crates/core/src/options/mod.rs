//! How a search is run.

mod ranking;
mod reranker;

pub(crate) use ranking::Formula;
pub use ranking::{Ranking, Signal};
pub use reranker::{RerankFailure, Reranker};

use crate::error::{Result, require};
use crate::limits;
use crate::parallel::{ParallelMode, ThreadPool};
use crate::sparse::Bm25;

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
    candidates: usize,
    pub(crate) ef: Option<usize>,
    pub(crate) exact: bool,
    pub(crate) ids_only: bool,
    /// Whether the caller reads no hit's relevance, BM25 score, cosine or nearest chunk.
    pub(crate) skips_evidence: bool,
    pub(crate) branch: Branch,
    bm25: Option<Bm25>,
    pub(crate) diversity: f64,
    pub(crate) min_relevance: f64,
    pub(crate) collapse_copies: bool,
    pub(crate) reranker: Option<Reranker>,
    pub(crate) rerank_depth: usize,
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
            ids_only: false,
            skips_evidence: false,
            branch: Branch::default(),
            bm25: None,
            diversity: 0.0,
            min_relevance: 0.0,
            collapse_copies: false,
            reranker: None,
            rerank_depth: 20,
            ranking: Ranking::default(),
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

    /// Whether each hit's record has its id and nothing else, which saves copying the texts.
    /// Without a [least relevance](Self::min_relevance), it also saves working out each hit's
    /// `relevance`, `bm25` and `cosine`, which are then 0 and `None`.
    pub fn ids_only(self, ids_only: bool) -> Self {
        Self { ids_only, ..self }
    }

    /// Which retrievers answer; both unless set.
    pub fn branch(self, branch: Branch) -> Self {
        Self { branch, ..self }
    }

    /// BM25's parameters. Unless set they are the defaults, but for a k1 of 0.9 under `balanced`.
    pub fn bm25(self, bm25: Bm25) -> Self {
        Self { bm25: Some(bm25), ..self }
    }

    /// How a hybrid search orders the branches' candidates; [`Ranking::balanced`] unless set.
    pub fn ranking(self, ranking: Ranking) -> Self {
        Self { ranking, ..self }
    }

    /// How far a hybrid search marks a record down for resembling an earlier hit: from 0 (not at
    /// all, the default) to 1 (a copy keeps nothing of its score). It chooses among the
    /// [candidates](Self::candidates), so these must outnumber the records that are alike, unless
    /// those are [collapsed](Self::collapse_copies).
    pub fn diversity(self, diversity: f64) -> Self {
        Self { diversity, ..self }
    }

    /// Leaves out the hits whose [relevance](crate::Hit::relevance) is below this; 0 unless set.
    pub fn min_relevance(self, min_relevance: f64) -> Self {
        Self { min_relevance, ..self }
    }

    /// Whether records with the same text and agent give one hit, which has
    /// [their number](crate::Hit::copies).
    /// However many they are, they then take up one place among the candidates. Off unless set.
    pub fn collapse_copies(self, collapse_copies: bool) -> Self {
        Self { collapse_copies, ..self }
    }

    /// Has `reranker` read the best candidates of a hybrid search, each after the end of the turn
    /// before it. Its opinion becomes [a factor](crate::Explanation::rerank_factor) of their scores.
    pub fn rerank(self, reranker: &Reranker) -> Self {
        Self { reranker: Some(reranker.clone()), ..self }
    }

    /// How many candidates the [reranker](Self::rerank) reads; 20 unless set.
    pub fn rerank_depth(self, rerank_depth: usize) -> Self {
        Self { rerank_depth, ..self }
    }

    /// What runs at once; [`ParallelMode::Auto`] unless set. In every mode but `Sequential`, the
    /// threads also share the work of a local model that embeds the query or reranks.
    pub fn mode(self, mode: ParallelMode) -> Self {
        Self { mode, ..self }
    }

    /// The threads to run on. Unless set, all searches share one pool with a thread for each core.
    pub fn pool(self, pool: &ThreadPool) -> Self {
        Self { pool: Some(pool.clone()), ..self }
    }

    /// Runs `work` so that any model in it uses this search's threads.
    pub(crate) fn run_model<T>(&self, work: impl FnOnce() -> T) -> T {
        match (self.mode, &self.pool) {
            (ParallelMode::Sequential, _) => ThreadPool::caller_only().install(work),
            (_, Some(pool)) => pool.install(work),
            (_, None) => work(),
        }
    }

    /// The most records that a branch finds.
    pub(crate) fn list_length(&self) -> usize {
        self.candidates.max(self.top_k)
    }

    /// Whether the search is ranked by `balanced`, with this part of it on.
    #[doc(hidden)]
    pub fn heeds(&self, signal: Signal) -> bool {
        let is_balanced =
            self.branch == Branch::Hybrid && self.ranking.formula == Formula::Balanced;
        is_balanced && self.ranking.uses(signal)
    }

    #[doc(hidden)]
    pub fn bm25_in_force(&self) -> Bm25 {
        let of_ranking = (self.branch == Branch::Hybrid).then(|| self.ranking.bm25());
        self.bm25.or(of_ranking).unwrap_or_default()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        limits::check_count("top-k", self.top_k, limits::MAX_TOP_K)?;
        limits::check_count("the number of candidates", self.candidates, limits::MAX_TOP_K)?;
        limits::check_count("ef", self.ef.unwrap_or(1), limits::MAX_EF)?;
        require((0.0..=1.0).contains(&self.diversity), "diversity", self.diversity, "from 0 to 1")?;
        let least = self.min_relevance;
        require((0.0..=1.0).contains(&least), "the least relevance", least, "from 0 to 1")?;
        limits::check_count("the depth of reranking", self.rerank_depth, limits::MAX_RERANKED)?;
        let can_rerank = self.reranker.is_none() || self.branch == Branch::Hybrid;
        require(can_rerank, "the branch", format_args!("{:?}", self.branch), "Hybrid to rerank")?;
        self.bm25_in_force().validate()?;
        self.ranking.validate()
    }
}
