//! How fast each branch reads memory on one thread.

use std::time::Duration;

use anyhow::Result;
use memlane_core::{Branch, ParallelMode, Query, SearchOptions, StageTimings, Work};

use super::index::Index;
use super::ms;
use super::stats::median;

/// Each exact scan reads the whole index, so a few are enough.
const SCANS: usize = 20;
const PASSES: usize = 5;

/// A branch that did not run has none.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadRates {
    pub index_mb: f64,
    pub keyword_gb_s: Option<f64>,
    pub walk: Option<Walk>,
    pub scan_gb_s: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Walk {
    pub nodes_per_query: f64,
    /// The whole dense branch, rescoring included.
    pub ns_per_node: f64,
    pub gb_s: f64,
}

impl ReadRates {
    pub fn measure(index: &Index, queries: &[Query], options: &SearchOptions) -> Result<Self> {
        let run = |queries: &[Query], options: &SearchOptions| -> Result<(Work, f64, f64)> {
            let options = options.clone().mode(ParallelMode::Sequential);
            let (mut work, mut passes) = (Work::default(), Vec::new());
            for _ in 0..PASSES {
                let (results, read) = Work::of(|| index.store.search_batch(queries, &options));
                work = read;
                passes.push(results?.into_iter().map(|result| result.timings).collect::<Vec<_>>());
            }
            let typical = |stage: fn(&StageTimings) -> Duration| {
                median(passes.iter().map(|timings| ms(timings.iter().map(stage).sum())))
            };
            Ok((work, typical(|timings| timings.sparse), typical(|timings| timings.dense)))
        };
        let gb_s = |bytes: usize, ms: f64| (bytes > 0).then(|| bytes as f64 / ms / 1e6);

        let (work, sparse_ms, dense_ms) = run(queries, options)?;
        let walk =
            gb_s(work.dense_bytes, dense_ms).filter(|_| work.graph_nodes > 0).map(|gb_s| Walk {
                nodes_per_query: work.graph_nodes as f64 / queries.len() as f64,
                ns_per_node: 1e6 * dense_ms / work.graph_nodes as f64,
                gb_s,
            });
        let vectors = queries.iter().filter_map(|query| query.embedding.clone());
        let scans: Vec<Query> = vectors.take(SCANS).map(Query::from_embedding).collect();
        let (scan, _, scan_ms) = run(&scans, &options.clone().branch(Branch::Dense).exact(true))?;
        Ok(Self {
            index_mb: index.megabytes(),
            keyword_gb_s: gb_s(work.keyword_bytes, sparse_ms),
            walk,
            scan_gb_s: gb_s(scan.dense_bytes, scan_ms),
        })
    }
}
