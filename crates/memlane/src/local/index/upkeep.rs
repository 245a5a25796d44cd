//! The one owner of the saved indexes. Others say what has happened, and it decides what follows.
//!
//! | after | a collection's index is |
//! |---|---|
//! | a write | sealed and merged in the background, once [`TAIL`] changes are unsaved |
//! | a batch of an import | sealed by the stride, and merged when the import ends |
//! | a reader's load | sealed at once if it is unusable or far behind; merged in the background if due |
//! | damage in a search | verified, and rebuilt at once |
//! | `check`, `compact`, `reembed`, `drop` | verified or erased, and then built in full |
//!
//! Only the last row waits for the lock. Elsewhere its holder does the work, or the next writer will.
//! A collection with fewer than [`TAIL`] changes has no files at all.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use memlane_core::plumbing::LoadError;

use super::builder::Builder;
use super::files::{Files, Lock};
use super::replica::STRIDE;
use crate::error::{Error, Result};
use crate::local::database::Database;
use crate::locking::guard;
use crate::progress::Reporter;

/// How many changes may go unsaved. Every new process has to apply them before it can search.
const TAIL: i64 = 256;

pub(crate) struct Upkeep {
    database: Arc<Database>,
    progress: Reporter,
    queue: Arc<Mutex<Queue>>,
    /// The one thread that works through the queue, however many collections there are.
    background: Mutex<Option<JoinHandle<Result<()>>>>,
    import: Mutex<Import>,
}

#[derive(Default)]
struct Queue {
    /// The collections to look at, and whether each is known to have a merge due.
    waiting: BTreeMap<String, bool>,
    has_worker: bool,
}

#[derive(Default)]
struct Import {
    /// The collections whose upkeep is put off.
    pending: BTreeSet<String>,
    /// The lock of the first of them, so that nobody merges what is about to grow again.
    held: Option<(String, Lock)>,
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

fn has_long_tail(files: &Files, database: &Database) -> bool {
    database.head(&files.collection).is_ok_and(|head| files.lag(head.commit.seq) >= TAIL)
}

fn work_through(queue: &Mutex<Queue>, database: &Database) -> Result<()> {
    let mut outcome = Ok(());
    loop {
        let next = {
            let mut queue = guard(queue);
            queue.has_worker = !queue.waiting.is_empty();
            queue.waiting.pop_first()
        };
        let Some((collection, is_merge_due)) = next else { return outcome };
        let files = Files::new(database.folder(), &collection);
        if is_merge_due || has_long_tail(&files, database) {
            outcome = outcome.and(if_free(&files, database, |builder| {
                builder.seal_and_merge(&|_| ())?;
                // Those who wrote during a long merge have left their changes to this process.
                if has_long_tail(&files, database) { builder.seal() } else { Ok(()) }
            }));
        }
    }
}

impl Upkeep {
    pub(super) fn new(database: Arc<Database>, progress: Reporter) -> Self {
        let (queue, background, import) = Default::default();
        Self { database, progress, queue, background, import }
    }

    fn files(&self, collection: &str) -> Files {
        Files::new(self.database.folder(), collection)
    }

    /// `seq` is the write's last sequence number.
    pub fn after_write(&self, collection: &str, seq: i64) {
        if seq >= TAIL && self.files(collection).lag(seq) >= TAIL {
            self.enqueue(collection, false);
        }
    }

    pub fn after_import_batch(&self, collection: &str, seq: i64) {
        let files = self.files(collection);
        let lag = files.lag(seq);
        if lag < TAIL {
            return;
        }
        let mut import = guard(&self.import);
        import.pending.insert(collection.into());
        import.held = import.held.take().or_else(|| Some((collection.into(), files.lock().ok()?)));
        // Less than a stride, or each seal would leave a large segment and a small one.
        if let Some((_, lock)) = import.held.as_ref().filter(|held| held.0 == collection)
            && lag >= STRIDE * 3 / 4
        {
            let builder = Builder::new(&files, &self.database, lock);
            let _ = builder.and_then(|mut builder| builder.seal()).inspect_err(warn_unsaved);
        }
    }

    pub fn after_import(&self, waits: bool) {
        let Import { pending, held } = std::mem::take(&mut *guard(&self.import));
        drop(held);
        for collection in pending {
            let merge = |builder: &mut Builder| builder.seal_and_merge(&*self.progress);
            match waits {
                true => _ = if_free(&self.files(&collection), &self.database, merge),
                false => self.enqueue(&collection, true),
            }
        }
    }

    /// Takes up any work that a process left undone when it died. `lag` is how many changes the
    /// loaded index lacks. Says whether it is worth loading again.
    pub(super) fn after_load(&self, files: &Files, fault: Option<LoadError>, lag: i64) -> bool {
        match fault {
            Some(LoadError::Unreadable(cause)) => {
                log::warn!("searching without the saved index: {}", files.error(cause));
                false
            }
            None | Some(LoadError::Missing) if lag < 2 * TAIL => false,
            _ => if_free(files, &self.database, |builder| builder.seal()).is_ok(),
        }
    }

    pub(super) fn after_damage(&self, files: &Files) {
        if files.version().is_some() {
            let repair = |builder: &mut Builder| builder.verify().and_then(|()| builder.seal());
            let _searches_can_do_without = if_free(files, &self.database, repair);
        }
    }

    pub(super) fn enqueue(&self, collection: &str, is_merge_due: bool) {
        let mut queue = guard(&self.queue);
        *queue.waiting.entry(collection.into()).or_default() |= is_merge_due;
        if !queue.has_worker {
            let (shared, database) = (self.queue.clone(), self.database.clone());
            let thread = thread::Builder::new().name("memlane-index".into());
            let started = thread.spawn(move || work_through(&shared, &database));
            queue.has_worker = started.is_ok();
            let warn = |cause| warn_unsaved(&self.files(collection).error(cause));
            *guard(&self.background) = started.map_err(warn).ok();
        }
    }

    /// Brings a collection's index up to date, and says whether it had to be built anew. With
    /// `verifies`, it first reads every byte.
    pub fn build(&self, collection: &str, verifies: bool) -> Result<bool> {
        let files = self.files(collection);
        if files.version().is_none() && !has_long_tail(&files, &self.database) {
            return Ok(false);
        }
        let lock = self.wait_for(&files)?;
        let mut builder = Builder::new(&files, &self.database, &lock)?;
        if verifies {
            builder.verify()?;
        }
        builder.seal_and_merge(&*self.progress).map(|()| builder.discards > 0)
    }

    /// Removes a dropped collection's index, with its folder.
    pub fn remove(&self, collection: &str) -> Result<()> {
        let files = self.files(collection);
        if files.exists() { files.remove(&self.wait_for(&files)?) } else { Ok(()) }
    }

    /// Empties every index in the store, those of other releases too.
    pub fn erase_all(&self) -> Result<()> {
        let folder = self.database.folder();
        let every_index = Files::all_in(folder).map_err(Error::io(folder))?;
        // One index that stays must not keep the others.
        every_index
            .iter()
            .map(|files| files.clear(&self.wait_for(files)?))
            .fold(Ok(()), Result::and)
    }

    /// Removes the index of format 1, which no release can use once the store has been migrated.
    pub fn after_migration(&self) {
        let files = Files::of_format_1(self.database.folder());
        if files.exists() {
            let _the_next_opening_tries_again = files.lock().and_then(|lock| files.remove(&lock));
        }
    }

    /// Waits for the background work, and says how it went.
    pub fn finish(&self) -> Result<()> {
        let died = |_| {
            Err(Error::io(self.database.folder())(io::Error::other(
                "the upkeep of its index ended abruptly",
            )))
        };
        let running = guard(&self.background).take();
        running.map_or(Ok(()), |running| running.join().unwrap_or_else(died))
    }

    fn wait_for(&self, files: &Files) -> Result<Lock> {
        self.database.patience.wait_for("an import or a merge to finish", || files.lock())
    }
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        let _a_failure_was_logged = self.finish();
    }
}
