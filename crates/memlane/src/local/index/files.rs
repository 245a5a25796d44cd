//! The folder of index files. Only the holder of its lock changes it.
//!
//! Each layout has a folder of its own, so that two releases can share a store. Every such folder's
//! name starts with [`FOLDER`], and it has a file [`LOCK`]: by that, one release can empty another's.

use std::cell::RefCell;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use memlane_core::plumbing::{Layout, LoadError, SavedIndex, Stamp};
use memlane_embed::{create_private_dir, create_private_file};

use crate::error::{Error, Result};
use crate::local::database::{Commit, sync_folder};

const FOLDER: &str = "memlane.index";
const MANIFEST: &str = "manifest";
const LOCK: &str = "lock";

/// How much of the database an index holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Watermark {
    /// The sequence number of the last change that the index has applied.
    pub seq: i64,
    /// The database's latest commit at the time when that change was read.
    pub commit: Commit,
}

impl Watermark {
    fn from_stamp([seq, commit_seq, token]: Stamp) -> Self {
        Self { seq, commit: Commit { seq: commit_seq, token } }
    }
}

/// Changes whenever the manifest is replaced. `None` if there is no manifest.
pub(super) type Version = Option<(SystemTime, u64)>;

/// The right to change the folder. The system frees it if its holder dies.
pub(super) struct Lock(#[allow(dead_code, reason = "it is held until it is closed")] File);

#[derive(Clone, PartialEq)]
pub(super) struct Files(PathBuf);

fn segment_name(name: u64) -> String {
    format!("{name:016x}.segment")
}

impl Files {
    pub fn new(store: &Path, layout: Layout) -> Self {
        Self(store.join(match layout {
            Layout { arrays: 1, analyser: 1 } => FOLDER.into(),
            Layout { arrays, analyser } => format!("{FOLDER}-{arrays}-{analyser}"),
        }))
    }

    /// The index folders in a store, those of other releases included.
    pub fn of_every_layout(store: &Path) -> io::Result<Vec<Self>> {
        let entries = fs::read_dir(store)?.collect::<io::Result<Vec<_>>>()?.into_iter();
        let indexes = entries.filter(|entry| {
            let name = entry.file_name();
            let layout = name.to_str().and_then(|name| name.strip_prefix(FOLDER));
            layout.is_some_and(|rest| rest.chars().all(|c| c == '-' || c.is_ascii_digit()))
        });
        Ok(indexes.map(|entry| Self(entry.path())).collect())
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::io(&self.0)(cause)
    }

    /// Takes the folder's lock, or is [`Error::Busy`] at once.
    pub fn lock(&self) -> Result<Lock> {
        let file =
            create_private_dir(&self.0).and_then(|()| create_private_file(&self.0.join(LOCK)));
        let file = file.map_err(|cause| self.error(cause))?;
        match file.try_lock() {
            Ok(()) => Ok(Lock(file)),
            Err(TryLockError::WouldBlock) => Err(Error::Busy),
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

    fn manifest(&self) -> Result<File, LoadError> {
        File::open(self.0.join(MANIFEST)).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => LoadError::Missing,
            _ => LoadError::Unreadable(cause),
        })
    }

    /// How many of the sequence numbers up to `seq` the saved index lacks.
    pub fn lag(&self, seq: i64) -> i64 {
        let saved = self.manifest().and_then(SavedIndex::stamp_of).map(Watermark::from_stamp);
        // An index that is ahead belongs to another history, so it is as good as none.
        seq - saved.ok().map(|saved| saved.seq).filter(|&saved| saved <= seq).unwrap_or(0)
    }

    pub fn load(&self, index: &SavedIndex) -> Result<Watermark, LoadError> {
        loop {
            let version = self.version();
            match index.load(self.manifest()?, |name| File::open(self.0.join(segment_name(name)))) {
                // A merge may take segments away after their manifest was opened.
                Err(_) if self.version() != version => {}
                Err(LoadError::Missing) => return Err(LoadError::Damaged),
                outcome => return outcome.map(Watermark::from_stamp),
            }
        }
    }

    /// Publishes `index`. Readers see the old manifest with all its segments, or the new one.
    pub fn save(&self, index: &SavedIndex, watermark: Watermark, _: &Lock) -> Result<()> {
        let (draft, created) = (self.0.join("manifest.new"), RefCell::new(Vec::new()));
        let create = |path: PathBuf| {
            created.borrow_mut().push(path.clone());
            create_private_file(&path)
        };
        let stamp = [watermark.seq, watermark.commit.seq, watermark.commit.token];
        let saved = create(draft.clone())
            .and_then(|file| {
                index.save(file, stamp, |name| create(self.0.join(segment_name(name))))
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

    /// Removes the index for good: no power cut brings its texts back.
    pub fn clear(&self, _: &Lock) -> Result<()> {
        self.remove_all_but(&[]).and_then(|()| sync_folder(&self.0)).map_err(|e| self.error(e))
    }

    fn remove_all_but(&self, kept: &[String]) -> io::Result<()> {
        let remove = |entry: io::Result<fs::DirEntry>| match entry?.path() {
            path if path.ends_with(LOCK) || kept.iter().any(|name| path.ends_with(name)) => Ok(()),
            path if path.is_dir() => fs::remove_dir_all(path),
            path => fs::remove_file(path),
        };
        // One file that stays must not keep the others.
        fs::read_dir(&self.0)?.map(remove).fold(Ok(()), Result::and)
    }

    pub fn size_bytes(&self) -> u64 {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }
}
