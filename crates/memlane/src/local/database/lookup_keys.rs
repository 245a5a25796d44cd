//! The keys under which the table `lookups` lists a record. They are part of the format.
//!
//! A lookup may find records that do not pass a filter, but misses none that does; each is tested
//! afterwards. So keys can be short: a field is a hash of its name, a number is the nearest float,
//! and a long text is its start and a hash.

use memlane_core::plumbing::Field;
use memlane_core::{Record, Scalar};
use rusqlite::Connection;
use rusqlite::types::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::spelling::spelling;

const TEXT_START_BYTES: usize = 40;
/// The fields of every record that have lookups. Ids and sessions have indexes of their own.
const OWN_FIELDS: [Field; 6] =
    [Field::Role, Field::Tool, Field::AgentId, Field::Time, Field::Importance, Field::Content];

/// The hash (FNV-1a) of a metadata path. Letter case and punctuation are left out, so that `a.b`
/// meets a nested `b`, and `User Id` meets `user_id`.
#[derive(Clone, Copy)]
struct PathHash(u32);

impl PathHash {
    const EMPTY: Self = Self(0x811c_9dc5);

    fn then(self, key: &str) -> Self {
        let bytes = spelling(key);
        Self(bytes.fold(self.0, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    }
}

/// `None` if the field has no lookups.
pub(super) fn of_field(field: &Field) -> Option<i32> {
    match field {
        Field::Key(key) => Some(PathHash::EMPTY.then(key).0 as i32),
        own => OWN_FIELDS.iter().position(|known| known == own).map(|number| number as i32),
    }
}

/// In SQLite's order, numbers come first, then the marks that are text, and then texts as blobs.
pub(super) fn of_value(field: &Field, value: &Scalar) -> Value {
    match (value, value.as_f64()) {
        // Contents are looked up only whole.
        (Scalar::Text(text), _) if *field == Field::Content => {
            Value::Integer(xxh3_64(text.as_bytes()) as i64)
        }
        (Scalar::Text(text), _) if text.len() > TEXT_START_BYTES => {
            Value::Blob([text_start(text), &xxh3_64(text.as_bytes()).to_le_bytes()].concat())
        }
        (Scalar::Text(text), _) => Value::Blob(text.as_bytes().into()),
        // An integer takes fewer bytes, and compares as the float would.
        (_, Some(number)) if number as i64 as f64 == number && number.abs() < 9e15 => {
            Value::Integer(number as i64)
        }
        (_, Some(number)) => Value::Real(number),
        (Scalar::List(_), _) => list_mark(),
        (Scalar::Object(_), _) => Value::Text("{".into()),
        (truth_or_null, _) => Value::Text(truth_or_null.to_string()),
    }
}

/// A list is listed under this, and under each of its elements.
pub(super) fn list_mark() -> Value {
    Value::Text("[".into())
}

fn text_start(text: &str) -> &[u8] {
    &text.as_bytes()[..text.len().min(TEXT_START_BYTES)]
}

/// The least and the greatest key that the values from `low` to `high` may have.
pub(super) fn of_range(low: Option<&Scalar>, high: Option<&Scalar>) -> [Value; 2] {
    let text = |bound: Option<&Scalar>| match bound {
        Some(Scalar::Text(text)) => Some(text_start(text).to_vec()),
        _ => None,
    };
    let number =
        |bound: Option<&Scalar>, open| Value::Real(bound.and_then(Scalar::as_f64).unwrap_or(open));
    match (text(low), text(high)) {
        (None, None) => [number(low, f64::NEG_INFINITY), number(high, f64::INFINITY)],
        // Nine such bytes lie beyond any hash, and beyond any rest of a text.
        (low, high) => {
            [low.unwrap_or_default(), [high.unwrap_or_default(), vec![0xff; 9]].concat()]
                .map(Value::Blob)
        }
    }
}

fn of_metadata(path: PathHash, value: &Scalar, keys: &mut Vec<(i32, Value)>) {
    let mut add = |value| keys.push((path.0 as i32, of_value(&Field::Key(String::new()), value)));
    add(value);
    match value {
        Scalar::List(elements) => elements.iter().for_each(add),
        Scalar::Object(object) => {
            object.iter().for_each(|(key, own)| of_metadata(path.then(key), own, keys))
        }
        _ => {}
    }
}

/// Runs `sql`, which takes a row of `lookups`, for each key of a record. Says whether it found a row each time.
fn for_each_key(
    connection: &Connection,
    sql: &str,
    collection: i64,
    place: i64,
    record: &Record,
) -> Result<bool> {
    let own = |(field, number): (&Field, i32)| Some((number, of_value(field, &*field.of(record)?)));
    let mut keys = Vec::from_iter(OWN_FIELDS.iter().zip(0..).filter_map(own));
    for (key, value) in &record.metadata {
        of_metadata(PathHash::EMPTY.then(key), value, &mut keys);
    }
    let (mut statement, mut found_all) = (connection.prepare_cached(sql)?, true);
    for (field, value) in keys {
        found_all &= statement.exists((collection, field, value, place))?;
    }
    Ok(found_all)
}

pub(super) fn insert(
    connection: &Connection,
    collection: i64,
    place: i64,
    record: &Record,
) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO lookups VALUES (?, ?, ?, ?)";
    for_each_key(connection, sql, collection, place, record).map(drop)
}

pub(super) fn remove(
    connection: &Connection,
    collection: i64,
    place: i64,
    record: &Record,
) -> Result<()> {
    let sql = "DELETE FROM lookups WHERE (collection, field, value, place) = (?, ?, ?, ?)";
    for_each_key(connection, sql, collection, place, record).map(drop)
}

/// Whether the record is listed under all its keys.
pub(super) fn are_complete(
    connection: &Connection,
    collection: i64,
    place: i64,
    record: &Record,
) -> Result<bool> {
    let sql = "SELECT 1 FROM lookups WHERE (collection, field, value, place) = (?, ?, ?, ?)";
    for_each_key(connection, sql, collection, place, record)
}

/// Removes the lookups of a collection's deleted records.
pub(super) fn sweep(connection: &Connection, collection: i64) -> Result<()> {
    let reset = "UPDATE collections SET unswept = 0 WHERE number = ? AND unswept > 0";
    if connection.prepare_cached(reset)?.execute([collection])? > 0 {
        let sql = "DELETE FROM lookups WHERE collection = ?1
                   AND +place NOT IN (SELECT place FROM entries WHERE collection = ?1)";
        connection.prepare_cached(sql)?.execute([collection])?;
    }
    Ok(())
}
