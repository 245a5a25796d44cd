//! Times searches, and checks every answer.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use memlane_core::{Hit, MemoryStore, ParallelMode, Query, SearchOptions, SearchResult};

use super::stats::{Sorted, median};
use super::{ms, timed};

/// Longer than the helpers of the previous setup keep spinning.
const WARM_UP: Duration = Duration::from_micros(1_200);
const WARM_UP_QUERIES_PER_THREAD: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Submission {
    Batch,
    OneAtATime,
}

/// Queries, and the hits that sequential search gives for them.
pub struct Trial<'a> {
    store: &'a MemoryStore,
    queries: &'a [Query],
    options: SearchOptions,
    pub expected: Vec<Vec<Hit>>,
    /// The time that finding the expected hits took: a first guess at the time of a pass.
    pub pass_ms: f64,
}

impl<'a> Trial<'a> {
    /// Finding the expected hits also warms the index up.
    pub fn new(
        store: &'a MemoryStore,
        queries: &'a [Query],
        options: &SearchOptions,
    ) -> Result<Self> {
        let sequential = options.clone().mode(ParallelMode::Sequential);
        let (results, pass_ms) = timed(|| store.search_batch(queries, &sequential));
        let expected = results?.into_iter().map(|result| result.hits).collect();
        Ok(Self { store, queries, options: options.clone(), expected, pass_ms })
    }

    /// A runner on one thread, with the options that the trial was made with.
    pub fn runner(&self, submission: Submission) -> Runner<'_> {
        Runner { trial: self, options: self.options.clone(), submission, threads: 1 }
    }
}

/// One way to answer a trial's queries.
pub struct Runner<'a> {
    pub trial: &'a Trial<'a>,
    pub options: SearchOptions,
    pub submission: Submission,
    pub threads: usize,
}

impl Runner<'_> {
    fn search(&self, queries: &[Query]) -> memlane_core::Result<Vec<SearchResult>> {
        let (store, options) = (self.trial.store, &self.options);
        match self.submission {
            Submission::Batch => store.search_batch(queries, options),
            Submission::OneAtATime => {
                queries.iter().map(|query| store.search(query, options)).collect()
            }
        }
    }

    /// Wakes its threads with the queries just before `next`, which are the last to be timed again.
    pub fn warm_up_before(&self, next: usize) -> Result<()> {
        let queries = self.trial.queries;
        let earlier = if next == 0 { queries } else { &queries[..next] };
        let count = WARM_UP_QUERIES_PER_THREAD * self.threads.max(2);
        let started = Instant::now();
        while started.elapsed() < WARM_UP {
            self.search(&earlier[earlier.len().saturating_sub(count)..])?;
        }
        Ok(())
    }

    /// Adds the times of these queries to `sample`. Checking their answers is not timed.
    pub fn run(&self, queries: Range<usize>, sample: &mut Sample) -> Result<()> {
        let (results, wall_ms) = timed(|| self.search(&self.trial.queries[queries.clone()]));
        let results = results?;
        let hits = |index: usize| results.get(index - queries.start).map(|result| &result.hits);
        let differs = |&index: &usize| hits(index) != Some(&self.trial.expected[index]);
        if let Some(index) = queries.clone().find(differs) {
            bail!(
                "query {} got other hits than in sequential mode, which is a bug; it ran with {:?}",
                index + 1,
                self.options
            );
        }
        sample.wall_ms += wall_ms;
        for SearchResult { timings, .. } in &results {
            sample.sparse_ms += ms(timings.sparse);
            sample.dense_ms += ms(timings.dense);
            sample.fusion_ms += ms(timings.fusion);
            sample.latencies.push(ms(timings.total));
        }
        Ok(())
    }
}

/// Sums over one or more passes.
#[derive(Default)]
pub struct Sample {
    passes: usize,
    wall_ms: f64,
    sparse_ms: f64,
    dense_ms: f64,
    fusion_ms: f64,
    latencies: Vec<f64>,
}

impl Sample {
    pub fn new(passes: usize) -> Self {
        Self { passes, ..Self::default() }
    }

    pub fn searches(&self) -> usize {
        self.latencies.len()
    }
}

pub fn pass_times(samples: &[Sample]) -> Vec<f64> {
    samples.iter().map(|sample| sample.wall_ms / sample.passes as f64).collect()
}

/// The median of the samples' means, and the percentiles of all their latencies.
pub struct Summary {
    pub pass_ms: f64,
    pub latency_ms: f64,
    pub sparse_ms: f64,
    pub dense_ms: f64,
    pub fusion_ms: f64,
    pub percentiles: [f64; 3],
}

impl Summary {
    pub fn of(samples: &[Sample]) -> Self {
        let per_search = |sum: fn(&Sample) -> f64| {
            median(samples.iter().map(|sample| sum(sample) / sample.searches() as f64))
        };
        let latencies = Sorted::new(samples.iter().flat_map(|s| s.latencies.iter().copied()));
        Self {
            pass_ms: median(pass_times(samples)),
            latency_ms: per_search(|sample| sample.latencies.iter().sum()),
            sparse_ms: per_search(|sample| sample.sparse_ms),
            dense_ms: per_search(|sample| sample.dense_ms),
            fusion_ms: per_search(|sample| sample.fusion_ms),
            percentiles: latencies.usual_percentiles(),
        }
    }
}

#[cfg(test)]
mod tests {
    use memlane_core::Record;

    use super::*;

    #[test]
    fn a_setup_that_answers_differently_is_an_error() {
        let store = MemoryStore::builder().build().unwrap();
        store.add_batch(&["kiwi", "kiwi tart", "plum"].map(Record::new)).unwrap();
        let queries = ["plum", "plum", "kiwi"].map(Query::new);
        let trial = Trial::new(&store, &queries, &SearchOptions::new()).unwrap();
        let mut sample = Sample::new(1);
        let mut run =
            |options| Runner { options, ..trial.runner(Submission::Batch) }.run(1..3, &mut sample);
        run(SearchOptions::new()).unwrap();
        let error = run(SearchOptions::new().top_k(1)).unwrap_err();
        assert!(error.to_string().contains("query 3"), "{error}");
        assert_eq!(sample.searches(), 2);
    }
}
