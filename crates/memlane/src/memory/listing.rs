//! Reading records without a query. Only `get` and `history` give superseded ones.

use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

use memlane_core::plumbing::{clock_ms, current_condition_of, validate_filter};
use memlane_core::{Filter, Record};

use super::Memory;
use crate::backend::{Listing, Order};
use crate::error::Result;
use crate::reports::Session;

impl Memory {
    /// The record with this id, and its vectors. It may be superseded, but has not expired.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("Backups run at 02:00").with_id("backups"))?;
    /// assert_eq!(memory.get("backups")?.unwrap().content, "Backups run at 02:00");
    /// assert_eq!(memory.get("restores")?, None);
    #[doc = example!(end)]
    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.backend.get(&[id])?.pop().flatten())
    }

    /// [`Self::get`] for each of these ids, all from one moment.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("hello").with_id("a"))?;
    /// assert!(matches!(memory.get_all(&["a", "b"])?[..], [Some(_), None]));
    #[doc = example!(end)]
    pub fn get_all(&self, ids: &[impl AsRef<str>]) -> Result<Vec<Option<Record>>> {
        self.backend.get(&Vec::from_iter(ids.iter().map(AsRef::as_ref)))
    }

    /// The record with this id, all that it superseded and all that superseded it, oldest first.
    /// It is empty if there is no such record.
    ///
    #[doc = example!()]
    /// let old = memory.remember(Record::new("I live in Berlin"))?;
    /// let new = memory.remember(Record::new("We moved to Lisbon").with_supersedes(&old))?;
    /// assert_eq!(memory.history(&new)?[0].content, "I live in Berlin");
    /// assert!(memory.recall("Berlin")?.is_empty());
    #[doc = example!(end)]
    pub fn history(&self, id: &str) -> Result<Vec<Record>> {
        self.backend.history(id)
    }

    /// The last `limit` current records that pass `filter`, oldest first and without their vectors.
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
        let mut records = self.take(filter, Order::Backwards, limit)?;
        records.reverse();
        Ok(records)
    }

    /// A page in the order of [`Self::list`]: the first `limit` records behind the one with the id
    /// `after`, or from the start. That record may have been forgotten since, but not compacted away.
    ///
    #[doc = example!()]
    /// memory.remember_all(["one", "two", "three"].map(Record::new))?;
    /// let first = memory.list_after(&Filter::new(), None, 2)?;
    /// let second = memory.list_after(&Filter::new(), Some(&first[1].id), 2)?;
    /// assert_eq!((second.len(), &*second[0].content), (1, "three"));
    #[doc = example!(end)]
    pub fn list_after(
        &self,
        filter: &Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Record>> {
        self.take(filter, Order::After(after), limit)
    }

    /// Hands `visit` the records of [`Self::list_after`] one by one, all from one moment, until it
    /// breaks. They are never all in memory.
    ///
    #[doc = example!()]
    /// memory.remember_all(["one", "two"].map(Record::new))?;
    /// let mut bytes = 0;
    /// memory.for_each(&Filter::new(), None, |record| {
    ///     bytes += record.content.len();
    ///     std::ops::ControlFlow::Continue(())
    /// })?;
    /// assert_eq!(bytes, 6);
    #[doc = example!(end)]
    pub fn for_each(
        &self,
        filter: &Filter,
        after: Option<&str>,
        mut visit: impl FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        self.visit(filter, Order::After(after), &mut visit)
    }

    /// The number of current records that pass `filter`.
    ///
    #[doc = example!()]
    /// memory.remember_all([1, 4, 5].map(|stars| Record::new("review").with_metadata("stars", stars)))?;
    /// let good = Filter::new().matching(r#"{"stars": {"$gte": 4}}"#.parse()?);
    /// assert_eq!(memory.count(&good)?, 2);
    #[doc = example!(end)]
    pub fn count(&self, filter: &Filter) -> Result<usize> {
        validate_filter(filter)?;
        self.backend.count(filter, clock_ms())
    }

    /// The sessions of the current records that pass `filter`, in the order in which they began.
    ///
    #[doc = example!()]
    /// memory.remember_all(["s1", "s2", "s1"].map(|id| Record::new("hello").with_session(id)))?;
    /// let sessions = memory.sessions(&Filter::new())?;
    /// assert_eq!((&*sessions[0].id, sessions[0].records, sessions.len()), ("s1", 2, 2));
    #[doc = example!(end)]
    pub fn sessions(&self, filter: &Filter) -> Result<Vec<Session>> {
        let (mut sessions, mut numbers) = (Vec::new(), HashMap::new());
        self.for_each(filter, None, |record| {
            let Some(id) = record.session_id else { return Continue(()) };
            let number = *numbers.entry(id).or_insert_with_key(|id| {
                sessions.push(Session {
                    id: id.clone(),
                    records: 0,
                    first_ms: None,
                    last_ms: None,
                });
                sessions.len() - 1
            });
            let (session, time) = (&mut sessions[number], record.timestamp_ms);
            session.records += 1;
            session.first_ms = session.first_ms.into_iter().chain(time).min();
            session.last_ms = session.last_ms.max(time);
            Continue(())
        })?;
        sessions.sort_by_key(|session| session.first_ms);
        Ok(sessions)
    }

    fn take(&self, filter: &Filter, order: Order<'_>, limit: usize) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        self.visit(filter, order, &mut |record| {
            records.extend((limit > 0).then_some(record));
            if records.len() < limit { Continue(()) } else { Break(()) }
        })?;
        Ok(records)
    }

    fn visit(
        &self,
        filter: &Filter,
        order: Order<'_>,
        visit: &mut dyn FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        validate_filter(filter)?;
        let (condition, session) =
            (current_condition_of(filter, clock_ms()), filter.session_id.as_deref());
        self.backend.list(&Listing { session, order, ..Listing::new(condition) }, visit)
    }
}
