//! Queries for many of a collection's records: their order, their numbers and their keys.

use std::collections::BTreeSet;
use std::ops::ControlFlow::Continue;

use memlane_core::Scalar;
use memlane_core::plumbing::Condition;

use super::client::{Values, values};
use super::facets::Path;
use super::keys::{key_of, keys_from};
use super::reading::Moment;
use super::rows::text;
use crate::backend::{Listing, Order};
use crate::error::{Error, Result};
use crate::spelling::spelling;

impl Moment<'_> {
    /// The time of its turn and the place that a record has, or had before it was forgotten.
    fn cursor_at(&self, id: &str) -> Result<(i64, i64)> {
        for table in [&self.head.table("records"), "forgotten"] {
            let sql = format!("SELECT turn_ms, place FROM {table} WHERE id_key = $1");
            if let Some(row) =
                self.session.rows(&sql, &values![key_of(self.head.collection, id)])?.pop()
            {
                return Ok((row.try_get(0)?, row.try_get(1)?));
            }
        }
        Err(Error::NoRecord(id.into()))
    }

    /// The query for some `columns` of a listing's records.
    pub fn query_of(&self, listing: &Listing<'_>, columns: &str) -> Result<(String, Values)> {
        let mut values = values![];
        let mut sql =
            format!("SELECT {columns} {}", self.source_of(&listing.condition, &mut values));
        if let Some(session) = listing.session {
            sql += &format!(
                " AND session_key = {}",
                values.bind(key_of(self.head.collection, session))
            );
        }
        if let Order::After(Some(id)) = listing.order {
            let (turn_ms, place) = self.cursor_at(id)?;
            let turn_ms = values.bind(turn_ms);
            sql += &match listing.session {
                Some(_) => format!(
                    " AND turn_ms >= {turn_ms} AND (turn_ms > {turn_ms} OR place > {place})"
                ),
                None => format!(" AND place > {place}"),
            };
        }
        let way = if matches!(listing.order, Order::Backwards) { "DESC" } else { "ASC" };
        let by_turn = listing.session.map(|_| format!("turn_ms {way}, ")).unwrap_or_default();
        Ok((format!("{sql} ORDER BY {by_turn}place {way}"), values))
    }

    pub fn count(&self, what: &str, condition: &Condition) -> Result<usize> {
        let mut values = values![];
        let sql = format!("SELECT count({what}) {}", self.source_of(condition, &mut values));
        Ok(self.session.value::<i64>(&sql, &values)? as usize)
    }

    /// The numbers of current and of superseded records. It reads only those that are not current.
    pub fn count_current_and_superseded(&self) -> Result<(usize, usize)> {
        let (table, collection, now_ms) =
            (self.head.table("records"), self.head.collection, self.now_ms);
        let sql = format!(
            "SELECT count(*), count(*) FILTER (WHERE expires_ms IS NULL OR expires_ms > {now_ms}) FROM {table}
             WHERE collection = {collection} AND (expires_ms <= {now_ms} OR superseded_ms IS NOT NULL)"
        );
        let (row, (all, _)) =
            (self.session.row(&sql, &values![])?, self.head.totals(self.session, collection)?);
        Ok(((all - row.try_get::<_, i64>(0)?).max(0) as usize, row.try_get::<_, i64>(1)? as usize))
    }

    /// The metadata keys that are spelt like `key`, among some records that have one of `values`.
    pub fn spellings(&self, key: &str, values: &[Scalar]) -> Result<BTreeSet<String>> {
        const MOST_RECORDS: usize = 100_000;
        let (table, path) =
            (self.head.table("records"), Path::of_spelling(self.head.collection, key));
        let sql = format!("SELECT metadata FROM {table} WHERE equals && $1 LIMIT {MOST_RECORDS}");
        let (digests, mut keys) =
            (Vec::from_iter(values.iter().map(|own| path.equal_to(own))), BTreeSet::new());
        self.each_page(&sql, &values![digests], |rows| {
            for row in rows {
                if let Ok(Scalar::Object(metadata)) = Scalar::from_json(&text(row.try_get(0)?)?) {
                    keys.extend(metadata.into_keys().filter(|own| spelling(own).eq(spelling(key))));
                }
            }
            Ok(Continue(()))
        })?;
        Ok(keys)
    }

    pub fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        let sql = format!(
            "SELECT session_id, id FROM {} WHERE session_key BETWEEN $1 AND $2 AND session_id >= $3 AND session_id < $4
             ORDER BY session_id, turn_ms, place",
            self.head.table("records")
        );
        let (from, to) = (name.as_bytes().to_vec(), format!("{name}.").into_bytes());
        let (least, greatest) =
            (keys_from(self.head.collection, &from).0, keys_from(self.head.collection, &to).1);
        let rows = self.session.rows(&sql, &values![least, greatest, from, to])?;
        rows.iter().map(|row| Ok((text(row.try_get(0)?)?, text(row.try_get(1)?)?))).collect()
    }
}
