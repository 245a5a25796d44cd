//! One collection at one moment, and what can be read of it.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use memlane_core::plumbing::{Condition, Field, Test};
use memlane_core::{Record, Scalar};
use rusqlite::{Connection, OptionalExtension};

use super::listing::{each_match, narrow};
use super::row::{Entry, decode, rows, select};
use super::{Commit, Head};
use crate::backend::Listing;
use crate::entries::Entries;
use crate::error::Result;
use crate::space::Space;
use crate::spelling::spelling;

/// Holds for a record that has not expired by the time `?2`.
const UNEXPIRED: &str = "coalesce(expires_ms > ?2, true)";

/// What happened in a stretch of sequence numbers, as far as it still matters.
pub(crate) struct Changes {
    pub head: Head,
    /// The last sequence number of the stretch.
    pub last_seq: i64,
    /// The deletes are applied first: a record that is still there was added after any delete of its id.
    pub forgotten: Vec<String>,
    pub records: Vec<Record>,
}

/// A collection that does not exist has the default head, which no row matches.
pub(super) fn head(connection: &Connection, name: &str) -> Result<Head> {
    let sql = "SELECT number, seq, token, model, dimensions FROM collections WHERE name = ?";
    let found = connection.prepare_cached(sql)?.query_row([name], |row| row.try_into());
    let (collection, seq, token, model, dimensions): (_, _, _, _, Option<u32>) =
        found.optional()?.unwrap_or_default();
    let space = Space { model, dimensions: dimensions.map(|count| count as usize) };
    Ok(Head { collection, commit: Commit { seq, token }, space })
}

/// A collection, inside a transaction. Every query here names its number.
pub(crate) struct Moment<'a> {
    pub(super) connection: &'a Connection,
    pub head: Head,
    /// The time that says which records have expired.
    pub now_ms: i64,
}

impl Entries for Moment<'_> {
    type Entry = Entry;

    fn now_ms(&self) -> i64 {
        self.now_ms
    }

    fn entry(&self, id: &str) -> Result<Option<Entry>> {
        self.entry_by("id", id)
    }

    fn successor(&self, id: &str) -> Result<Option<Entry>> {
        self.entry_by("supersedes", id)
    }

    fn link_of(&self, id: &str) -> Result<Option<Option<String>>> {
        self.link_where(id, "true")
    }

    fn link_of_expired(&self, id: &str) -> Result<Option<Option<String>>> {
        self.link_where(id, "expires_ms <= ?2")
    }

    fn each_entry(
        &self,
        listing: &Listing<'_>,
        visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        each_match(self.connection, self.head.collection, listing, visit)
    }
}

impl Moment<'_> {
    /// The entry whose `column` has this value, even if it has expired.
    fn entry_by(&self, column: &str, value: &str) -> Result<Option<Entry>> {
        let sql = format!("{} WHERE collection = ? AND {column} = ?", select(true));
        Ok(rows(self.connection, &sql, (self.head.collection, value), decode)?.pop())
    }

    /// What the record `id` supersedes, if it exists and meets `condition`, in which `?2` is the time.
    fn link_where(&self, id: &str, condition: &str) -> Result<Option<Option<String>>> {
        let sql = format!(
            "SELECT supersedes FROM entries WHERE collection = ?1 AND {condition} AND id = ?3"
        );
        Ok(rows(self.connection, &sql, (self.head.collection, self.now_ms, id), |row| row.get(0))?
            .pop())
    }

    /// The metadata keys that are spelt like `key`, among some records that have one of `values`.
    pub fn spellings(&self, key: &str, values: &[Scalar]) -> Result<BTreeSet<String>> {
        const MOST_RECORDS: usize = 100_000;
        let condition = Condition::Test(Field::Key(key.into()), Test::AnyOf(values.into()));
        let places = narrow(self.connection, self.head.collection, &condition, MOST_RECORDS)?;
        let sql = "SELECT DISTINCT member.key FROM entries, json_each(entries.metadata) AS member
                   WHERE place IN (SELECT value FROM json_each(?))";
        let places = format!("{:?}", places.unwrap_or_default());
        let keys: Vec<String> = rows(self.connection, sql, [places], |row| row.get(0))?;
        Ok(keys.into_iter().filter(|own| spelling(own).eq(spelling(key))).collect())
    }

    /// The commit with which a collection starts belongs to every history.
    pub fn has_commit(&self, commit: Commit) -> Result<bool> {
        let sql = "SELECT 1 FROM collection_commits WHERE collection = ? AND seq = ? AND token = ?";
        let values = [self.head.collection, commit.seq, commit.token];
        Ok(commit.seq == 0 || self.connection.prepare_cached(sql)?.exists(values)?)
    }

    /// The changes in at most `span` sequence numbers after `seq`.
    pub fn changes(&self, seq: i64, span: i64) -> Result<Changes> {
        let last_seq = self.head.commit.seq.min(seq + span);
        let (values, stretch) =
            ([self.head.collection, seq, last_seq], "collection = ? AND seq > ? AND seq <= ?");
        let sql = format!("SELECT id FROM deletions WHERE {stretch}");
        let forgotten = rows(self.connection, &sql, values, |row| row.get(0))?;
        let sql = format!("{} WHERE {stretch} ORDER BY seq", select(true));
        let records = rows(self.connection, &sql, values, |row| decode(row).map(|own| own.record))?;
        Ok(Changes { head: self.head.clone(), last_seq, forgotten, records })
    }

    pub fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT session_id, id FROM entries
                   WHERE collection = ?1 AND session_id >= ?2 AND session_id < ?2 || '.'
                   ORDER BY session_id, turn_ms, place";
        rows(self.connection, sql, (self.head.collection, name), |row| row.try_into())
    }

    fn count(&self, what: &str, only: &str) -> Result<usize> {
        let sql = format!(
            "SELECT count({what}) FROM entries WHERE collection = ?1 AND {UNEXPIRED} AND {only}"
        );
        let values = [self.head.collection, self.now_ms];
        Ok(self.connection.prepare_cached(&sql)?.query_row(values, |row| row.get::<_, u32>(0))?
            as usize)
    }

    pub fn count_current(&self) -> Result<usize> {
        self.count("*", "superseded_ms IS NULL")
    }

    pub fn count_superseded(&self) -> Result<usize> {
        self.count("*", "superseded_ms IS NOT NULL")
    }

    pub fn count_sessions(&self) -> Result<usize> {
        self.count("DISTINCT session_id", "superseded_ms IS NULL AND session_id IS NOT NULL")
    }
}
