//! Agent history in any known format, as a stream of records.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlane_core::{Metric, Record};

use crate::cleaned::{find_secrets, remove_binary};
use crate::detect::{self, Shape};
use crate::dimensions::Dimensions;
use crate::early_faults::EarlyFaults;
use crate::entry::{Entry, FileRecord, Stop};
use crate::error::{Cause, Fault, FormatError};
use crate::file_times::{FileTimes, Place};
use crate::format::Format;
use crate::ids::{DerivedIds, validate_as_named};
use crate::json_source::JsonSource;
use crate::native::Draft;
use crate::notes::Notes;
use crate::options::ReadOptions;
use crate::placement::Routing;
use crate::sessions::{Chat, ChatTurn, DerivedTurn, Turn};
use crate::source::{Item, Source};
use crate::table::Table;

/// The entries of a file, whose format it tells by the content. Records keep the file's order.
pub struct RecordReader {
    path: PathBuf,
    options: ReadOptions,
    /// What is still to be read; `None` at the file's end.
    source: Option<Box<dyn Source>>,
    ready: VecDeque<Result<Entry, Stop>>,
    /// Drafts from a doubtful time on, which wait for the rest of the file to decide it.
    held: Vec<Draft>,
    times: FileTimes<Draft>,
    dimensions: HashMap<Option<String>, Dimensions>,
    ids: DerivedIds,
    /// The ids that memlane 0.1 derived for records that now have others.
    former_ids: DerivedIds,
    /// By their collections and openings, the conversations whose last turns were faulty.
    faulty_chats: HashMap<(Option<String>, String), Vec<Arc<Chat>>>,
    /// `None` once the file has given a record.
    early_faults: Option<EarlyFaults>,
}

fn open_source(path: &Path, options: &ReadOptions) -> Result<Box<dyn Source>, Fault> {
    let (file, shape) = detect::open(path, options)?;
    Ok(match shape {
        Shape::Json(first) => Box::new(JsonSource::new(file, first, options.clone())),
        Shape::Table(layout) => Box::new(Table::new(file, layout)?),
        Shape::Notes => Box::new(Notes::new(file, path)?),
    })
}

impl RecordReader {
    /// Opens a file or a pipe.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, FormatError> {
        Ok(Self {
            source: Some(open_source(path, options).map_err(|fault| fault.in_file(path))?),
            path: path.to_owned(),
            options: options.clone(),
            ready: VecDeque::new(),
            held: Vec::new(),
            times: FileTimes::new(),
            dimensions: HashMap::new(),
            ids: DerivedIds::default(),
            former_ids: DerivedIds::default(),
            faulty_chats: HashMap::new(),
            early_faults: Some(EarlyFaults::default()),
        })
    }

    fn advance(&mut self, source: &mut dyn Source) -> Result<bool, Fault> {
        let mut items = Vec::new();
        let has_more = source.read(&mut items);
        for item in items {
            match item {
                Item::Draft(Draft { collection: Some(_), line, .. })
                    if !matches!(self.options.routing, Routing::AsExported) =>
                {
                    return Err(Cause::NamesCollection.at(line));
                }
                item => self.take(item),
            }
        }
        if has_more? {
            return Ok(true);
        }
        std::mem::replace(&mut self.times, FileTimes::new()).resolve(&mut self.held)?;
        self.release();
        let Some(faults) = &mut self.early_faults else { return Ok(false) };
        if let Some(fault) = faults.summary(source.format(), self.options.is_in_folder) {
            return Err(fault);
        }
        self.release_early_faults(source.format());
        let is_faulty = self.ready.iter().any(|entry| matches!(entry, Ok(Entry::Bad { .. })));
        if is_faulty { Ok(false) } else { Err(Cause::Empty("records").into()) }
    }

    fn take(&mut self, item: Item) {
        let (fault, through) = match item {
            Item::Omitted(what, line) => {
                return self.ready.push_back(Ok(Entry::Omitted { what, line }));
            }
            Item::Bad(fault, through) => (fault, through),
            Item::Draft(draft) => match self.hold(draft) {
                Ok(()) => return,
                Err(fault) => (fault, None),
            },
        };
        match &mut self.early_faults {
            Some(faults) => faults.hold(fault, through),
            None => {
                self.ready.push_back(Ok(Entry::Bad { error: fault.in_file(&self.path), through }))
            }
        }
    }

    fn release_early_faults(&mut self, format: Format) {
        if let Some(faults) = self.early_faults.take() {
            faults.release(format).for_each(|item| self.take(item));
        }
    }

    fn hold(&mut self, mut draft: Draft) -> Result<(), Fault> {
        let (line, record) = (draft.line, &mut draft.record);
        record.session_id = record.session_id.take().or_else(|| self.options.session.clone());
        self.options.labels.fill(&mut draft);
        let Record { id, role, session_id, .. } = &draft.record;
        if id.is_empty() && role.is_some() && session_id.is_some() && draft.time.is_none() {
            draft.turn = Some(ChatTurn(Turn::Loose));
        }
        let had_binary = remove_binary(&mut draft);
        let mut check = || {
            draft.collection = self.options.routing.collection_of(&draft)?;
            validate_as_named(&mut draft.record, self.options.metric)?;
            for vector in &draft.record.embeddings {
                self.dimensions.entry(draft.collection.clone()).or_default().check(vector, line)?;
            }
            let Some(time) = draft.time.take() else { return Ok(()) };
            let place = Place { index: self.held.len(), line };
            self.times.read(time, &mut draft, |draft| &mut draft.record.timestamp_ms, place)
        };
        let checked = check().map_err(|cause: Cause| cause.at(line));
        if let Some(ChatTurn(Turn::Derived(DerivedTurn { chat, after_faulty, .. }))) =
            &mut draft.turn
        {
            let key = (draft.collection.clone(), chat.opening.clone());
            match checked {
                Ok(()) => *after_faulty = self.faulty_chats.remove(&key).unwrap_or_default(),
                Err(_) => self.faulty_chats.entry(key).or_default().push(chat.clone()),
            }
        }
        checked?;
        self.release_early_faults(draft.format);
        let remarks = draft.remark.into_iter().chain(had_binary.then_some("binary data in a text"));
        self.ready.extend(remarks.map(|what| Ok(Entry::Omitted { what, line })));
        self.held.push(draft);
        if !self.times.is_in_doubt() {
            self.release();
        }
        Ok(())
    }

    fn release(&mut self) {
        for draft in self.held.drain(..) {
            let Draft {
                mut record,
                mut flat,
                line,
                model,
                turn,
                collection,
                format,
                mut former_id,
                ..
            } = draft;
            let (former, scope) = (draft.former.as_ref(), draft.scope.as_deref());
            self.ids.name(&mut record, &flat, former, scope, collection.as_deref());
            if let Some(mut old) = draft.former_self {
                old.record.session_id = old.record.session_id.or(self.options.session.clone());
                old.record.timestamp_ms = record.timestamp_ms;
                self.options.labels.fill(&mut old);
                self.former_ids.name(&mut old.record, &old.flat, old.former.as_ref(), None, None);
                former_id = Some(old.record.id);
            }
            // After the naming, so that a masked record takes the place of its unmasked self.
            let secrets = find_secrets(&mut record, &mut flat, self.options.redact);
            let found = FileRecord {
                record,
                line,
                model,
                turn,
                collection,
                flat,
                format,
                former_id,
                secrets,
            };
            self.ready.push_back(Ok(Entry::Record(found)));
        }
    }
}

impl Iterator for RecordReader {
    type Item = Result<Entry, Stop>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let mut source = self.source.take()?;
            match self.advance(&mut *source) {
                Ok(has_more) => self.source = has_more.then_some(source),
                Err(fault) => {
                    self.release_early_faults(source.format());
                    let error = fault.in_file(&self.path);
                    let first_held = self.held.first().map(|draft| draft.line);
                    let unread_from = first_held.or(error.line()).unwrap_or(1);
                    self.ready.push_back(Err(Stop { error, unread_from }));
                }
            }
        }
        self.ready.pop_front()
    }
}

/// Reads every record of a file, in its order, and checks each as a store with `metric` would.
/// The first fault ends it.
///
/// Every record comes back with an id. Records that share one are all returned; a store keeps the
/// last. Unknown keys become metadata, unless they look like a misspelling.
pub fn read_records(path: &Path, metric: Metric) -> Result<Vec<Record>, FormatError> {
    read_records_with(path, &ReadOptions { metric, ..ReadOptions::default() }, |_, _| ())
}

/// [`read_records`], telling `omitted` what it passes over and on which line.
pub fn read_records_with(
    path: &Path,
    options: &ReadOptions,
    mut omitted: impl FnMut(&'static str, usize),
) -> Result<Vec<Record>, FormatError> {
    let mut records = Vec::new();
    for entry in RecordReader::open(path, options)? {
        match entry {
            Ok(Entry::Record(found)) => records.push(found.record),
            Ok(Entry::Omitted { what, line }) => omitted(what, line),
            Ok(Entry::Bad { error, .. }) | Err(Stop { error, .. }) => return Err(error),
        }
    }
    Ok(records)
}
