//! Changes after which every index must be built anew: compacting, and changing the model.

use std::fs::File;
use std::sync::{Mutex, TryLockError};

use memlane_core::Record;
use rusqlite::Connection;

use super::files::LOG;
use super::reading::Moment;
use super::row::{decode, encode_vectors, rows, select};
use super::whole::names;
use super::writing::Write;
use super::{Database, lookup_keys};
use crate::chains::Chains;
use crate::error::{Error, Result};
use crate::space::Space;

/// The row with the vectors that the model `?2` has made for an entry of the collection `?1`.
const NEW_VECTORS: &str =
    "next_vectors AS new WHERE (new.collection, new.model, new.seq) = (?1, ?2, entries.seq)";

impl Database {
    /// Rewrites the database without anything that was deleted. The old pages stay on disk until
    /// [`Self::empty_log`] succeeds.
    pub fn vacuum(&self) -> Result<()> {
        // SQLite has one folder for the temporary files of a whole process.
        static TEMPORARY_FOLDER: Mutex<()> = Mutex::new(());
        let set_folder = |connection: &Connection, folder: &str| {
            connection.pragma_update(None, "temp_store_directory", folder)
        };
        self.for_writing(|connection| {
            self.patiently(|| {
                let ours = TEMPORARY_FOLDER.try_lock();
                if matches!(ours, Err(TryLockError::WouldBlock)) {
                    return Err(Error::Busy);
                }
                // The copy holds every text, and the system's folder may be small or shared.
                set_folder(connection, self.folder().to_str().unwrap_or_default())?;
                Ok(connection.execute_batch("VACUUM").and(set_folder(connection, ""))?)
            })
        })
    }

    /// Moves the log's pages into the database, and cuts it to nothing. It is [`Error::Busy`] while
    /// someone reads an older moment.
    pub fn empty_log(&self) -> Result<()> {
        let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
        let is_busy =
            self.for_writing(|connection| Ok(connection.query_row(sql, [], |row| row.get(0))?))?;
        if is_busy {
            return Err(Error::Busy);
        }
        // SQLite does not sync the cut, which a power failure would undo. It has no lock on this file.
        let log = self.path.with_file_name(LOG);
        File::options()
            .write(true)
            .open(&log)
            .and_then(|log| log.sync_all())
            .map_err(Error::io(&log))
    }

    /// Drops every collection's history, and with it what has expired and the ids of what was forgotten.
    pub fn start_all_afresh(&self) -> Result<()> {
        self.transact(|transaction| {
            for name in names(transaction.connection)? {
                transaction.change(&name, |write| write.start_afresh())?;
            }
            Ok(())
        })
    }
}

impl Moment<'_> {
    /// Up to `limit` records after `seq` that have no new vectors from `model`, without their old ones.
    pub fn lacking(&self, model: &str, seq: i64, limit: u32) -> Result<Vec<(i64, Record)>> {
        let sql = format!(
            "{} WHERE collection = ?1 AND NOT EXISTS (SELECT 1 FROM {NEW_VECTORS}) AND seq > ?3 ORDER BY seq LIMIT ?4",
            select(false)
        );
        let values = (self.head.collection, model, seq, limit);
        rows(self.connection, &sql, values, |row| decode(row).map(|own| (own.seq, own.record)))
    }
}

impl Write<'_> {
    /// Drops the history, and with it the ids of forgotten records and any unfinished `reembed`.
    fn start_afresh(&mut self) -> Result<()> {
        self.sweep_if_due()?;
        self.forget_files_if_empty()?;
        lookup_keys::sweep(self.connection, self.head.collection)?;
        for table in ["collection_commits", "deletions", "next_vectors"] {
            let sql = format!("DELETE FROM {table} WHERE collection = ?");
            self.connection.prepare_cached(&sql)?.execute([self.head.collection])?;
        }
        self.next_seq(1);
        Ok(())
    }

    /// Keeps a record's new vectors aside until [`Self::switch_to`]. If the record with this
    /// sequence number is no longer the one that was embedded, they are dropped.
    pub fn stage_vectors(&self, model: &str, seq: i64, record: &Record) -> Result<()> {
        let (chunks, count, vectors) = encode_vectors(record);
        let sql =
            "INSERT OR REPLACE INTO next_vectors SELECT collection, ?, seq, ?, ?, ? FROM entries
                   WHERE collection = ? AND seq = ? AND content = ?";
        let values = (model, chunks, count, vectors, self.head.collection, seq, &record.content);
        self.connection.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    /// Gives every record its new vectors, and says so; unless one has none yet.
    pub fn switch_to(&mut self, model: &str) -> Result<bool> {
        let values = (self.head.collection, model);
        let lacking = format!(
            "SELECT 1 FROM entries WHERE collection = ?1 AND NOT EXISTS (SELECT 1 FROM {NEW_VECTORS})"
        );
        if self.connection.prepare(&lacking)?.exists(values)? {
            return Ok(false);
        }
        let sql =
            "SELECT min(size), max(size) FROM (SELECT length(vectors) / 4 / vector_count AS size
                   FROM next_vectors WHERE collection = ? AND model = ?)";
        let (least, most): (Option<u32>, Option<u32>) =
            self.connection.query_row(sql, values, |row| row.try_into())?;
        if least != most {
            return Err(Error::embedding(
                "the model gave vectors of several sizes; compact the store, and try again",
            ));
        }
        let sql = format!(
            "UPDATE entries SET (chunks, vector_count, vectors) =
                 (SELECT chunks, vector_count, vectors FROM {NEW_VECTORS}) WHERE collection = ?1"
        );
        self.connection.execute(&sql, values)?;
        let dimensions = most.map(|size| size as usize);
        self.set_space(Space { model: Some(model.into()), dimensions })?;
        self.start_afresh().map(|()| true)
    }
}
