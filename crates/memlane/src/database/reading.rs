//! Reads. Each sees the store at one moment.

use std::ops::ControlFlow;

use memlane_core::{Filter, Record};
use rusqlite::{Connection, Params};

use super::row::{decode, select};
use super::{Commit, Database, Head};
use crate::Result;
use crate::vectors::Space;

/// What happened in a stretch of sequence numbers, as far as it still matters.
pub(crate) struct Changes {
    pub head: Head,
    /// The end of the stretch.
    pub position: i64,
    /// These come first: a record that is still there was added after any delete of its id.
    pub forgotten: Vec<String>,
    pub records: Vec<Record>,
}

pub(super) fn head(connection: &Connection) -> Result<Head> {
    let sql = "SELECT seq, token, model, dimensions FROM store, (SELECT * FROM commits ORDER BY seq DESC LIMIT 1)";
    let (seq, token, model, dimensions): (_, _, _, Option<u32>) =
        connection.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
    let space = Space { model, dimensions: dimensions.map(|count| count as usize) };
    Ok(Head { commit: Commit { seq, token }, space })
}

/// `clauses` follow `FROM records`.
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
    pub fn head(&self) -> Result<Head> {
        self.with(|connection| head(connection))
    }

    pub fn has_commit(&self, commit: Commit) -> Result<bool> {
        self.with(|connection| has_commit(connection, commit))
    }

    pub fn get_all<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<Vec<Option<Record>>> {
        self.with(|connection| {
            let moment = connection.transaction()?;
            ids.map(|id| get(&moment, id)).collect()
        })
    }

    pub fn latest(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.with(|connection| latest(connection, filter, limit))
    }

    /// Every record with its vectors, in the order of adding. Returns the moment that it saw.
    pub fn scan(&self, mut visit: impl FnMut(&Space, Record) -> Result<()>) -> Result<Head> {
        self.with(|connection| {
            let moment = connection.transaction()?;
            let head = head(&moment)?;
            let visit = |_, record| visit(&head.space, record).map(ControlFlow::Continue);
            each_record(&moment, (true, "ORDER BY seq"), [], visit).map(|()| head.clone())
        })
    }

    /// The next changes after `position`, over at most `span` sequence numbers. `None` if they do
    /// not follow from `base`, as after a compaction.
    pub fn changes(
        &self,
        base: Option<Commit>,
        position: i64,
        span: i64,
    ) -> Result<Option<Changes>> {
        self.with(|connection| {
            let moment = connection.transaction()?;
            if !base.map_or(Ok(true), |base| has_commit(&moment, base))? {
                return Ok(None);
            }
            let head = head(&moment)?;
            let stretch = [position, head.commit.seq.min(position + span)];
            let sql = "SELECT id FROM forgotten WHERE seq > ? AND seq <= ?";
            let forgotten = moment
                .prepare_cached(sql)?
                .query_map(stretch, |row| row.get(0))?
                .collect::<Result<_, _>>()?;
            let mut records = Vec::new();
            each_record(
                &moment,
                (true, "WHERE seq > ? AND seq <= ? ORDER BY seq"),
                stretch,
                |_, record| {
                    records.push(record);
                    Ok(ControlFlow::Continue(()))
                },
            )?;
            Ok(Some(Changes { head, position: stretch[1], forgotten, records }))
        })
    }

    /// The session and the id of each record whose session is `start`, or that and a dash and more.
    pub fn turns_of_sessions(&self, start: &str) -> Result<Vec<(String, String)>> {
        self.with(|connection| {
            let sql = "SELECT session_id, id FROM records WHERE session_id >= ?1 AND session_id < ?1 || '.'";
            Ok(connection.prepare_cached(sql)?.query_map([start], |row| row.try_into())?.collect::<Result<_, _>>()?)
        })
    }

    /// Records, and sessions.
    pub fn counts(&self) -> Result<[usize; 2]> {
        let sql = "SELECT (SELECT count(*) FROM records),
                          (SELECT count(DISTINCT session_id) FROM records WHERE session_id IS NOT NULL)";
        let (records, sessions): (u32, u32) =
            self.with(|connection| Ok(connection.query_row(sql, [], |row| row.try_into())?))?;
        Ok([records as usize, sessions as usize])
    }

    /// SQLite's first complaint about its own structures, if it has one.
    pub fn fault(&self) -> Result<Option<String>> {
        let sql = "PRAGMA integrity_check(1)";
        let verdict: String =
            self.with(|connection| Ok(connection.query_row(sql, [], |row| row.get(0))?))?;
        Ok(Some(verdict).filter(|verdict| verdict != "ok"))
    }
}
