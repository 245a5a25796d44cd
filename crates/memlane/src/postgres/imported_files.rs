//! What a collection remembers of the files that it was kept in step with.

use super::client::values;
use super::keys::{key_of, keys_from};
use super::reading::Moment;
use super::rows::text;
use super::writing::{FILES_TOPIC, Write};
use crate::backend::{FileSummary, ImportedFile};
use crate::chains::Chains;
use crate::entries::Entries;
use crate::error::Result;
use crate::mirrors::unmirrored;

impl Moment<'_> {
    pub fn imported_files(&self, prefix: &[u8]) -> Result<Vec<FileSummary>> {
        let sql =
            "SELECT name, version, cardinality(seen) > 0, length(mirrored) > 0 FROM imported_files
                   WHERE name_key BETWEEN $1 AND $2 AND substr(name, 1, length($3)) = $3";
        let (least, greatest) = keys_from(self.head.collection, prefix);
        let rows = self.session.rows(sql, &values![least, greatest, prefix.to_vec()])?;
        let summary = |row: &tokio_postgres::Row| {
            let (name, version) = (row.try_get(0)?, text(row.try_get(1)?)?);
            Ok(FileSummary {
                name,
                version,
                has_records: row.try_get(2)?,
                is_mirrored: row.try_get(3)?,
            })
        };
        rows.iter().map(summary).collect()
    }

    pub fn imported_file(&self, name: &[u8]) -> Result<Option<ImportedFile>> {
        let sql = "SELECT version, seen, mirrored FROM imported_files WHERE name_key = $1";
        let Some(row) = self.session.rows(sql, &values![key_of(self.head.collection, name)])?.pop()
        else {
            return Ok(None);
        };
        Ok(Some(ImportedFile {
            name: name.into(),
            version: text(row.try_get(0)?)?,
            seen: row.try_get::<_, Vec<i64>>(1)?.into_iter().map(i64::cast_unsigned).collect(),
            mirrored: text(row.try_get(2)?)?.split_whitespace().map(String::from).collect(),
        }))
    }

    /// The stored records that no note has any more, once `files` have changed and others are `gone`.
    pub fn outdated(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<Vec<String>> {
        let all = || {
            let sql = "SELECT name, mirrored FROM imported_files WHERE name_key BETWEEN $1 AND $2";
            let (least, greatest) = keys_from(self.head.collection, &[]);
            let rows = self.session.rows(sql, &values![least, greatest])?;
            rows.iter().map(|row| Ok((row.try_get(0)?, text(row.try_get(1)?)?))).collect()
        };
        let ids = unmirrored(files, gone, |name| self.imported_file(name), all)?;
        let ids = Vec::from_iter(ids.iter().map(String::as_str));
        self.fetch(&ids)?;
        ids.into_iter()
            .filter_map(|id| self.entry(id).transpose())
            .map(|entry| Ok(entry?.id.clone()))
            .collect()
    }
}

impl Write<'_> {
    /// As [`Backend::note_files`](crate::backend::Backend::note_files).
    pub fn note_files(&mut self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        if self.head.space.model.is_none() {
            return Ok(0);
        }
        self.claim([FILES_TOPIC])?;
        let (collection, outdated) = (self.head.collection, self.outdated(files, gone)?);
        let keys =
            files.iter().map(|file| &file.name).chain(gone).map(|name| key_of(collection, name));
        self.session.run(
            "DELETE FROM imported_files WHERE name_key = ANY ($1)",
            &values![Vec::from_iter(keys)],
        )?;
        let rows = files.iter().map(|ImportedFile { name, version, seen, mirrored }| {
            let seen = Vec::from_iter(seen.iter().map(|hash| hash.cast_signed()));
            let (version, mirrored) =
                (version.clone().into_bytes(), mirrored.join(" ").into_bytes());
            values![key_of(collection, name), name.clone(), version, seen, mirrored]
        });
        self.session.copy("imported_files", &Vec::from_iter(rows))?;
        let mut forgotten = 0;
        let forget =
            |write: &mut Self, id: &String| write.forget(id).map(|count| forgotten += count);
        self.for_each(&outdated, |id| [Some(id), None], forget).map(|()| forgotten)
    }
}
