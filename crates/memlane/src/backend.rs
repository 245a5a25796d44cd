//! What a [`Memory`](crate::Memory) asks of the place that keeps its records.
//!
//! A back end stores and finds. It embeds nothing and ranks nothing, and its sequence numbers, locks
//! and files stay its own.

use std::path::Path;

use memlane_core::plumbing::Candidates;
use memlane_core::{Filter, Query, Record, SearchOptions, SearchResult};

use crate::error::Result;
use crate::reports::{Check, Salvage, Stats};
use crate::space::Space;

/// Receives records one by one, each with the space that its vectors are in.
pub(crate) type Visitor<'a> = &'a mut dyn FnMut(&Space, Record) -> Result<()>;

/// What an import does with one record of its file.
#[allow(clippy::large_enum_variant, reason = "nearly all steps are records")]
pub(crate) enum ImportStep {
    /// Stores the record, unless the store has just the same.
    Put(Record),
    /// Moves the stored record with this id to the end of its session.
    Move(String),
}

/// How many records an import's batch changed.
#[derive(Default)]
pub(crate) struct Imported {
    pub added: usize,
    pub replaced: usize,
}

/// The records that a call is about.
pub(crate) enum Target<'a> {
    Ids(&'a [String]),
    Matching(&'a Filter),
}

/// Each write is whole or absent, and is on disk when it returns. Each read sees one moment.
pub(crate) trait Backend: Send + Sync {
    /// The store's vector space as it is now.
    fn space(&self) -> Result<Space>;

    /// Stores valid records whose vectors come from `model`, each in the place of any with its id.
    fn write(&self, model: &str, records: &[Record]) -> Result<()>;

    /// Stores one batch of an import. Indexing may be put off until [`Self::end_import`].
    fn import(&self, model: &str, steps: &[ImportStep]) -> Result<Imported>;

    /// Takes up the indexing that imports have put off, and with `waits` returns once it is done.
    fn end_import(&self, waits: bool);

    /// Forgets records, and says how many there were.
    fn forget(&self, target: Target<'_>) -> Result<usize>;

    /// The record for each id, with its vectors.
    fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>>;

    /// As [`Memory::list`](crate::Memory::list).
    fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>>;

    /// The session and the id of each record whose session is `name`, or `name`, a dash and more.
    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>>;

    /// Visits every record with its vectors, in the order of adding.
    fn scan(&self, visit: Visitor<'_>) -> Result<()>;

    /// Finds each branch's candidates, and lends them to `rank` while their facts can be read.
    /// `None` if the store is no longer in `space`, for which the query was embedded.
    fn candidates(
        &self,
        query: &Query,
        space: &Space,
        options: &SearchOptions,
        rank: &dyn Fn(&dyn Candidates) -> SearchResult,
    ) -> Result<Option<SearchResult>>;

    /// Counts the records and sessions, and measures the store.
    fn stats(&self) -> Result<Stats>;

    /// As [`Memory::check`](crate::Memory::check).
    fn check(&self) -> Result<Check>;

    /// Like [`Self::scan`], but goes on past damage.
    fn salvage(&self, visit: Visitor<'_>) -> Result<Salvage>;

    /// Copies the store into `folder`, as a local store.
    fn backup(&self, folder: &Path) -> Result<()>;

    /// Erases what was forgotten or replaced.
    fn compact(&self) -> Result<()>;

    /// Hands `embed` all records in batches, without their vectors, and then switches to `model`.
    fn reembed(
        &self,
        model: &str,
        embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
    ) -> Result<()>;

    /// Refuses a path that it would harm a store to open.
    fn check_safe_to_open(&self, path: &Path) -> Result<()>;

    /// Waits for any work in the background, and says how that went.
    fn finish(&self) -> Result<()>;
}
