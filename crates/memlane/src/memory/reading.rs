//! Searching a memory, and reading its records.

use std::io::Write;

use memlane_core::plumbing::{branch_of, validate_options};
use memlane_core::{Branch, Filter, Hit, Metric, Query, Record, SearchOptions, SearchResult};

use super::Memory;
use crate::backend::Visitor;
use crate::embedder::NO_MODEL;
use crate::error::{Error, Result};
use crate::reports::Salvage;

impl Memory {
    /// The ten records that matter most for `text`, best first.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("The staging database listens on port 6543"))?;
    /// let hits = memory.recall("database port")?;
    /// assert!(hits[0].record.content.contains("6543"));
    #[doc = example!(end)]
    pub fn recall(&self, text: &str) -> Result<Vec<Hit>> {
        Ok(self.search(&Query::new(text), &SearchOptions::new())?.hits)
    }

    /// [`Self::recall`] with a filter and settings. The store embeds a query that has no vector,
    /// unless the search is by keywords alone.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("I prefer a window seat").with_metadata("user_id", "u1"))?;
    /// memory.remember(Record::new("I prefer an aisle seat").with_metadata("user_id", "u2"))?;
    ///
    /// let query = Query::new("seat").with_filter(Filter::new().metadata("user_id", "u2"));
    /// let found = memory.search(&query, &SearchOptions::new().top_k(3))?;
    /// assert_eq!(found.hits.len(), 1);
    #[doc = example!(end)]
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<SearchResult> {
        query.validate(Metric::Cosine)?;
        validate_options(options)?;
        let branch = branch_of(options);
        // It comes round again only if a `reembed` has changed the model since the query was embedded.
        loop {
            let space = self.backend.space()?;
            let query = self.vectors.embed_query(query, branch, &space)?;
            if branch == Branch::Dense && query.embedding.is_none() && space.awaits_vectors() {
                return Ok(SearchResult::default());
            }
            let ranked =
                self.backend.candidates(&query, &space, options, &|found| found.rank(options))?;
            if let Some(result) = ranked {
                return Ok(result);
            }
        }
    }

    /// The record with this id, and its vectors.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00").with_id("backups"))?;
    /// assert_eq!(memory.get("backups")?.unwrap().content, "Backups run at 02:00");
    /// assert_eq!(memory.get("restores")?, None);
    #[doc = example!(end)]
    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.backend.get(&[id])?.pop().flatten())
    }

    /// The last `limit` records that pass `filter`, oldest first and without their vectors.
    ///
    /// They are in the order of adding; but a session's are in the order of their times, where an
    /// undated record follows all that the session had when it was added.
    ///
    #[doc = example!()]
    /// memory.remember_all(["one", "two", "three"].map(|text| Record::new(text).with_session("s1")))?;
    /// let last = memory.list(&Filter::new().session("s1"), 2)?;
    /// assert_eq!([&last[0].content, &last[1].content], ["two", "three"]);
    #[doc = example!(end)]
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.backend.list(filter, limit)
    }

    /// Writes the whole store, as of one moment, as JSON lines that [`Self::import`] reads.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00"))?;
    /// let mut lines = Vec::new();
    /// memory.export(&mut lines)?;
    /// assert_eq!(String::from_utf8(lines)?.lines().count(), 1);
    #[doc = example!(end)]
    pub fn export(&self, out: impl Write) -> Result<()> {
        write_lines(out, |visit| self.backend.scan(visit))
    }

    /// [`Self::export`] for a damaged store: it writes every record that can be read, and counts
    /// the rest.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00"))?;
    /// let salvage = memory.salvage(std::fs::File::create(folder.path().join("saved.jsonl"))?)?;
    /// assert_eq!((salvage.records, salvage.lost), (1, 0));
    #[doc = example!(end)]
    pub fn salvage(&self, out: impl Write) -> Result<Salvage> {
        write_lines(out, |visit| self.backend.salvage(visit))
    }
}

/// Writes a line for each record that `scan` visits.
fn write_lines<T>(mut out: impl Write, scan: impl FnOnce(Visitor<'_>) -> Result<T>) -> Result<T> {
    let outcome = scan(&mut |space, record| {
        let model = space.model.as_deref().unwrap_or(NO_MODEL);
        memlane_formats::write_export(&mut out, &record, model).map_err(Error::Output)
    })?;
    out.flush().map_err(Error::Output).map(|()| outcome)
}
