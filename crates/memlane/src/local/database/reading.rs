//! Reads. Each sees the store at one moment.

use std::ops::ControlFlow;

use memlane_core::{Filter, Record};
use rusqlite::TransactionBehavior::Deferred;
use rusqlite::{Connection, Params, Row};

use super::row::{check_stored, decode, select};
use super::{Commit, Database, Head};
use crate::backend::Visitor;
use crate::error::{Error, Result};
use crate::space::Space;

/// What happened in a stretch of sequence numbers, as far as it still matters.
pub(crate) struct Changes {
    pub head: Head,
    /// The last sequence number of the stretch.
    pub last_seq: i64,
    /// The deletes are applied first: a record that is still there was added after any delete of its id.
    pub forgotten: Vec<String>,
    pub records: Vec<Record>,
}

pub(super) fn head(connection: &Connection) -> Result<Head> {
    let sql = "SELECT seq, token, model, dimensions FROM commits CROSS JOIN store ORDER BY seq DESC LIMIT 1";
    let (seq, token, model, dimensions): (_, _, _, Option<u32>) =
        connection.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
    let space = Space { model, dimensions: dimensions.map(|count| count as usize) };
    Ok(Head { commit: Commit { seq, token }, space })
}

/// Visits the records that `clauses`, which follow `FROM records`, select.
pub(super) fn each_record(
    connection: &Connection,
    (with_vectors, clauses): (bool, &str),
    values: impl Params,
    mut visit: impl FnMut(i64, Record) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut statement =
        connection.prepare_cached(&format!("{} {clauses}", select(with_vectors)))?;
    let mut rows = statement.query(values)?;
    while let Some((seq, record)) = rows.next()?.map(decode).transpose()? {
        if visit(seq, record)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// Each row of a query, as `convert` makes it.
pub(super) fn rows<T, E: From<rusqlite::Error>>(
    connection: &Connection,
    sql: &str,
    values: impl Params,
    convert: impl FnMut(&Row<'_>) -> Result<T, E>,
) -> Result<Vec<T>>
where
    Error: From<E>,
{
    let mut statement = connection.prepare_cached(sql)?;
    Ok(statement.query_and_then(values, convert)?.collect::<Result<_, E>>()?)
}

pub(super) fn get(connection: &Connection, id: &str) -> Result<Option<Record>> {
    let mut statement = connection.prepare_cached(&format!("{} WHERE id = ?", select(true)))?;
    Ok(statement.query([id])?.next()?.map(decode).transpose()?.map(|(_, record)| record))
}

/// The last `limit` records that pass, oldest first and without their vectors. A session's are in
/// the order of their times, and others in that of their adding.
pub(super) fn latest(
    connection: &Connection,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Record>> {
    let clauses = match filter.session_id {
        Some(_) => "WHERE session_id = ? ORDER BY turn_ms DESC, seq DESC",
        None => "WHERE ? IS NULL ORDER BY seq DESC",
    };
    let mut found = Vec::new();
    each_record(connection, (false, clauses), [&filter.session_id], |_, record| {
        found.extend(Some(record).filter(|record| limit > 0 && filter.matches(record)));
        Ok(if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    found.reverse();
    Ok(found)
}

fn has_commit(connection: &Connection, Commit { seq, token }: Commit) -> Result<bool> {
    let sql = "SELECT 1 FROM commits WHERE seq = ? AND token = ?";
    Ok(connection.prepare_cached(sql)?.exists([seq, token])?)
}

impl Database {
    /// Runs `work` on the store as it is at one moment.
    pub(super) fn read<T>(&self, work: impl FnOnce(&Connection, Head) -> Result<T>) -> Result<T> {
        self.for_reading(|connection| {
            let (moment, head) = self.begin(connection, Deferred, head)?;
            work(&moment, head)
        })
    }

    pub fn head(&self) -> Result<Head> {
        // Every search asks, and one statement needs no transaction.
        self.for_reading(|connection| self.patiently(|| head(connection)))
    }

    pub fn has_commit(&self, commit: Commit) -> Result<bool> {
        self.read(|moment, _| has_commit(moment, commit))
    }

    pub fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>> {
        self.read(|moment, _| ids.iter().map(|id| get(moment, id)).collect())
    }

    pub fn latest(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.read(|moment, _| latest(moment, filter, limit))
    }

    /// Visits every record with its vectors, in the order of adding.
    pub fn scan(&self, visit: Visitor<'_>) -> Result<()> {
        self.read(|moment, head| {
            let visit = |_, record| visit(&head.space, record).map(ControlFlow::Continue);
            each_record(moment, (true, "ORDER BY seq"), [], visit)
        })
    }

    /// The changes in at most `span` sequence numbers after `seq`. `None` if they do not follow from
    /// the commit `base`, as after a compaction.
    pub fn changes(&self, base: Option<Commit>, seq: i64, span: i64) -> Result<Option<Changes>> {
        self.read(|moment, head| {
            if !base.map_or(Ok(true), |base| has_commit(moment, base))? {
                return Ok(None);
            }
            let stretch = [seq, head.commit.seq.min(seq + span)];
            let sql = "SELECT id FROM forgotten WHERE seq > ? AND seq <= ?";
            let forgotten = rows(moment, sql, stretch, |row| row.get(0))?;
            let sql = format!("{} WHERE seq > ? AND seq <= ? ORDER BY seq", select(true));
            let records = rows(moment, &sql, stretch, |row| decode(row).map(|(_, record)| record))?;
            Ok(Some(Changes { head, last_seq: stretch[1], forgotten, records }))
        })
    }

    pub fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        let sql =
            "SELECT session_id, id FROM records WHERE session_id >= ?1 AND session_id < ?1 || '.'";
        self.read(|moment, _| rows(moment, sql, [name], |row| row.try_into()))
    }

    /// The number of records, and that of sessions.
    pub fn counts(&self) -> Result<[usize; 2]> {
        let sql = "SELECT (SELECT count(*) FROM records),
                          (SELECT count(DISTINCT session_id) FROM records WHERE session_id IS NOT NULL)";
        let (records, sessions): (u32, u32) =
            self.read(|moment, _| Ok(moment.query_row(sql, [], |row| row.try_into())?))?;
        Ok([records as usize, sessions as usize])
    }

    /// Reads all of SQLite's structures and every record, and counts the records.
    pub fn check(&self) -> Result<usize> {
        let sql = "PRAGMA integrity_check(1)";
        let verdict: String =
            self.read(|moment, _| Ok(moment.query_row(sql, [], |row| row.get(0))?))?;
        if verdict != "ok" {
            return Err(Error::Damaged(memlane_formats::printable(&verdict)));
        }
        let mut records = 0;
        self.scan(&mut |space, record| check_stored(&record, space).map(|()| records += 1))?;
        Ok(records)
    }
}
