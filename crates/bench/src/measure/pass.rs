//! Times passes over a list of queries, and checks every answer.

use std::time::Duration;

use anyhow::{Result, bail};
use memlane_core::{Hit, MemoryStore, ParallelMode, Query, SearchOptions, SearchResult};

use super::stats::{Sorted, median};
use super::{ms, timed};

/// Longer than the helpers of the previous setup keep spinning.
const SETTLE: Duration = Duration::from_millis(2);
/// A sample of a few tiny queries needs no more than this to be stable.
const MAX_PASSES: usize = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Submission {
    Batch,
    OneAtATime,
}

/// Queries, and the hits that sequential search gives for them.
pub struct Trial<'a> {
    store: &'a MemoryStore,
    queries: &'a [Query],
    pub expected: Vec<Vec<Hit>>,
}

/// Means over one or more passes.
#[derive(Default)]
pub struct Sample {
    pub pass_ms: f64,
    pub latency_ms: f64,
    pub sparse_ms: f64,
    pub dense_ms: f64,
    pub fusion_ms: f64,
    /// Of every query that was run.
    pub latencies: Vec<f64>,
}

impl<'a> Trial<'a> {
    /// Finding the expected hits also warms the index up.
    pub fn new(
        store: &'a MemoryStore,
        queries: &'a [Query],
        options: &SearchOptions,
    ) -> Result<Self> {
        let results =
            store.search_batch(queries, &options.clone().mode(ParallelMode::Sequential))?;
        Ok(Self { store, queries, expected: results.into_iter().map(|r| r.hits).collect() })
    }

    /// Starts the threads of `options` and lets them allocate their scratch space.
    pub fn warm_up(&self, options: &SearchOptions) -> Result<()> {
        self.store.search_batch(&self.queries[..self.queries.len().min(64)], options)?;
        Ok(())
    }

    /// Makes passes until they have taken `at_least`. Checking their answers is not timed.
    pub fn sample(
        &self,
        options: &SearchOptions,
        how: Submission,
        at_least: Duration,
    ) -> Result<Sample> {
        std::thread::sleep(SETTLE);
        let (mut sum, mut passes) = (Sample::default(), 0);
        while passes == 0 || (sum.pass_ms < ms(at_least) && passes < MAX_PASSES) {
            let (results, pass_ms) = timed(|| match how {
                Submission::Batch => self.store.search_batch(self.queries, options),
                Submission::OneAtATime => {
                    self.queries.iter().map(|query| self.store.search(query, options)).collect()
                }
            });
            let results = results?;
            self.check(&results)?;
            for SearchResult { timings, .. } in &results {
                sum.sparse_ms += ms(timings.sparse);
                sum.dense_ms += ms(timings.dense);
                sum.fusion_ms += ms(timings.fusion);
                sum.latencies.push(ms(timings.total));
            }
            sum.pass_ms += pass_ms;
            passes += 1;
        }
        let searches = sum.latencies.len() as f64;
        Ok(Sample {
            pass_ms: sum.pass_ms / passes as f64,
            latency_ms: sum.latencies.iter().sum::<f64>() / searches,
            sparse_ms: sum.sparse_ms / searches,
            dense_ms: sum.dense_ms / searches,
            fusion_ms: sum.fusion_ms / searches,
            latencies: sum.latencies,
        })
    }

    fn check(&self, results: &[SearchResult]) -> Result<()> {
        let differs =
            |&index: &usize| results.get(index).map(|r| &r.hits) != Some(&self.expected[index]);
        if let Some(index) = (0..self.expected.len()).find(differs) {
            bail!("query {} got other hits than in sequential mode, which is a bug", index + 1);
        }
        Ok(())
    }
}

/// The median of each mean over `samples`, and the percentiles of all their latencies.
pub struct Summary {
    pub medians: Sample,
    pub percentiles: [f64; 3],
}

impl Summary {
    pub fn of(samples: &[Sample]) -> Self {
        let typical = |measure: fn(&Sample) -> f64| median(samples.iter().map(measure));
        let medians = Sample {
            pass_ms: typical(|sample| sample.pass_ms),
            latency_ms: typical(|sample| sample.latency_ms),
            sparse_ms: typical(|sample| sample.sparse_ms),
            dense_ms: typical(|sample| sample.dense_ms),
            fusion_ms: typical(|sample| sample.fusion_ms),
            latencies: Vec::new(),
        };
        let latencies = Sorted::new(samples.iter().flat_map(|s| s.latencies.iter().copied()));
        Self { medians, percentiles: latencies.usual_percentiles() }
    }
}

pub fn pass_times(samples: &[Sample]) -> Vec<f64> {
    samples.iter().map(|sample| sample.pass_ms).collect()
}

#[cfg(test)]
mod tests {
    use memlane_core::Record;

    use super::*;

    #[test]
    fn a_setup_that_answers_differently_is_an_error() {
        let store = MemoryStore::builder().build().unwrap();
        store.add_batch(&["kiwi", "kiwi tart", "plum"].map(Record::new)).unwrap();
        let queries = [Query::new("plum"), Query::new("kiwi")];
        let trial = Trial::new(&store, &queries, &SearchOptions::new()).unwrap();
        let sample = |options| trial.sample(&options, Submission::Batch, Duration::ZERO);
        assert_eq!(sample(SearchOptions::new()).unwrap().latencies.len(), 2);
        let error = sample(SearchOptions::new().top_k(1)).err().unwrap();
        assert!(error.to_string().contains("query 2"), "{error}");
    }
}
