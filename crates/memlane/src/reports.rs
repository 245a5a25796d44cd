//! What a store says about itself.

use memlane_core::{Record, Scalar};

/// The size and settings of a collection.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of current records.
    pub records: usize,
    /// The number of superseded records, which are kept as history.
    pub superseded: usize,
    /// The number of distinct sessions.
    pub sessions: usize,
    /// The version of the store's format.
    pub format: i64,
    /// Where the collection's vectors come from, or `none`. The first record decides it.
    pub model: Option<String>,
    /// The length of the collection's vectors, once it has one.
    pub dimensions: Option<usize>,
    /// The size on disk of the database that all collections share, its write-ahead log included. On
    /// PostgreSQL, that of the store's tables.
    pub database_bytes: u64,
    /// The size of the collection's index files on disk. On PostgreSQL, that of the whole store's indexes.
    pub index_bytes: u64,
}

/// What [`Memory::check`](crate::Memory::check) found in a store whose database is sound.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The number of records that it read.
    pub records: usize,
    /// Whether the index was damaged or out of step, and has been built anew.
    pub rebuilt_index: bool,
}

/// One of a store's collections.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collection {
    /// The collection's name.
    pub name: String,
    /// The number of its current records.
    pub records: usize,
}

/// A conversation or run, as far as its records pass a filter.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Session {
    /// The `session_id` of its records.
    pub id: String,
    /// The number of its records.
    pub records: usize,
    /// The time of its earliest record, if any is dated.
    pub first_ms: Option<i64>,
    /// The time of its latest record, if any is dated.
    pub last_ms: Option<i64>,
}

/// What [`Memory::remember_with`](crate::Memory::remember_with) has done.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Remembered {
    /// The id of the record that now has the text.
    pub id: String,
    /// Whether nothing was stored, as a current record had this text and these labels.
    pub was_known: bool,
    /// The record that had this id before.
    pub replaced: Option<Record>,
}

/// Records that a filter leaves out only because they spell a key or a value in another way.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NearMiss {
    /// The metadata key as they have it, such as `User Id` for `user_id`.
    pub key: String,
    /// The value as they have it, such as the text `1007.0` for the number 1007.
    pub value: Scalar,
    /// The number of these records.
    pub records: usize,
}

/// What [`Memory::export_with`](crate::Memory::export_with) got out of a store.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// The number of records that it wrote out.
    pub records: usize,
    /// The number of records that a salvage knows of, but could not read.
    pub lost: usize,
    /// Whether the damage hides how many records there were, so that more than `lost` may be missing.
    pub may_have_lost_more: bool,
}

/// What [`Memory::copy_to`](crate::Memory::copy_to) has done.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Copied {
    /// The number of collections that had records.
    pub collections: usize,
    /// The number of records that the other store lacked.
    pub added: usize,
    /// The number of records that it had in another form.
    pub replaced: usize,
    /// The number of records that it had already.
    pub unchanged: usize,
}
