//! Replays the end of the history into a store that is being read.

use std::time::Duration;

use anyhow::Result;
use memlane_core::{MemoryStore, ParallelMode, Query, Record};

use super::Flags;
use crate::measure::index::Index;
use crate::measure::load::{self, Reads, Writes};
use crate::measure::recall::ExactNeighbours;
use crate::measure::schedule::Schedule;
use crate::study::report_load;
use crate::tables::MixedRow;
use crate::terminal::paragraph;

const WRITES_PER_SECOND: usize = 2_000;
const READ_LOAD: f64 = 0.25;

/// Shows reads during writes. `complete` holds all of `records`, which makes it the control.
pub fn show(
    complete: &MemoryStore,
    records: &[Record],
    queries: &[Query],
    flags: &Flags,
) -> Result<()> {
    let seconds = if flags.quick { 1 } else { 3 };
    let rate = WRITES_PER_SECOND.min(records.len() / 2 / seconds);
    if rate == 0 {
        paragraph("There are too few records to hold some back as writes.");
        return Ok(());
    }
    let (earlier, later) = records.split_at(records.len() - rate * seconds);
    let growing = Index::build(earlier, &MemoryStore::builder())?.store;
    let duration = Duration::from_secs(seconds as u64);
    let schedule = Schedule { per_second: rate as f64, duration, threads: 1 };
    let options = flags.options().mode(ParallelMode::Sequential);
    let per_second = READ_LOAD * load::read_capacity(complete, queries, &options, duration / 50)?;
    let schedule_of_reads = Schedule { per_second, ..schedule };
    let reads =
        Reads { queries, options, schedule: schedule_of_reads, injected_stall: Duration::ZERO };
    let run = |store: &MemoryStore, writes: Option<&Writes>| -> Result<MixedRow> {
        let row = load::run(store, &reads, writes)?.row;
        let recall = ExactNeighbours::new(store, queries)?.recall(store, &reads.options)?;
        store.wait_for_merges();
        Ok(MixedRow { recall, ..row })
    };
    let mixed = run(&growing, Some(&Writes { records: later, schedule }))?;
    report_load(&[[mixed, run(complete, None)?]])
}
