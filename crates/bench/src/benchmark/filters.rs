//! `benchmark filters`: what a filter costs, and whether it loses anything.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::Result;
use memlane_core::{Filter, MemoryStore, ParallelMode, Query, Ranking, Record, SearchOptions};
use rand::prelude::*;
use rayon::prelude::*;

use super::CorpusFlags;
use crate::cli::values::{MAX_REPEATS, count};
use crate::labels::{counted, duration, interval, rounded, short, three_places};
use crate::measure::index::Index;
use crate::measure::pass::{Submission, Summary, Trial, pass_times};
use crate::measure::recall::ExactNeighbours;
use crate::measure::stats::ratio_of_medians;
use crate::measure::turns::take_turns;
use crate::study::{Budget, print_files};
use crate::tables::FilterRow;
use crate::terminal::{bullet, heading, print_table, warn};

const TOP_K: usize = 10;
/// Each record gets a value for each of these numbers of buckets.
const BUCKETS: [i64; 6] = [1_000, 100, 30, 10, 3, 2];
const TIME_SLICES: [i64; 4] = [1_000, 100, 10, 2];
/// The metadata of one record, in memory and in the index.
const METADATA_BYTES: f64 = 1_000.0;

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    data: CorpusFlags,
    /// Timed samples of each filter [default: 5; 3 with --quick]
    #[arg(long, value_name = "N", value_parser = count(MAX_REPEATS))]
    repeats: Option<usize>,
    /// The table; the chart of DIR/NAME.csv goes to DIR/NAME/
    #[arg(long, value_name = "FILE.csv", default_value = "results/filters.csv")]
    output: PathBuf,
}

/// A way to divide the records into groups, of which a filter selects one.
#[derive(Clone, Copy)]
enum Division {
    Session,
    Agent,
    Role,
    /// This many buckets, which are unrelated to a record's topic and place.
    Buckets(i64),
    Time {
        slices: i64,
        start_ms: i64,
        slice_ms: i64,
    },
    Whole,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn bucket(record: &Record, buckets: i64) -> (String, i64) {
    (format!("of_{buckets}"), (hash((&record.id, buckets)) % buckets as u64) as i64)
}

impl Division {
    /// Every division that is timed. The whole corpus comes last.
    fn all(records: &[Record]) -> Vec<Self> {
        let times = || records.iter().filter_map(|record| record.timestamp_ms);
        let (start_ms, end_ms) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
        let time =
            |slices| Self::Time { slices, start_ms, slice_ms: (end_ms - start_ms) / slices + 1 };
        let labels = [Self::Session, Self::Agent, Self::Role];
        [&labels[..], &BUCKETS.map(Self::Buckets), &TIME_SLICES.map(time), &[Self::Whole]].concat()
    }

    /// The division's kind and its label.
    fn names(self) -> (&'static str, String) {
        let share = |groups: i64| short(100.0 / groups as f64);
        match self {
            Self::Session => ("session", "one session".into()),
            Self::Agent => ("agent", "one agent".into()),
            Self::Role => ("role", "one role".into()),
            Self::Buckets(buckets) => ("metadata", format!("metadata {}%", share(buckets))),
            Self::Time { slices, .. } => ("time", format!("time {}%", share(slices))),
            Self::Whole => ("none", "no filter".into()),
        }
    }

    /// The filter that selects the record's group.
    fn filter(self, record: &Record) -> Filter {
        let mut filter = Filter::new();
        match self {
            Self::Session => filter.session_id = record.session_id.clone(),
            Self::Agent => filter.agent_id = record.agent_id.clone(),
            Self::Role => filter.role = record.role,
            Self::Buckets(buckets) => {
                let (key, value) = bucket(record, buckets);
                filter = filter.metadata(key, value);
            }
            Self::Time { start_ms, slice_ms, .. } => {
                let since_ms = start_ms + self.group(record) as i64 * slice_ms;
                filter = filter.since_ms(since_ms).until_ms(since_ms + slice_ms);
            }
            Self::Whole => {}
        }
        filter
    }

    /// The record's group. Counting by this, rather than asking the store, keeps the check for
    /// short results honest.
    fn group(self, record: &Record) -> u64 {
        match self {
            Self::Session => hash(&record.session_id),
            Self::Agent => hash(&record.agent_id),
            Self::Role => hash(record.role),
            Self::Buckets(buckets) => bucket(record, buckets).1 as u64,
            Self::Time { start_ms, slice_ms, .. } => {
                ((record.timestamp_ms.unwrap_or(start_ms) - start_ms) / slice_ms) as u64
            }
            Self::Whole => 0,
        }
    }
}

struct Case {
    division: Division,
    queries: Vec<Query>,
    /// How many records pass each query's filter.
    matches: Vec<usize>,
}

impl Case {
    /// Gives each query the group of a random record, so filters are unrelated to what is asked.
    fn new(division: Division, records: &[Record], queries: &[Query], seed: u64) -> Self {
        let mut sizes = HashMap::<u64, usize>::new();
        records.iter().for_each(|record| *sizes.entry(division.group(record)).or_default() += 1);
        let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
        let filtered = queries.iter().map(|query| {
            let record = &records[rng.random_range(0..records.len())];
            (query.clone().with_filter(division.filter(record)), sizes[&division.group(record)])
        });
        let (queries, matches) = filtered.unzip();
        Self { division, queries, matches }
    }
}

pub fn run(flags: &Flags) -> Result<()> {
    let (documents, sizes) = (flags.data.documents(), flags.data.sizes(10_000));
    let largest = sizes[sizes.len() - 1];
    documents.ensure_fits(largest, 1, largest as f64 * METADATA_BYTES)?;
    let repeats = flags.repeats.unwrap_or(if flags.data.quick { 3 } else { 5 });
    let budget = flags.data.budget(Some(repeats))?;
    let mut table = flags.data.start(&flags.output)?;
    for size in sizes {
        heading(&format!("{}, hybrid queries on one thread", counted(size, "record")));
        let mut records = documents.records(size);
        records.par_iter_mut().for_each(|record| {
            let values = BUCKETS.map(|buckets| bucket(record, buckets));
            record.metadata.extend(values.map(|(key, value)| (key, value.into())));
        });
        let store = Index::build(&records, &MemoryStore::builder())?.store;
        let queries = documents.corpus.queries(budget.queries, size);
        let case = |division| Case::new(division, &records, &queries, flags.data.seed);
        let cases: Vec<Case> = Division::all(&records).into_par_iter().map(case).collect();
        drop(records);

        let mut rows = measure(&store, &cases, budget)?;
        rows.sort_by(|a, b| a.selectivity.total_cmp(&b.selectivity));
        rows.iter().try_for_each(|row| table.append(row))?;
        report(&rows);
    }
    print_files(&[table.path()], &[], None)
}

fn measure(store: &MemoryStore, cases: &[Case], budget: Budget) -> Result<Vec<FilterRow>> {
    let options = SearchOptions::new().ranking(Ranking::classic()).top_k(TOP_K);
    let options = options.mode(ParallelMode::Sequential);
    let trials = cases.iter().map(|case| Trial::new(store, &case.queries, &options));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    let runners = trials.iter().map(|trial| trial.runner(Submission::Batch));
    let (samples, noise) =
        take_turns("timing the filters", &Vec::from_iter(runners), budget.sampling)?;
    noise.warning("the timing of the filters").iter().for_each(|text| warn(text));
    let unfiltered = samples.last().map_or(Vec::new(), |whole| pass_times(whole));
    let corpus_size = store.stats().records;
    let rows = cases.iter().zip(&trials).zip(&samples).map(|((case, trial), samples)| {
        let medians = Summary::of(samples);
        let [p50_ms, p95_ms, p99_ms] = medians.percentiles;
        let (kind, filter) = case.division.names();
        let matches = case.matches.iter().sum::<usize>() as f64 / case.queries.len() as f64;
        let slowdown = ratio_of_medians(&pass_times(samples), &unfiltered);
        let answers = trial.expected.iter().zip(&case.matches);
        let short = answers.filter(|&(hits, &matches)| hits.len() < matches.min(TOP_K));
        Ok(FilterRow {
            corpus_size,
            filter,
            kind: kind.into(),
            selectivity: matches / corpus_size as f64,
            matches,
            avg_latency_ms: medians.latency_ms,
            p50_ms,
            p95_ms,
            p99_ms,
            avg_sparse_ms: medians.sparse_ms,
            avg_dense_ms: medians.dense_ms,
            recall: ExactNeighbours::new(store, &case.queries)?
                .recall(store, &SearchOptions::new())?,
            short_results: short.count(),
            num_queries: case.queries.len(),
            slowdown: Some(slowdown.value),
            slowdown_low: slowdown.low,
            slowdown_high: slowdown.high,
        })
    });
    rows.collect()
}

fn report(rows: &[FilterRow]) {
    print_table(
        rows,
        [
            ("<filter", |row| row.filter.clone()),
            ("matches", |row| rounded(row.matches)),
            ("p50", |row| duration(row.p50_ms)),
            ("p99", |row| duration(row.p99_ms)),
            ("keywords", |row| duration(row.avg_sparse_ms)),
            ("vectors", |row| duration(row.avg_dense_ms)),
            ("recall@10", |row| three_places(row.recall)),
            ("short", |row| row.short_results.to_string()),
        ],
    );

    let slowdown = |row: &FilterRow| row.slowdown.unwrap_or(f64::NAN);
    let times =
        |row| format!("{:.2}×{}", slowdown(row), interval(row.slowdown_low, row.slowdown_high));
    let session = rows.iter().find(|row| row.kind == "session");
    let filtered = rows.iter().filter(|row| row.kind != "none");
    let slowest = filtered.max_by(|a, b| slowdown(a).total_cmp(&slowdown(b)));
    if let Some((session, slowest)) = session.zip(slowest) {
        bullet(&format!(
            "Against an unfiltered query, one in a session takes {}; the slowest filter, {}, takes {}.",
            times(session),
            slowest.filter,
            times(slowest)
        ));
    }
    bullet(&format!(
        "The lowest recall is {:.3}, and {} of {} came back short.",
        rows.iter().filter_map(|row| row.recall).fold(1.0, f64::min),
        rows.iter().map(|row| row.short_results).sum::<usize>(),
        counted(rows.iter().map(|row| row.num_queries).sum(), "query")
    ));
}
