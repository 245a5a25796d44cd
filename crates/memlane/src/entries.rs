//! Reads that follow the chains of superseded records, in any back end.

use std::collections::{HashSet, VecDeque};
use std::ops::{ControlFlow, Deref};

use memlane_core::Record;
use memlane_core::plumbing::Condition;

use crate::backend::Listing;
use crate::error::Result;
use crate::life::{has_expired, is_twin, twins_of};

/// One collection at one moment. An *entry* is a stored record with its place, expired or not.
pub(crate) trait Entries {
    type Entry: Deref<Target = Record> + Into<Record>;

    /// The time that says which records have expired.
    fn now_ms(&self) -> i64;

    fn entry(&self, id: &str) -> Result<Option<Self::Entry>>;

    /// The entry that supersedes the record with this id.
    fn successor(&self, id: &str) -> Result<Option<Self::Entry>>;

    /// What the record `id` supersedes, if that record exists.
    fn link_of(&self, id: &str) -> Result<Option<Option<String>>>;

    /// What the record `id` supersedes, if that record exists and has expired.
    fn link_of_expired(&self, id: &str) -> Result<Option<Option<String>>>;

    /// Visits each entry of `listing`, until `visit` has had enough.
    fn each_entry(
        &self,
        listing: &Listing<'_>,
        visit: impl FnMut(Self::Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()>;

    /// [`Self::each_entry`] for a `condition` that asks for the text of `record`. A back end that has
    /// an index of texts and agents may leave out other agents' records.
    fn each_with_text_of(
        &self,
        _record: &Record,
        condition: Condition,
        visit: impl FnMut(Self::Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.each_entry(&Listing::new(condition), visit)
    }

    fn get(&self, id: &str) -> Result<Option<Record>> {
        let record = self.entry(id)?.map(Into::into).filter(|own| !has_expired(own, self.now_ms()));
        record.map(|record| self.with_live_link(record)).transpose()
    }

    /// Makes `record` name what it will supersede once the expired records are deleted.
    fn with_live_link(&self, mut record: Record) -> Result<Record> {
        let mut seen = HashSet::new();
        while let Some(id) = record.supersedes.clone().filter(|id| seen.insert(id.clone()))
            && let Some(earlier) = self.link_of_expired(&id)?
        {
            record.supersedes = earlier;
        }
        Ok(record)
    }

    fn list(
        &self,
        listing: &Listing<'_>,
        mut visit: impl FnMut(Record) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.each_entry(listing, |entry| visit(self.with_live_link(entry.into())?))
    }

    /// The id of a current record that has the text and the labels of `record`.
    fn twin_of(&self, record: &Record) -> Result<Option<String>> {
        // A record that is to replace another can have no twin but that one.
        let (mut twin, replaces) = (None, self.get(&record.id)?.is_some());
        self.each_with_text_of(record, twins_of(record, self.now_ms()), |entry| {
            let stored = self.with_live_link(entry.into())?;
            let is_it = is_twin(&stored, record) && (!replaces || stored.id == record.id);
            twin = is_it.then_some(stored.id);
            Ok(if twin.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(twin)
    }

    /// The record, those that it superseded and those that superseded it, oldest first.
    fn history(&self, id: &str) -> Result<Vec<Record>> {
        let mut chain = VecDeque::from_iter(self.get(id)?);
        // Only damage could close a chain to a ring.
        let mut seen = HashSet::from([id.to_owned()]);
        while let Some(id) = chain.front().and_then(|oldest| oldest.supersedes.as_ref())
            && let Some(earlier) = self.entry(id)?.filter(|own| seen.insert(own.id.clone()))
        {
            chain.push_front(earlier.into());
        }
        while let Some(newest) = chain.back()
            && let Some(later) =
                self.successor(&newest.id)?.filter(|own| seen.insert(own.id.clone()))
        {
            chain.push_back(later.into());
        }
        chain.retain(|own| !has_expired(own, self.now_ms()));
        chain.into_iter().map(|record| self.with_live_link(record)).collect()
    }
}
