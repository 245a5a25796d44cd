//! JSON as people write it: a stream of objects, their keys, and the values under those.

mod fields;
mod objects;
mod value;

pub(crate) use fields::Fields;
pub(crate) use objects::Objects;
pub(crate) use value::Field;
