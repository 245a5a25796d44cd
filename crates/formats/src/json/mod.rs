//! JSON as people write it: a stream of objects, their keys, and the values under those.

mod fields;
mod objects;
mod recovery;
mod value;

pub(crate) use fields::{Fields, same_key};
pub(crate) use objects::{Object, Objects};
pub(crate) use value::Field;

/// serde_json's message, whose position counts from the parsed text and not from the file.
fn without_position(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}
