//! Changes to one collection's rows. Each takes a sequence number, by which indexes learn of it.

use std::ops::Deref;

use memlane_core::{Record, Role, Scalar};
use rusqlite::{Connection, params};

use super::lookup_keys;
use super::reading::{self, Moment};
use super::row::{Entry, encode_vectors, rows};
use crate::chains::Chains;
use crate::error::Result;
use crate::space::Space;

/// A record takes a further sequence number for this many bytes. So a stretch of numbers bounds the
/// work and the memory of indexing it.
const BYTES_PER_SEQ: usize = 16 << 10;

/// Whether a sweep is due is asked after each so many deletes.
const SWEEP_STEP: i64 = 256;
/// A sweep reads all of a collection's lookups, so it waits for a delete for every so many records.
const RECORDS_PER_UNSWEPT: i64 = 4;
const DELETE_ENTRY: &str = "DELETE FROM entries WHERE place = ?";

/// The one transaction that may change the store.
pub(crate) struct Transaction<'a> {
    pub(super) connection: &'a Connection,
    pub(super) now_ms: i64,
}

/// A collection that is being changed. It reads as it is so far.
pub(crate) struct Write<'a> {
    name: &'a str,
    pub(super) moment: Moment<'a>,
    /// How many records it has deleted.
    deleted: i64,
}

impl<'a> Deref for Write<'a> {
    type Target = Moment<'a>;

    fn deref(&self) -> &Moment<'a> {
        &self.moment
    }
}

impl Transaction<'_> {
    /// Runs `work` on a collection, from which it first deletes what has expired. Returns the
    /// collection's last sequence number too.
    pub fn change<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Write) -> Result<T>,
    ) -> Result<(T, i64)> {
        let Self { connection, now_ms } = *self;
        let head = reading::head(connection, name)?;
        let before = head.commit.seq;
        let mut write = Write { name, deleted: 0, moment: Moment { connection, head, now_ms } };
        write.delete_expired()?;
        let outcome = work(&mut write)?;
        write.sweep_if_due()?;
        let (collection, seq) = (write.head.collection, write.head.commit.seq);
        if seq > before {
            for sql in [
                "UPDATE collections SET seq = ?2, token = random() WHERE number = ?1",
                "INSERT INTO collection_commits SELECT number, ?2, token FROM collections WHERE number = ?1",
            ] {
                connection.prepare_cached(sql)?.execute([collection, seq])?;
            }
        }
        Ok((outcome, seq))
    }
}

impl Chains for Write<'_> {
    fn space(&self) -> &Space {
        &self.head.space
    }

    fn set_space(&mut self, space: Space) -> Result<()> {
        if space != self.head.space {
            let sql = "INSERT INTO collections VALUES (NULL, ?1, ?2, ?3, 0, 0, 0)
                       ON CONFLICT DO UPDATE SET model = ?2, dimensions = ?3 RETURNING number";
            let values = (self.name, &space.model, space.dimensions.map(|count| count as i64));
            let number =
                self.connection.prepare_cached(sql)?.query_one(values, |row| row.get(0))?;
            (self.moment.head.collection, self.moment.head.space) = (number, space);
        }
        Ok(())
    }

    fn append(&mut self, record: &Record, old: Option<&Entry>) -> Result<()> {
        old.map_or(Ok(()), |old| self.remove_row(old))?;
        self.insert_row(record, None, None)
    }

    fn overwrite(&mut self, old: &Entry, record: &Record) -> Result<()> {
        self.remove_row(old)?;
        let stays_in_session = record.session_id == old.record.session_id;
        self.insert_row(record, Some(old.place), stays_in_session.then_some(old.turn_ms))
    }

    /// The entry's lookups lie on many pages, so a sweep takes them later, with those of others.
    fn delete_entry(&mut self, entry: &Entry) -> Result<()> {
        self.connection.prepare_cached(DELETE_ENTRY)?.execute([entry.place])?;
        self.deleted += 1;
        let seq = self.next_seq(1);
        let values = (self.head.collection, seq, &entry.record.id, entry.turn_ms, entry.place);
        self.connection
            .prepare_cached("INSERT INTO deletions VALUES (?, ?, ?, ?, ?)")?
            .execute(values)?;
        Ok(())
    }
}

impl Write<'_> {
    fn delete_expired(&mut self) -> Result<()> {
        let sql = "SELECT id FROM entries WHERE collection = ? AND expires_ms <= ?";
        let ids: Vec<String> =
            rows(self.connection, sql, [self.head.collection, self.now_ms], |row| row.get(0))?;
        ids.iter().try_for_each(|id| self.expire(id))
    }

    pub(super) fn next_seq(&mut self, numbers: usize) -> i64 {
        self.moment.head.commit.seq += numbers as i64;
        self.head.commit.seq
    }

    fn insert_row(
        &mut self,
        record: &Record,
        place: Option<i64>,
        turn_ms: Option<i64>,
    ) -> Result<()> {
        let sql = "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9,
                       coalesce(?9, ?10, (SELECT max(turn_ms) FROM entries WHERE collection = ?2 AND session_id = ?7),
                           -9223372036854775808),
                       ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)";
        let seq = self.next_seq(1 + record.size_bytes() / BYTES_PER_SEQ);
        let (collection, (chunks, count, vectors)) = (self.head.collection, encode_vectors(record));
        let place = self.connection.prepare_cached(sql)?.insert(params![
            place,
            collection,
            seq,
            record.id,
            record.role.map(Role::as_str),
            record.tool,
            record.session_id,
            record.agent_id,
            record.timestamp_ms,
            turn_ms,
            record.importance,
            record.expires_ms,
            record.supersedes,
            record.superseded_ms,
            Scalar::Object(record.metadata.clone()).to_json(),
            record.content,
            chunks,
            count,
            vectors
        ])?;
        lookup_keys::insert(self.connection, collection, place, record)
    }

    fn remove_row(&self, entry: &Entry) -> Result<()> {
        self.connection.prepare_cached(DELETE_ENTRY)?.execute([entry.place])?;
        lookup_keys::remove(self.connection, entry.collection, entry.place, &entry.record)
    }

    /// Adds the deletes so far to the collection's count, and sweeps if they are many.
    pub(super) fn sweep_if_due(&mut self) -> Result<()> {
        let deleted = std::mem::take(&mut self.deleted);
        if deleted == 0 {
            return Ok(());
        }
        let number = |sql, value: i64| -> Result<Option<i64>> {
            let values = [self.head.collection, value];
            Ok(rows(self.connection, sql, values, |row| row.get(0))?.pop())
        };
        let sql =
            "UPDATE collections SET unswept = unswept + ?2 WHERE number = ?1 RETURNING unswept";
        let unswept = number(sql, deleted)?.unwrap_or(0);
        let has_more = "SELECT 1 FROM entries WHERE collection = ? LIMIT 1 OFFSET ?";
        if unswept / SWEEP_STEP > (unswept - deleted) / SWEEP_STEP
            && number(has_more, unswept * RECORDS_PER_UNSWEPT)?.is_none()
        {
            lookup_keys::sweep(self.connection, self.head.collection)?;
        }
        Ok(())
    }

    /// Removes the collection with all that it has.
    pub fn drop_collection(&mut self) -> Result<()> {
        let number = self.head.collection;
        for table in ["entries", "lookups", "deletions", "next_vectors", "collection_commits"] {
            self.connection
                .execute(&format!("DELETE FROM {table} WHERE collection = ?"), [number])?;
        }
        self.forget_files_if_empty()?;
        self.moment.head = Default::default();
        self.connection.execute("DELETE FROM collections WHERE number = ?", [number])?;
        Ok(())
    }
}
