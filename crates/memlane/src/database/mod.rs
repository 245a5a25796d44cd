//! The truth: SQLite in WAL mode. No SQL stands outside this module.

mod open;
mod reading;
mod rebuilding;
mod row;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub(crate) use open::FORMAT;
pub(crate) use reading::Changes;
use rusqlite::{Connection, ErrorCode};
pub(crate) use writing::Write;

use crate::vectors::Space;
use crate::{Error, Result};

/// Names a moment in one store's history. A restored backup that then goes another way reaches the
/// same sequence numbers, but not the same tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Commit {
    pub seq: i64,
    pub token: i64,
}

/// The store's latest state.
#[derive(Debug, Clone)]
pub(crate) struct Head {
    pub commit: Commit,
    pub space: Space,
}

pub(crate) struct Database {
    path: PathBuf,
    identity: Option<[u64; 2]>,
    idle: Mutex<Vec<Connection>>,
}

fn identity_of(path: &Path) -> Option<[u64; 2]> {
    #[cfg(unix)]
    use std::os::unix::fs::MetadataExt;
    #[cfg(unix)]
    return path.metadata().ok().map(|file| [file.dev(), file.ino()]);
    // Other systems do not let an open file be removed.
    #[cfg(not(unix))]
    return path.exists().then_some([0; 2]);
}

impl Database {
    pub fn open(folder: &Path, create: bool) -> Result<Self> {
        let path = open::locate(folder, create)?;
        Ok(Self {
            identity: identity_of(&path),
            idle: Mutex::new(vec![open::connect(&path)?]),
            path,
        })
    }

    /// With its log.
    pub fn size_bytes(&self) -> u64 {
        let files = [self.path.clone(), self.path.with_extension("db-wal")];
        files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Each caller gets a connection of its own, so that no read waits for a write.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        // SQLite would go on writing to a file that no longer has a name.
        if identity_of(&self.path) != self.identity {
            return Err(Error::Replaced(self.path.clone()));
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut connection = spare.map_or_else(|| open::connect(&self.path), Ok)?;
        let outcome = work(&mut connection);
        idle().push(connection);
        outcome
    }
}

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DatabaseBusy), _) => Self::Busy,
            (Some(ErrorCode::DiskFull), _) => Self::DiskFull,
            (Some(ErrorCode::SystemIoFailure), _) => {
                Self::Database(format!("{error}; the disk may be full").into())
            }
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (_, rusqlite::Error::InvalidColumnType(..) | rusqlite::Error::Utf8Error(..)) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Database(error.into()),
        }
    }
}
