//! Makes the database, or checks that it is one which this release can read.

use std::fs::{self, File};
use std::io::ErrorKind;
#[cfg(unix)]
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use memlane_embed::create_private_dir;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};

use crate::{Error, Result};

/// Raise it, and migrate from each earlier one, with any change to schema.sql or to its meaning.
pub(crate) const FORMAT: i64 = 1;
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"mlan") as i64;
const FILE: &str = "memlane.db";
/// How long a write waits for another. Compacting a large store takes the longest.
const PATIENCE: Duration = Duration::from_secs(120);

/// The path of the database file, which then exists.
pub(super) fn locate(folder: &Path, create: bool) -> Result<PathBuf> {
    // Closing a file drops all locks that this process has on it, SQLite's included.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock();
    let path = std::path::absolute(folder.join(FILE)).map_err(Error::io(folder))?;
    match path.try_exists().map_err(Error::io(folder))? {
        true => Ok(path),
        false if !create => Err(Error::NoStore(folder.to_owned())),
        false => create_file(&path).map_err(Error::io(folder)).map(|()| path),
    }
}

/// SQLite gives its other files the permissions of this one.
fn create_file(path: &Path) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
    create_private_dir(folder)?;
    #[cfg(unix)]
    if fs::read_dir(folder)?.next().is_none() {
        // A folder that holds other things, or is another user's, stays as it is.
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    }
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    // Or a power cut could take the new names away, with all that is behind them.
    for folder in folder.ancestors().take(new_folders + 1).filter(|_| cfg!(unix)) {
        let _not_every_file_system_can = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    let has_log = fs::metadata(path.with_extension("db-wal")).is_ok_and(|log| log.len() > 0);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    // Until its format is known, not even closing it may change it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    let has_index = crate::index::exists_in(path.parent().unwrap_or(path));
    let is_new = is_empty(&connection, path)?;
    if is_new && has_index {
        let cause = "it is empty, though memlane.index is not; remove that to start anew";
        return Err(Error::Damaged(cause.into()));
    }
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA journal_size_limit = 67108864;",
    )?;
    if is_new {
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

/// When several processes do this at once, SQLite reports a lock without waiting for it.
fn start_log(connection: &Connection) -> Result<()> {
    let started = Instant::now();
    loop {
        let set = connection.execute_batch("PRAGMA page_size = 8192; PRAGMA journal_mode = WAL;");
        match set.map_err(Error::from) {
            Err(Error::Busy) if started.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(5))
            }
            outcome => return outcome,
        }
    }
}
