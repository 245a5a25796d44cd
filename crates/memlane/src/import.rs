//! Storing a file, batch by batch, so that an interrupted import can be run again.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use memlane_core::Record;
use memlane_formats::{Entry, ReadOptions, RecordReader, SessionNames, Stop};

use crate::database::Write;
use crate::index::Lock;
use crate::{Embedder, Error, Memory, Result};

const BATCH_RECORDS: usize = 2_048;
const BATCH_BYTES: usize = 32 << 20;
/// Text that a batch may leave to a model: some seconds' work.
const BATCH_BYTES_TO_EMBED: usize = 128 << 10;

/// How a file is read.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    read: ReadOptions,
    drop_vectors: bool,
}

impl ImportOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which column of a table holds a field, as in `content=Body`.
    pub fn column(mut self, field_and_name: &str) -> Result<Self> {
        self.read
            .columns
            .push(field_and_name.parse().map_err(|cause: String| Error::File(cause.into()))?);
        Ok(self)
    }

    /// The session of records that name none.
    pub fn session(mut self, session_id: impl Into<String>) -> Self {
        self.read.session = Some(session_id.into()).filter(|id| !id.trim().is_empty());
        self
    }

    /// Whether the file's vectors are ignored, so that the store embeds the texts itself.
    pub fn drop_vectors(self, drop_vectors: bool) -> Self {
        Self { drop_vectors, ..self }
    }
}

/// What an import has done.
#[derive(Debug, Default)]
#[non_exhaustive]
#[must_use = "`faulty` and `stopped` say whether all of the file is stored"]
pub struct ImportReport {
    /// Records with a new id.
    pub added: usize,
    /// Records that took the place of a different one with their id.
    pub replaced: usize,
    /// Records that the store had already.
    pub unchanged: usize,
    /// Faulty lines, each of which was reported and left out.
    pub faulty: usize,
    /// Each kind of thing that has no text to keep, with its count and its first line.
    pub omitted: BTreeMap<&'static str, (usize, usize)>,
    /// If it ended early: the line from which on the file is not stored, and why.
    pub stopped: Option<(usize, Error)>,
}

/// What an import tells its caller as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum ImportEvent<'a> {
    /// A batch is on disk.
    Stored(&'a ImportReport),
    /// Something was left out. The message names the file, the line and the cause.
    Faulty(&'a str),
}

struct Import<'a> {
    memory: &'a Memory,
    /// Keeps other processes from merging what is about to grow again.
    index_lock: Option<Lock>,
    report: ImportReport,
    batch: Vec<Record>,
    first_line: usize,
    /// The model that the batch's lines name.
    label: Option<String>,
    bytes: usize,
    bytes_to_embed: usize,
    /// Sessions that have had a record written. Their later ones must follow it again.
    disturbed: HashSet<String>,
}

/// What becomes of a record of a batch.
enum Step {
    /// Takes the next of the changed records.
    Write,
    /// The store has it, but it goes to the end of its session.
    Move(String),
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
    /// could not be opened; any later one is in the report. Undated records stay undated.
    pub fn import(
        &self,
        path: impl AsRef<Path>,
        options: &ImportOptions,
        mut observe: impl FnMut(ImportEvent<'_>),
    ) -> Result<ImportReport> {
        let reader = RecordReader::open(path.as_ref(), &options.read);
        let reader = reader.map_err(|error| Error::File(error.into()))?;
        let mut import = Import {
            memory: self,
            index_lock: None,
            report: ImportReport::default(),
            batch: Vec::new(),
            first_line: 1,
            label: None,
            bytes: 0,
            bytes_to_embed: 0,
            disturbed: HashSet::new(),
        };
        if let Err(error) = import.run(reader, options, &mut observe) {
            import.report.stopped = Some((import.first_line, error));
        }
        // The records are safe either way. A failure comes up again in the background, for `close`.
        let has_written = import.report.added + import.report.replaced > 0;
        if let Some(held) = import.index_lock.take().filter(|_| has_written) {
            let _ = self.index.settle(false, &held, &*self.progress);
        }
        if let Ok(head) = self.database.head() {
            self.index.note_write(head.commit.seq);
        }
        Ok(import.report)
    }
}

impl Import<'_> {
    fn run(
        &mut self,
        reader: RecordReader,
        options: &ImportOptions,
        observe: &mut dyn FnMut(ImportEvent<'_>),
    ) -> Result<()> {
        let mut names = SessionNames::default();
        for entry in reader {
            match entry {
                Ok(Entry::Record { mut record, line, mut model, turn }) => {
                    if let Some(turn) = turn {
                        let stored = |start: &str| self.memory.database.turns_of_sessions(start);
                        names.name(&mut record, &turn, stored)?;
                    }
                    if options.drop_vectors {
                        (record.embeddings, record.chunks, model) = Default::default();
                    }
                    if self.is_full() || model != self.label {
                        self.flush(observe)?;
                    }
                    if self.batch.is_empty() {
                        (self.first_line, self.label) = (line, model);
                    }
                    self.bytes += record.size_bytes();
                    self.bytes_to_embed +=
                        if record.embeddings.is_empty() { record.content.len() } else { 0 };
                    self.batch.push(record);
                }
                Ok(Entry::Bad { error, through }) => {
                    self.report.faulty += 1;
                    let also = through
                        .map(|line| format!(" (with all that follows, to the end of line {line})"));
                    observe(ImportEvent::Faulty(&format!("{error}{}", also.unwrap_or_default())));
                }
                Ok(Entry::Omitted { what, line }) => {
                    self.report.omitted.entry(what).or_insert((0, line)).0 += 1
                }
                Err(Stop { error, unread_from }) => {
                    self.flush(observe)?;
                    self.first_line = unread_from;
                    return Err(Error::File(error.into()));
                }
            }
        }
        self.flush(observe)
    }

    fn is_full(&self) -> bool {
        let embeds = || {
            let model = self.memory.database.head().map(|head| head.space.model);
            !matches!(model, Ok(Some(model)) if Embedder::of_model(&model) == Embedder::None)
        };
        self.batch.len() == BATCH_RECORDS
            || self.bytes >= BATCH_BYTES
            || self.bytes_to_embed >= BATCH_BYTES_TO_EMBED && embeds()
    }

    fn flush(&mut self, observe: &mut dyn FnMut(ImportEvent<'_>)) -> Result<()> {
        let (Memory { database, index, .. }, batch) =
            (self.memory, std::mem::take(&mut self.batch));
        (self.bytes, self.bytes_to_embed) = (0, 0);
        let (total, stored) =
            (batch.len(), database.get_all(batch.iter().map(|record| record.id.as_str()))?);
        let (mut new, mut steps, mut changing) = (Vec::new(), Vec::new(), HashSet::new());
        for (record, stored) in batch.into_iter().zip(stored) {
            // What the store has is not embedded again, unless an earlier line is about to replace it.
            if changing.contains(&record.id) || !stored.is_some_and(|own| is_same(&own, &record)) {
                changing.insert(record.id.clone());
                self.disturbed.extend(record.session_id.clone());
                new.push(record);
                steps.push(Step::Write);
            } else if record.session_id.is_some_and(|session| self.disturbed.contains(&session)) {
                steps.push(Step::Move(record.id));
            }
        }
        let mut counts = [0; 2];
        if !steps.is_empty() {
            let seq;
            (counts, seq) = self
                .memory
                .store(&mut new, self.label.as_deref(), |write, new| apply(write, &steps, new))?;
            self.index_lock = self.index_lock.take().or_else(|| index.lock(false).ok().flatten());
            if self.index_lock.as_ref().is_some_and(|held| index.seal_strides(seq, held).is_err()) {
                self.index_lock = None;
            }
        }
        let ([added, replaced], report) = (counts, &mut self.report);
        (report.added, report.replaced) = (report.added + added, report.replaced + replaced);
        report.unchanged += total - added - replaced;
        observe(ImportEvent::Stored(report));
        Ok(())
    }
}

/// Counts those that it added, and those that it replaced. Another import may have been quicker.
fn apply(write: &mut Write, steps: &[Step], new: &[Record]) -> Result<[usize; 2]> {
    let (mut counts, mut new) = ([0; 2], new.iter());
    for step in steps {
        if let Step::Move(id) = step {
            write.get(id)?.iter().try_for_each(|stored| write.put(stored))?;
        } else if let Some(record) = new.next() {
            let stored = write.get(&record.id)?;
            if stored.as_ref() != Some(record) {
                counts[usize::from(stored.is_some())] += 1;
                write.put(record)?;
            }
        }
    }
    Ok(counts)
}
