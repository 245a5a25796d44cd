//! The steps of a search that are the same wherever the records are kept.

use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::metric::Metric;
use crate::options::{Branch, SearchOptions, Signal};
use crate::query::Query;
use crate::snapshot::check_or_set_dimensions;
use crate::sparse::Keywords;
use crate::text::{Analyzer, Vocabulary};
use crate::top_k::Candidate;

/// Checks that a store with these `dimensions` can answer the query.
pub(super) fn check(
    query: &Query,
    options: &SearchOptions,
    metric: Metric,
    mut dimensions: Option<usize>,
) -> Result<()> {
    query.validate(metric)?;
    if options.reranker.is_some() && query.text.is_none() {
        return Err(Error::Rerank("the query has no text for it to read".into()));
    }
    match &query.embedding {
        Some(vector) => check_or_set_dimensions(&mut dimensions, vector),
        None if options.branch == Branch::Dense => Err(Error::MissingQueryVector),
        None => Ok(()),
    }
}

/// Weighs the words of `text`. `totals` are the number of live records and of their words.
///
/// No answer is expected to have the `framing` words. A search without a vector names those of its
/// question, as nothing else makes up for the words that an answer lacks.
pub(super) fn keywords(
    text: &str,
    framing: Option<&str>,
    analyzer: Analyzer,
    vocabulary: &impl Vocabulary,
    totals: (usize, u64),
    options: &SearchOptions,
) -> Keywords {
    let terms = match options.heeds(Signal::Spelling) {
        true => analyzer.expanded_terms(text, vocabulary),
        false => analyzer.query_terms(text, vocabulary),
    };
    let mut keywords = Keywords::new(terms, options.bm25_in_force(), totals);
    if let Some(framing) = framing.filter(|words| !words.is_empty()) {
        keywords.expect_none_of(&analyzer.count_terms(framing));
    }
    keywords
}

/// Runs a branch if it has an input, and times it.
pub(super) fn timed<I>(
    input: Option<I>,
    branch: impl FnOnce(I) -> Vec<Candidate>,
) -> (Vec<Candidate>, Duration) {
    let Some(input) = input else { return Default::default() };
    let started = Instant::now();
    (branch(input), started.elapsed())
}
