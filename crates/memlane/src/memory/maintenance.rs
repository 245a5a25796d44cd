//! Looking after a store as a whole.

use std::path::Path;

use super::Memory;
use crate::address::refuse_url;
use crate::embedder::Embedder;
use crate::error::Result;
use crate::home::expand_home;
use crate::progress::Progress;
use crate::reports::{Check, Stats};
use crate::vectors::Vectors;

impl Memory {
    /// The collection's size and settings.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("hello").with_session("s1"))?;
    /// let stats = memory.stats()?;
    /// assert_eq!((stats.records, stats.sessions), (1, 1));
    #[doc = example!(end)]
    pub fn stats(&self) -> Result<Stats> {
        self.backend.stats()
    }

    /// Reads every record and every byte of the index, in the whole store. It mends a damaged index, and reports a
    /// damaged database as an error.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("hello"))?;
    /// let check = memory.check()?;
    /// assert_eq!((check.records, check.rebuilt_index), (1, false));
    #[doc = example!(end)]
    pub fn check(&self) -> Result<Check> {
        self.backend.check()
    }

    /// Makes `folder` a copy of the whole store as it is at one moment, while reads and writes go on. A
    /// folder that holds a store is refused. The copy builds its index when it is first searched.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("hello"))?;
    /// memory.backup(folder.path().join("monday"))?;
    /// assert_eq!(Memory::open(folder.path().join("monday"))?.stats()?.records, 1);
    #[doc = example!(end)]
    pub fn backup(&self, folder: impl AsRef<Path>) -> Result<()> {
        refuse_url(folder.as_ref())?;
        self.backend.backup(&expand_home(folder.as_ref())?)
    }

    /// Rewrites the whole store. Afterwards nothing that was forgotten, replaced, dropped or has
    /// expired is in any of its files. Other writers wait while the database is rewritten.
    ///
    #[doc = example!()]
    /// let id = memory.remember(Record::new("The door code is 4711"))?;
    /// memory.forget(&id)?;
    /// memory.compact()?;
    #[doc = example!(end)]
    pub fn compact(&self) -> Result<()> {
        self.backend.compact()
    }

    /// Gives every record vectors from `embedder`, which the collection uses from then on.
    ///
    /// The collection stays as it is, and in use, until all are ready. After a failure or an
    /// interruption, the next call goes on where this one stopped.
    ///
    #[doc = example!()]
    /// # let mut memory = memory;
    /// memory.remember(Record::new("hello").with_embedding([0.6, 0.8]))?;
    /// // `Embedder::MiniLm` would replace the vectors; this drops them.
    /// memory.reembed(&Embedder::None)?;
    /// assert_eq!(memory.stats()?.dimensions, None);
    #[doc = example!(end)]
    pub fn reembed(&mut self, embedder: &Embedder) -> Result<()> {
        let (model, stats) = (embedder.model(&*self.progress)?, self.stats()?);
        let total = stats.records + stats.superseded;
        let (vectors, mut done) = (Vectors::new(Some(embedder), self.progress.clone())?, 0);
        let outcome = self.backend.reembed(&model, &mut |records| {
            done += records.len();
            vectors.fill(&model, records)?;
            (self.progress)(Progress::Embedding { done, total: total.max(done) });
            Ok(())
        });
        // The model may have changed even if the new index could not be saved.
        if outcome.is_ok() || self.backend.space().is_ok_and(|now| now.model == Some(model)) {
            self.vectors = vectors;
        }
        outcome
    }
}
