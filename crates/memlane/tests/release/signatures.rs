//! The documented functions, fields and traits of both crates, which the compiler checks.
//!
//! The types come from `memlane` and their methods' owners from `memlane_core`, so the re-exports
//! must stay the same types.

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::io::Write;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use memlane::{
    Bm25, Branch, BranchHit, Check, Context, ContextFormat, ContextItem, ContextOptions, Embedder,
    EngineError, Error, Explanation, Filter, Hit, ImportEvent, ImportOptions, ImportReport, Memory,
    MemoryBuilder, Metadata, ParallelMode, Progress, Query, Ranking, Record, Role, Scalar,
    SearchOptions, SearchResult, Signal, StageTimings, Stats, ThreadPool,
};
use memlane_core::{
    Analyzer, DenseBackend, MemoryStore, Metric, Snapshot, StoreBuilder, StoreStats,
};

/// Forwards to each method, which must therefore take every argument that the release took.
macro_rules! methods {
    ($($owner:ty {
        $(fn $name:ident $(<$life:lifetime>)? ($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*
    })*) => {$($(
        #[allow(dead_code, reason = "compiling it is the check")]
        const _: () = {
            fn $name $(<$life>)? ($($argument: $type),*) $(-> $output)? {
                <$owner>::$name($($argument),*)
            }
        };
    )*)*};
}

macro_rules! fields {
    ($($owner:ty { $($name:ident: $type:ty),* })*) => {$($(
        const _: fn($owner) -> $type = |owner| owner.$name;
    )*)*};
}

macro_rules! traits {
    ($([$($bound:tt)*] for $($type:ty),*;)*) => {$(
        const _: () = {
            const fn implements<T: $($bound)*>() {}
            $(implements::<$type>();)*
        };
    )*};
}

type EngineResult<T> = Result<T, memlane_core::Error>;

const _: fn(memlane::Result<u8>) -> Result<u8, Error> = |result| result;
const _: fn(memlane::Result<u8, ()>) -> Result<u8, ()> = |result| result;
const _: fn(memlane_core::Result<u8>) -> Result<u8, EngineError> = |result| result;
const _: fn(memlane_core::Result<u8, ()>) -> Result<u8, ()> = |result| result;
const _: fn(memlane_core::Metadata) -> BTreeMap<String, memlane_core::Scalar> = |map| map;
const _: fn(&str) -> usize = memlane::estimate_tokens;
const _: (&[Role], &[ParallelMode]) = (Role::ALL, ParallelMode::ALL);

methods! {
    memlane_core::Record {
        fn new(content: impl Into<String>) -> Record;
        fn with_id(this: Record, id: impl Into<String>) -> Record;
        fn with_role(this: Record, role: Role) -> Record;
        fn with_tool(this: Record, tool: impl Into<String>) -> Record;
        fn with_session(this: Record, id: impl Into<String>) -> Record;
        fn with_agent(this: Record, id: impl Into<String>) -> Record;
        fn with_timestamp_ms(this: Record, time: i64) -> Record;
        fn with_importance(this: Record, importance: f32) -> Record;
        fn with_embedding(this: Record, vector: impl Into<Vec<f32>>) -> Record;
        fn with_chunk(this: Record, bytes: Range<usize>, vector: impl Into<Vec<f32>>) -> Record;
        fn with_metadata(this: Record, key: impl Into<String>, value: impl Into<Scalar>) -> Record;
        fn validate(this: &Record, metric: Metric) -> EngineResult<()>;
    }
    memlane_core::Filter {
        fn new() -> Filter;
        fn session(this: Filter, id: impl Into<String>) -> Filter;
        fn agent(this: Filter, id: impl Into<String>) -> Filter;
        fn role(this: Filter, role: Role) -> Filter;
        fn tool(this: Filter, tool: impl Into<String>) -> Filter;
        fn since_ms(this: Filter, time: i64) -> Filter;
        fn until_ms(this: Filter, time: i64) -> Filter;
        fn metadata(this: Filter, key: impl Into<String>, value: impl Into<Scalar>) -> Filter;
        fn matches(this: &Filter, record: &Record) -> bool;
    }
    memlane_core::Query {
        fn new(text: impl Into<String>) -> Query;
        fn from_embedding(vector: impl Into<Vec<f32>>) -> Query;
        fn with_embedding(this: Query, vector: impl Into<Vec<f32>>) -> Query;
        fn with_filter(this: Query, filter: Filter) -> Query;
        fn with_now_ms(this: Query, time: i64) -> Query;
        fn validate(this: &Query, metric: Metric) -> EngineResult<()>;
    }
    memlane_core::SearchOptions {
        fn new() -> SearchOptions;
        fn top_k(this: SearchOptions, count: usize) -> SearchOptions;
        fn candidates(this: SearchOptions, count: usize) -> SearchOptions;
        fn ef(this: SearchOptions, ef: usize) -> SearchOptions;
        fn exact(this: SearchOptions, exact: bool) -> SearchOptions;
        fn ids_only(this: SearchOptions, ids_only: bool) -> SearchOptions;
        fn branch(this: SearchOptions, branch: Branch) -> SearchOptions;
        fn bm25(this: SearchOptions, bm25: Bm25) -> SearchOptions;
        fn ranking(this: SearchOptions, ranking: Ranking) -> SearchOptions;
        fn diversity(this: SearchOptions, diversity: f64) -> SearchOptions;
        fn mode(this: SearchOptions, mode: ParallelMode) -> SearchOptions;
        fn pool(this: SearchOptions, pool: &ThreadPool) -> SearchOptions;
    }
    memlane_core::Ranking {
        fn balanced() -> Ranking;
        fn classic() -> Ranking;
        fn as_str(this: &Ranking) -> &'static str;
        fn rrf_k(this: Ranking, k: f64) -> Ranking;
        fn half_life(this: Ranking, half_life: Duration) -> Ranking;
        fn recency_weight(this: Ranking, weight: f64) -> Ranking;
        fn importance_weight(this: Ranking, weight: f64) -> Ranking;
        fn without(this: Ranking, signal: Signal) -> Ranking;
    }
    memlane_core::Bm25 {
        fn k1(this: Bm25, k1: f32) -> Bm25;
        fn b(this: Bm25, b: f32) -> Bm25;
    }
    memlane_core::Hit {
        fn matched_part<'a>(this: &'a Hit, query: &str) -> &'a str;
    }
    memlane_core::Explanation {
        fn relevance(this: &Explanation) -> f64;
        fn score(this: &Explanation) -> f64;
    }
    memlane_core::ThreadPool {
        fn new(threads: usize) -> EngineResult<ThreadPool>;
        fn threads(this: &ThreadPool) -> usize;
    }
    memlane_core::Role {
        fn as_str(this: Role) -> &'static str;
    }
    memlane_core::ParallelMode {
        fn as_str(this: ParallelMode) -> &'static str;
    }
    DenseBackend {
        fn as_str(this: DenseBackend) -> &'static str;
    }
    Metric {
        fn validate(this: Metric, vector: &[f32]) -> EngineResult<()>;
    }
    Analyzer {
        fn stemming(this: Analyzer, on: bool) -> Analyzer;
        fn stop_words(this: Analyzer, on: bool) -> Analyzer;
    }
    StoreBuilder {
        fn dimensions(this: StoreBuilder, count: usize) -> StoreBuilder;
        fn metric(this: StoreBuilder, metric: Metric) -> StoreBuilder;
        fn analyzer(this: StoreBuilder, analyzer: Analyzer) -> StoreBuilder;
        fn dense_backend(this: StoreBuilder, backend: DenseBackend) -> StoreBuilder;
        fn ef(this: StoreBuilder, ef: usize) -> StoreBuilder;
        fn ef_construction(this: StoreBuilder, ef: usize) -> StoreBuilder;
        fn staging_capacity(this: StoreBuilder, count: usize) -> StoreBuilder;
        fn merge_threads(this: StoreBuilder, count: usize) -> StoreBuilder;
        fn build(this: StoreBuilder) -> EngineResult<MemoryStore>;
    }
    MemoryStore {
        fn builder() -> StoreBuilder;
        fn add(this: &MemoryStore, record: Record) -> EngineResult<String>;
        fn add_batch(this: &MemoryStore, records: &[Record]) -> EngineResult<Vec<String>>;
        fn delete(this: &MemoryStore, id: &str) -> bool;
        fn get(this: &MemoryStore, id: &str) -> Option<Record>;
        fn search(this: &MemoryStore, query: &Query, options: &SearchOptions)
            -> EngineResult<SearchResult>;
        fn search_batch(this: &MemoryStore, queries: &[Query], options: &SearchOptions)
            -> EngineResult<Vec<SearchResult>>;
        fn snapshot(this: &MemoryStore) -> Snapshot;
        fn stats(this: &MemoryStore) -> StoreStats;
        fn flush(this: &MemoryStore);
        fn compact(this: &MemoryStore) -> EngineResult<()>;
        fn wait_for_merges(this: &MemoryStore);
    }
    Snapshot {
        fn search(this: &Snapshot, query: &Query, options: &SearchOptions)
            -> EngineResult<SearchResult>;
        fn search_batch(this: &Snapshot, queries: &[Query], options: &SearchOptions)
            -> EngineResult<Vec<SearchResult>>;
        fn get(this: &Snapshot, id: &str) -> Option<Record>;
        fn stats(this: &Snapshot) -> StoreStats;
    }
    MemoryBuilder {
        fn embedder(this: MemoryBuilder, embedder: Embedder) -> MemoryBuilder;
        fn create(this: MemoryBuilder, create: bool) -> MemoryBuilder;
        fn progress(this: MemoryBuilder, report: impl Fn(Progress) + Send + Sync + 'static)
            -> MemoryBuilder;
        fn open(this: MemoryBuilder, folder: impl AsRef<Path>) -> Result<Memory, Error>;
    }
    Memory {
        fn open(folder: impl AsRef<Path>) -> Result<Memory, Error>;
        fn builder() -> MemoryBuilder;
        fn default_folder() -> Option<PathBuf>;
        fn folder(this: &Memory) -> &Path;
        fn remember(this: &Memory, record: Record) -> Result<String, Error>;
        fn remember_all(this: &Memory, records: impl IntoIterator<Item = Record>)
            -> Result<Vec<String>, Error>;
        fn recall(this: &Memory, text: &str) -> Result<Vec<Hit>, Error>;
        fn search(this: &Memory, query: &Query, options: &SearchOptions)
            -> Result<SearchResult, Error>;
        fn context(this: &Memory, query: impl Into<Query>, options: &ContextOptions)
            -> Result<Context, Error>;
        fn get(this: &Memory, id: &str) -> Result<Option<Record>, Error>;
        fn list(this: &Memory, filter: &Filter, limit: usize) -> Result<Vec<Record>, Error>;
        fn forget(this: &Memory, id: &str) -> Result<bool, Error>;
        fn forget_all(this: &Memory, ids: impl IntoIterator<Item: AsRef<str>>)
            -> Result<usize, Error>;
        fn forget_matching(this: &Memory, filter: &Filter) -> Result<usize, Error>;
        fn import(
            this: &Memory,
            path: impl AsRef<Path>,
            options: &ImportOptions,
            observe: impl FnMut(ImportEvent<'_>)
        ) -> Result<ImportReport, Error>;
        fn export(this: &Memory, out: impl Write) -> Result<(), Error>;
        fn stats(this: &Memory) -> Result<Stats, Error>;
        fn check(this: &Memory) -> Result<Check, Error>;
        fn compact(this: &Memory) -> Result<(), Error>;
        fn reembed(this: &mut Memory, embedder: &Embedder) -> Result<(), Error>;
        fn close(this: Memory) -> Result<(), Error>;
    }
    ContextOptions {
        fn new() -> ContextOptions;
        fn session(this: ContextOptions, id: impl Into<String>) -> ContextOptions;
        fn recent(this: ContextOptions, count: usize) -> ContextOptions;
        fn memories(this: ContextOptions, count: usize) -> ContextOptions;
        fn budget(this: ContextOptions, tokens: usize) -> ContextOptions;
        fn format(this: ContextOptions, format: ContextFormat) -> ContextOptions;
        fn search(this: ContextOptions, search: SearchOptions) -> ContextOptions;
        fn counter(this: ContextOptions, count: impl Fn(&str) -> usize + Send + Sync + 'static)
            -> ContextOptions;
    }
    ImportOptions {
        fn new() -> ImportOptions;
        fn column(this: ImportOptions, field_and_name: &str) -> Result<ImportOptions, Error>;
        fn session(this: ImportOptions, id: impl Into<String>) -> ImportOptions;
        fn drop_vectors(this: ImportOptions, drop: bool) -> ImportOptions;
    }
}

fields! {
    Record {
        id: String, content: String, role: Option<Role>, tool: Option<String>,
        session_id: Option<String>, agent_id: Option<String>, timestamp_ms: Option<i64>,
        importance: f32, embeddings: Vec<Vec<f32>>, chunks: Vec<Range<usize>>, metadata: Metadata
    }
    Filter {
        session_id: Option<String>, agent_id: Option<String>, role: Option<Role>,
        tool: Option<String>, since_ms: Option<i64>, until_ms: Option<i64>, metadata: Metadata
    }
    Query { text: Option<String>, embedding: Option<Vec<f32>>, filter: Filter, now_ms: Option<i64> }
    memlane_core::SearchResult { hits: Vec<Hit>, keyword_only: bool, timings: StageTimings }
    Hit {
        record: Record, score: f64, explanation: Explanation, sparse: Option<BranchHit>,
        dense: Option<BranchHit>, nearest_chunk: Option<Range<usize>>
    }
    memlane_core::BranchHit { rank: usize, score: f32 }
    Explanation {
        keywords: f64, meaning: f64, neighbours: f64, session: f64, speaker_factor: f64,
        date_factor: f64, recency_factor: f64, importance_factor: f64, update_factor: f64,
        diversity_factor: f64
    }
    memlane_core::StageTimings {
        sparse: Duration, dense: Duration, fusion: Duration, total: Duration
    }
    StoreStats {
        records: usize, staged: usize, deleted: usize, segments: usize, graphs: usize,
        dimensions: Option<usize>, index_bytes: usize, record_bytes: usize, flushes: u64,
        merges: u64
    }
    Stats {
        records: usize, sessions: usize, format: i64, model: Option<String>,
        dimensions: Option<usize>, database_bytes: u64, index_bytes: u64
    }
    Check { records: usize, rebuilt_index: bool }
    Context {
        rendered: String, tokens: usize, memories: Vec<ContextItem>, recent: Vec<ContextItem>,
        omitted_turns: usize, keyword_only: bool
    }
    ContextItem { record: Record, is_excerpt: bool }
    ImportReport {
        added: usize, replaced: usize, unchanged: usize, faulty: usize,
        omitted: BTreeMap<&'static str, (usize, usize)>, stopped: Option<(usize, Error)>
    }
}

traits! {
    [Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Debug + Clone + PartialEq + 'static] for
        Analyzer, Bm25, Branch, BranchHit, Check, Context, ContextFormat, ContextItem, DenseBackend,
        Embedder, EngineError, Explanation, Filter, Hit, Metric, ParallelMode, Progress, Query,
        Ranking, Record, Role, Scalar, Signal, StageTimings, Stats, StoreStats;
    [Send + Sync + Unpin + 'static] for
        ContextOptions, Error, ImportEvent<'static>, ImportOptions, ImportReport, Memory,
        MemoryBuilder, MemoryStore, SearchOptions, SearchResult, Snapshot, StoreBuilder, ThreadPool;
    [UnwindSafe + RefUnwindSafe] for ImportOptions, MemoryStore, SearchResult, Snapshot, StoreBuilder;
    [Debug] for
        Error, ImportEvent<'static>, ImportOptions, ImportReport, Memory, MemoryStore,
        SearchOptions, SearchResult, Snapshot, StoreBuilder, ThreadPool;
    [Clone] for
        ContextOptions, ImportOptions, MemoryBuilder, SearchOptions, SearchResult, Snapshot,
        StoreBuilder, ThreadPool;
    [Copy] for
        Analyzer, Bm25, Branch, BranchHit, ContextFormat, DenseBackend, Explanation, Metric,
        ParallelMode, Progress, Ranking, Role, Signal, StageTimings, StoreStats;
    [Eq] for
        Analyzer, Branch, Check, ContextFormat, DenseBackend, Embedder, Metric, ParallelMode, Role,
        Signal, StageTimings, Stats, StoreStats;
    [Default] for
        Analyzer, Bm25, Branch, Context, ContextFormat, ContextOptions, DenseBackend, Embedder,
        Filter, ImportOptions, ImportReport, Metric, ParallelMode, Query, Ranking, SearchOptions,
        SearchResult, StageTimings, StoreBuilder, StoreStats;
    [Hash] for ParallelMode, Role;
    [Ord] for Role;
    [Display] for Context, Embedder, Explanation, ParallelMode, Role, Scalar;
    [std::error::Error] for EngineError, Error;
    [FromStr<Err = EngineError>] for ParallelMode, Role;
    [FromStr<Err = Error>] for Embedder;
    [From<EngineError>] for Error;
    [for<'a> From<&'a str> + for<'a> From<&'a String>] for Query;
    [From<bool> + From<i32> + From<i64> + From<f64> + for<'a> From<&'a str> + From<String>] for
        Scalar;
}
