//! The search index: a cache of the database that every process maps and catches up.

mod files;
mod replica;
mod upkeep;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

pub(crate) use files::Lock;
use files::{Files, Version};
use memlane_core::Snapshot;
use memlane_core::plumbing::IndexView;
use replica::{Replica, STRIDE, Step};
use upkeep::Upkeep;

use crate::database::{Database, Head};
use crate::{Progress, Result};

/// Changes that may go unsaved. Every new process has to apply them before it can search.
const TAIL: i64 = 256;

pub(crate) struct Index {
    files: Arc<Files>,
    database: Arc<Database>,
    /// With the manifest that it started from. `None` until the first search.
    replica: Mutex<Option<(Replica, Version)>>,
    background: Mutex<Option<JoinHandle<Result<()>>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn lag(files: &Files, seq: i64) -> i64 {
    // An index that is ahead belongs to another history, so it is as good as none.
    seq - files.mark().map(|mark| mark.position).filter(|&saved| saved <= seq).unwrap_or(0)
}

pub(crate) fn exists_in(store: &Path) -> bool {
    Files::new(store).version().is_some()
}

impl Index {
    pub fn new(store: &Path, database: Arc<Database>) -> Self {
        let files = Arc::new(Files::new(store));
        Self { files, database, replica: Mutex::default(), background: Mutex::default() }
    }

    /// Runs `read` on the store as it is now. If that meets damage, its outcome is dropped, and it
    /// runs again on an index built from the database.
    pub fn read<T>(&self, read: impl Fn(&Snapshot, &Head) -> Result<T>) -> Result<T> {
        let mut failures = 0;
        loop {
            // One repair is tried. After that it does without files, which nothing can damage.
            if let Some((snapshot, head)) = self.current(failures < 2)? {
                let outcome = read(snapshot.snapshot(), &head);
                if !snapshot.has_shown_damage() {
                    return outcome;
                }
            }
            *lock(&self.replica) = None;
            failures += 1;
            if failures == 1 {
                let _readers_can_do_without =
                    self.if_free(|upkeep| upkeep.verify().and_then(|_| upkeep.seal()));
            }
        }
    }

    fn if_free(&self, work: impl FnOnce(&mut Upkeep) -> Result<()>) -> Result<()> {
        let Some(held) = self.files.lock(false)? else { return Ok(()) };
        work(&mut Upkeep::new(&self.files, &self.database, &held)?)
    }

    /// `None` if the index turns out to be unusable.
    fn current(&self, trusts_files: bool) -> Result<Option<(IndexView, Head)>> {
        let mut slot = lock(&self.replica);
        let (head, version) = (self.database.head()?, self.files.version());
        // Taken out, so that a failure leaves nothing half updated.
        let (mut replica, version) = match slot.take() {
            Some((replica, _)) if !replica.engine.view().is_intact() => return Ok(None),
            Some(known) if known.1 == version => known,
            known if trusts_files => self.load(known.map(|known| known.0), &head)?,
            _ => (Replica::empty()?, version),
        };
        let is_current =
            replica.mark.is_some_and(|m| (m.commit, m.position) == (head.commit, head.commit.seq));
        let mut step = if is_current { Step::Current(head) } else { Step::Behind };
        loop {
            match step {
                Step::Behind => step = replica.step(&self.database)?,
                Step::Unusable => return Ok(None),
                Step::Current(head) => {
                    return Ok(Some((slot.insert((replica, version)).0.engine.view(), head)));
                }
            }
        }
    }

    /// Also takes up any work that a process left undone when it died.
    fn load(&self, known: Option<Replica>, head: &Head) -> Result<(Replica, Version)> {
        let (mut replica, mut version) =
            (known.map_or_else(Replica::empty, Ok)?, self.files.version());
        replica.reload(&self.files, &self.database)?;
        let is_broken = replica.mark.is_none() && version.is_some();
        if is_broken || head.commit.seq - replica.position() >= 2 * TAIL {
            let _readers_can_do_without = self.if_free(|upkeep| upkeep.seal());
            version = self.files.version();
            replica.reload(&self.files, &self.database)?;
        }
        if replica.engine.is_merge_due() {
            self.settle_in_background();
        }
        Ok((replica, version))
    }

    /// To be called after each write, with its last sequence number.
    pub fn note_write(&self, seq: i64) {
        if lag(&self.files, seq) >= TAIL {
            self.settle_in_background();
        }
    }

    fn settle_in_background(&self) {
        let mut background = lock(&self.background);
        if background.as_ref().is_some_and(|running| !running.is_finished()) {
            return;
        }
        let (files, database) = (self.files.clone(), self.database.clone());
        let work = move || {
            let Some(held) = files.lock(false)? else { return Ok(()) };
            let mut upkeep = Upkeep::new(&files, &database, &held)?;
            upkeep.settle(&|_| ())?;
            // Those who wrote during a long merge have left their changes to this process.
            if lag(&files, database.head()?.commit.seq) >= TAIL { upkeep.seal() } else { Ok(()) }
        };
        // Without a thread the store is only slower, and the next write tries again.
        *background = thread::Builder::new().name("memlane-index".into()).spawn(work).ok();
    }

    /// Waits for the background work, and says how it went.
    pub fn finish(&self) -> Result<()> {
        let running = lock(&self.background).take();
        let died = || Err(self.files.error(std::io::Error::other("its upkeep ended abruptly")));
        running.map_or(Ok(()), |running| running.join().unwrap_or_else(|_| died()))
    }

    pub fn lock(&self, waits: bool) -> Result<Option<Lock>> {
        self.files.lock(waits)
    }

    /// For a long run of writes: keeps the tail bounded, but leaves merging to the end.
    pub fn seal_strides(&self, seq: i64, held: &Lock) -> Result<()> {
        // Less than a stride, or each seal would leave a large segment and a small one.
        if lag(&self.files, seq) < STRIDE * 3 / 4 {
            return Ok(());
        }
        Upkeep::new(&self.files, &self.database, held)?.seal()
    }

    /// With `verifies`, it first reads every byte, and says whether all were right.
    pub fn settle(
        &self,
        verifies: bool,
        held: &Lock,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<bool> {
        let mut upkeep = Upkeep::new(&self.files, &self.database, held)?;
        let was_sound = !verifies || upkeep.verify()?;
        upkeep.settle(progress).map(|()| was_sound)
    }

    pub fn clear(&self, held: &Lock) -> Result<()> {
        *lock(&self.replica) = None;
        self.files.clear(held)
    }

    pub fn size_bytes(&self) -> u64 {
        self.files.size_bytes()
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        let _the_next_write_tries_again = self.finish();
    }
}
