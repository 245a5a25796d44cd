//! Storing a file, batch by batch, so that an interrupted import can be run again.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::{Duration, Instant};

use memlane_core::Record;
use memlane_core::plumbing::clock_ms;
use memlane_formats::{Entry, FileRecord, FormatError, Routing, SessionNames, Stop, StoredTurns};

use super::batch::{Batch, Group};
use super::feed::{Feed, Next};
use super::ledger::Given;
use super::options::ImportOptions;
use super::plan::Planner;
use super::tally::Tally;
use super::writing;
use crate::backend::{Backend, ImportGroup};
use crate::collection_name::check_collection_name;
use crate::error::{Error, Result};
use crate::interruption;
use crate::life::has_expired;
use crate::memory::Memory;

/// How long records from a pipe wait for others to fill their batch.
const BATCH_TIME: Duration = Duration::from_millis(200);
/// A pipe that brings fewer records in that time is no bulk load, and must not hold up the index.
const TRICKLE: usize = 256;

/// Why a file was not stored to its end.
pub(super) enum Halt {
    /// The file is at fault: from a line on, or else as a whole.
    File { error: FormatError, unread_from: Option<usize> },
    /// The store or the embedder failed, as it would for any further file.
    Store { error: Error, unstored_from: usize },
}

pub(super) struct Outcome {
    pub given: Given,
    /// Whether no line was faulty.
    pub is_sound: bool,
    pub halt: Option<Halt>,
}

struct Import<'a, 'b> {
    memory: &'a Memory,
    options: &'a ImportOptions,
    tally: &'a mut Tally<'b>,
    /// The hashes of the ids that an earlier import of the file stored.
    seen: &'a HashSet<u64>,
    given: Given,
    batch: Batch,
    /// When a pipe's batch is stored, however small.
    deadline: Instant,
    /// The line from which on the file is not stored yet.
    unstored_from: usize,
    targets: HashMap<String, Target>,
    sessions: &'a mut HashMap<String, SessionNames>,
}

/// A collection that the file has records for.
struct Target {
    store: Store,
    planner: Planner,
    /// What each of the file's expired records superseded, so that its history closes over it.
    expired: HashMap<String, Option<String>>,
}

struct Store(Box<dyn Backend>);

impl StoredTurns for Store {
    type Error = Error;

    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        self.0.turns_of_sessions(name)
    }

    fn record(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.0.get(&[id])?.pop().flatten())
    }
}

fn target_of<'a>(
    targets: &'a mut HashMap<String, Target>,
    memory: &Memory,
    name: &str,
) -> &'a mut Target {
    targets.entry(name.into()).or_insert_with(|| {
        let (planner, expired) = Default::default();
        Target { store: Store(memory.backend.collection(name)), planner, expired }
    })
}

/// A record whose id's hash is in `seen`, and that the collection lacks, stays forgotten.
/// `sessions` has what earlier files have learnt of each collection's sessions.
pub(super) fn import_file(
    memory: &Memory,
    path: &Path,
    options: &ImportOptions,
    tally: &mut Tally<'_>,
    seen: &HashSet<u64>,
    sessions: &mut HashMap<String, SessionNames>,
) -> Outcome {
    let faulty_before = tally.report.faulty;
    let (given, batch, targets) = Default::default();
    let deadline = Instant::now() + BATCH_TIME;
    let mut import = Import {
        memory,
        options,
        tally,
        seen,
        given,
        batch,
        deadline,
        unstored_from: 1,
        targets,
        sessions,
    };
    let halt = import
        .run(path)
        .unwrap_or_else(|error| Some(Halt::Store { error, unstored_from: import.unstored_from }));
    for name in import.targets.keys() {
        import.sessions.get_mut(name).into_iter().for_each(SessionNames::end_file);
    }
    Outcome { is_sound: import.tally.report.faulty == faulty_before, given: import.given, halt }
}

impl Import<'_, '_> {
    /// Returns the fault of the file that ended it early, if any did.
    fn run(&mut self, path: &Path) -> Result<Option<Halt>> {
        let mut feed = match Feed::open(path, &self.options.read)? {
            Ok(feed) => feed,
            Err(error) => return Ok(Some(Halt::File { error, unread_from: None })),
        };
        loop {
            interruption::check()?;
            match feed.next(self.deadline) {
                Next::Entry(Ok(Entry::Record(found))) => self.take(found)?,
                Next::Entry(Ok(Entry::Bad { error, through })) => {
                    let also = through
                        .map(|line| format!(" (with all that follows, to the end of line {line})"));
                    self.tally.faulty(&format!("{error}{}", also.unwrap_or_default()));
                }
                Next::Entry(Ok(Entry::Omitted { what, line })) => self.tally.omitted(what, line),
                Next::Entry(Err(Stop { error, unread_from })) => {
                    self.store_batch()?;
                    return Ok(Some(Halt::File { error, unread_from: Some(unread_from) }));
                }
                Next::Due => {
                    let is_trickle = self.batch.records < TRICKLE;
                    self.store_batch()?;
                    if is_trickle {
                        self.memory.backend.end_import(false);
                    }
                    self.deadline = Instant::now() + BATCH_TIME;
                }
                Next::End => return self.store_batch().map(|()| None),
            }
        }
    }

    /// Puts a record into the batch, unless it has no place in the store.
    fn take(&mut self, mut found: FileRecord) -> Result<()> {
        let (memory, line) = (self.memory, found.line);
        let name = found.collection.take().unwrap_or_else(|| memory.collection_name().into());
        if let Err(cause) = check_collection_name(&name) {
            self.tally.faulty_line(line, cause);
            return Ok(());
        }
        if self.options.drop_vectors {
            (found.record.embeddings, found.record.chunks, found.model) = Default::default();
        }
        if !self.batch.takes(&name, found.model.as_deref()) {
            self.store_batch()?;
        }
        if self.batch.records == 0 {
            (self.unstored_from, self.deadline) = (line, Instant::now() + BATCH_TIME);
        }

        let (target, record) = (target_of(&mut self.targets, memory, &name), &mut found.record);
        if let Some(turn) = found.turn.take() {
            let sessions = self.sessions.entry(name.clone()).or_default();
            let corrections = sessions.name(record, &turn, &target.store)?;
            corrections.into_iter().for_each(|own| self.batch.correct(&name, own));
        }
        if let Some(older) = record.supersedes.as_ref().and_then(|id| target.expired.get(id)) {
            record.supersedes.clone_from(older);
        }
        if has_expired(record, clock_ms()) {
            target.expired.insert(found.record.id, found.record.supersedes);
            self.tally.omitted("a record that has expired", line);
            return Ok(());
        }
        target.expired.remove(&record.id);
        self.tally.saw_id(&name, &record.id, line);
        self.tally.read(&found, self.options.dry_run);
        if !self.batch.has_group(&name) {
            let space = target.store.0.space()?;
            let embeds = memory.vectors.embeds_for(&space);
            self.batch.add_group(Group {
                collection: name.clone(),
                space,
                embeds,
                records: Vec::new(),
            });
        }
        self.batch.push(&name, found);
        Ok(())
    }

    fn store_batch(&mut self) -> Result<()> {
        let (memory, batch) = (self.memory, std::mem::take(&mut self.batch));
        if batch.records == 0 {
            return Ok(());
        }
        let (mut groups, mut lines, mut takeovers) = (Vec::new(), Vec::new(), Vec::new());
        let (mut new_models, mut given, mut forgotten) = (Vec::new(), Given::default(), Vec::new());
        for Group { collection, space, records, .. } in batch.groups {
            let label = records.first().and_then(|first| first.model.clone());
            let target = target_of(&mut self.targets, memory, &collection);
            let plan = target.planner.plan(&*target.store.0, records, self.options, self.seen)?;
            given.extend(plan.given);
            forgotten.extend(plan.forgotten);
            if self.options.dry_run {
                self.tally.report.added += plan.added;
                self.tally.report.replaced += plan.replaced;
                self.tally.report.unchanged += plan.lines.len() - plan.added - plan.replaced;
                lines.extend(plan.lines);
                takeovers.extend(plan.takeovers);
            } else if !plan.steps.is_empty() {
                let model =
                    writing::model_of(&memory.vectors, &plan.steps, label.as_deref(), &space)
                        .map_err(|cause| self.naming(&collection, cause))?;
                new_models.extend(space.model.is_none().then(|| model.clone()));
                groups.push(ImportGroup { collection, model, steps: plan.steps });
                lines.extend(plan.lines);
                takeovers.extend(plan.takeovers);
            }
        }
        let faulty_before = self.tally.report.faulty;
        if !groups.is_empty() {
            writing::embed(&memory.vectors, &mut groups)?;
            writing::write(&*memory.backend, groups, &lines, self.tally)?;
        }
        self.tally.report.new_models.extend(new_models);
        self.tally.report.unchanged += batch.records - lines.len() - forgotten.len();
        forgotten.into_iter().for_each(|line| {
            self.tally.omitted("a record that was forgotten since its import", line)
        });
        // A record that the store refused must not pass for a forgotten one next time.
        if self.tally.report.faulty == faulty_before {
            self.given.extend(given);
        }
        takeovers.into_iter().for_each(|takeover| self.tally.took_over(takeover));
        self.tally.batch_is_stored();
        Ok(())
    }

    /// Adds the collection to an error, unless the caller has chosen that collection.
    fn naming(&self, collection: &str, cause: Error) -> Error {
        match self.options.read.routing {
            Routing::One => cause,
            _ => Error::File(format!("in the collection {collection:?}: {cause}").into()),
        }
    }
}
