//! Puts what the rows show into sentences. Rows with more threads than cores count in none but
//! the sentence about them.

use crate::labels::{counted, duration, listed, rounded};
use crate::model::QueryCost;
use crate::tables::{BuildRow, MixedRow, SweepRow};

/// One corpus size: its baseline, and each mode on the most threads that have a core each.
struct SizeRows<'a> {
    name: String,
    baseline: &'a SweepRow,
    widest: Vec<&'a SweepRow>,
}

/// Whether each of the row's threads had a core.
pub fn fits(row: &SweepRow) -> bool {
    row.oversubscribed != Some(true)
}

fn sizes(rows: &[SweepRow]) -> Vec<SizeRows<'_>> {
    let groups = rows.chunk_by(|a, b| a.corpus_size == b.corpus_size);
    let sizes = groups.map(|rows| {
        let threads = rows.iter().filter(|row| fits(row)).map(|row| row.num_threads).max();
        let is_widest = |row: &&SweepRow| row.num_threads > 1 && Some(row.num_threads) == threads;
        let widest = rows.iter().filter(is_widest).collect();
        SizeRows { name: counted(rows[0].corpus_size, "record"), baseline: &rows[0], widest }
    });
    sizes.collect()
}

/// The findings on the modes. `rows` come by rising size, each starting with its sequential row.
pub fn of_modes(rows: &[SweepRow]) -> Vec<String> {
    let sizes = sizes(rows);
    let Some(largest) = sizes.last() else { return Vec::new() };
    let mut sentences = vec![stages(largest)];
    sentences.extend(fastest(largest));
    sentences.extend(largest.widest.iter().filter_map(|row| level(row, largest.baseline)));
    sentences.extend(losses(&sizes));
    sentences.extend(auto(&sizes));
    sentences.extend(oversubscription(rows, largest));
    sentences
}

fn stages(size: &SizeRows) -> String {
    let (cost, query_ms) = (QueryCost::of(size.baseline), size.baseline.avg_latency_ms);
    let [sparse, dense, serial] =
        [cost.sparse_ms, cost.dense_ms, cost.serial_ms].map(|ms| 100.0 * ms / query_ms);
    format!(
        "At {} a sequential query takes {}: {sparse:.0}% keywords, {dense:.0}% vectors and \
         {serial:.0}% fusion and the rest.",
        size.name,
        duration(query_ms)
    )
}

fn fastest(size: &SizeRows) -> Option<String> {
    let best = size.widest.iter().max_by(|a, b| a.speedup.total_cmp(&b.speedup))?;
    let is_level = |row: &&&SweepRow| {
        row.mode != best.mode
            && row.speedup_high.zip(best.speedup_low).is_some_and(|(high, low)| high >= low)
    };
    let level: Vec<String> =
        size.widest.iter().filter(is_level).map(|row| row.mode.clone()).collect();
    let rivals = match level.is_empty() {
        true => String::new(),
        false => format!(", with {} within the noise of it", listed(&level)),
    };
    let excess = match best.efficiency > 100.5 {
        true => " Anything above 100% comes from caches or noise.",
        false => "",
    };
    Some(format!(
        "The fastest parallel mode for a batch on {} threads is {}, at {:.2}× and {:.0}% efficiency{rivals}.{excess}",
        best.num_threads, best.mode, best.speedup, best.efficiency
    ))
}

/// A level within a query, against its limit.
fn level(row: &SweepRow, baseline: &SweepRow) -> Option<String> {
    let cost = QueryCost::of(baseline);
    let idle = |why| Some(format!("{} gives {:.2}×, as {why}.", row.mode, row.speedup));
    let reason = match row.mode.as_str() {
        "task_parallel" if !cost.has_both_branches() => return idle("only one branch runs"),
        "task_parallel" if cost.dense_ms >= cost.sparse_ms => {
            "as every query waits for its dense branch".into()
        }
        "task_parallel" => "as every query waits for its keyword branch".into(),
        "data_parallel" if cost.sparse_ms == 0.0 => return idle("there is no BM25 to split"),
        "data_parallel" if cost.windows() == 1 => return idle("one window holds all the records"),
        "data_parallel" => format!(
            "as BM25 has {} to share out and {:.0}% of a query stays serial",
            counted(cost.windows(), "window"),
            100.0 * (1.0 - cost.sparse_ms / baseline.avg_latency_ms)
        ),
        _ => return None,
    };
    Some(format!(
        "{} gives {:.2}× where the stage times allow {:.2}×; 64 cores would allow {:.2}×, {reason}.",
        row.mode,
        row.speedup,
        row.predicted_speedup?,
        cost.speedup_limit(&row.mode, 64)?
    ))
}

/// Where a mode is slower than sequential search beyond doubt; or else where one gains least.
fn losses(sizes: &[SizeRows]) -> Option<String> {
    let rows = || sizes.iter().flat_map(|size| size.widest.iter().map(move |row| (size, *row)));
    let describe = |(size, row): (&SizeRows, &SweepRow)| {
        format!("{} at {} ({:.2}×)", row.mode, size.name, row.speedup)
    };
    let weakest = rows().min_by(|a, b| a.1.speedup.total_cmp(&b.1.speedup))?;
    let losers = rows().filter(|(_, row)| row.speedup_high.unwrap_or(row.speedup) < 1.0);
    let losers: Vec<String> = losers.map(describe).collect();
    let verdict = match losers.is_empty() {
        true => format!(
            "No level clearly loses to sequential search; the weakest is {}",
            describe(weakest)
        ),
        false => format!("Sequential search beats {}", listed(&losers)),
    };
    let fork = weakest.1.fork_join_ms.map(|ms| {
        let query = duration(weakest.0.baseline.avg_latency_ms);
        format!(
            ". A bare fork and join costs {}, and a query at {} {query}",
            duration(ms),
            weakest.0.name
        )
    });
    Some(format!("{verdict}{}.", fork.unwrap_or_default()))
}

fn auto(sizes: &[SizeRows]) -> Option<String> {
    let worst_lag = |time: fn(&SweepRow) -> Option<f64>| {
        let lag = |size: &SizeRows| {
            let own = time(size.widest.iter().find(|row| row.mode == "auto")?)?;
            let all = size.widest.iter().chain([&size.baseline]).filter_map(|row| time(row));
            Some(100.0 * (own / all.reduce(f64::min)? - 1.0))
        };
        sizes.iter().filter_map(lag).reduce(f64::max)
    };
    Some(format!(
        "auto is {}{:.0}% behind the best mode for a batch, and {:.0}% for single queries.",
        if sizes.len() > 1 { "at most " } else { "" },
        worst_lag(|row| Some(row.total_ms))?,
        worst_lag(|row| row.single_query_ms)?
    ))
}

fn oversubscription(rows: &[SweepRow], size: &SizeRows) -> Option<String> {
    let own = rows.iter().filter(|row| row.corpus_size == size.baseline.corpus_size && !fits(row));
    let speedups = own.map(|row| row.speedup);
    Some(format!(
        "With more threads than cores, speedups range from {:.2}× to {:.2}×; the model leaves those runs out.",
        speedups.clone().reduce(f64::min)?,
        speedups.reduce(f64::max)?
    ))
}

pub fn of_builds(rows: &[BuildRow]) -> Option<String> {
    let row = rows.iter().rfind(|row| row.num_threads > 1 && !row.oversubscribed)?;
    Some(format!(
        "Indexing {} on {} threads has a speedup of {:.2}× ({:.0}% efficiency).",
        counted(row.corpus_size, "record"),
        row.num_threads,
        row.speedup,
        row.efficiency
    ))
}

pub fn of_load(mixed: &MixedRow, control: &MixedRow) -> String {
    let (achieved, target) = (mixed.achieved_write_rate, mixed.target_write_rate);
    let pace = match achieved < 0.97 * target {
        true => format!(
            "{} of the {} writes a second that were due",
            rounded(achieved),
            rounded(target)
        ),
        false => format!("{} writes a second", rounded(target)),
    };
    format!(
        "Under {pace}, read p50 is {:.2}× and p99 {:.2}× the control's. Of {}, across {} and {}, \
         {} appeared late and {} went missing.",
        mixed.read_p50_ms / control.read_p50_ms,
        mixed.read_p99_ms / control.read_p99_ms,
        counted(mixed.writes, "write"),
        counted(mixed.flushes, "flush"),
        counted(mixed.merges, "merge"),
        mixed.late_writes,
        mixed.lost_writes
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(mode: &str, num_threads: usize, speedup: f64) -> SweepRow {
        SweepRow {
            corpus_size: 10_000,
            num_queries: 100,
            mode: mode.into(),
            num_threads,
            speedup,
            speedup_low: Some(speedup - 0.05),
            speedup_high: Some(speedup + 0.05),
            total_ms: 100.0 / speedup,
            single_query_ms: Some(1.0),
            avg_latency_ms: 1.0,
            avg_sparse_ms: 0.6,
            avg_dense_ms: 0.3,
            predicted_speedup: Some(1.43),
            oversubscribed: Some(num_threads > 2),
            ..SweepRow::default()
        }
    }

    fn findings(task_speedup: f64) -> String {
        let modes = [("task_parallel", task_speedup), ("full_parallel", 1.8), ("auto", 1.5)];
        let mut rows = vec![row("sequential", 1, 1.0), row("combined", 8, 5.0)];
        rows.extend(modes.map(|(mode, speedup)| row(mode, 2, speedup)));
        of_modes(&rows).join("\n")
    }

    #[test]
    fn the_sentences_follow_the_rows_and_ignore_oversubscribed_ones() {
        let text = findings(0.8);
        for expected in [
            "60% keywords, 30% vectors and 10% fusion",
            "on 2 threads is full_parallel, at 1.80×",
            "waits for its keyword branch",
            "Sequential search beats task_parallel at 10K records (0.80×)",
            "auto is 20% behind the best mode for a batch, and 0%",
        ] {
            assert!(text.contains(expected), "{expected:?} is not in {text}");
        }
        assert!(findings(0.97).contains("No level clearly loses"));
        assert!(findings(1.78).contains("with task_parallel within the noise"));
    }
}
