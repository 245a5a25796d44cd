//! Reads of all collections at one moment.

use std::ops::ControlFlow;

use memlane_core::plumbing::{Condition, clock_ms};
use rusqlite::Connection;
use rusqlite::TransactionBehavior::Deferred;

use super::connect::Damage;
use super::format::{self, FORMAT};
use super::listing::each_match;
use super::reading::{Moment, head};
use super::row::rows;
use super::{Database, lookup_keys};
use crate::backend::Listing;
use crate::error::{Error, Result};
use crate::life::has_expired;
use crate::space::check_stored;

pub(super) fn names(connection: &Connection) -> Result<Vec<String>> {
    rows(connection, "SELECT name FROM collections ORDER BY name", [], |row| row.get(0))
}

impl Database {
    /// What `work` makes of each collection, in the order of their names.
    pub fn read_each<T>(
        &self,
        mut work: impl FnMut(String, &Moment) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.for_reading(|connection| {
            let ((connection, names), now_ms) =
                (self.begin(connection, Deferred, names)?, clock_ms());
            let read = |name: String| {
                let head = head(&connection, &name)?;
                work(name, &Moment { connection: &connection, head, now_ms })
            };
            names.into_iter().map(read).collect()
        })
    }

    /// The format that the store has on disk.
    pub fn format(&self) -> Result<i64> {
        // A store that is cut short must still open, or it could not be salvaged.
        self.for_reading_with(Damage::IsTolerated, |connection| {
            self.patiently(|| format::number(connection))
        })
    }

    /// Reads all of SQLite's structures and every record, and counts the records.
    pub fn check(&self) -> Result<usize> {
        let verdict: String = self.for_reading(|connection| {
            self.patiently(|| {
                Ok(connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?)
            })
        })?;
        if verdict != "ok" {
            return Err(Error::Damaged(memlane_formats::printable(&verdict)));
        }
        let everything = Listing { with_vectors: true, ..Listing::new(Condition::All(Vec::new())) };
        let mut records = 0;
        self.read_each(|_, Moment { connection, head, now_ms }| {
            let has_lookups = format::number(connection)? == FORMAT;
            each_match(connection, head.collection, &everything, |entry| {
                let record = &entry.record;
                check_stored(record, &head.space)?;
                if has_lookups
                    && !lookup_keys::are_complete(connection, head.collection, entry.place, record)?
                {
                    return Err(Error::Damaged(format!(
                        "filters cannot find record {:?}",
                        record.id
                    )));
                }
                records += usize::from(!has_expired(record, *now_ms));
                Ok(ControlFlow::Continue(()))
            })
        })?;
        Ok(records)
    }
}
