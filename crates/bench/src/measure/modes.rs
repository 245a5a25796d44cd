//! Times every parallel mode on every number of threads, beside the sequential baseline.

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use memlane_core::{Hit, ParallelMode, SearchOptions, ThreadPool, usable_cores};

use super::noise::Noise;
use super::pass::{Runner, Sample, Submission, Summary, Trial, pass_times};
use super::stats::{median, ratio_of_medians};
use super::timed;
use super::turns::{Sampling, take_turns};
use crate::model::{QueryCost, karp_flatt};
use crate::tables::SweepRow;

/// What to time, and how carefully.
pub struct Plan {
    pub modes: Vec<ParallelMode>,
    /// The thread counts, in rising order.
    pub threads: Vec<usize>,
    pub sampling: Sampling,
    pub options: SearchOptions,
}

impl Plan {
    /// The most threads that have a core each, or else the fewest.
    pub fn full_width(&self) -> usize {
        let fitting = self.threads.iter().rfind(|&&threads| threads <= usable_cores());
        fitting.or(self.threads.first()).copied().unwrap_or(1)
    }
}

/// The outcome of timing the modes on one corpus.
pub struct Timings {
    /// A row for each mode and thread count. The sequential one comes first.
    pub rows: Vec<SweepRow>,
    pub noise: Noise,
    /// Timed searches whose hits were compared with the sequential ones.
    pub answers_checked: usize,
    /// Each query's hits, on which all modes agreed.
    pub hits: Vec<Vec<Hit>>,
}

/// A runner for each mode and thread count. One that submits single queries follows its batch's.
fn runners<'a>(trial: &'a Trial, plan: &Plan) -> Result<Vec<(ParallelMode, Runner<'a>)>> {
    let mut runners = Vec::new();
    let mut add = |mode, pool: &ThreadPool| {
        let (threads, options) = (pool.threads(), plan.options.clone().mode(mode).pool(pool));
        let runner = |submission| Runner { trial, options: options.clone(), submission, threads };
        runners.push((mode, runner(Submission::Batch)));
        if mode == ParallelMode::Sequential || threads == plan.full_width() {
            runners.push((mode, runner(Submission::OneAtATime)));
        }
    };
    add(ParallelMode::Sequential, &ThreadPool::new(1)?);
    let pools = plan.threads.iter().map(|&threads| ThreadPool::new(threads));
    let pools = pools.collect::<Result<Vec<_>, _>>()?;
    let is_wanted =
        |mode: &&ParallelMode| **mode != ParallelMode::Sequential && plan.modes.contains(mode);
    for &mode in ParallelMode::ALL.iter().filter(is_wanted) {
        pools.iter().for_each(|pool| add(mode, pool));
    }
    Ok(runners)
}

/// Times the plan. `shared` holds the columns that all rows of this corpus have in common.
pub fn measure(trial: Trial, plan: &Plan, shared: &SweepRow) -> Result<Timings> {
    let shared = SweepRow { fork_join_ms: fork_join_ms()?, ..shared.clone() };
    let (modes, runners): (Vec<_>, Vec<_>) = runners(&trial, plan)?.into_iter().unzip();
    let (samples, noise) = take_turns("timing the modes", &runners, plan.sampling)?;

    let mut rows: Vec<SweepRow> = Vec::new();
    for ((mode, runner), own) in modes.into_iter().zip(runners).zip(&samples) {
        match (runner.submission, rows.last_mut()) {
            (Submission::OneAtATime, Some(row)) => {
                row.single_query_ms = Some(median(pass_times(own)) / shared.num_queries as f64);
            }
            _ => rows.push(row(mode, runner.threads, own, &samples[0], &shared)),
        }
    }
    let cost = QueryCost::of(&rows[0]);
    for row in &mut rows {
        let cores = row.num_threads.min(usable_cores());
        row.predicted_speedup = cost.speedup_limit(&row.mode, cores);
    }
    let answers_checked = samples.iter().flatten().map(Sample::searches).sum();
    Ok(Timings { rows, noise, answers_checked, hits: trial.expected })
}

fn row(
    mode: ParallelMode,
    threads: usize,
    own: &[Sample],
    baseline: &[Sample],
    shared: &SweepRow,
) -> SweepRow {
    let medians = Summary::of(own);
    let [p50, p95, p99] = medians.percentiles;
    let speedup = ratio_of_medians(&pass_times(baseline), &pass_times(own));
    let oversubscribed = threads > usable_cores();
    SweepRow {
        num_threads: threads,
        mode: mode.to_string(),
        total_ms: medians.pass_ms,
        avg_latency_ms: medians.latency_ms,
        throughput_qps: 1e3 * shared.num_queries as f64 / medians.pass_ms,
        speedup: speedup.value,
        efficiency: 100.0 * speedup.value / threads as f64,
        avg_sparse_ms: medians.sparse_ms,
        avg_dense_ms: medians.dense_ms,
        avg_fusion_ms: medians.fusion_ms,
        p50_ms: Some(p50),
        p95_ms: Some(p95),
        p99_ms: Some(p99),
        speedup_low: speedup.low,
        speedup_high: speedup.high,
        oversubscribed: Some(oversubscribed),
        karp_flatt: karp_flatt(speedup.value, threads).filter(|_| !oversubscribed),
        ..shared.clone()
    }
}

/// The round trip of an empty task to a helper that is awake. One core has no such thing.
fn fork_join_ms() -> Result<Option<f64>> {
    if usable_cores() == 1 {
        return Ok(None);
    }
    let pool = ThreadPool::new(2)?;
    let round_trip = |_| {
        let has_run = AtomicBool::new(false);
        // The caller takes item 0 and waits in it, which leaves item 1 to the helper.
        let cost = |item| match item {
            0 => {
                while !has_run.load(Ordering::Acquire) {
                    std::thread::yield_now();
                }
            }
            _ => has_run.store(true, Ordering::Release),
        };
        timed(|| pool.for_each(2, cost)).1
    };
    Ok(Some(median((0..1_000).map(round_trip))))
}
