//! Storing a file, batch by batch, so that an interrupted import can be run again.

mod feed;
mod options;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use feed::{Feed, Next};
use memlane_core::Record;
use memlane_formats::{Entry, SessionNames, Stop};
pub use options::{ImportEvent, ImportOptions, ImportReport};

use crate::backend::{ImportGroup, ImportStep, Imported};
use crate::error::{Error, Result};
use crate::memory::Memory;

const BATCH_RECORDS: usize = 2_048;
const BATCH_BYTES: usize = 32 << 20;
/// The text that a batch may leave to a model: some seconds' work.
const BATCH_BYTES_TO_EMBED: usize = 128 << 10;
/// How long records from a pipe wait for others to fill their batch.
const BATCH_TIME: Duration = Duration::from_millis(200);
/// A pipe that brings fewer records in that time is no bulk load, and must not hold up the index.
const TRICKLE: usize = 256;

/// The records that are stored in one transaction.
#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    /// The model that their lines name.
    label: Option<String>,
    /// Whether the store has a model that embeds the records without vectors.
    store_embeds: bool,
    bytes: usize,
    bytes_to_embed: usize,
}

impl Batch {
    fn push(&mut self, record: Record) {
        self.bytes += record.size_bytes();
        if self.store_embeds && record.embeddings.is_empty() {
            self.bytes_to_embed += record.content.len();
        }
        self.records.push(record);
    }

    fn is_full(&self) -> bool {
        self.records.len() == BATCH_RECORDS
            || self.bytes >= BATCH_BYTES
            || self.bytes_to_embed >= BATCH_BYTES_TO_EMBED
    }
}

struct Import<'a> {
    memory: &'a Memory,
    observe: &'a mut dyn FnMut(ImportEvent<'_>),
    report: ImportReport,
    batch: Batch,
    /// The line from which on the file is not stored yet.
    unstored_from: usize,
    /// The sessions that have had a record written. Their later records must move behind it again.
    changed_sessions: HashSet<String>,
}

/// A record that brings no vectors is the same as its embedded self.
fn is_same(stored: &Record, new: &Record) -> bool {
    let bare = || {
        let mut bare = stored.clone();
        (bare.embeddings, bare.chunks) = Default::default();
        bare
    };
    stored == new || new.embeddings.is_empty() && bare() == *new
}

impl Memory {
    /// Stores the records of a file in any known format. Running it again adds only what is missing.
    ///
    /// Faulty lines are reported and left out. An error means that nothing was stored, as the file
    /// could not be opened; any later one is in the report. Undated records stay undated. Records
    /// from a pipe are stored as they come.
    ///
    #[doc = example!()]
    /// let file = folder.path().join("notes.csv");
    /// std::fs::write(&file, "text,session\nBackups run at 02:00,s1\n")?;
    ///
    /// let report = memory.import(&file, &ImportOptions::new(), |event| println!("{event:?}"))?;
    /// assert!(report.added == 1 && report.faulty == 0 && report.stopped.is_none());
    #[doc = example!(end)]
    pub fn import(
        &self,
        path: impl AsRef<Path>,
        options: &ImportOptions,
        mut observe: impl FnMut(ImportEvent<'_>),
    ) -> Result<ImportReport> {
        self.backend.check_safe_to_open(path.as_ref())?;
        let feed = Feed::open(path.as_ref(), &options.read)?;
        let mut import = Import {
            memory: self,
            observe: &mut observe,
            report: ImportReport::default(),
            batch: Batch::default(),
            unstored_from: 1,
            changed_sessions: HashSet::new(),
        };
        if let Err(error) = import.run(feed, options) {
            import.report.stopped = Some((import.unstored_from, error));
        }
        self.backend.end_import(true);
        Ok(import.report)
    }
}

impl Import<'_> {
    fn run(&mut self, mut feed: Feed, options: &ImportOptions) -> Result<()> {
        let (backend, mut sessions) = (&self.memory.backend, SessionNames::default());
        let mut deadline = Instant::now() + BATCH_TIME;
        loop {
            match feed.next(deadline) {
                Next::Entry(Ok(Entry::Record { mut record, line, mut model, turn })) => {
                    if options.drop_vectors {
                        (record.embeddings, record.chunks, model) = Default::default();
                    }
                    if self.batch.is_full() || model != self.batch.label {
                        self.store_batch()?;
                    }
                    if self.batch.records.is_empty() {
                        (self.unstored_from, deadline) = (line, Instant::now() + BATCH_TIME);
                        self.batch.store_embeds = self.memory.vectors.embeds_for(&backend.space()?);
                        self.batch.label = model;
                    }
                    if let Some(turn) = &turn {
                        sessions.name(&mut record, turn, |name| backend.turns_of_sessions(name))?;
                    }
                    self.batch.push(record);
                }
                Next::Entry(Ok(Entry::Bad { error, through })) => {
                    self.report.faulty += 1;
                    let also = through
                        .map(|line| format!(" (with all that follows, to the end of line {line})"));
                    let message = format!("{error}{}", also.unwrap_or_default());
                    (self.observe)(ImportEvent::Faulty(&message));
                }
                Next::Entry(Ok(Entry::Omitted { what, line })) => {
                    self.report.omitted.entry(what).or_insert((0, line)).0 += 1
                }
                Next::Entry(Err(Stop { error, unread_from })) => {
                    self.store_batch()?;
                    self.unstored_from = unread_from;
                    return Err(Error::File(error.into()));
                }
                Next::Due => {
                    let is_trickle = self.batch.records.len() < TRICKLE;
                    self.store_batch()?;
                    if is_trickle {
                        backend.end_import(false);
                    }
                    deadline = Instant::now() + BATCH_TIME;
                }
                Next::End => return self.store_batch(),
            }
        }
    }

    fn store_batch(&mut self) -> Result<()> {
        let (Memory { backend, vectors, .. }, batch) =
            (self.memory, std::mem::take(&mut self.batch));
        let total = batch.records.len();
        if total == 0 {
            return Ok(());
        }
        let mut steps = self.plan(batch.records)?;
        let mut imported = Imported::default();
        if !steps.is_empty() {
            let mut new = Vec::from_iter(steps.iter_mut().filter_map(|step| match step {
                ImportStep::Put(record) => Some(record),
                ImportStep::Move(_) => None,
            }));
            let (label, space) = (batch.label.as_deref(), backend.space()?);
            let model = vectors.model_of(new.iter().map(|record| &**record), label, &space)?;
            vectors.fill(&model, new.drain(..))?;
            let collection = self.memory.collection_name().into();
            imported = backend.import(&[ImportGroup { collection, model, steps }])?;
        }
        self.report.added += imported.added;
        self.report.replaced += imported.replaced;
        self.report.unchanged += total - imported.added - imported.replaced;
        (self.observe)(ImportEvent::Stored(&self.report));
        Ok(())
    }

    /// Leaves out what the store has, so that it is not embedded again.
    fn plan(&mut self, records: Vec<Record>) -> Result<Vec<ImportStep>> {
        let stored = self.memory.backend.get(&Vec::from_iter(records.iter().map(|r| &*r.id)))?;
        let (mut steps, mut changing) = (Vec::new(), HashSet::new());
        for (record, stored) in records.into_iter().zip(stored) {
            // An earlier line of this batch may be about to replace the stored record.
            if changing.contains(&record.id) || !stored.is_some_and(|own| is_same(&own, &record)) {
                changing.insert(record.id.clone());
                self.changed_sessions.extend(record.session_id.clone());
                steps.push(ImportStep::Put(record));
            } else if record.session_id.is_some_and(|own| self.changed_sessions.contains(&own)) {
                steps.push(ImportStep::Move(record.id));
            }
        }
        Ok(steps)
    }
}
