//! Finds a query's candidates in a snapshot: the filter first, and then the two branches.

mod branches;
mod distinct;
mod facts;
mod levels;
mod newest;
mod remote;
mod request;
mod scope;
mod timeline;
mod walks;

use std::ops::Range;
use std::sync::OnceLock;
use std::time::Instant;

pub use levels::RECORDS_WORTH_SPLITTING;
pub use remote::{Remote, Wanted, find_in_remote};
use request::timed;
use scope::Scope;
pub use timeline::NewestWanted;
use timeline::Timeline;

use crate::dense::RoundedVector;
use crate::error::{Result, each_in_batch};
use crate::options::{Branch, SearchOptions};
use crate::parallel::ThreadPool;
use crate::query::Query;
use crate::ranking::{Candidates, Findings, SearchResult, StageTimings};
use crate::snapshot::State;
use crate::system::clock_ms;
use crate::top_k::Candidate;

/// Validates a query and finds its candidates. The box keeps ranking compiled in this crate, where
/// all that it calls can be inlined.
pub(crate) fn candidates<'a>(
    state: &'a State,
    query: &'a Query,
    options: &SearchOptions,
) -> Result<Box<dyn Candidates + 'a>> {
    options.validate()?;
    check(state, query, options)?;
    Ok(Box::new(find(state, query, None, options, clock_ms())))
}

/// Makes a query's vector. `None` leaves the query without one.
pub(crate) type Embed<'a> = &'a (dyn Fn() -> Option<Vec<f32>> + Sync);

/// Searches for a query whose vector `embed` makes meanwhile: beside BM25, if the mode forks.
pub(crate) fn search_while_embedding(
    state: &State,
    query: &Query,
    embed: Embed,
    options: &SearchOptions,
) -> Result<SearchResult> {
    options.validate()?;
    query.validate(state.config.metric)?;
    let refusal = OnceLock::new();
    let checked = || {
        let embedded = Query::from_embedding(embed()?);
        check(state, &embedded, &SearchOptions::new()).map_err(|error| refusal.set(error)).ok()?;
        embedded.embedding
    };
    let findings = find(state, query, Some(&checked), options, clock_ms());
    refusal.into_inner().map_or_else(|| findings.rank(options), Err)
}

pub(crate) fn search_batch(
    state: &State,
    queries: &[Query],
    options: &SearchOptions,
) -> Result<Vec<SearchResult>> {
    options.validate()?;
    each_in_batch(queries, |query| check(state, query, options))?;
    let clock_ms = clock_ms();
    let answer = |index| find(state, &queries[index], None, options, clock_ms).rank(options);
    levels::for_queries(options).map(queries.len(), answer).into_iter().collect()
}

fn check(state: &State, query: &Query, options: &SearchOptions) -> Result<()> {
    request::check(query, options, state.config.metric, state.dimensions)
}

fn find<'a>(
    state: &'a State,
    query: &'a Query,
    embed: Option<Embed>,
    options: &SearchOptions,
    clock_ms: i64,
) -> Findings<'a, Scope<'a>> {
    let started = Instant::now();
    let scope = Scope::new(state, &query.filter, clock_ms);
    let levels = levels::within_query(options, &scope);
    let text = query.text.as_deref().filter(|_| options.branch != Branch::Dense);
    let runs_dense = options.branch != Branch::Sparse && state.dimensions.is_some();
    let round = |vector: Option<&[f32]>| {
        state.config.kernel.vectorized(
            #[inline(always)]
            || Some(RoundedVector::new(vector?, state.config.metric)),
        )
    };
    let mut rounded = round(query.embedding.as_deref().filter(|_| runs_dense));

    let now_ms = query.now_ms.or(query.filter.as_of_ms).unwrap_or(clock_ms);
    let within = |period: &Range<i64>| Scope::new(state, &query.filter.within(period), clock_ms);
    let newest = |wanted: &NewestWanted| {
        let narrowed = Vec::from_iter(wanted.periods.iter().map(|period| within(period)));
        let scopes = if narrowed.is_empty() { vec![&scope] } else { Vec::from_iter(&narrowed) };
        newest::newest_of(&scopes, wanted.terms, wanted.count, now_ms)
    };
    let analyzer = state.config.analyzer;
    let timeline = Timeline { facts: &scope, newest, analyzer, options, now_ms };
    let (when, mut newest) = timeline.read(query);
    let list = |best: &dyn Fn(&Scope, usize) -> Vec<Candidate>| {
        timeline.candidates(&when, |period| {
            distinct::list(period.map(within).as_ref().unwrap_or(&scope), options, best)
        })
    };
    let words = when.keywords.as_deref().or(text);
    let embed = embed.filter(|_| runs_dense);
    let has_vector = (rounded.is_some() || embed.is_some()) && !when.is_only_time;

    let runs_both = text.is_some() && has_vector;
    let pool = if runs_both { levels.branches } else { ThreadPool::caller_only() };
    let keywords = OnceLock::new();
    let by_keywords = |text| {
        let totals = (state.live_count(), state.live_length());
        let framing = (!has_vector).then_some(&*when.framing_words);
        let keywords = keywords
            .get_or_init(|| request::keywords(text, framing, analyzer, state, totals, options));
        let mut list = list(&|scope, k| branches::sparse(scope, keywords, k, levels.keywords));
        timeline.discount_passing_words(&when, keywords, &mut list);
        list
    };
    let by_vector = |rounded: &RoundedVector| {
        let vector = rounded.scaled();
        list(&|scope, k| branches::dense(scope, vector, k, options, levels.vectors))
    };
    let filter = started.elapsed();
    let sparse = || timed(words, by_keywords);
    let dense = |rounded: Option<&RoundedVector>| timed(rounded.filter(|_| has_vector), by_vector);
    let [(sparse_list, sparse), (dense_list, dense)] = match embed {
        None => pool.join(sparse, || dense(rounded.as_ref())),
        // The caller embeds, so that a helper that has done BM25 can still join in.
        Some(embed) => {
            let made = OnceLock::new();
            let embed_and_walk = || dense(made.get_or_init(|| round(embed().as_deref())).as_ref());
            let [dense, sparse] = pool.join(embed_and_walk, sparse);
            rounded = made.into_inner().flatten();
            [sparse, dense]
        }
    };
    newest.extend(timeline.latest_matches(&when, keywords.get(), &sparse_list));

    Findings {
        facts: scope,
        metric: state.config.metric,
        kernel: state.config.kernel,
        text: text.unwrap_or_default(),
        keywords: keywords.into_inner(),
        vector: rounded,
        lists: [sparse_list, dense_list],
        list_length: options.list_length(),
        when,
        newest,
        now_ms,
        timings: StageTimings {
            filter,
            sparse,
            dense,
            total: started.elapsed(),
            ..Default::default()
        },
    }
}
