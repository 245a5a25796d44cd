//! Changes after which every index must be built anew: compacting, and changing the model.

use std::fs::File;
use std::sync::{Mutex, TryLockError};

use memlane_core::Record;
use rusqlite::Connection;

use super::Database;
use super::files::LOG;
use super::reading::rows;
use super::row::{decode, encode_vectors, select};
use super::writing::Write;
use crate::error::{Error, Result};
use crate::space::Space;

const LACKS_NEW_VECTORS: &str =
    "NOT EXISTS (SELECT 1 FROM new_vectors AS new WHERE new.model = ?1 AND new.seq = records.seq)";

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

    /// Up to `limit` records after `seq` that have no new vectors from `model`, without their old ones.
    pub fn lacking(&self, model: &str, seq: i64, limit: u32) -> Result<Vec<(i64, Record)>> {
        let sql = format!(
            "{} WHERE seq > ?2 AND {LACKS_NEW_VECTORS} ORDER BY seq LIMIT ?3",
            select(false)
        );
        self.read(|moment, _| rows(moment, &sql, (model, seq, limit), decode))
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

    /// Keeps a record's new vectors aside until [`Self::switch_to`].
    pub fn stage_vectors(&self, model: &str, seq: i64, record: &Record) -> Result<()> {
        let (chunks, count, vectors) = encode_vectors(record);
        let sql = "INSERT OR REPLACE INTO new_vectors VALUES (?, ?, ?, ?, ?)";
        self.transaction.prepare_cached(sql)?.execute((model, seq, chunks, count, vectors))?;
        Ok(())
    }

    /// Gives every record its new vectors, and says so; unless one has none yet.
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
