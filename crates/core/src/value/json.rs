//! Values as JSON. `serde_json::Value` would round long integers, so numbers are read from their
//! text.

use std::fmt;

use serde::de::{Deserializer as _, MapAccess, Visitor};
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{BigInt, Metadata, Scalar, too_deep};
use crate::error::{Error, Result};
use crate::limits;

fn invalid(cause: impl ToString) -> Error {
    Error::InvalidJson(cause.to_string())
}

/// Reads an object's members in their order, so that a repeated key shows.
struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut members: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect()
    }
}

/// `json` is one well-formed value, inside `depth` lists and objects.
fn read(json: &str, depth: usize) -> Result<Scalar> {
    Ok(match json.as_bytes().first() {
        Some(b'[' | b'{') if depth >= limits::MAX_DEPTH => return Err(too_deep()),
        Some(b'[') => {
            let elements: Vec<&RawValue> = serde_json::from_str(json).map_err(invalid)?;
            Scalar::List(
                elements.iter().map(|own| read(own.get(), depth + 1)).collect::<Result<_>>()?,
            )
        }
        Some(b'{') => {
            let members = serde_json::Deserializer::from_str(json).deserialize_map(Members);
            let mut object = Metadata::new();
            for (key, value) in members.map_err(invalid)? {
                if object.contains_key(&key) {
                    return Err(invalid(format_args!("the key {key:?} is given twice")));
                }
                object.insert(key, read(value.get(), depth + 1)?);
            }
            Scalar::Object(object)
        }
        Some(b'"') => Scalar::Text(serde_json::from_str(json).map_err(invalid)?),
        Some(b'n') => Scalar::Null,
        Some(b't' | b'f') => Scalar::Bool(json == "true"),
        _ if json.contains(['.', 'e', 'E']) => {
            let number = json.parse().ok().filter(|number: &f64| number.is_finite());
            Scalar::Float(
                number.ok_or_else(|| invalid("a number is too large for a 64-bit float"))?,
            )
        }
        _ => json.parse().map_or_else(|_| Scalar::BigInt(BigInt::new(json)), Scalar::Int),
    })
}

impl Scalar {
    /// Reads one JSON value, nested up to [`limits::MAX_DEPTH`] deep. `1.0` stays a float, and an
    /// integer keeps every digit.
    pub fn from_json(json: &str) -> Result<Self> {
        read(serde_json::from_str::<&RawValue>(json).map_err(invalid)?.get(), 0)
    }

    /// The value as JSON on one line, which [`Self::from_json`] reads back exactly.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_else(|_cannot_fail| "null".into())
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(truth) => truth.serialize(out),
            Self::Int(whole) => whole.serialize(out),
            Self::Float(number) => number.serialize(out),
            Self::Text(text) => text.serialize(out),
            Self::BigInt(number) => match number.as_str().parse::<u64>() {
                Ok(whole) => whole.serialize(out),
                Err(_) => RawValue::from_string(number.as_str().into())
                    .map_err(S::Error::custom)?
                    .serialize(out),
            },
            Self::Null => out.serialize_unit(),
            Self::List(elements) => elements.serialize(out),
            Self::Object(object) => object.serialize(out),
        }
    }
}
