//! Remembering and forgetting.

use memlane_core::plumbing::{clock_ms, generate_id};
use memlane_core::{Filter, Metric, Record};

use super::Memory;
use crate::backend::Target;
use crate::error::{Error, Result};

/// Files read a blank label as none, so a record with one could not be exported.
fn check_labels(record: &Record) -> Result<()> {
    let labels = [
        ("id", Some(&record.id)),
        ("tool", record.tool.as_ref()),
        ("session", record.session_id.as_ref()),
        ("agent", record.agent_id.as_ref()),
    ];
    let blank = labels.iter().find(|(_, label)| label.is_some_and(|label| label.trim().is_empty()));
    blank.map_or(Ok(()), |(name, _)| Err(Error::Blank(name)))
}

impl Memory {
    /// Stores a record, in the place of any with its id, and returns the id. A record without a
    /// time gets the present one.
    ///
    #[doc = example!()]
    /// let id = memory.remember(Record::new("Can you connect to staging?").with_role(Role::User))?;
    /// assert!(memory.get(&id)?.unwrap().timestamp_ms.is_some());
    #[doc = example!(end)]
    pub fn remember(&self, record: Record) -> Result<String> {
        let mut ids = self.remember_all([record]).map_err(|error| match error {
            Error::Invalid(memlane_core::Error::InBatch { cause, .. }) => Error::Invalid(*cause),
            other => other,
        })?;
        Ok(ids.pop().unwrap_or_default())
    }

    /// Stores all of `records` at one moment, or none, and returns their ids.
    ///
    #[doc = example!()]
    /// let ids = memory.remember_all([Record::new("Plan: run the tests"), Record::new("12 passed")])?;
    /// assert_eq!(ids.len(), 2);
    #[doc = example!(end)]
    pub fn remember_all(&self, records: impl IntoIterator<Item = Record>) -> Result<Vec<String>> {
        let (mut records, now_ms) = (Vec::from_iter(records), clock_ms());
        for (index, record) in records.iter_mut().enumerate() {
            if record.id.is_empty() {
                record.id = generate_id();
            }
            record.timestamp_ms.get_or_insert(now_ms);
            check_labels(record)?;
            let in_batch = |cause| memlane_core::Error::InBatch { index, cause: Box::new(cause) };
            record.validate(Metric::Cosine).map_err(in_batch)?;
        }
        if !records.is_empty() {
            let space = self.backend.space()?;
            let model = self.vectors.embed_records(records.iter_mut().collect(), None, &space)?;
            self.backend.write(&model, &records)?;
        }
        Ok(records.into_iter().map(|record| record.id).collect())
    }

    /// Forgets the record with this id, and says whether there was one. Its text stays in the
    /// store's files until [`Self::compact`].
    ///
    #[doc = example!()]
    /// let id = memory.remember(Record::new("The door code is 4711"))?;
    /// assert!(memory.forget(&id)?);
    /// assert!(memory.recall("door code")?.is_empty());
    #[doc = example!(end)]
    pub fn forget(&self, id: &str) -> Result<bool> {
        Ok(self.forget_all([id])? > 0)
    }

    /// Forgets these records at one moment, and says how many there were.
    ///
    #[doc = example!()]
    /// let ids = memory.remember_all([Record::new("draft 1"), Record::new("draft 2")])?;
    /// assert_eq!(memory.forget_all(&ids)?, 2);
    #[doc = example!(end)]
    pub fn forget_all(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Result<usize> {
        let ids = Vec::from_iter(ids.into_iter().map(|id| id.as_ref().to_owned()));
        self.backend.forget(Target::Ids(&ids))
    }

    /// Forgets every record that passes `filter`, and says how many there were. Every record
    /// passes an empty filter.
    ///
    #[doc = example!()]
    /// memory.remember_all(["s1", "s1", "s2"].map(|id| Record::new("hello").with_session(id)))?;
    /// assert_eq!(memory.forget_matching(&Filter::new().session("s1"))?, 2);
    #[doc = example!(end)]
    pub fn forget_matching(&self, filter: &Filter) -> Result<usize> {
        self.backend.forget(Target::Matching(filter))
    }
}
