//! Times every parallel mode on every number of threads, beside the sequential baseline.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use memlane_core::{Hit, ParallelMode, ThreadPool, usable_cores};

use super::noise::Noise;
use super::pass::{Runner, Submission, Trial};
use super::sample::{Sample, Summary, speedup, time_for_each};
use super::stats::median;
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
    /// A row for each mode and thread count. Each trial's rows start with its sequential one.
    pub rows: Vec<SweepRow>,
    pub noise: Noise,
    /// Timed searches whose hits were compared with the sequential ones.
    pub answers_checked: usize,
    /// Each query's hits in the first trial, on which all modes agreed.
    pub hits: Vec<Vec<Hit>>,
}

/// Whether the mode treats a batch otherwise than queries that come one at a time.
fn uses_query_level(mode: ParallelMode) -> bool {
    matches!(mode, ParallelMode::FullParallel | ParallelMode::Combined | ParallelMode::Auto)
}

/// Each mode with each of its pools. The sequential one comes first.
fn configurations(plan: &Plan) -> Result<Vec<(ParallelMode, ThreadPool)>> {
    // glibc has eight heaps for each core, and later threads share one with an earlier thread. So
    // the small pools start first, and there are no more threads than needed.
    let pools = plan.threads.iter().map(|&threads| {
        let shared = ThreadPool::new(threads)?;
        // `auto` must find out for itself whether the machine is busy, where it may fork a query.
        let of_auto =
            if threads <= usable_cores() { ThreadPool::new(threads)? } else { shared.clone() };
        anyhow::Ok((shared, of_auto))
    });
    let pools = pools.collect::<Result<Vec<_>>>()?;
    let mut all = vec![(ParallelMode::Sequential, ThreadPool::new(1)?)];
    for &mode in ParallelMode::ALL[1..].iter().filter(|mode| plan.modes.contains(mode)) {
        all.extend(pools.iter().map(|(shared, of_auto)| {
            (mode, if mode == ParallelMode::Auto { of_auto } else { shared }.clone())
        }));
    }
    Ok(all)
}

/// Times the plan on all `trials` in turn. Each comes with the columns that its rows share.
pub fn measure(mut trials: Vec<(Trial, SweepRow)>, plan: &Plan) -> Result<Timings> {
    let (fork_join_ms, configurations) = (fork_join_ms()?, configurations(plan)?);
    let has_singles = |pool: &ThreadPool| pool.threads() == plan.full_width();
    let mut runners = Vec::new();
    for (trial, _) in &trials {
        for (mode, pool) in &configurations {
            let runner = |submission| {
                let plain = trial.runner(submission);
                let options = plain.options.clone().mode(*mode).pool(pool);
                Runner { options, pool: Some(pool.clone()), ..plain }
            };
            runners.push(runner(Submission::Batch));
            if uses_query_level(*mode) && has_singles(pool) {
                runners.push(runner(Submission::OneAtATime));
            }
        }
    }
    let (samples, noise) = take_turns("timing the modes", &runners, plan.sampling)?;
    let answers_checked = samples.iter().flatten().map(Sample::searches).sum();

    let (mut rows, per_trial) = (Vec::new(), runners.len() / trials.len());
    for ((_, shared), samples) in trials.iter().zip(samples.chunks(per_trial)) {
        let shared = SweepRow { fork_join_ms, ..shared.clone() };
        let (first, baseline, mut next) = (rows.len(), &samples[0], 0);
        for (mode, pool) in &configurations {
            let mut row = batch_row(*mode, pool.threads(), &samples[next], baseline, &shared);
            if has_singles(pool) || *mode == ParallelMode::Sequential {
                // The other modes answer a batch one query at a time, so one timing serves for both.
                next += usize::from(uses_query_level(*mode));
                add_single_queries(&mut row, &samples[next], baseline);
            }
            next += 1;
            let cost = QueryCost::of(rows.get(first).unwrap_or(&row));
            row.predicted_speedup =
                cost.speedup_limit(&row.mode, pool.threads().min(usable_cores()));
            rows.push(row);
        }
    }
    drop(runners);
    Ok(Timings { rows, noise, answers_checked, hits: trials.swap_remove(0).0.expected })
}

fn batch_row(
    mode: ParallelMode,
    threads: usize,
    own: &[Sample],
    baseline: &[Sample],
    shared: &SweepRow,
) -> SweepRow {
    let Summary { pass_ms, stages, percentiles: [p50, p95, p99] } = Summary::of(own);
    let (total, speedup) = (time_for_each(own, 1), speedup(baseline, own));
    let oversubscribed = threads > usable_cores();
    SweepRow {
        num_threads: threads,
        mode: mode.to_string(),
        total_ms: pass_ms,
        total_low_ms: total.low,
        total_high_ms: total.high,
        avg_latency_ms: stages.total,
        throughput_qps: 1e3 * shared.num_queries as f64 / pass_ms,
        speedup: speedup.value,
        efficiency: 100.0 * speedup.value / threads as f64,
        avg_filter_ms: Some(stages.filter),
        avg_sparse_ms: stages.sparse,
        avg_dense_ms: stages.dense,
        avg_waiting_ms: Some(stages.waiting),
        avg_fusion_ms: stages.fusion,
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

fn add_single_queries(row: &mut SweepRow, own: &[Sample], baseline: &[Sample]) {
    let (Summary { pass_ms, percentiles: [p50, _, p99], .. }, speedup) =
        (Summary::of(own), speedup(baseline, own));
    row.single_query_ms = Some(pass_ms / row.num_queries as f64);
    (row.single_p50_ms, row.single_p99_ms) = (Some(p50), Some(p99));
    (row.single_speedup, row.single_speedup_low, row.single_speedup_high) =
        (Some(speedup.value), speedup.low, speedup.high);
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
    let round = |_| {
        // The helper may wake on the caller's core, so each round wakes it anew and the best counts.
        pool.rest();
        std::thread::sleep(Duration::from_millis(1));
        // On a busy machine, a round trip takes a whole time slice.
        let started = Instant::now();
        let trips = (0..200).take_while(|&trip| trip == 0 || started.elapsed().as_millis() < 5);
        median(trips.map(round_trip))
    };
    Ok((0..5).map(round).reduce(f64::min))
}
