//! Connects to a database that this release can read, and sets up a new one.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE as NO_CHECKPOINT_ON_CLOSE;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use super::files::{LOG, SHARED_MEMORY, size_bytes, sync_folders_above};
use crate::error::{Error, Result};

/// Raise it, and migrate from each earlier one, with any change to schema.sql or to its meaning.
pub(crate) const FORMAT: i64 = 1;
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"mlan") as i64;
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
    Ok(connection)
}

pub(super) fn writable(path: &Path, may_be_new: bool) -> Result<Connection> {
    let has_log = size_bytes(&path.with_file_name(LOG)) > 0;
    let mut connection = open(&uri(path), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Until the database's format is known, not even closing it may change it.
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, has_log)?;
    let is_new = is_empty(&connection, path)?;
    if is_new && !may_be_new {
        let cause = "it is empty, though memlane.index is not; remove that to start anew";
        return Err(Error::Damaged(cause.into()));
    }
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, false)?;
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;",
    )?;
    if is_new {
        sync_folders_above(path).map_err(Error::io(path))?;
        connection.execute_batch("PRAGMA page_size = 8192")?;
        start_log(&connection)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_empty(&transaction, path)? {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    Ok(connection)
}

/// Puts a database into WAL mode, in which it then stays.
pub(super) fn start_log(connection: &Connection) -> Result<()> {
    connection.pragma(None, "journal_mode", "WAL", |_| Ok(()))?;
    // The first read makes the log's file.
    Ok(connection.pragma_query(None, "user_version", |_| Ok(()))?)
}

/// A connection that makes and changes no file, and whether it takes SQLite's locks.
pub(super) fn read_only(path: &Path) -> Result<(Connection, bool)> {
    let [log, shared_memory] = [LOG, SHARED_MEMORY].map(|name| path.with_file_name(name));
    let takes_locks = log.exists() && shared_memory.exists();
    let (mode, setup) = match size_bytes(&log) {
        _ if takes_locks => ("readonly_shm=1", ""),
        0 => ("immutable=1", ""),
        // The log holds acknowledged writes. Only so does SQLite read it without shared memory.
        _ => ("vfs=unix-none", "PRAGMA locking_mode = EXCLUSIVE"),
    };
    let connection = open(&format!("{}?{mode}", uri(path)), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.set_db_config(NO_CHECKPOINT_ON_CLOSE, true)?;
    connection.execute_batch(setup)?;
    match is_empty(&connection, path)? {
        true => Err(Error::NotAStore(path.to_owned())),
        false => Ok((connection, takes_locks)),
    }
}

/// Refuses a database that is neither empty nor a store in a known format.
fn is_empty(connection: &Connection, path: &Path) -> Result<bool> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match connection.query_row(sql, [], |row| row.try_into())? {
        (0, 0, 0_i64) => Ok(true),
        (APPLICATION_ID, 1..=FORMAT, _) => Ok(false),
        (APPLICATION_ID, found @ 1.., _) => {
            let folder = path.parent().unwrap_or(path).to_owned();
            Err(Error::NewerFormat { folder, found, supported: FORMAT })
        }
        _ => Err(Error::NotAStore(path.to_owned())),
    }
}
