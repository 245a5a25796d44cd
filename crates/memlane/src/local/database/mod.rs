//! The truth: SQLite in WAL mode. No SQL stands outside this module.

mod backup;
mod connect;
mod files;
mod format;
mod idle;
mod imported_files;
mod listing;
mod lookup_keys;
mod narrowing;
mod reading;
mod rebuilding;
mod row;
mod salvage;
mod whole;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use connect::{Damage, Locking};
pub(crate) use files::{exists_in, sync_folder};
use format::FORMAT;
use idle::Idle;
use memlane_core::plumbing::clock_ms;
pub(crate) use reading::{Changes, Moment};
use rusqlite::TransactionBehavior::{self, Deferred, Immediate};
use rusqlite::{Connection, ErrorCode, ffi};
use writing::Transaction;
pub(crate) use writing::Write;

use crate::error::{Error, Result};
use crate::forking::{NoFork, keep_from_children};
use crate::interruption;
use crate::patience::Patience;
use crate::space::Space;

/// Names a moment in one collection's history. A restored backup that then goes another way reaches the
/// same sequence numbers, but not the same tokens.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Commit {
    pub seq: i64,
    pub token: i64,
}

/// A collection's latest state.
#[derive(Debug, Clone, Default)]
pub(crate) struct Head {
    /// The collection's number; 0 if it does not exist.
    pub collection: i64,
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
    idle: Arc<Idle>,
}

impl Drop for Database {
    fn drop(&mut self) {
        let _no_fork = NoFork::new();
        self.idle.close_all();
    }
}

impl Database {
    pub fn open(folder: &Path, create: bool, may_be_new: bool, patience: Patience) -> Result<Self> {
        let (_no_fork, idle) = (NoFork::new(), keep_from_children(Idle::default()));
        let path = files::locate(folder, create)?;
        let (identity, has_log) = (files::identity_of(&path), OnceLock::new());
        Ok(Self { path, identity, may_be_new, patience, has_log, idle })
    }

    /// Migrates an older format, and says whether the store has today's. If not, it can still be read.
    pub fn upgrade(&self) -> Result<bool> {
        let warn = |cause: &Error| {
            log::warn!("the store keeps its older format, in which it can only be read: {cause}");
        };
        // Taking a connection for writing is what migrates.
        Ok(self.format()? == FORMAT || self.for_writing(|_| Ok(())).inspect_err(warn).is_ok())
    }

    /// The collection's latest state.
    pub fn head(&self, name: &str) -> Result<Head> {
        // Every search asks, and one statement needs no transaction.
        self.for_reading(|connection| self.patiently(|| reading::head(connection, name)))
    }

    /// Runs `work` on a collection as it is at one moment.
    pub fn read<T>(&self, name: &str, work: impl FnOnce(&Moment) -> Result<T>) -> Result<T> {
        self.for_reading(|connection| {
            let (moment, head) =
                self.begin(connection, Deferred, |own| reading::head(own, name))?;
            work(&Moment { connection: &moment, head, now_ms: clock_ms() })
        })
    }

    /// Runs `work` as the only writer. Its changes are on disk, whole, when this returns.
    pub fn transact<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        self.for_writing(|connection| {
            let (open, found) = self.begin(connection, Immediate, format::number)?;
            // A later release may have migrated the store since this connection was made.
            if found != FORMAT {
                return Err(Error::NewerFormat {
                    folder: self.folder().into(),
                    found,
                    supported: FORMAT,
                });
            }
            let outcome = work(&Transaction { connection: &open, now_ms: clock_ms() })?;
            interruption::check()?;
            Ok(open.commit().map(|()| outcome)?)
        })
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
    ) -> Result<(rusqlite::Transaction<'a>, T)> {
        self.patiently(|| {
            let transaction = rusqlite::Transaction::new_unchecked(connection, behavior)?;
            first(&transaction).map(|found| (transaction, found))
        })
    }

    /// A connection for reads and writes, and the store's format.
    fn take_connection(&self) -> Result<(Connection, i64)> {
        // SQLite would go on writing to a file that no longer has a name.
        if files::identity_of(&self.path) != self.identity {
            return Err(Error::Replaced(self.path.clone()));
        }
        let spare = self.idle.take();
        let connect = || self.patiently(|| connect::writable(&self.path, self.may_be_new));
        spare.map_or_else(connect, |spare| Ok((spare, FORMAT)))
    }

    fn lend<T>(&self, connection: Connection, work: impl FnOnce(&Connection) -> T) -> T {
        let outcome = work(&connection);
        self.idle.put(connection);
        outcome
    }

    fn for_writing<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let _no_fork = NoFork::new();
        let (connection, found) = self.take_connection()?;
        if self.has_log.get().is_none() || found < FORMAT {
            // An earlier process may have failed halfway through starting the log. And SQLite
            // ignores a failure to sync the log's name, without which a power cut loses the log.
            self.patiently(|| connect::start_log(&connection))?;
            sync_folder(self.folder()).map_err(Error::io(self.folder()))?;
        }
        if found < FORMAT {
            self.patiently(|| format::bring_up_to_date(&connection, &self.path))?;
        }
        self.has_log.get_or_init(|| ());
        self.lend(connection, work)
    }

    /// Reads need no room and no right to write, though SQLite's usual connections need both.
    fn for_reading<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.for_reading_with(Damage::Fails, work)
    }

    fn for_reading_with<T>(
        &self,
        damage: Damage,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let _no_fork = NoFork::new();
        // A writable connection to an older format stays open, so that the reader can take locks.
        let writable = match self.take_connection() {
            Ok((connection, FORMAT)) => return self.lend(connection, work),
            unusable @ (Ok(_) | Err(Error::Database(_) | Error::DiskFull)) => unusable,
            cut_short @ Err(Error::Damaged(_)) if damage == Damage::IsTolerated => cut_short,
            Err(other) => return Err(other),
        };
        // This connection is not kept, as it would miss later writes, or hinder them.
        let before = files::modified(&self.path);
        let connect = || connect::read_only(&self.path, writable.is_ok(), damage);
        let (connection, locking) = match self.patiently(connect) {
            Ok(opened) => opened,
            Err(cause) => return Err(writable.err().unwrap_or(cause)),
        };
        let outcome = work(&connection);
        if locking == Locking::Bypassed && files::has_shared_memory(&self.path) {
            // Another thread may have connected by now, and closing this would drop its locks.
            std::mem::forget(connection);
        }
        match locking == Locking::Shared || files::modified(&self.path) == before {
            true => outcome,
            false => Err(Error::Database("it changed during the read; try again".into())),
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
        let is_passing = error.sqlite_error().is_some_and(|own| {
            // A reader that cannot write has met another process that is setting the shared memory up.
            [ffi::SQLITE_READONLY_RECOVERY, ffi::SQLITE_READONLY_CANTINIT]
                .contains(&own.extended_code.get())
        });
        match (error.sqlite_error_code(), &error) {
            _ if is_passing => Self::Busy,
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
