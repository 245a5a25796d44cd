//! Searching a memory.

use memlane_core::plumbing::{branch_of, run_model, validate_options};
use memlane_core::{
    Branch, Filter, Hit, Metadata, Metric, Query, Ranking, Scalar, SearchOptions, SearchResult,
    Signal, Where,
};
use memlane_formats::owner_values;

use super::Memory;
use crate::error::{Error, Result};
use crate::space::Space;

/// How much of a record's text says what it is about.
const SUBJECT_BYTES: usize = 2_000;

fn no_hits() -> SearchResult {
    let mut result = SearchResult::default();
    result.keyword_only = true;
    result
}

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
        let search = |queries: &[Query], space: &Space| {
            self.backend.candidates(&queries[0], space, options, &|found| found.rank(options))
        };
        Ok(self.embed_and(std::slice::from_ref(query), options, search)?.unwrap_or_else(no_hits))
    }

    /// The results of `queries`, in their order. They are embedded together, and answered in parallel
    /// from one moment. If one is refused, none is run.
    ///
    #[doc = example!()]
    /// memory.remember_all([Record::new("Backups run at 02:00"), Record::new("Deploys run at noon")])?;
    /// let found = memory.search_batch(&["backups", "deploys"].map(Query::new), &SearchOptions::new())?;
    /// assert!(found[1].hits[0].record.content.contains("noon"));
    #[doc = example!(end)]
    pub fn search_batch(
        &self,
        queries: &[Query],
        options: &SearchOptions,
    ) -> Result<Vec<SearchResult>> {
        for (index, query) in queries.iter().enumerate() {
            let in_batch = |cause| memlane_core::Error::InBatch { index, cause: Box::new(cause) };
            query.validate(Metric::Cosine).map_err(in_batch)?;
        }
        let search =
            |queries: &[Query], space: &Space| self.backend.search_batch(queries, space, options);
        let found = self.embed_and(queries, options, search)?;
        Ok(found.unwrap_or_else(|| vec![no_hits(); queries.len()]))
    }

    /// Embeds the queries, and hands them to `search`. `None` if a dense search has nothing to search.
    fn embed_and<T>(
        &self,
        queries: &[Query],
        options: &SearchOptions,
        search: impl Fn(&[Query], &Space) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        validate_options(options)?;
        let branch = branch_of(options);
        let mut space = self.backend.likely_space()?;
        // It comes round again only if the collection's space has changed since they were embedded.
        loop {
            // All threads share one embedding, which gains more than running BM25 beside it would.
            let embed = || self.vectors.embed_queries(queries, branch, &space);
            let mut queries = match run_model(options, embed) {
                Ok(queries) => queries,
                Err(failure) => match self.backend.space() {
                    Ok(latest) if latest != space => {
                        space = latest;
                        continue;
                    }
                    _ => return Err(failure),
                },
            };
            if let Some(zone) = self.time_zone() {
                queries
                    .to_mut()
                    .iter_mut()
                    .for_each(|own| _ = own.time_zone.get_or_insert(zone.clone()));
            }
            if branch == Branch::Dense && space.awaits_vectors() {
                return Ok(None);
            }
            if let Some(found) = search(&queries, &space)? {
                return Ok(Some(found));
            }
            space = self.backend.space()?;
        }
    }

    /// Up to `limit` current records that are most like the one with this id, such as an older
    /// statement that it should supersede. Nothing is embedded, and no text comes twice.
    ///
    /// If the record has an agent, or metadata that says whose it is, such as `user_id`, `email` or
    /// `tenant`, only records with the same values there are returned.
    ///
    #[doc = example!()]
    /// let old = memory.remember(Record::new("I prefer a window seat"))?;
    /// let new = memory.remember(Record::new("From now on, book me an aisle seat"))?;
    /// assert_eq!(memory.similar(&new, 3)?[0].record.id, old);
    #[doc = example!(end)]
    pub fn similar(&self, id: &str, limit: usize) -> Result<Vec<Hit>> {
        let object = |key: &str, value| Scalar::Object(Metadata::from([(key.into(), value)]));
        let others = Filter::new().matching(Where::new(object("@id", object("$ne", id.into())))?);
        // The turns around a match are not like it, and nor are the records of a day that it names.
        let ranking = Ranking::balanced()
            .without(Signal::Neighbours)
            .without(Signal::Session)
            .without(Signal::Date);
        let options = SearchOptions::new().top_k(limit).ranking(ranking).collapse_copies(true);
        loop {
            let space = self.backend.space()?;
            let mut record = self.get(id)?.ok_or_else(|| Error::NoRecord(id.into()))?;
            record.content.truncate(record.content.floor_char_boundary(SUBJECT_BYTES));
            let mut query = Query::new(record.content).with_filter(others.clone());
            query.embedding = record.embeddings.into_iter().next();
            (query.filter.agent_id, query.filter.metadata) =
                (record.agent_id, owner_values(&record.metadata));
            if let Some(found) =
                self.backend.candidates(&query, &space, &options, &|own| own.rank(&options))?
            {
                return Ok(found.hits);
            }
        }
    }
}
