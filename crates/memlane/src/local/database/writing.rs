//! Writes. A transaction is on disk, whole, when it returns.

use memlane_core::{Filter, Record, Role};
use rusqlite::TransactionBehavior::Immediate;
use rusqlite::{Transaction, params};

use super::row::{encode_metadata, encode_vectors};
use super::{Database, Head, reading};
use crate::error::Result;
use crate::space::Space;

/// A record takes a further sequence number for this many bytes. So a stretch of numbers bounds the
/// work and the memory of indexing it.
const BYTES_PER_SEQ: usize = 16 << 10;

/// The one transaction that may change the store.
pub(crate) struct Write<'a> {
    pub(super) transaction: Transaction<'a>,
    pub head: Head,
}

impl Database {
    /// Runs `work` as the only writer. Returns the store's last sequence number too.
    pub fn write<T>(&self, work: impl FnOnce(&mut Write) -> Result<T>) -> Result<(T, i64)> {
        self.for_writing(|connection| {
            let (transaction, head) = self.begin(connection, Immediate, reading::head)?;
            let mut write = Write { head, transaction };
            let before = write.head.commit.seq;
            let (outcome, seq) = (work(&mut write)?, write.head.commit.seq);
            if seq > before {
                write
                    .transaction
                    .prepare_cached("INSERT INTO commits VALUES (?, random())")?
                    .execute([seq])?;
            }
            write.transaction.commit()?;
            Ok((outcome, seq))
        })
    }
}

impl Write<'_> {
    pub fn set_space(&mut self, space: Space) -> Result<()> {
        if space != self.head.space {
            let values = (&space.model, space.dimensions.map(|count| count as i64));
            self.transaction.execute("UPDATE store SET model = ?, dimensions = ?", values)?;
            self.head.space = space;
        }
        Ok(())
    }

    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        reading::get(&self.transaction, id)
    }

    pub fn matching(&self, filter: &Filter) -> Result<Vec<Record>> {
        reading::latest(&self.transaction, filter, usize::MAX)
    }

    /// Stores a record, in the place of any with its id.
    pub fn put(&mut self, record: &Record) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7,
                       coalesce(?7, (SELECT max(turn_ms) FROM records WHERE session_id = ?5)),
                       ?8, ?9, ?10, ?11, ?12, ?13)";
        let Record { id, tool, session_id, agent_id, timestamp_ms, importance, content, .. } =
            record;
        let (role, metadata) = (record.role.map(Role::as_str), encode_metadata(&record.metadata));
        let (chunks, count, vectors) = encode_vectors(record);
        self.head.commit.seq += 1 + (record.size_bytes() / BYTES_PER_SEQ) as i64;
        self.transaction.prepare_cached(sql)?.execute(params![
            self.head.commit.seq,
            id,
            role,
            tool,
            session_id,
            agent_id,
            timestamp_ms,
            importance,
            metadata,
            content,
            chunks,
            count,
            vectors
        ])?;
        Ok(())
    }

    /// Deletes the record with this id, and says whether there was one.
    pub fn delete(&mut self, id: &str) -> Result<bool> {
        let existed =
            self.transaction.prepare_cached("DELETE FROM records WHERE id = ?")?.execute([id])? > 0;
        if existed {
            self.head.commit.seq += 1;
            let sql = "INSERT INTO forgotten VALUES (?, ?)";
            self.transaction.prepare_cached(sql)?.execute((self.head.commit.seq, id))?;
        }
        Ok(existed)
    }
}
