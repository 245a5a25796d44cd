//! Fetches entries, and remembers those that were asked for by id until the transaction ends.

use std::ops::ControlFlow::{self, Break, Continue};

use memlane_core::Record;
use memlane_core::plumbing::Condition;
use tokio_postgres::Row;

use super::client::{Values, values};
use super::filter::sql_of;
use super::keys::key_of;
use super::reading::Moment;
use super::rows::{COLUMNS, Entry, decode, fingerprint, text};
use crate::backend::Listing;
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::life::has_expired;

impl Moment<'_> {
    fn fetch_with(&self, ids: &[&str], locking: &str) -> Result<()> {
        let mut known = self.known.borrow_mut();
        let is_new =
            |id: &&str| !(known.entries.contains_key(*id) && known.successors.contains_key(*id));
        let ids = Vec::from_iter(ids.iter().copied().filter(is_new));
        if !ids.is_empty() && self.head.collection != 0 {
            let table = self.head.table("records");
            let sql = format!(
                "SELECT {COLUMNS} FROM {table} WHERE id_key = ANY ($1) OR supersedes_key = ANY ($1) {locking}"
            );
            let keys = Vec::from_iter(ids.iter().map(|id| key_of(self.head.collection, id)));
            let mut entries =
                self.decoded(&self.session.rows(&sql, &values![keys])?, self.with_vectors)?;
            if let Some(flag) = self.wants_sweep
                && entries.iter().any(|entry| has_expired(entry, self.now_ms))
            {
                flag.set(true);
                return Err(Error::Busy);
            }
            // What is known already may have been changed, and not yet stored.
            entries.retain(|entry| !known.entries.contains_key(&entry.id));
            for entry in entries {
                if let Some(older) = entry.supersedes.clone() {
                    known.successors.entry(older).or_insert(Some(entry.id.clone()));
                }
                known.entries.insert(entry.id.clone(), Some(entry));
            }
        }
        for id in ids {
            known.entries.entry(id.into()).or_default();
            known.successors.entry(id.into()).or_default();
        }
        Ok(())
    }

    /// Fetches the entries with these ids and their successors in one go, before they are asked for.
    pub fn fetch(&self, ids: &[&str]) -> Result<()> {
        self.fetch_with(ids, "")
    }

    fn fetch_link(&self, id: &str) -> Result<()> {
        self.fetch_with(&[id], if self.locks_chains { "FOR UPDATE" } else { "" })
    }

    fn decoded(&self, rows: &[Row], with_vectors: bool) -> Result<Vec<Entry>> {
        let mut entries = rows.iter().map(decode).collect::<Result<Vec<_>>>()?;
        if with_vectors {
            self.add_vectors(&mut entries)?;
        }
        Ok(entries)
    }

    fn each_row(
        &self,
        (sql, values): (String, Values),
        with_vectors: bool,
        mut visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.each_page(&sql, &values, |rows| {
            for entry in self.decoded(&rows, with_vectors)? {
                if visit(entry)?.is_break() {
                    return Ok(Break(()));
                }
            }
            Ok(Continue(()))
        })
    }
}

impl Entries for Moment<'_> {
    type Entry = Entry;

    fn now_ms(&self) -> i64 {
        self.now_ms
    }

    fn entry(&self, id: &str) -> Result<Option<Entry>> {
        if !self.known.borrow().entries.contains_key(id) {
            self.fetch_link(id)?;
        }
        Ok(self.known.borrow().entries[id].clone())
    }

    fn successor(&self, id: &str) -> Result<Option<Entry>> {
        if !self.known.borrow().successors.contains_key(id) {
            self.fetch_link(id)?;
        }
        let successor = self.known.borrow().successors[id].clone();
        successor.map_or(Ok(None), |id| self.entry(&id))
    }

    fn link_of(&self, id: &str) -> Result<Option<Option<String>>> {
        Ok(self.entry(id)?.map(|entry| entry.supersedes.clone()))
    }

    fn link_of_expired(&self, id: &str) -> Result<Option<Option<String>>> {
        let (table, collection, now_ms) =
            (self.head.table("records"), self.head.collection, self.now_ms);
        let sql = format!("SELECT supersedes FROM {table} WHERE expires_ms <= {now_ms} AND");
        // Mostly none has expired, and then one query serves a whole listing.
        if self.has_expired_records.get().is_none() {
            let any = self
                .session
                .rows(&format!("{sql} collection = {collection} LIMIT 1"), &values![])?;
            self.has_expired_records.set(Some(!any.is_empty()));
        }
        if self.has_expired_records.get() == Some(false) {
            return Ok(None);
        }
        let link: Option<Option<Vec<u8>>> = self
            .session
            .column(&format!("{sql} id_key = $1"), &values![key_of(collection, id)])?
            .pop();
        link.map(|link| link.map(text).transpose()).transpose()
    }

    fn each_entry(
        &self,
        listing: &Listing<'_>,
        visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.each_row(self.query_of(listing, COLUMNS)?, listing.with_vectors, visit)
    }

    fn each_with_text_of(
        &self,
        record: &Record,
        condition: Condition,
        visit: impl FnMut(Entry) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (table, collection) = (self.head.table("records"), self.head.collection);
        let mut values = values![fingerprint(collection, record)];
        let passes = sql_of(&condition, collection, &mut values);
        // The sum keeps the planner to the index of fingerprints.
        let sql = format!(
            "SELECT {COLUMNS} FROM {table} WHERE fingerprint = $1 AND collection + 0 = {collection} AND {passes}
             ORDER BY place + 0"
        );
        self.each_row((sql, values), false, visit)
    }
}
