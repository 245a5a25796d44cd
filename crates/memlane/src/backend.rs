//! What a [`Memory`](crate::Memory) asks of the place that keeps its records.
//!
//! A back end stores and finds. It embeds nothing and ranks nothing, and its sequence numbers, locks
//! and files stay its own. Each one stands for a single collection, and reaches another only through
//! the methods that say so.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::Path;

use memlane_core::plumbing::{Candidates, Condition};
use memlane_core::{Filter, Query, Record, Scalar, SearchOptions, SearchResult};

use crate::error::Result;
use crate::remember_options::RememberOptions;
use crate::reports::{Check, Collection, Exported, Remembered, Stats};
use crate::space::Space;

/// Receives records one by one, each after the name and the space of its collection.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&str, &Space, Record) -> Result<()>;

/// Which records are listed, and in what order.
pub(crate) struct Listing<'a> {
    pub condition: Condition,
    /// Keeps to one session, and follows its times instead of the order of adding.
    pub session: Option<&'a str>,
    pub order: Order<'a>,
    pub with_vectors: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Order<'a> {
    /// Forwards, from the start or from behind the record with this id.
    After(Option<&'a str>),
    Backwards,
}

impl Listing<'_> {
    /// All that pass `condition`, in the order of adding and without their vectors.
    pub fn new(condition: Condition) -> Self {
        Self { condition, session: None, order: Order::After(None), with_vectors: false }
    }
}

/// What an import does with one record of its file.
#[allow(clippy::large_enum_variant, reason = "nearly all steps are records")]
pub(crate) enum ImportStep {
    /// Stores the record, unless the collection has just the same.
    Put(Record),
    /// The same, but it takes the place in lists of the one that had its id.
    PutInPlace(Record),
    /// Moves the stored record with this id to the end of its session.
    Move(String),
}

/// The part of an import's batch that goes to one collection.
pub(crate) struct ImportGroup {
    pub collection: String,
    /// The model that the records' vectors come from.
    pub model: String,
    pub steps: Vec<ImportStep>,
}

/// How many records an import's batch changed.
#[derive(Default)]
pub(crate) struct Imported {
    pub added: usize,
    pub replaced: usize,
}

/// What a collection remembers of a file that it has imported.
pub(crate) struct ImportedFile {
    /// Tells the file from all others. The names of a folder's files share their start.
    pub name: Vec<u8>,
    /// Differs once the file has changed. It is empty if the file was not read in full.
    pub version: String,
    /// The hashes of its records' ids. One of them that the collection lacks was forgotten.
    pub seen: Vec<u64>,
    /// The ids of the records that last only as long as the file has their texts. None has a space.
    pub mirrored: Vec<String>,
}

/// An [`ImportedFile`] without its lists.
pub(crate) struct FileSummary {
    pub name: Vec<u8>,
    pub version: String,
    pub has_records: bool,
    pub is_mirrored: bool,
}

/// Each write is whole or absent, and is on disk when it returns. Each read sees one moment. No
/// read returns an expired record unless its condition lets one pass.
pub(crate) trait Backend: Send + Sync {
    /// The collection's vector space as it is now. It has no model if the collection does not exist.
    fn space(&self) -> Result<Space>;

    /// The space for which to embed a query. It may be out of date, which [`Self::candidates`] tells.
    fn likely_space(&self) -> Result<Space> {
        self.space()
    }

    /// Stores valid records whose vectors come from `model`, each in the place of any with its id.
    /// If the options ask for unique ones, a record that has a [twin](Self::twin_of) is left out.
    fn write(
        &self,
        model: &str,
        records: &[Record],
        options: &RememberOptions,
    ) -> Result<Vec<Remembered>>;

    /// Changes the stored record `before` into `after`, and says so; unless it has changed meanwhile.
    fn update(&self, model: &str, before: &Record, after: &Record) -> Result<bool>;

    /// Forgets the records that pass `condition`, among `ids` if those are given, and all that they
    /// superseded. Says how many there were.
    fn forget(&self, ids: Option<&[String]>, condition: Condition) -> Result<usize>;

    /// The record for each id, with its vectors.
    fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>>;

    /// As [`Memory::history`](crate::Memory::history).
    fn history(&self, id: &str) -> Result<Vec<Record>>;

    /// The id of a current record that has the text and the labels of `record`.
    fn twin_of(&self, record: &Record) -> Result<Option<String>>;

    /// Visits each record of `listing`, until `visit` has had enough.
    fn list(
        &self,
        listing: &Listing<'_>,
        visit: &mut dyn FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()>;

    /// The number of records that pass `filter` and are current at `now_ms`.
    fn count(&self, filter: &Filter, now_ms: i64) -> Result<usize>;

    /// The keys that differ from `key` at most in case and punctuation, and have one of `values`.
    fn spellings(&self, key: &str, values: &[Scalar]) -> Result<BTreeSet<String>>;

    /// The session and the id of each record whose session is `name`, or `name`, a dash and more.
    /// They come session by session, each in its order.
    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>>;

    /// The imported files whose names start with `prefix`. A collection drops them all once
    /// its last record is forgotten.
    fn imported_files(&self, prefix: &[u8]) -> Result<Vec<FileSummary>>;

    /// All that is known of one imported file.
    fn imported_file(&self, name: &[u8]) -> Result<Option<ImportedFile>>;

    /// Remembers `files` in the place of any with their names, and no longer those that are `gone`.
    /// Forgets the records that one of them mirrored and that no file mirrors now, and counts them.
    fn note_files(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize>;

    /// How many records [`Self::note_files`] would forget.
    fn count_outdated(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize>;

    /// Finds each branch's candidates, and lends them to `rank` while their facts can be read.
    /// `None` if the collection is no longer in `space`, for which the query was embedded.
    fn candidates(
        &self,
        query: &Query,
        space: &Space,
        options: &SearchOptions,
        rank: &dyn Fn(&dyn Candidates) -> memlane_core::Result<SearchResult>,
    ) -> Result<Option<SearchResult>>;

    /// Finds and ranks the candidates of many queries, at one moment.
    fn search_batch(
        &self,
        queries: &[Query],
        space: &Space,
        options: &SearchOptions,
    ) -> Result<Option<Vec<SearchResult>>>;

    /// Counts the collection's records and sessions, and measures the store.
    fn stats(&self) -> Result<Stats>;

    /// Hands `embed` all records in batches, without their vectors, and then switches to `model`.
    fn reembed(
        &self,
        model: &str,
        embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
    ) -> Result<()>;

    /// Removes the collection, and counts its records; `None` if it does not exist.
    fn drop_collection(&self) -> Result<Option<usize>>;

    /// As [`Memory::spread`](crate::Memory::spread).
    fn spread(&self, shards: &[&str]) -> Result<()>;

    // The rest concerns the whole store.

    /// The back end of another collection in the same store.
    fn collection(&self, name: &str) -> Box<dyn Backend>;

    /// The store's collections, in the order of their names.
    fn collections(&self) -> Result<Vec<Collection>>;

    /// Visits the records that pass `condition`, with their vectors: this collection's, or those of `all`.
    fn scan(&self, condition: Condition, all: bool, visit: Visitor<'_>) -> Result<()>;

    /// Like [`Self::scan`] of every record, expired ones too, but goes on past damage.
    fn salvage(&self, all: bool, visit: Visitor<'_>) -> Result<Exported>;

    /// Stores one batch of an import. Indexing may be put off until [`Self::end_import`].
    fn import(&self, groups: &[ImportGroup]) -> Result<Imported>;

    /// Takes up the indexing that imports have put off, and with `waits` returns once it is done.
    fn end_import(&self, waits: bool);

    /// As [`Memory::check`](crate::Memory::check).
    fn check(&self) -> Result<Check>;

    /// Copies the store into `folder`, as a local store.
    fn backup(&self, folder: &Path) -> Result<()>;

    /// Erases what was forgotten, replaced or dropped, and what has expired.
    fn compact(&self) -> Result<()>;

    /// Refuses a path that it would harm a store to open.
    fn check_safe_to_open(&self, path: &Path) -> Result<()>;

    /// Waits for any work in the background, and says how that went.
    fn finish(&self) -> Result<()>;
}
