//! How a key with dots reaches into nested objects.

use std::ops::Bound::{Included, Unbounded};

use crate::value::{Metadata, Scalar};

/// The value that a [`Field::Key`](super::Field::Key) names. Of several ways to split the key, the
/// one with the shortest first part counts.
#[inline]
pub fn value_at<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a Scalar> {
    metadata.get(key).or_else(|| nested_value_at(metadata, key))
}

fn nested_value_at<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a Scalar> {
    let last_up_to = |probe: &str| {
        let (name, value) = metadata.range::<str, _>((Unbounded, Included(probe))).next_back()?;
        Some((name.as_bytes(), value))
    };
    let found = splits(key, last_up_to).filter_map(|(value, rest)| match value {
        Scalar::Object(inner) => value_at(inner, rest),
        _ => None,
    });
    found.last()
}

/// Each member of an object whose name and a dot start `key`, with the rest of the key; the longest
/// name first. `last_up_to` gives the last member whose name is at most its argument.
///
/// Each step passes a member, so a key of many dots costs no more than the object has names.
pub(crate) fn splits<'k, 'n, T>(
    key: &'k str,
    last_up_to: impl Fn(&str) -> Option<(&'n [u8], T)>,
) -> impl Iterator<Item = (T, &'k str)> {
    let bytes = key.as_bytes();
    let mut next_dot = key.rfind('.');
    std::iter::from_fn(move || {
        loop {
            let dot = next_dot?;
            let (name, member) = last_up_to(&key[..dot])?;
            let shared = name.iter().zip(&bytes[..dot]).take_while(|(a, b)| a == b).count();
            let is_split = shared == name.len() && bytes[shared] == b'.';
            let end = if is_split { shared } else { dot.min(shared + 1) };
            next_dot = bytes[..end].iter().rposition(|&byte| byte == b'.');
            if is_split {
                return Some((member, &key[shared + 1..]));
            }
        }
    })
}
