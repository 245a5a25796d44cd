//! Agent history in any known format, as a stream of records.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlane_core::{Metric, Record};

use crate::detect::open_source;
use crate::dimensions::Dimensions;
use crate::encoding::Encoding;
use crate::error::{Cause, Fault, FormatError};
use crate::file_times::{FileTimes, Place};
use crate::ids::{DerivedIds, validate_as_named};
use crate::native::Draft;
use crate::sessions::{Chat, ChatTurn};
use crate::source::{Item, Source};
use crate::table::Column;
use crate::text_file::TextFile;

/// How a file is read.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// Vectors are checked as a store with this metric would.
    pub metric: Metric,
    /// The columns of a table whose names do not say what they hold.
    pub columns: Vec<Column>,
    /// The session of records that name none.
    pub session: Option<String>,
    /// The encoding of a file without a byte-order mark, if it is not UTF-8.
    pub encoding: Option<Encoding>,
}

/// One finding in a file.
#[derive(Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "nearly all entries are records")]
pub enum Entry {
    /// A valid record with an id, and the model that the file names for its vectors. With a
    /// `turn`, its session and id depend on what a store has: see [`crate::SessionNames`].
    Record { record: Record, line: usize, model: Option<String>, turn: Option<ChatTurn> },
    /// Something faulty. With `through`, all up to the end of that line was passed over with it.
    Bad { error: FormatError, through: Option<usize> },
    /// Something that has no text to keep, such as an image.
    Omitted { what: &'static str, line: usize },
}

/// A fault that ends the reading. No record from `unread_from` on has been given out.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Stop {
    pub error: FormatError,
    pub unread_from: usize,
}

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
    dimensions: Dimensions,
    ids: DerivedIds,
    /// By their openings, the conversations whose last turns were faulty.
    faulty_chats: HashMap<String, Vec<Arc<Chat>>>,
    is_empty: bool,
}

impl RecordReader {
    /// Opens a file or a pipe.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self, FormatError> {
        let source = TextFile::open(path, options.encoding)
            .and_then(|file| open_source(file, &options.columns, options.session.clone()));
        Ok(Self {
            source: Some(source.map_err(|fault| fault.in_file(path))?),
            path: path.to_owned(),
            options: options.clone(),
            ready: VecDeque::new(),
            held: Vec::new(),
            times: FileTimes::new(),
            dimensions: Dimensions::default(),
            ids: DerivedIds::default(),
            faulty_chats: HashMap::new(),
            is_empty: true,
        })
    }

    fn advance(&mut self, source: &mut dyn Source) -> Result<bool, Fault> {
        let mut items = Vec::new();
        let has_more = source.read(&mut items);
        for item in items {
            self.is_empty &= matches!(item, Item::Omitted(..));
            let (fault, through) = match item {
                Item::Omitted(what, line) => {
                    self.ready.push_back(Ok(Entry::Omitted { what, line }));
                    continue;
                }
                Item::Bad(fault, through) => (fault, through),
                Item::Draft(draft) => match self.hold(draft) {
                    Ok(()) => continue,
                    Err(fault) => (fault, None),
                },
            };
            self.ready.push_back(Ok(Entry::Bad { error: fault.in_file(&self.path), through }));
        }
        if !has_more? {
            std::mem::replace(&mut self.times, FileTimes::new()).resolve(&mut self.held)?;
            self.release();
            return if self.is_empty { Err(Cause::Empty("records").into()) } else { Ok(false) };
        }
        Ok(true)
    }

    fn hold(&mut self, mut draft: Draft) -> Result<(), Fault> {
        let (line, record) = (draft.line, &mut draft.record);
        record.session_id = record.session_id.take().or_else(|| self.options.session.clone());
        let mut check = || {
            validate_as_named(&mut draft.record, self.options.metric)?;
            let vectors = &draft.record.embeddings;
            vectors.iter().try_for_each(|vector| self.dimensions.check(vector, line))?;
            let Some(time) = draft.time.take() else { return Ok(()) };
            let place = Place { index: self.held.len(), line };
            self.times.read(time, &mut draft, |draft| &mut draft.record.timestamp_ms, place)
        };
        let checked = check().map_err(|cause: Cause| cause.at(line));
        if let Some(ChatTurn { chat, after_faulty, .. }) = &mut draft.turn {
            match checked {
                Ok(()) => {
                    *after_faulty = self.faulty_chats.remove(&chat.opening).unwrap_or_default()
                }
                Err(_) => {
                    self.faulty_chats.entry(chat.opening.clone()).or_default().push(chat.clone())
                }
            }
        }
        checked?;
        self.held.push(draft);
        if !self.times.is_in_doubt() {
            self.release();
        }
        Ok(())
    }

    fn release(&mut self) {
        for Draft { mut record, line, model, scope, turn, .. } in self.held.drain(..) {
            self.ids.name(&mut record, scope.as_deref());
            self.ready.push_back(Ok(Entry::Record { record, line, model, turn }));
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
            Ok(Entry::Record { record, .. }) => records.push(record),
            Ok(Entry::Omitted { what, line }) => omitted(what, line),
            Ok(Entry::Bad { error, .. }) | Err(Stop { error, .. }) => return Err(error),
        }
    }
    Ok(records)
}
