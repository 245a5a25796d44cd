//! Connects to a database that this release can read, and sets up a new one.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig::{
    SQLITE_DBCONFIG_ENABLE_QPSG as STABLE_PLANS,
    SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as NO_CHECKPOINT_ON_CLOSE,
    SQLITE_DBCONFIG_WRITABLE_SCHEMA as WRITABLE_SCHEMA,
};
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use super::files::{LOG, has_shared_memory, size_bytes, sync_folders_above};
use super::format::{self, FORMAT};
use crate::error::{Error, Result};

/// SQLite may hold one lock while it waits for another, so longer waits are left to `Patience`.
const BUSY_TIMEOUT: Duration = Duration::from_millis(5);

/// A path as SQLite takes it, whatever bytes it has.
pub(super) fn uri(path: &Path) -> String {
    format!("file:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}

pub(super) fn open(uri: &str, access: OpenFlags) -> Result<Connection> {
    let flags = access | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(uri, flags)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(64);
    // Otherwise a statement that may use a partial index is compiled again for each set of values.
    connection.set_db_config(STABLE_PLANS, true)?;
    Ok(connection)
}

/// A connection for reads and writes, and the format that it found.
pub(super) fn writable(path: &Path, may_be_new: bool) -> Result<(Connection, i64)> {
    let has_log = size_bytes(&path.with_file_name(LOG)) > 0;
    let connection = open(&uri(path), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    if connection.is_readonly(MAIN_DB)? {
        // A first read would leave a log with the same permissions, which would block later writes.
        return Err(Error::Database(
            "this user may not write memlane.db, or its disk is read-only".into(),
        ));
    }
    // Until the database's format is known, not even closing it may change it.
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, has_log)?;
    let found = format::of(&connection, path)?;
    if found.is_none() && !may_be_new {
        let cause = "it is empty, though its index is not; remove memlane.index* to start anew";
        return Err(Error::Damaged(cause.into()));
    }
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, false)?;
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;",
    )?;
    // A batch touches pages all over the indexes, and each that leaves the cache is written twice.
    connection.execute_batch("PRAGMA cache_size = -16384")?;
    if found.is_none() {
        sync_folders_above(path).map_err(Error::io(path))?;
        connection.execute_batch("PRAGMA page_size = 8192")?;
        start_log(&connection)?;
        format::bring_up_to_date(&connection, path)?;
    }
    Ok((connection, found.unwrap_or(FORMAT)))
}

/// Puts a database into WAL mode, in which it then stays.
pub(super) fn start_log(connection: &Connection) -> Result<()> {
    connection.pragma(None, "journal_mode", "WAL", |_| Ok(()))?;
    // The first read makes the log's file.
    Ok(connection.pragma_query(None, "user_version", |_| Ok(()))?)
}

/// Whether a file that is shorter than it says may be read as far as it goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Damage {
    Fails,
    IsTolerated,
}

/// How a connection that cannot write keeps out of the way of writers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Locking {
    /// By SQLite's locks.
    Shared,
    /// Not at all, as there is no log to read.
    None,
    /// Not at all, and SQLite does not count it among this process's users of the file.
    Bypassed,
}

/// A connection that makes and changes no file. `is_held` says whether a writable one is open.
pub(super) fn read_only(
    path: &Path,
    is_held: bool,
    damage: Damage,
) -> Result<(Connection, Locking)> {
    let log = path.with_file_name(LOG);
    let (locking, mode, setup) = match size_bytes(&log) {
        bytes if is_held || bytes > 0 && has_shared_memory(path) => {
            (Locking::Shared, "readonly_shm=1", "")
        }
        0 => (Locking::None, "immutable=1", ""),
        // The log holds acknowledged writes. Only so does SQLite read it without shared memory.
        _ => (Locking::Bypassed, "vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE"),
    };
    let connection = open(&format!("{}?{mode}", uri(path)), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, true)?;
    // Despite its name, this setting is what makes SQLite accept a short file.
    connection.set_db_config(WRITABLE_SCHEMA, damage == Damage::IsTolerated)?;
    connection.execute_batch(setup)?;
    if format::of(&connection, path)?.ok_or_else(|| Error::NotAStore(path.to_owned()))? < FORMAT {
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        format::view_format_1(&connection)?;
    }
    Ok((connection, locking))
}
