//! The parallel study that both programs run: it measures, saves, and says what it found.

mod findings;
mod limits;
mod report;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use memlane_core::{Branch, Query, Record, StoreBuilder, usable_cores};
pub use report::{print_files, print_modes, report_load};

use crate::cli::check_apart;
use crate::labels::{counted, interval};
use crate::machine;
use crate::measure::bounds::ReadRates;
use crate::measure::index::{Index, build_speedups};
use crate::measure::memory::MemorySpeed;
use crate::measure::modes::{self, Plan, Timings};
use crate::measure::pass::Trial;
use crate::measure::ranking_cost;
use crate::measure::recall::ExactNeighbours;
use crate::measure::turns::Sampling;
use crate::tables::{BuildRow, RunInfo, SweepRow, TableWriter, chart_folder};
use crate::terminal::{bullet, heading, warn};

/// Exact search is slow, and more queries than this would not change the second digit.
const RECALL_QUERIES: usize = 1_000;

/// How much time a run spends on being sure.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    pub queries: usize,
    pub sampling: Sampling,
    /// The most records whose indexing is timed on each number of threads.
    pub build_records: usize,
}

impl Budget {
    /// The defaults for a quick or a full run, but for the counts that the user has set.
    pub fn new(quick: bool, queries: Option<usize>, repeats: Option<usize>) -> Self {
        let repeats = repeats.unwrap_or(if quick { 5 } else { 9 });
        let sample_time = Duration::from_millis(if quick { 10 } else { 100 });
        Self {
            queries: queries.unwrap_or(if quick { 250 } else { 1_000 }),
            sampling: Sampling { repeats, sample_time },
            build_records: if quick { 2_500 } else { 20_000 },
        }
    }
}

pub struct Study {
    pub plan: Plan,
    branch: Branch,
    sweep: TableWriter<SweepRow>,
    builds: TableWriter<BuildRow>,
    rows: Vec<SweepRow>,
    build_rows: Vec<BuildRow>,
    rates: ReadRates,
}

fn sample_of(queries: &[Query]) -> &[Query] {
    &queries[..queries.len().min(RECALL_QUERIES)]
}

/// The table of build times beside `DIR/NAME.csv`, which is `DIR/NAME_build.csv`.
fn build_table(output: &Path) -> Result<PathBuf> {
    let mut name = chart_folder(output)?.into_os_string();
    name.push("_build.csv");
    Ok(name.into())
}

impl Study {
    /// Checks that all its files can be written, and are none of `other_files`.
    pub fn new(
        plan: Plan,
        branch: Branch,
        (output, other_files): (&Path, &[(&str, Option<&Path>)]),
        info: &RunInfo,
    ) -> Result<Self> {
        let (sweep, builds) = (TableWriter::create(output, info)?, build_table(output)?);
        let own = [output, &RunInfo::path_beside(output), &builds, &RunInfo::path_beside(&builds)];
        check_apart(other_files, &own.map(|path| ("--output", Some(path))))?;
        Ok(Self {
            plan: Plan { options: plan.options.branch(branch), ..plan },
            branch,
            sweep,
            builds: TableWriter::create(&builds, info)?,
            rows: Vec::new(),
            build_rows: Vec::new(),
            rates: ReadRates::default(),
        })
    }

    /// Times the modes on one corpus, and saves its rows.
    pub fn measure(&mut self, index: &Index, queries: &[Query]) -> Result<Timings> {
        let (store, options) = (&index.store, &self.plan.options);
        let recall = match self.branch {
            Branch::Sparse => None,
            _ => ExactNeighbours::new(store, sample_of(queries))?.recall(store, options)?,
        };
        let shared = SweepRow {
            corpus_size: index.size(),
            num_queries: queries.len(),
            recall,
            build_ms: Some(index.build_ms),
            index_mb: Some(index.megabytes()),
            ..SweepRow::default()
        };
        let timings = modes::measure(Trial::new(store, queries, options)?, &self.plan, &shared)?;
        timings.rows.iter().try_for_each(|row| self.sweep.append(row))?;
        self.rows.extend(timings.rows.iter().cloned());

        let (size, noise) = (counted(index.size(), "record"), 100.0 * timings.noise.spread);
        self.sweep.note("repeats", self.plan.sampling.repeats.to_string())?;
        self.sweep.note(format!("spread of speedups at {size}"), format!("{noise:.1}%"))?;
        if let Some(share) = timings.noise.stolen {
            self.sweep.note(format!("stolen time at {size}"), format!("{:.2}%", 100.0 * share))?;
        }
        timings.noise.warning(&format!("the sweep of {size}")).iter().for_each(|text| warn(text));
        Ok(timings)
    }

    /// Measures what bounds each branch. The findings tell of one corpus only.
    pub fn measure_bounds(&mut self, index: &Index, queries: &[Query]) -> Result<()> {
        self.rates = ReadRates::measure(index, sample_of(queries), &self.plan.options)?;
        Ok(())
    }

    /// Says what the plan's ranking costs beside `classic`.
    pub fn compare_with_classic(&mut self, index: &Index, queries: &[Query]) -> Result<()> {
        let (cost, noise) = ranking_cost::measure(&index.store, queries, &self.plan)?;
        noise.warning("the comparison of the rankings").iter().for_each(|text| warn(text));
        let sentence = format!(
            "A sequential query takes {:.2}×{} the time that it takes under classic.",
            cost.value,
            interval(cost.low, cost.high)
        );
        bullet(&sentence);
        self.sweep
            .note(format!("cost of the ranking at {}", counted(index.size(), "record")), sentence)
    }

    /// Times the indexing of the first of `records` on each number of threads that have a core.
    pub fn measure_builds(
        &mut self,
        records: &[Record],
        builder: &StoreBuilder,
        budget: Budget,
    ) -> Result<()> {
        let records = &records[..records.len().min(budget.build_records)];
        let mut threads = self.plan.threads.clone();
        threads.retain(|&threads| threads <= usable_cores());
        self.build_rows = build_speedups(records, builder, &threads, budget.sampling.repeats)?;
        self.build_rows.iter().try_for_each(|row| self.builds.append(row))
    }

    /// Draws the charts, and prints the findings and where everything went.
    pub fn finish(mut self, also_written: Option<&Path>) -> Result<()> {
        let mut sentences = findings::of_modes(&self.rows);
        sentences.extend(findings::of_builds(&self.build_rows));
        let memory = MemorySpeed::measure()?;
        sentences.extend(limits::sentences(self.rates, memory, machine::cache_mb()));
        heading("Findings");
        for (number, sentence) in (1..).zip(&sentences) {
            bullet(sentence);
            self.sweep.note(format!("finding {number:02}"), sentence)?;
        }
        print_files(&[self.sweep.path(), self.builds.path()], also_written.as_slice(), None)
    }
}
