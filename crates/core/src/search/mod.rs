//! The way of a query: filter, two branches, fusion, hits.

mod branches;
mod explanation;
mod hit;
mod levels;
mod options;
mod ranking;
mod records;
mod scope;
mod walks;

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use branches::Keywords;
pub use explanation::Explanation;
pub use hit::{BranchHit, Hit, SearchResult, StageTimings};
use levels::Levels;
pub use options::{Branch, SearchOptions};
use ranking::{Findings, Ranked};
pub use ranking::{Ranking, Signal};
use scope::Scope;

use crate::dense::{Rounded, Scaled};
use crate::error::each_in_batch;
use crate::store::{State, settle_dimensions};
use crate::system::clock_ms;
use crate::top_k::Candidate;
use crate::{Error, Query, Record, Result, ThreadPool};

/// What both branches found for a query, before it is ranked.
pub trait Candidates {
    /// The hits under `options`, which must be valid. Its settings for the branches have no effect.
    fn rank(&self, options: &SearchOptions) -> SearchResult;
}

pub(crate) struct Found<'a> {
    scope: Scope<'a>,
    text: &'a str,
    keywords: Option<Keywords>,
    vector: Option<Rounded>,
    lists: [Vec<Candidate>; 2],
    list_length: usize,
    now_ms: i64,
    started: Instant,
    branch_times: [Duration; 2],
    _levels: Levels<'a>,
}

pub(crate) fn search_one(
    state: &State,
    query: &Query,
    options: &SearchOptions,
) -> Result<SearchResult> {
    Ok(candidates(state, query, options)?.rank(options))
}

pub(crate) fn candidates<'a>(
    state: &'a State,
    query: &'a Query,
    options: &'a SearchOptions,
) -> Result<Found<'a>> {
    options.validate()?;
    check(state, query, options)?;
    Ok(run(state, query, options, clock_ms()))
}

pub(crate) fn search_batch(
    state: &State,
    queries: &[Query],
    options: &SearchOptions,
) -> Result<Vec<SearchResult>> {
    options.validate()?;
    each_in_batch(queries, |query| check(state, query, options))?;
    let clock_ms = clock_ms();
    let answer = |index| run(state, &queries[index], options, clock_ms).rank(options);
    Ok(levels::for_queries(options).map(queries.len(), answer))
}

fn check(state: &State, query: &Query, options: &SearchOptions) -> Result<()> {
    query.validate(state.config.metric)?;
    match &query.embedding {
        Some(vector) => settle_dimensions(&mut state.dimensions.clone(), vector),
        None if options.branch == Branch::Dense => Err(Error::MissingQueryVector),
        None => Ok(()),
    }
}

fn timed<I>(
    input: Option<I>,
    branch: impl FnOnce(I) -> Vec<Candidate>,
) -> (Vec<Candidate>, Duration) {
    let Some(input) = input else { return Default::default() };
    let started = Instant::now();
    (branch(input), started.elapsed())
}

fn run<'a>(
    state: &'a State,
    query: &'a Query,
    options: &'a SearchOptions,
    clock_ms: i64,
) -> Found<'a> {
    let started = Instant::now();
    let scope = Scope::new(state, &query.filter);
    let levels = levels::within_query(options, &scope);
    let text = query.text.as_deref().filter(|_| options.branch != Branch::Dense);
    let vector = query
        .embedding
        .as_deref()
        .filter(|_| options.branch != Branch::Sparse && state.dimensions.is_some());
    let rounded = state.config.kernel.vectorized(
        #[inline(always)]
        || Some(Rounded::new(vector?, state.config.metric)),
    );
    let vector = rounded.as_ref().map(Rounded::scaled);

    let pool = if text.is_some() && vector.is_some() {
        levels.branches
    } else {
        ThreadPool::caller_only()
    };
    let keywords = OnceLock::new();
    let by_keywords = |text| {
        let keywords = keywords.get_or_init(|| Keywords::new(state, text, options));
        branches::sparse(&scope, &keywords.scorer, options, levels.data)
    };
    let [(sparse, sparse_time), (dense, dense_time)] = pool.join(
        || timed(text, by_keywords),
        || timed(vector, |vector| branches::dense(&scope, vector, options, levels.data)),
    );

    Found {
        scope,
        text: text.unwrap_or_default(),
        keywords: keywords.into_inner(),
        vector: rounded,
        lists: [sparse, dense],
        list_length: options.list_length(),
        now_ms: query.now_ms.unwrap_or(clock_ms),
        started,
        branch_times: [sparse_time, dense_time],
        _levels: levels,
    }
}

impl Candidates for Found<'_> {
    fn rank(&self, options: &SearchOptions) -> SearchResult {
        let fusing = Instant::now();
        let findings = Findings {
            scope: &self.scope,
            text: self.text,
            keywords: self.keywords.as_ref(),
            lists: [&self.lists[0], &self.lists[1]],
            list_length: self.list_length,
            now_ms: self.now_ms,
        };
        let vector = self.vector.as_ref().map(Rounded::scaled);
        let hits = hits(&self.scope, &ranking::rank(&findings, options), vector, options.ids_only);
        let ([sparse, dense], finished) = (self.branch_times, Instant::now());
        let (fusion, total) = (finished - fusing, finished - self.started);
        let timings = StageTimings { sparse, dense, fusion, total };
        SearchResult { hits, keyword_only: vector.is_none(), timings }
    }
}

fn hits(scope: &Scope, ranked: &[Ranked], vector: Option<Scaled>, ids_only: bool) -> Vec<Hit> {
    scope.fetch_records_at(ranked.iter().map(|ranked| ranked.position), ids_only);
    let hit = |&Ranked { position, score, explanation, places: [sparse, dense] }: &Ranked| {
        let (record, nearest_chunk) = match ids_only {
            true => (Record::new("").with_id(scope.id_at(position)), None),
            false => (
                scope.record_at(position),
                vector.and_then(|vector| scope.nearest_chunk_at(position, vector)),
            ),
        };
        Hit { record, score, explanation, sparse, dense, nearest_chunk }
    };
    ranked.iter().map(hit).collect()
}
