//! Moving records to another store, or onto more servers.

use super::Memory;
use crate::copying;
use crate::error::{Error, Result, shown};
use crate::progress::Progress;
use crate::reports::Copied;

impl Memory {
    /// Copies the whole store, as it is at one moment, into the store of `other`: every collection that
    /// has records, with their vectors and histories. Either store may be a folder or a database.
    ///
    /// Nothing is embedded, and nothing is removed. A record takes the place of any with its id. Run
    /// again, after a failure or later on, it stores only what is missing or has changed.
    ///
    #[doc = example!()]
    /// memory.collection("ada")?.remember(Record::new("I prefer tea"))?;
    /// let other = Memory::open(folder.path().join("other"))?;
    /// assert_eq!(memory.copy_to(&other)?.added, 1);
    /// assert_eq!(memory.copy_to(&other)?.unchanged, 1);
    #[doc = example!(end)]
    pub fn copy_to(&self, other: &Self) -> Result<Copied> {
        self.copy(other, true)
    }

    /// [`Self::copy_to`] for this collection alone. It keeps its name.
    ///
    #[doc = example!()]
    /// memory.collection("ada")?.remember(Record::new("I prefer tea"))?;
    /// let other = Memory::open(folder.path().join("other"))?;
    /// assert_eq!(memory.collection("bob")?.copy_collection_to(&other)?.added, 0);
    #[doc = example!(end)]
    pub fn copy_collection_to(&self, other: &Self) -> Result<Copied> {
        self.copy(other, false)
    }

    fn copy(&self, other: &Self, all: bool) -> Result<Copied> {
        if self.folder == other.folder {
            return Err(Error::Url(format!("cannot copy {} onto itself", shown(&self.folder))));
        }
        let progress = |done| (self.progress)(Progress::Copying { done });
        let copied = copying::copy(&*self.backend, &*other.backend, all, &progress);
        // After a failure, the indexes are left to the copy that finishes.
        copied.inspect(|_| other.backend.end_import(true))
    }

    /// Spreads this collection of a PostgreSQL store over the servers with these URLs, as hash
    /// partitions. Its records move there, and its writers wait meanwhile. After a failure, call it again.
    ///
    /// From then on, a write of several records is atomic only on each shard.
    ///
    /// ```no_run
    /// let memory = memlane::Memory::open("postgres://coordinator/memory")?;
    /// memory.spread(&["postgres://shard1/memory", "postgres://shard2/memory"])?;
    /// # Ok::<(), memlane::Error>(())
    /// ```
    pub fn spread(&self, shards: &[impl AsRef<str>]) -> Result<()> {
        self.backend.spread(&Vec::from_iter(shards.iter().map(AsRef::as_ref)))
    }
}
