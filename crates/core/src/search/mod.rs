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
use std::time::{Duration, Instant, SystemTime};

use branches::Keywords;
pub use explanation::Explanation;
pub use hit::{BranchHit, Hit, SearchResult, StageTimings};
pub use options::{Branch, SearchOptions};
use ranking::{Findings, Ranked};
pub use ranking::{Ranking, Signal};
use scope::Scope;

use crate::dense::{Rounded, Scaled};
use crate::error::each_in_batch;
use crate::store::{State, settle_dimensions};
use crate::top_k::Candidate;
use crate::{Error, Query, Record, Result, ThreadPool};

pub(crate) fn search_one(
    state: &State,
    query: &Query,
    options: &SearchOptions,
) -> Result<SearchResult> {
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
    let answer = |index| run(state, &queries[index], options, clock_ms);
    Ok(levels::for_queries(options).map(queries.len(), answer))
}

fn clock_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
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

fn run(state: &State, query: &Query, options: &SearchOptions, clock_ms: i64) -> SearchResult {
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

    let fusing = Instant::now();
    let findings = Findings {
        scope: &scope,
        text: text.unwrap_or_default(),
        keywords: keywords.get(),
        lists: [&sparse, &dense],
        now_ms: query.now_ms.unwrap_or(clock_ms),
    };
    let ranked = ranking::rank(&findings, options);
    let hits = hits(&scope, &ranked, vector, options.ids_only);
    let finished = Instant::now();
    let timings = StageTimings {
        sparse: sparse_time,
        dense: dense_time,
        fusion: finished - fusing,
        total: finished - started,
    };
    SearchResult { hits, keyword_only: vector.is_none(), timings }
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
