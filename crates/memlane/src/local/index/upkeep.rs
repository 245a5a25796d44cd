//! The one owner of the saved index. Others say what has happened, and it decides what follows.
//!
//! | after | the index is |
//! |---|---|
//! | a write | sealed and merged in the background, once [`TAIL`] changes are unsaved |
//! | a batch of an import | sealed by the stride, and merged when the import ends |
//! | a reader's load | sealed at once if it is unusable or far behind; merged in the background if due |
//! | damage in a search | verified, and rebuilt at once |
//! | `check`, `compact`, `reembed` | verified or cleared, and then built in full |
//!
//! Only the last row waits for the lock. Elsewhere its holder does the work, or the next writer will.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use memlane_core::plumbing::LoadError;

use super::builder::Builder;
use super::files::{Files, Lock};
use super::replica::STRIDE;
use crate::error::{Error, Result};
use crate::local::database::Database;
use crate::progress::Reporter;

/// How many changes may go unsaved. Every new process has to apply them before it can search.
const TAIL: i64 = 256;

pub(crate) struct Upkeep {
    files: Files,
    database: Arc<Database>,
    progress: Reporter,
    background: Mutex<Option<JoinHandle<Result<()>>>>,
    /// Held during an import, so that nobody merges what is about to grow again.
    import_lock: Mutex<Option<Lock>>,
}

fn guard<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn warn_unsaved(error: &Error) {
    log::warn!("every record is stored, but the index could not be saved: {error}");
}

/// Runs `work` unless another holds the lock. A failure loses no record, so it is only a warning.
fn if_free(
    files: &Files,
    database: &Database,
    work: impl FnOnce(&mut Builder) -> Result<()>,
) -> Result<()> {
    match files.lock() {
        Err(Error::Busy) => Ok(()),
        lock => lock.and_then(|lock| work(&mut Builder::new(files, database, &lock)?)),
    }
    .inspect_err(warn_unsaved)
}

impl Upkeep {
    pub(super) fn new(files: Files, database: Arc<Database>, progress: Reporter) -> Self {
        Self { files, database, progress, background: None.into(), import_lock: None.into() }
    }

    /// `seq` is the write's last sequence number.
    pub fn after_write(&self, seq: i64) {
        if self.files.lag(seq) >= TAIL {
            self.merge_in_background();
        }
    }

    pub fn after_import_batch(&self, seq: i64) {
        let mut held = guard(&self.import_lock);
        *held = held.take().or_else(|| self.files.lock().ok());
        // Less than a stride, or each seal would leave a large segment and a small one.
        if let Some(lock) = held.as_ref().filter(|_| self.files.lag(seq) >= STRIDE * 3 / 4) {
            let _ = self.builder(lock).and_then(|mut own| own.seal()).inspect_err(warn_unsaved);
        }
    }

    pub fn after_import(&self, waits: bool) {
        let held = guard(&self.import_lock).take();
        if let Some(lock) = held.filter(|_| waits) {
            // A failure comes up again in the background, which reports it.
            let _ = self.builder(&lock).and_then(|mut own| own.seal_and_merge(&*self.progress));
        }
        if let Ok(head) = self.database.head() {
            self.after_write(head.commit.seq);
        }
    }

    /// Takes up any work that a process left undone when it died. `lag` is how many changes the
    /// loaded index lacks. Says whether it is worth loading again.
    pub(super) fn after_load(&self, fault: Option<LoadError>, lag: i64) -> bool {
        match fault {
            Some(LoadError::Unreadable(cause)) => {
                log::warn!("searching without the saved index: {}", self.files.error(cause));
                false
            }
            None | Some(LoadError::Missing) if lag < 2 * TAIL => false,
            _ => if_free(&self.files, &self.database, |builder| builder.seal()).is_ok(),
        }
    }

    pub(super) fn after_damage(&self) {
        let _searches_can_do_without = if_free(&self.files, &self.database, |builder| {
            builder.verify().and_then(|()| builder.seal())
        });
    }

    pub(super) fn merge_in_background(&self) {
        let mut background = guard(&self.background);
        if background.as_ref().is_some_and(|running| !running.is_finished()) {
            return;
        }
        let (files, database) = (self.files.clone(), self.database.clone());
        let work = move || {
            if_free(&files, &database, |builder| {
                builder.seal_and_merge(&|_| ())?;
                // Those who wrote during a long merge have left their changes to this process.
                if files.lag(database.head()?.commit.seq) >= TAIL { builder.seal() } else { Ok(()) }
            })
        };
        let started = thread::Builder::new().name("memlane-index".into()).spawn(work);
        *background = started.map_err(|cause| warn_unsaved(&self.files.error(cause))).ok();
    }

    /// Reads every byte of the index, brings it up to date, and says whether it had to be rebuilt.
    pub fn check(&self) -> Result<bool> {
        let lock = self.wait_for(&self.files)?;
        let mut builder = self.builder(&lock)?;
        builder.verify()?;
        builder.seal_and_merge(&*self.progress).map(|()| builder.discards > 0)
    }

    /// Runs `change`, which says whether it has made every index useless. If so, all are removed,
    /// those of other releases too; `between` runs in the room that this frees; and ours is built anew.
    pub fn rebuild_after(
        &self,
        change: impl FnOnce() -> Result<bool>,
        between: impl FnOnce() -> Result<()>,
    ) -> Result<bool> {
        let lock = self.wait_for(&self.files)?;
        if !change()? {
            return Ok(false);
        }
        self.files.clear(&lock)?;
        let folder = self.database.folder();
        let layouts = Files::of_every_layout(folder).map_err(Error::io(folder))?;
        for other in layouts.iter().filter(|&files| *files != self.files) {
            other.clear(&self.wait_for(other)?)?;
        }
        between()?;
        self.builder(&lock)?.seal_and_merge(&*self.progress).map(|()| true)
    }

    /// Waits for the background work, and says how it went.
    pub fn finish(&self) -> Result<()> {
        let died = |_| Err(self.files.error(io::Error::other("its upkeep ended abruptly")));
        let running = guard(&self.background).take();
        running.map_or(Ok(()), |running| running.join().unwrap_or_else(died))
    }

    fn wait_for(&self, files: &Files) -> Result<Lock> {
        self.database.patience.wait_for("an import or a merge to finish", || files.lock())
    }

    fn builder<'a>(&'a self, lock: &'a Lock) -> Result<Builder<'a>> {
        Builder::new(&self.files, &self.database, lock)
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        let _a_failure_was_logged = self.finish();
    }
}
