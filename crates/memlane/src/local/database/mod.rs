//! The truth: SQLite in WAL mode. No SQL stands outside this module.

mod backup;
mod connect;
mod files;
mod reading;
mod rebuilding;
mod row;
mod salvage;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) use connect::FORMAT;
pub(crate) use files::{exists_in, sync_folder};
pub(crate) use reading::Changes;
use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};
pub(crate) use writing::Write;

use crate::error::{Error, Result};
use crate::patience::Patience;
use crate::space::Space;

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
    identity: Option<files::Identity>,
    /// Whether an empty file is a new store, and not one that has lost its records.
    may_be_new: bool,
    pub patience: Patience,
    /// Set once the write-ahead log is known to be on disk. It stays while a connection is open.
    has_log: OnceLock<()>,
    /// Each caller takes a connection of its own, so that no read waits for a write.
    idle: Mutex<Vec<Connection>>,
}

impl Database {
    pub fn open(folder: &Path, create: bool, may_be_new: bool, patience: Patience) -> Result<Self> {
        let path = files::locate(folder, create)?;
        let (identity, has_log) = (files::identity_of(&path), OnceLock::new());
        let database =
            Self { path, identity, may_be_new, patience, has_log, idle: Mutex::default() };
        database.for_reading(|_| Ok(())).map(|()| database)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn patiently<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.patience.wait_for("another writer of the store", attempt)
    }

    /// Begins a transaction, and reads `first` in it: a deferred one takes its lock only then.
    fn begin<'a, T>(
        &self,
        connection: &'a Connection,
        behavior: TransactionBehavior,
        first: impl Fn(&Connection) -> Result<T>,
    ) -> Result<(Transaction<'a>, T)> {
        self.patiently(|| {
            let transaction = Transaction::new_unchecked(connection, behavior)?;
            first(&transaction).map(|found| (transaction, found))
        })
    }

    fn take_connection(&self) -> Result<Connection> {
        // SQLite would go on writing to a file that no longer has a name.
        if files::identity_of(&self.path) != self.identity {
            return Err(Error::Replaced(self.path.clone()));
        }
        let spare = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        spare.map_or_else(|| self.patiently(|| connect::writable(&self.path, self.may_be_new)), Ok)
    }

    fn lend<T>(&self, connection: Connection, work: impl FnOnce(&Connection) -> T) -> T {
        let outcome = work(&connection);
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
        outcome
    }

    fn for_writing<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.lend(self.take_connection()?, |connection| {
            if self.has_log.get().is_none() {
                // An earlier process may have failed halfway through starting the log. And SQLite
                // ignores a failure to sync the log's name, without which a power cut loses the log.
                self.patiently(|| connect::start_log(connection))?;
                sync_folder(self.folder()).map_err(Error::io(self.folder()))?;
                self.has_log.get_or_init(|| ());
            }
            work(connection)
        })
    }

    /// Reads need no room and no right to write, though SQLite's usual connections need both.
    fn for_reading<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        match self.take_connection() {
            Ok(connection) => self.lend(connection, work),
            // This connection is not kept, as it would miss later writes, or hinder them.
            Err(cause @ (Error::Database(_) | Error::DiskFull)) => {
                let before = files::modified(&self.path);
                let opened = self.patiently(|| connect::read_only(&self.path));
                let (connection, takes_locks) = opened.map_err(|_| cause)?;
                let outcome = work(&connection);
                match takes_locks || files::modified(&self.path) == before {
                    true => outcome,
                    false => Err(Error::Database("it changed during the read; try again".into())),
                }
            }
            Err(other) => Err(other),
        }
    }
}

/// An error of SQLite's, whose own words say too little.
#[derive(Debug, thiserror::Error)]
#[error("{0}; {1}")]
struct WithHint(#[source] rusqlite::Error, &'static str);

#[doc(hidden)]
impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DatabaseBusy), _) => Self::Busy,
            (Some(ErrorCode::DiskFull), _) => Self::DiskFull,
            (Some(ErrorCode::SystemIoFailure), _) => {
                Self::Database(WithHint(error, "the disk may be full").into())
            }
            (Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen), _) => Self::Database(
                WithHint(error, "check that this user may write its folder and files").into(),
            ),
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (_, rusqlite::Error::InvalidColumnType(..) | rusqlite::Error::Utf8Error(..)) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Database(error.into()),
        }
    }
}
