//! `benchmark mixed`: reads under a sweep of write rates, each beside a read-only control.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use memlane_core::{MemoryStore, ParallelMode, Query, Ranking, SearchOptions, limits};

use super::CorpusFlags;
use crate::cli::values::{self, count};
use crate::cli::{UsageError, rising};
use crate::data::Documents;
use crate::labels::{counted, grouped};
use crate::measure::index::Index;
use crate::measure::load::{self, Reads, Writes};
use crate::measure::recall::ExactNeighbours;
use crate::measure::schedule::Schedule;
use crate::study::{print_files, report_load};
use crate::tables::MixedRow;
use crate::terminal::{heading, paragraph};

const MAX_DURATION: Duration = Duration::from_secs(3_600);

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    data: CorpusFlags,
    /// Writes a second [default: 500,2000,4000; 500,2000 with --quick]
    #[arg(long, value_name = "RATES", value_delimiter = ',', value_parser = count(1_000_000))]
    write_rates: Vec<usize>,
    /// Length of each run [default: 60s; 1s with --quick]
    #[arg(long, value_name = "TIME", value_parser = values::span("s"))]
    duration: Option<Duration>,
    /// Threads that read
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(limits::MAX_THREADS))]
    readers: usize,
    /// Threads that share the writes
    #[arg(long, value_name = "N", default_value = "1", value_parser = count(limits::MAX_THREADS))]
    writers: usize,
    /// Each reader's rate, as a share of what it could do on the starting corpus
    #[arg(long, value_name = "SHARE", default_value = "0.25", value_parser = values::fraction)]
    read_load: f64,
    /// The readers' parallel mode
    #[arg(long, default_value = "sequential", value_parser = values::mode())]
    mode: ParallelMode,
    /// Hold up one read of each run with writes for this long, to see the harness report it
    #[arg(long, value_name = "TIME", value_parser = values::span("ms"))]
    inject_stall: Option<Duration>,
    /// The table; the chart of DIR/NAME.csv goes to DIR/NAME/
    #[arg(long, value_name = "FILE.csv", default_value = "results/mixed.csv")]
    output: PathBuf,
}

impl Flags {
    fn duration(&self) -> Duration {
        self.duration.unwrap_or(Duration::from_secs(if self.data.quick { 1 } else { 60 }))
    }

    fn writes(&self, rate: usize) -> Schedule {
        Schedule { per_second: rate as f64, duration: self.duration(), threads: self.writers }
    }
}

pub fn run(flags: &Flags) -> Result<()> {
    if flags.read_load == 0.0 {
        bail!(UsageError("--read-load must be above 0".into()));
    }
    if flags.duration().max(flags.inject_stall.unwrap_or_default()) > MAX_DURATION {
        bail!(UsageError("the limit of --duration and --inject-stall is 1h".into()));
    }
    let (documents, sizes) = (flags.data.documents(), flags.data.sizes(5_000));
    let rates =
        rising(&flags.write_rates, &[500, 2_000, 4_000][..if flags.data.quick { 2 } else { 3 }]);
    // A merge holds the old index and the new one.
    let most = sizes[sizes.len() - 1] + flags.writes(rates[rates.len() - 1]).requests();
    documents.ensure_fits(most, 2, 0.0)?;
    let budget = flags.data.budget(None)?;
    let mut table = flags.data.start(&flags.output)?;

    for size in sizes {
        heading(&format!("Reads during writes, from {}", counted(size, "record")));
        let queries = documents.corpus.queries(budget.queries, size);
        let (mut pairs, mut capacity) = (Vec::new(), None);
        for &rate in &rates {
            let pair = run_pair(flags, &documents, (size, rate), &queries, &mut capacity)?;
            pair.iter().try_for_each(|row| table.append(row))?;
            pairs.push(pair);
        }
        report_load(&pairs)?;
    }
    print_files(&[table.path()], &[], None)
}

/// A run with writes, and its control. `capacity` is measured once, so all read at one rate.
fn run_pair(
    flags: &Flags,
    documents: &Documents,
    (size, rate): (usize, usize),
    queries: &[Query],
    capacity: &mut Option<f64>,
) -> Result<[MixedRow; 2]> {
    let (options, schedule) =
        (SearchOptions::new().ranking(Ranking::classic()).mode(flags.mode), flags.writes(rate));
    let mut records = documents.records(size + schedule.requests());
    let store = Index::build(&records[..size], &MemoryStore::builder())?.store;
    let capacity = match *capacity {
        Some(capacity) => capacity,
        None => *capacity.insert(measure_capacity(flags, &store, queries, &options)?),
    };
    let per_second = capacity * flags.read_load * flags.readers as f64;
    let mut reads = Reads {
        queries,
        options,
        schedule: Schedule { per_second, threads: flags.readers, ..schedule },
        injected_stall: flags.inject_stall.unwrap_or_default(),
    };
    let recall = |store: &MemoryStore| {
        ExactNeighbours::new(store, queries)?.recall(store, &SearchOptions::new())
    };

    let outcome = load::run(&store, &reads, Some(&Writes { records: &records[size..], schedule }))?;
    let mixed = MixedRow { recall: recall(&store)?, ..outcome.row };
    // Nothing of this run may still be at work during its control.
    store.wait_for_merges();
    drop(store);

    load::keep_written(&mut records, size, &outcome.written);
    let store = Index::build(&records, &MemoryStore::builder())?.store;
    reads.injected_stall = Duration::ZERO;
    let control = load::run(&store, &reads, None)?.row;
    let control = MixedRow {
        corpus_size: size,
        target_write_rate: rate as f64,
        recall: recall(&store)?,
        ..control
    };
    Ok([mixed, control])
}

/// The queries a second that one reader can answer, which it also prints.
fn measure_capacity(
    flags: &Flags,
    store: &MemoryStore,
    queries: &[Query],
    options: &SearchOptions,
) -> Result<f64> {
    let capacity = load::read_capacity(store, queries, options, flags.duration() / 50)?;
    paragraph(&format!(
        "A reader can answer {} queries a second, and {} sends {:.0}% of that.",
        grouped(capacity as usize),
        if flags.readers == 1 { "it".into() } else { format!("each of {}", flags.readers) },
        100.0 * flags.read_load
    ));
    Ok(capacity)
}
