//! Writing records out as JSON lines.

use std::io::Write;

use memlane_core::plumbing::{clock_ms, validate_filter};
use memlane_core::{Filter, Record};

use super::Memory;
use crate::embedder::NO_MODEL;
use crate::error::{Error, Result};
use crate::life::kept_condition_of;
use crate::reports::Exported;
use crate::space::Space;

/// What [`Memory::export_with`] writes.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ExportOptions {
    filter: Filter,
    all_collections: bool,
    salvage: bool,
}

impl ExportOptions {
    /// The defaults: every record of one collection, the superseded ones too.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps to the records that pass `filter`.
    pub fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// Whether it covers the whole store. Each line then names its collection.
    pub fn all_collections(self, all_collections: bool) -> Self {
        Self { all_collections, ..self }
    }

    /// Whether it goes on past damage, and counts the records that it cannot read.
    pub fn salvage(self, salvage: bool) -> Self {
        Self { salvage, ..self }
    }
}

impl Memory {
    /// Writes the whole collection, as of one moment, as JSON lines that [`Self::import`] reads.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00"))?;
    /// let mut lines = Vec::new();
    /// memory.export(&mut lines)?;
    /// assert_eq!(String::from_utf8(lines)?.lines().count(), 1);
    #[doc = example!(end)]
    pub fn export(&self, out: impl Write) -> Result<()> {
        self.export_with(out, &ExportOptions::new()).map(drop)
    }

    /// [`Self::export`] under a filter, of the whole store, or of a damaged one.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00"))?;
    /// memory.collection("ada")?.remember(Record::new("I prefer tea"))?;
    ///
    /// let file = std::fs::File::create(folder.path().join("saved.jsonl"))?;
    /// let exported = memory.export_with(file, &ExportOptions::new().all_collections(true).salvage(true))?;
    /// assert_eq!((exported.records, exported.lost), (2, 0));
    #[doc = example!(end)]
    pub fn export_with(&self, mut out: impl Write, options: &ExportOptions) -> Result<Exported> {
        let ExportOptions { filter, all_collections, salvage } = options;
        validate_filter(filter)?;
        let (condition, mut records) = (kept_condition_of(filter, clock_ms()), 0);
        let mut write = |name: &str, space: &Space, record: Record| {
            if *salvage && !condition.holds_for(&record) {
                return Ok(());
            }
            records += 1;
            let (model, name) =
                (space.model.as_deref().unwrap_or(NO_MODEL), all_collections.then_some(name));
            memlane_formats::write_export_of(&mut out, name, &record, model).map_err(Error::Output)
        };
        let losses = match salvage {
            true => self.backend.salvage(*all_collections, &mut write)?,
            false => self
                .backend
                .scan(condition.clone(), *all_collections, &mut write)
                .map(|()| Exported::default())?,
        };
        out.flush().map_err(Error::Output).map(|()| Exported { records, ..losses })
    }
}
