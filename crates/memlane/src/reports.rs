//! What a store says about itself.

/// The size and settings of a store.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The number of records.
    pub records: usize,
    /// The number of distinct sessions.
    pub sessions: usize,
    /// The version of the store's format.
    pub format: i64,
    /// Where the store's vectors come from, or `none`. The first record decides it.
    pub model: Option<String>,
    /// The length of the store's vectors, once it has one.
    pub dimensions: Option<usize>,
    /// The database's size on disk, its write-ahead log included.
    pub database_bytes: u64,
    /// The size of the index files on disk.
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

/// What [`Memory::salvage`](crate::Memory::salvage) got out of a store.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "`lost` says whether the export is whole"]
pub struct Salvage {
    /// The number of records that it wrote out.
    pub records: usize,
    /// The number of records that it knows of, but could not read.
    pub lost: usize,
    /// Whether the damage hides how many records there were, so that more than `lost` may be missing.
    pub may_have_lost_more: bool,
}
