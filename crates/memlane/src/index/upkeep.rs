//! Brings the saved index up to date. Whichever process holds the lock does it for all.

use super::files::{Files, Lock};
use super::replica::{Replica, Step};
use crate::database::Database;
use crate::{Progress, Result};

pub(super) struct Upkeep<'a> {
    files: &'a Files,
    database: &'a Database,
    lock: &'a Lock,
    replica: Replica,
    has_rebuilt: bool,
}

impl<'a> Upkeep<'a> {
    pub fn new(files: &'a Files, database: &'a Database, lock: &'a Lock) -> Result<Self> {
        let mut replica = Replica::empty()?;
        replica.reload(files, database)?;
        Ok(Self { files, database, lock, replica, has_rebuilt: false })
    }

    /// Reads every byte, and discards the index unless all are right. Says whether they were.
    pub fn verify(&mut self) -> Result<bool> {
        let is_sound = match self.replica.mark {
            Some(_) => self.replica.engine.view().verify_all(),
            None => self.files.version().is_none(),
        };
        if !is_sound {
            self.discard()?;
        }
        Ok(is_sound)
    }

    fn discard(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.has_rebuilt, true) {
            return Err(self.files.error(std::io::Error::other("its files keep getting damaged")));
        }
        self.replica = Replica::empty()?;
        self.files.clear(self.lock)
    }

    /// Saves all changes so far as segments. That is quick, as they get no graphs.
    pub fn seal(&mut self) -> Result<()> {
        loop {
            let before = self.replica.mark;
            match self.replica.step(self.database)? {
                Step::Unusable => self.discard()?,
                Step::Behind => self.save()?,
                Step::Current(_) if self.replica.mark == before => return Ok(()),
                Step::Current(_) => return self.save(),
            }
        }
    }

    /// Seals, and runs every merge that is due. Merges build the graphs.
    pub fn settle(&mut self, progress: &(dyn Fn(Progress) + Sync)) -> Result<()> {
        self.seal()?;
        while self.replica.engine.is_merge_due() {
            if self
                .replica
                .engine
                .merge_once(&|share| progress(Progress::Indexing { share }))
                .is_ok()
            {
                self.save()?;
            } else {
                self.discard().and_then(|()| self.seal())?;
            }
        }
        Ok(())
    }

    /// Afterwards the segments are mapped, which frees their memory.
    fn save(&mut self) -> Result<()> {
        let Some(mark) = self.replica.mark else { return Ok(()) };
        self.files.save(&self.replica.engine, mark, self.lock)?;
        self.replica.mark = self.files.load(&self.replica.engine);
        if self.replica.mark.is_none() {
            self.discard().and_then(|()| self.seal())?;
        }
        Ok(())
    }
}
