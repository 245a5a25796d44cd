//! The keys of a record's life: when it expires, and its place in a history.
//!
//! Files of other programs use these names in their own ways. So a value of the wrong kind is no
//! fault: it stays metadata, like that of any unknown key.

use memlane_core::{Record, Scalar};

use crate::json::same_key;
use crate::time::{Readings, Unit, parse_time};

/// What became of a key and its value.
pub(super) enum Reading {
    OtherKey,
    Taken,
    /// The value does not suit its key, as the text says.
    Unsuitable(&'static str),
}

pub(super) fn read(record: &mut Record, key: &str, value: &Scalar) -> Reading {
    if same_key(key, "expires_ms") {
        let remark = "an expires_ms that is no time, and stays metadata";
        set(&mut record.expires_ms, value, time_of, remark)
    } else if same_key(key, "superseded_ms") {
        let remark = "a superseded_ms that is no time, and stays metadata";
        set(&mut record.superseded_ms, value, time_of, remark)
    } else if same_key(key, "supersedes") {
        set(&mut record.supersedes, value, id_of, "a supersedes that is no id, and stays metadata")
    } else {
        Reading::OtherKey
    }
}

fn set<T>(
    slot: &mut Option<T>,
    value: &Scalar,
    convert: fn(&Scalar) -> Option<T>,
    remark: &'static str,
) -> Reading {
    if matches!(value, Scalar::Text(text) if text.trim().is_empty()) {
        return Reading::Taken;
    }
    match convert(value) {
        Some(own) if slot.is_none() => *slot = Some(own),
        Some(_) => return Reading::OtherKey,
        None => return Reading::Unsuitable(remark),
    }
    Reading::Taken
}

/// Milliseconds, or a date that can be read in only one way.
fn time_of(value: &Scalar) -> Option<i64> {
    let Readings { day_first, month_first } =
        parse_time(&value.to_string(), Unit::Milliseconds).ok()?;
    let is_clear = day_first.zip(month_first).is_none_or(|(one, other)| one == other);
    day_first.or(month_first).filter(|_| is_clear)
}

fn id_of(value: &Scalar) -> Option<String> {
    matches!(value, Scalar::Text(_) | Scalar::Int(_) | Scalar::Float(_) | Scalar::BigInt(_))
        .then(|| value.to_string())
}
