//! The database's format: telling it, setting it up, and migrating to it.

use std::path::Path;

use rusqlite::{Connection, Transaction, TransactionBehavior};

use super::lookup_keys;
use super::row::{self, rows};
use crate::error::{Error, Result};

/// Raise it, and migrate from each earlier one, with any change to schema.sql, to its meaning, or
/// to the keys of its lookups.
pub(crate) const FORMAT: i64 = 2;
const APPLICATION_ID: i64 = i32::from_be_bytes(*b"mlan") as i64;
/// How many records the migration moves at once. The next ones reuse the pages that these free.
const MOVE_BATCH: i64 = 1_024;

/// The format of the store in `path`; `None` if the database is empty. Any other is refused.
pub(super) fn of(connection: &Connection, path: &Path) -> Result<Option<i64>> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match connection.query_row(sql, [], |row| row.try_into())? {
        (0, 0, 0_i64) => Ok(None),
        (APPLICATION_ID, format @ 1..=FORMAT, _) => Ok(Some(format)),
        (APPLICATION_ID, found @ 1.., _) => {
            let folder = path.parent().unwrap_or(path).to_owned();
            Err(Error::NewerFormat { folder, found, supported: FORMAT })
        }
        _ => Err(Error::NotAStore(path.to_owned())),
    }
}

/// The format of a database that is known to be a store.
pub(super) fn number(connection: &Connection) -> Result<i64> {
    Ok(connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))?)
}

/// Lets `connection` read a store of format 1 as if it had today's.
pub(super) fn view_format_1(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch(include_str!("format_1.sql"))?)
}

/// Gives an empty or older database today's format, in one transaction.
pub(super) fn bring_up_to_date(connection: &Connection, path: &Path) -> Result<()> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // Another process may have been quicker.
    let before = of(&transaction, path)?;
    if before == Some(FORMAT) {
        return Ok(());
    }
    transaction.execute_batch(include_str!("schema.sql"))?;
    if before.is_some() {
        log::warn!("upgrading the store to format {FORMAT}, which older releases cannot open");
        move_format_1(&transaction)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    Ok(transaction.commit()?)
}

fn move_format_1(transaction: &Connection) -> Result<()> {
    view_format_1(transaction)?;
    let first_ones = format!("{} ORDER BY place LIMIT {MOVE_BATCH}", row::select(false));
    loop {
        let batch = rows(transaction, &first_ones, [], row::decode)?;
        let Some(last) = batch.last().map(|entry| entry.place) else { break };
        transaction.execute(
            "INSERT INTO main.entries SELECT * FROM temp.entries WHERE place <= ?",
            [last],
        )?;
        transaction.execute("DELETE FROM records WHERE seq <= ?", [last])?;
        batch.iter().try_for_each(|entry| {
            lookup_keys::insert(transaction, 1, entry.place, &entry.record)
        })?;
    }
    for table in ["collection_commits", "deletions", "next_vectors", "collections"] {
        let sql =
            format!("INSERT INTO main.{table} SELECT * FROM temp.{table}; DROP VIEW temp.{table};");
        transaction.execute_batch(&sql)?;
    }
    Ok(transaction.execute_batch(
        "DROP VIEW temp.entries; DROP TABLE store; DROP TABLE commits; DROP TABLE records;
         DROP TABLE forgotten; DROP TABLE new_vectors;",
    )?)
}
