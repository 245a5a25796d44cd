//! Seals, merges and verifies the saved index. Whichever process holds the lock does it for all.

use std::io;

use memlane_core::plumbing::LoadError;

use super::files::{Files, Lock};
use super::replica::{Replica, Standing};
use crate::error::Result;
use crate::local::database::Database;
use crate::progress::Progress;

pub(super) struct Builder<'a> {
    files: &'a Files,
    database: &'a Database,
    lock: &'a Lock,
    replica: Replica,
    /// How often the saved index was found unusable, and was thrown away.
    pub discards: usize,
}

impl<'a> Builder<'a> {
    pub fn new(files: &'a Files, database: &'a Database, lock: &'a Lock) -> Result<Self> {
        let mut builder = Self { files, database, lock, replica: Replica::empty()?, discards: 0 };
        match builder.replica.reload(files, database)? {
            None | Some(LoadError::Missing) => {}
            Some(fault) => builder.discard(fault)?,
        }
        Ok(builder)
    }

    /// Reads every byte, and discards the index unless all are right.
    pub fn verify(&mut self) -> Result<()> {
        if self.replica.index.view().verify_all() {
            Ok(())
        } else {
            self.discard(LoadError::Damaged)
        }
    }

    fn discard(&mut self, fault: LoadError) -> Result<()> {
        self.discards += 1;
        match fault {
            // Files that this process cannot open may be sound, and in use by others.
            LoadError::Unreadable(cause) => return Err(self.files.error(cause)),
            _ if self.discards > 2 => {
                return Err(self.files.error(io::Error::other("its files keep getting damaged")));
            }
            LoadError::Damaged => log::warn!("the index is damaged, and is built anew"),
            _ => {}
        }
        self.replica = Replica::empty()?;
        self.files.clear(self.lock)
    }

    /// Saves all changes so far as segments. That is quick, as they get no graphs.
    pub fn seal(&mut self) -> Result<()> {
        loop {
            let before = self.replica.watermark;
            match self.replica.advance(self.files, self.database)? {
                Standing::Unusable => self.discard(LoadError::Incompatible)?,
                Standing::Current(_) if self.replica.watermark == before => return Ok(()),
                Standing::Current(_) => return self.save(),
                Standing::Behind => self.save()?,
            }
        }
    }

    /// Seals, and runs every merge that is due. Merges build the graphs.
    pub fn seal_and_merge(&mut self, progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        self.seal()?;
        while self.replica.index.is_merge_due() {
            match self.replica.index.merge_once(&|share| progress(Progress::Indexing { share })) {
                Ok(()) => self.save()?,
                Err(fault) => self.discard(fault).and_then(|()| self.seal())?,
            }
        }
        Ok(())
    }

    /// Saves the segments, and then maps them, which frees their memory.
    fn save(&mut self) -> Result<()> {
        let Some(watermark) = self.replica.watermark else { return Ok(()) };
        self.files.save(&self.replica.index, watermark, self.lock)?;
        match self.files.load(&self.replica.index) {
            Ok(_) => Ok(()),
            Err(fault) => self.discard(fault).and_then(|()| self.seal()),
        }
    }
}
