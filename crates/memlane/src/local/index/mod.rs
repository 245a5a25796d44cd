//! The search index: a cache of the database that every process maps and catches up.

mod builder;
mod files;
mod replica;
mod upkeep;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use files::{Files, Version, Watermark};
use memlane_core::plumbing::{IndexView, Layout};
use replica::{Replica, Standing};
use upkeep::Upkeep;

use crate::error::Result;
use crate::local::database::{Database, Head};
use crate::progress::Reporter;

pub(crate) struct Index {
    files: Files,
    database: Arc<Database>,
    pub upkeep: Upkeep,
    /// This process's replica, and the manifest that it started from. `None` until the first search.
    replica: Mutex<Option<(Replica, Version)>>,
}

pub(crate) fn exists_in(store: &Path) -> bool {
    Files::new(store, Layout::CURRENT).version().is_some()
}

impl Index {
    pub fn new(database: Arc<Database>, progress: Reporter) -> Self {
        let files = Files::new(database.folder(), Layout::CURRENT);
        let upkeep = Upkeep::new(files.clone(), database.clone(), progress);
        Self { files, database, upkeep, replica: Mutex::default() }
    }

    /// Runs `read` on the store as it is now. If that meets damage, its outcome is dropped, and it
    /// runs again on an index built from the database.
    pub fn read<T>(&self, read: impl Fn(&IndexView, &Head) -> Result<T>) -> Result<T> {
        let mut failures = 0;
        loop {
            // One repair is tried. After that it does without files, which nothing can damage.
            if let Some((view, head)) = self.current(failures < 2)? {
                let outcome = read(&view, &head);
                if !view.has_shown_damage() {
                    return outcome;
                }
            }
            self.unload();
            failures += 1;
            if failures == 1 {
                self.upkeep.after_damage();
            }
        }
    }

    /// Lets go of the mapped files, so that the system can free those that were removed.
    pub fn unload(&self) {
        *self.replica.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// The index with every change so far applied; `None` if it turns out to be unusable.
    fn current(&self, trusts_files: bool) -> Result<Option<(IndexView, Head)>> {
        let head = self.database.head()?;
        let mut slot = self.replica.lock().unwrap_or_else(PoisonError::into_inner);
        let version = self.files.version();
        // The replica is taken out, so that a failure leaves nothing half updated.
        let (mut replica, version) = match slot.take() {
            Some((replica, _)) if !replica.index.view().is_intact() => return Ok(None),
            Some(known) if known.1 == version => known,
            known if trusts_files => self.load(known.map(|known| known.0), &head)?,
            _ => (Replica::empty()?, version),
        };
        let latest = Watermark { seq: head.commit.seq, commit: head.commit };
        let is_current = replica.watermark == Some(latest);
        let mut standing = if is_current { Standing::Current(head) } else { Standing::Behind };
        loop {
            match standing {
                Standing::Behind => standing = replica.advance(&self.database)?,
                Standing::Unusable => return Ok(None),
                Standing::Current(head) => {
                    return Ok(Some((slot.insert((replica, version)).0.index.view(), head)));
                }
            }
        }
    }

    /// Maps the saved index. Segments that the `known` replica has mapped already are kept.
    fn load(&self, known: Option<Replica>, head: &Head) -> Result<(Replica, Version)> {
        let mut version = self.files.version();
        let mut replica = known.map_or_else(Replica::empty, Ok)?;
        let fault = replica.reload(&self.files, &self.database)?;
        if self.upkeep.after_load(fault, head.commit.seq - replica.seq()) {
            version = self.files.version();
            replica.reload(&self.files, &self.database)?;
        }
        if replica.index.is_merge_due() {
            self.upkeep.merge_in_background();
        }
        Ok((replica, version))
    }

    /// The size of the index files on disk, those of other releases included.
    pub fn size_bytes(&self) -> u64 {
        Files::of_every_layout(self.database.folder()).iter().flatten().map(Files::size_bytes).sum()
    }
}
