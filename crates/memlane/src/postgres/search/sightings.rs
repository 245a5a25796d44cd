//! The records that a search has come across, each with the few numbers that ranking reads of all.

use std::collections::HashMap;

use memlane_core::plumbing::{Fingerprint, Position, TimeAndImportance, Turn};
use tokio_postgres::Row;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::postgres::keys::BUCKETS;

/// The columns that [`Sightings::add`] reads.
pub(super) const COLUMNS: &str =
    "place, fingerprint, timestamp_ms, importance, session_key, speaker, words, asks";

pub(super) struct Sighting {
    pub place: i64,
    pub fingerprint: Fingerprint,
    pub time_and_importance: TimeAndImportance,
    pub turn: Turn,
    pub session_key: Option<Vec<u8>>,
    /// Whether the record passes the query's filter.
    pub is_admitted: bool,
}

#[derive(Default)]
pub(super) struct Sightings {
    by_position: HashMap<u32, Sighting>,
    positions: HashMap<i64, Position>,
}

impl Sightings {
    /// Notes a record, and returns its position: its number in the order of adding. Past 2^32 records
    /// that wraps, which can only turn a tie the other way.
    pub fn add(&mut self, row: &Row, is_admitted: bool) -> Result<Position> {
        let place: i64 = row.try_get("place")?;
        if let Some(&known) = self.positions.get(&place) {
            return Ok(known);
        }
        let mut number = (place / BUCKETS) as u32;
        while self.by_position.contains_key(&number) {
            number = number.wrapping_add(1);
        }
        let session_key: Option<Vec<u8>> = row.try_get("session_key")?;
        let session = session_key.as_ref().map_or(0, |key| xxh3_64(key).max(1));
        let [speaker, words] =
            [row.try_get::<_, i32>("speaker")?, row.try_get("words")?].map(i32::cast_unsigned);
        let sighting = Sighting {
            place,
            fingerprint: Fingerprint(row.try_get::<_, i64>("fingerprint")?.cast_unsigned()),
            time_and_importance: TimeAndImportance::new(
                row.try_get("timestamp_ms")?,
                row.try_get("importance")?,
            ),
            turn: Turn::of_parts(session, speaker, words, row.try_get("asks")?),
            session_key,
            is_admitted,
        };
        self.by_position.insert(number, sighting);
        self.positions.insert(place, Position(number));
        Ok(Position(number))
    }

    pub fn position_of(&self, place: i64) -> Option<Position> {
        self.positions.get(&place).copied()
    }
}

impl std::ops::Index<Position> for Sightings {
    type Output = Sighting;

    fn index(&self, position: Position) -> &Sighting {
        &self.by_position[&position.0]
    }
}
