//! Changes after which every index must be built anew: compacting, and changing the model.

use std::ops::ControlFlow;

use memlane_core::Record;

use super::reading::each_record;
use super::row::encode_vectors;
use super::{Database, Write};
use crate::vectors::Space;
use crate::{Error, Result};

const LACKS_NEW_VECTORS: &str =
    "NOT EXISTS (SELECT 1 FROM new_vectors AS new WHERE new.model = ?1 AND new.seq = records.seq)";

impl Database {
    /// Rewrites the file without anything that was deleted, and empties the log.
    pub fn vacuum(&self) -> Result<()> {
        self.with(|connection| {
            connection.execute_batch("VACUUM")?;
            let is_busy =
                connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            if is_busy { Err(Error::Busy) } else { Ok(()) }
        })
    }

    /// Up to `limit` records after `seq` that have no new vectors from `model`, without their old ones.
    pub fn lacking(&self, model: &str, seq: i64, limit: u32) -> Result<Vec<(i64, Record)>> {
        let clauses = format!("WHERE seq > ?2 AND {LACKS_NEW_VECTORS} ORDER BY seq LIMIT ?3");
        let mut found = Vec::new();
        self.with(|connection| {
            each_record(connection, (false, &clauses), (model, seq, limit), |seq, record| {
                found.push((seq, record));
                Ok(ControlFlow::Continue(()))
            })
        })?;
        Ok(found)
    }
}

impl Write<'_> {
    /// Drops the history, and with it the ids of forgotten records and any unfinished `reembed`.
    pub fn start_afresh(&mut self) -> Result<()> {
        self.transaction.execute_batch(
            "DELETE FROM commits; DELETE FROM forgotten; DELETE FROM new_vectors;",
        )?;
        self.head.commit.seq += 1;
        Ok(())
    }

    pub fn stage_vectors(&self, model: &str, seq: i64, record: &Record) -> Result<()> {
        let (chunks, count, vectors) = encode_vectors(record);
        let sql = "INSERT OR REPLACE INTO new_vectors VALUES (?, ?, ?, ?, ?)";
        self.transaction.prepare_cached(sql)?.execute((model, seq, chunks, count, vectors))?;
        Ok(())
    }

    /// Gives every record its new vectors, unless one has none yet.
    pub fn switch_to(&mut self, model: &str) -> Result<bool> {
        let lacking = format!("SELECT 1 FROM records WHERE {LACKS_NEW_VECTORS}");
        if self.transaction.prepare(&lacking)?.exists([model])? {
            return Ok(false);
        }
        let sql = "SELECT min(size), max(size) FROM
                   (SELECT length(vectors) / 4 / vector_count AS size FROM new_vectors WHERE model = ?)";
        let (least, most): (Option<u32>, Option<u32>) =
            self.transaction.query_row(sql, [model], |row| row.try_into())?;
        if least != most {
            return Err(Error::embedding(
                "the model gave vectors of several sizes; compact the store, and try again",
            ));
        }
        self.transaction.execute(
            "UPDATE records SET (chunks, vector_count, vectors) = (SELECT chunks, vector_count, vectors
                 FROM new_vectors AS new WHERE new.model = ? AND new.seq = records.seq)",
            [model],
        )?;
        self.set_space(Space {
            model: Some(model.into()),
            dimensions: most.map(|size| size as usize),
        })?;
        self.start_afresh().map(|()| true)
    }
}
