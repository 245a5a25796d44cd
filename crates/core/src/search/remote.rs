//! Finds a query's candidates in a database, which runs the filter and both branches itself.

use std::ops::Range;
use std::time::Instant;

use super::request::{self, timed};
use super::timeline::{NewestWanted, Timeline};
use crate::dense::RoundedVector;
use crate::error::Result;
use crate::ids::Position;
use crate::kernel::Kernel;
use crate::metric::Metric;
use crate::options::{Branch, SearchOptions};
use crate::query::Query;
use crate::ranking::{self, Facts, Findings, StageTimings};
use crate::sparse::Keywords;
use crate::text::{Analyzer, Vocabulary};
use crate::top_k::Candidate;

/// Asks a branch for its best records among those that pass the query's filter.
pub struct Wanted<'a> {
    /// They lie in this period, if there is one.
    pub period: Option<&'a Range<i64>>,
    /// The number of records. Fewer may come only if there are no more.
    pub count: usize,
    /// Whether only the first of the records with one fingerprint counts.
    pub collapses_copies: bool,
    /// Whether every vector must be compared.
    pub is_exact: bool,
    /// The search's own ef.
    pub ef: Option<usize>,
    /// Whether ranking will ask for the records' vectors.
    pub reads_vectors: bool,
}

/// A database's records under one query's filter. It compares vectors by their cosine, and has
/// the terms of the default analyser.
pub trait Remote: Facts + Vocabulary {
    /// The length of its vectors, if it has any.
    fn dimensions(&self) -> Option<usize>;

    /// The number of live records, and of their words.
    fn totals(&self) -> (usize, u64);

    /// The best records by BM25, best first.
    fn by_keywords(&self, keywords: &Keywords, wanted: &Wanted) -> Vec<Candidate>;

    /// The records with the nearest vectors, nearest first.
    fn by_vector(&self, vector: &[f32], wanted: &Wanted) -> Vec<Candidate>;

    /// The newest records, newest first.
    fn newest(&self, wanted: &NewestWanted) -> Vec<Position>;
}

/// Validates a query, and finds its candidates in `remote`, whose filter is as of `clock_ms`.
pub fn find_in_remote<'a, R: Remote>(
    remote: R,
    query: &'a Query,
    options: &SearchOptions,
    clock_ms: i64,
) -> Result<Findings<'a, R>> {
    let (started, metric, analyzer) = (Instant::now(), Metric::Cosine, Analyzer::default());
    options.validate()?;
    request::check(query, options, metric, remote.dimensions())?;
    let text = query.text.as_deref().filter(|_| options.branch != Branch::Dense);
    let runs_dense = options.branch != Branch::Sparse && remote.dimensions().is_some();
    let vector = query.embedding.as_deref().filter(|_| runs_dense);

    let now_ms = query.now_ms.or(query.filter.as_of_ms).unwrap_or(clock_ms);
    let newest = |wanted: &NewestWanted| remote.newest(wanted);
    let timeline = Timeline { facts: &remote, newest, analyzer, options, now_ms };
    let (when, mut newest) = timeline.read(query);
    let has_vector = vector.is_some() && !when.is_only_time;
    // Each record costs a database a row, and of a lone branch ranking reads only the best.
    let count = match options.branch {
        Branch::Hybrid => options.list_length(),
        Branch::Sparse | Branch::Dense => options.list_length().min(ranking::depth(options)),
    };
    let list = |best: &dyn Fn(&Wanted) -> Vec<Candidate>| {
        let (collapses_copies, is_exact, ef) = (options.collapse_copies, options.exact, options.ef);
        let reads_vectors = ranking::reads_vectors(options);
        timeline.candidates(&when, |period| {
            best(&Wanted { period, count, collapses_copies, is_exact, ef, reads_vectors })
        })
    };

    let (filter, mut keywords) = (started.elapsed(), None);
    let (sparse_list, sparse) = timed(when.keywords.as_deref().or(text), |words| {
        let framing = (!has_vector).then_some(&*when.framing_words);
        let own = request::keywords(words, framing, analyzer, &remote, remote.totals(), options);
        let own = keywords.insert(own);
        let mut list = list(&|wanted| remote.by_keywords(own, wanted));
        timeline.discount_passing_words(&when, own, &mut list);
        list
    });
    let (dense_list, dense) = timed(vector.filter(|_| has_vector), |vector| {
        list(&|wanted| remote.by_vector(vector, wanted))
    });
    newest.extend(timeline.latest_matches(&when, keywords.as_ref(), &sparse_list));

    let total = started.elapsed();
    Ok(Findings {
        facts: remote,
        metric,
        kernel: Kernel::selected()?,
        text: text.unwrap_or_default(),
        keywords,
        vector: vector.map(|vector| RoundedVector::new(vector, metric)),
        lists: [sparse_list, dense_list],
        list_length: count,
        when,
        newest,
        now_ms,
        timings: StageTimings { filter, sparse, dense, total, ..Default::default() },
    })
}
