//! Fetches the turns before and after some records of a search.

use std::collections::BTreeMap;

use memlane_core::plumbing::{Direction, Position};
use tokio_postgres::Row;

use super::scope::Scope;
use super::sightings::COLUMNS;
use crate::error::Result;
use crate::postgres::client::values;
use crate::postgres::filter::sql_of;

/// Ranking looks this many turns ahead and back.
const REACH: usize = 2;
/// Up to this many turns of whole sessions cost shards less than a query for each record.
const MOST_TURNS: usize = 5_000;

impl Scope<'_> {
    /// Rows among which are the turns around each of `places`, whose sessions have the `keys`. A row's
    /// last column says whether it passes the filter.
    fn turns_around(&self, keys: Vec<Vec<u8>>, places: Vec<i64>) -> Result<Vec<Row>> {
        let (session, head, mut values) =
            (self.moment.session, &self.moment.head, values![keys, places]);
        let passes = sql_of(&self.condition(None), head.collection, &mut values);
        let turns = format!(
            "SELECT {COLUMNS}, {passes} FROM {} WHERE session_key =",
            head.table("records")
        );
        if head.is_spread() {
            let rows = session.rows(&format!("{turns} ANY ($1) LIMIT {MOST_TURNS}"), &values)?;
            if rows.len() < MOST_TURNS {
                return Ok(rows);
            }
        }
        let sql = format!(
            "SELECT turn.* FROM unnest($1, $2) AS asked (key, start), LATERAL (
                 ({turns} key AND place < start ORDER BY place DESC LIMIT {REACH}) UNION ALL
                 ({turns} key AND place > start ORDER BY place LIMIT {REACH})) AS turn"
        );
        session.rows(&sql, &values)
    }

    /// Each of `positions` must have a session.
    pub(super) fn fetch_neighbours(&self, positions: &[Position]) -> Result<()> {
        let mut sightings = self.sightings.borrow_mut();
        let start_of =
            |&own: &Position| Some((sightings[own].session_key.clone()?, sightings[own].place));
        let (keys, places): (Vec<_>, Vec<_>) = positions.iter().filter_map(start_of).unzip();
        let (rows, mut turns) = (self.turns_around(keys.clone(), places.clone())?, BTreeMap::new());
        for row in &rows {
            turns.insert(
                (row.try_get::<_, &[u8]>("session_key")?, row.try_get::<_, i64>("place")?),
                row,
            );
        }
        for ((&start, key), place) in positions.iter().zip(&keys).zip(places) {
            let earlier = turns.range((&key[..], i64::MIN)..(key, place)).rev().take(REACH);
            let later = turns.range((&key[..], place + 1)..(key, i64::MAX)).take(REACH);
            for (direction, side) in
                [(Direction::Earlier, Vec::from_iter(earlier)), (Direction::Later, later.collect())]
            {
                let mut line = vec![start];
                for (_, row) in side {
                    line.push(sightings.add(row, row.try_get(row.len() - 1)?)?);
                }
                for (at, turn) in line.iter().enumerate().take(REACH) {
                    self.adjacent
                        .borrow_mut()
                        .insert((turn.0, direction as usize), line.get(at + 1).copied());
                }
            }
        }
        Ok(())
    }
}
