//! Metadata: any JSON, kept exactly.

mod json;
mod key;
mod number;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;

pub(crate) use key::Kind;
pub use number::BigInt;

use crate::error::{Error, Result};
use crate::limits;

/// A metadata value, which may be any JSON. Numbers compare by value, so `1` equals `1.0`; the text
/// `"1"` equals neither.
///
/// ```
/// use memlane_core::Scalar;
///
/// let json = r#"{"id":340282366920938463463374607431768211456,"tags":["ops",1.0,null]}"#;
/// assert_eq!(Scalar::from_json(json)?.to_json(), json);
/// assert_eq!(Scalar::from(["a", "b"]), Scalar::from_json(r#"["a", "b"]"#)?);
/// # Ok::<(), memlane_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Scalar {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A finite number.
    Float(f64),
    /// Text, compared exactly.
    Text(String),
    /// A whole number that is too large for [`Self::Int`].
    BigInt(BigInt),
    /// JSON's `null`. A key that has it is not missing.
    Null,
    /// Values in order.
    List(Vec<Scalar>),
    /// Named values.
    Object(Metadata),
}

/// A record's further values, by their keys.
pub type Metadata = BTreeMap<String, Scalar>;

impl Scalar {
    /// The order of two numbers, or of two texts. Other values have none.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(b)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ => number::order(self, other),
        }
    }

    /// A list's elements. Any other value is its own only element.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::List(elements) => elements,
            single => std::slice::from_ref(single),
        }
    }

    /// The bytes that count towards a limit. It must be no deeper than [`limits::MAX_DEPTH`].
    pub(crate) fn size_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::BigInt(number) => number.as_str().len(),
            // An empty element takes room too.
            Self::List(elements) => elements.iter().map(|own| own.size_bytes().max(1)).sum(),
            Self::Object(object) => metadata_bytes(object),
            _ => size_of::<i64>(),
        }
    }

    /// Checks the value of `key`, which stands inside `depth` lists and objects.
    pub(crate) fn validate(&self, key: &str, depth: usize) -> Result<()> {
        let inner = |value: &Self| value.validate(key, depth + 1);
        match self {
            Self::Float(number) if !number.is_finite() => {
                Err(Error::NonFiniteMetadata { key: key.into() })
            }
            Self::List(_) | Self::Object(_) if depth >= limits::MAX_DEPTH => Err(too_deep()),
            Self::List(elements) => elements.iter().try_for_each(inner),
            Self::Object(object) => object.values().try_for_each(inner),
            _ => Ok(()),
        }
    }
}

pub(crate) fn too_deep() -> Error {
    let (what, limit) = ("the depth of nested lists and objects", limits::MAX_DEPTH);
    Error::LimitExceeded { what, actual: limit + 1, limit }
}

pub(crate) fn metadata_bytes(metadata: &Metadata) -> usize {
    metadata.iter().map(|(key, value)| key.len() + value.size_bytes()).sum()
}

pub(crate) fn validate_metadata(metadata: &Metadata) -> Result<()> {
    metadata.iter().try_for_each(|(key, value)| value.validate(key, 1))
}

impl PartialEq for Scalar {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Null, Self::Null) => true,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => a == b,
            _ => number::order(self, other) == Some(Ordering::Equal),
        }
    }
}

/// Text is written bare, and a list or an object as JSON.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
            _ => self.to_json().fmt(f),
        }
    }
}

macro_rules! scalar_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Scalar {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
scalar_from!(bool => Bool, i32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);
scalar_from!(Metadata => Object);

impl<T: Into<Self>> From<Vec<T>> for Scalar {
    fn from(elements: Vec<T>) -> Self {
        Self::List(elements.into_iter().map(Into::into).collect())
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for Scalar {
    fn from(elements: [T; N]) -> Self {
        Vec::from(elements).into()
    }
}
