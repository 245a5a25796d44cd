//! What a collection remembers of the files that it was kept in step with.

use super::reading::Moment;
use super::row::rows;
use super::writing::Write;
use crate::backend::{FileSummary, ImportedFile};
use crate::chains::Chains;
use crate::error::Result;
use crate::mirrors::unmirrored;

/// The first import that needs the table makes it. Without it, no file is known.
const TABLE: &str = "CREATE TABLE IF NOT EXISTS imported_files (
    collection INTEGER NOT NULL,
    name BLOB NOT NULL,
    version TEXT NOT NULL,
    seen BLOB NOT NULL,  -- little-endian u64
    mirrored TEXT NOT NULL,  -- ids with spaces between them
    UNIQUE (collection, name)
) STRICT";

impl Moment<'_> {
    fn has_imported_files(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM sqlite_schema WHERE name = 'imported_files'";
        Ok(self.connection.prepare_cached(sql)?.exists([])?)
    }

    pub fn imported_files(&self, prefix: &[u8]) -> Result<Vec<FileSummary>> {
        if !self.has_imported_files()? {
            return Ok(Vec::new());
        }
        let sql =
            "SELECT name, version, length(seen) > 0, octet_length(mirrored) > 0 FROM imported_files
                   WHERE collection = ?1 AND substr(name, 1, length(?2)) = ?2";
        rows(self.connection, sql, (self.head.collection, prefix), |row| {
            let (name, version, has_records, is_mirrored) = row.try_into()?;
            Ok::<_, rusqlite::Error>(FileSummary { name, version, has_records, is_mirrored })
        })
    }

    pub fn imported_file(&self, name: &[u8]) -> Result<Option<ImportedFile>> {
        if !self.has_imported_files()? {
            return Ok(None);
        }
        let sql =
            "SELECT version, seen, mirrored FROM imported_files WHERE collection = ? AND name = ?";
        let mut found = rows(self.connection, sql, (self.head.collection, name), |row| {
            let (version, seen, mirrored): (_, Vec<u8>, String) = row.try_into()?;
            let seen = seen.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes)).collect();
            let mirrored = mirrored.split_whitespace().map(String::from).collect();
            Ok::<_, rusqlite::Error>(ImportedFile { name: name.into(), version, seen, mirrored })
        })?;
        Ok(found.pop())
    }

    /// The stored records that no note has any more, once `files` have changed and others are `gone`.
    pub fn outdated(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<Vec<String>> {
        let sql = "SELECT name, mirrored FROM imported_files WHERE collection = ?";
        let all = || rows(self.connection, sql, [self.head.collection], |row| row.try_into());
        let outdated = unmirrored(files, gone, |name| self.imported_file(name), all)?;
        let sql = "SELECT 1 FROM entries WHERE collection = ? AND id = ?";
        let mut stored = Vec::new();
        for id in outdated {
            if self.connection.prepare_cached(sql)?.exists((self.head.collection, &id))? {
                stored.push(id);
            }
        }
        Ok(stored)
    }
}

impl Write<'_> {
    /// As [`Backend::note_files`](crate::backend::Backend::note_files).
    pub fn note_files(&mut self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        let collection = self.head.collection;
        if self.head.space.model.is_none() {
            return Ok(0);
        }
        self.connection.execute_batch(TABLE)?;
        let outdated = self.outdated(files, gone)?;
        for name in files.iter().map(|file| &file.name).chain(gone) {
            let sql = "DELETE FROM imported_files WHERE collection = ? AND name = ?";
            self.connection.prepare_cached(sql)?.execute((collection, name))?;
        }
        for ImportedFile { name, version, seen, mirrored } in files {
            let seen = Vec::from_iter(seen.iter().flat_map(|hash| hash.to_le_bytes()));
            let values = (collection, name, version, seen, mirrored.join(" "));
            self.connection
                .prepare_cached("INSERT INTO imported_files VALUES (?, ?, ?, ?, ?)")?
                .execute(values)?;
        }
        outdated.iter().map(|id| self.forget(id)).sum()
    }

    /// An emptied collection starts afresh: it keeps no file's name, and imports every file again.
    pub fn forget_files_if_empty(&self) -> Result<()> {
        let sql = "DELETE FROM imported_files WHERE collection = ?";
        let has_records = "SELECT 1 FROM entries WHERE collection = ?";
        if !self.connection.prepare_cached(has_records)?.exists([self.head.collection])?
            && self.has_imported_files()?
        {
            self.connection.execute(sql, [self.head.collection])?;
        }
        Ok(())
    }
}
