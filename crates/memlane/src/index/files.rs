//! The folder of index files. Only the holder of its lock changes it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memlane_core::plumbing::SavedIndex;
use memlane_embed::{create_private_dir, create_private_file};

use crate::database::Commit;
use crate::{Error, Result};

const MANIFEST: &str = "manifest";
const LOCK: &str = "lock";

/// How far an index has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark {
    /// It has applied the changes up to this sequence number...
    pub position: i64,
    /// ...as the store had them at this commit.
    pub commit: Commit,
}

impl Mark {
    fn from_note([position, seq, token]: [i64; 3]) -> Self {
        Self { position, commit: Commit { seq, token } }
    }
}

/// Changes whenever the manifest is replaced. `None` if there is none.
pub(super) type Version = Option<(SystemTime, u64)>;

/// The system frees it if its holder dies.
pub(crate) struct Lock(#[allow(dead_code, reason = "it is held until it is closed")] File);

pub(super) struct Files(PathBuf);

fn segment_name(name: u64) -> String {
    format!("{name:016x}.segment")
}

impl Files {
    pub fn new(store: &Path) -> Self {
        Self(store.join("memlane.index"))
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::io(&self.0)(cause)
    }

    /// `None` if another holds it, and `waits` is false.
    pub fn lock(&self, waits: bool) -> Result<Option<Lock>> {
        let file =
            create_private_dir(&self.0).and_then(|()| create_private_file(&self.0.join(LOCK)));
        let file = file.map_err(|cause| self.error(cause))?;
        match if waits { file.lock().map_err(TryLockError::Error) } else { file.try_lock() } {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(self.error(cause)),
        }
    }

    pub fn version(&self) -> Version {
        let file = fs::metadata(self.0.join(MANIFEST)).ok()?;
        #[cfg(unix)]
        let identity = std::os::unix::fs::MetadataExt::ino(&file);
        #[cfg(not(unix))]
        let identity = file.len();
        Some((file.modified().ok()?, identity))
    }

    fn open(&self, name: &str) -> Option<File> {
        File::open(self.0.join(name)).ok()
    }

    pub fn mark(&self) -> Option<Mark> {
        SavedIndex::stamp_of(self.open(MANIFEST)?).ok().map(Mark::from_note)
    }

    /// `None` if a file is missing or damaged.
    pub fn load(&self, engine: &SavedIndex) -> Option<Mark> {
        loop {
            let version = self.version();
            let note = engine
                .load(self.open(MANIFEST)?, |name| File::open(self.0.join(segment_name(name))))
                .ok();
            // A merge may have taken segments away after their manifest was opened.
            if note.is_some() || self.version() == version {
                return note.map(Mark::from_note);
            }
        }
    }

    /// Readers see the old manifest with all its segments, or the new one.
    pub fn save(&self, engine: &SavedIndex, mark: Mark, _: &Lock) -> Result<()> {
        let (draft, created) = (self.0.join("manifest.new"), std::cell::RefCell::new(Vec::new()));
        let create = |path: PathBuf| {
            created.borrow_mut().push(path.clone());
            create_private_file(&path)
        };
        let note = [mark.position, mark.commit.seq, mark.commit.token];
        let saved = create(draft.clone())
            .and_then(|file| {
                engine.save(file, note, |name| create(self.0.join(segment_name(name))))
            })
            .and_then(|names| fs::rename(&draft, self.0.join(MANIFEST)).map(|()| names));
        match saved {
            Ok(names) => {
                let kept = names.into_iter().map(segment_name).chain([MANIFEST.into()]);
                // Windows keeps a file that is mapped, and the next save tries again.
                let _ = self.remove_all_but(&Vec::from_iter(kept));
                Ok(())
            }
            Err(cause) => {
                // On a full disk, the database needs the room more.
                created.take().iter().for_each(|path| drop(fs::remove_file(path)));
                Err(self.error(cause))
            }
        }
    }

    pub fn clear(&self, _: &Lock) -> Result<()> {
        self.remove_all_but(&[]).map_err(|cause| self.error(cause))
    }

    fn remove_all_but(&self, kept: &[String]) -> io::Result<()> {
        let is_kept =
            |name: &std::ffi::OsStr| name == LOCK || kept.iter().any(|own| name == &**own);
        let files = fs::read_dir(&self.0)?.flatten().filter(|file| !is_kept(&file.file_name()));
        let outcomes = Vec::from_iter(files.map(|file| fs::remove_file(file.path())));
        outcomes.into_iter().collect()
    }

    pub fn size_bytes(&self) -> u64 {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }
}
