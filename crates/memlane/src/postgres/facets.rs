//! A record's metadata in a form that SQL can test exactly. It is part of the format.
//!
//! `jsonb` would not do: it cannot hold NUL, it orders text by a collation, and shards are sent none of
//! its tests. So the client works out what each key of a filter would name, and stores two arrays.
//!
//! - `equals` has a digest for each value that a key equals, and has an index.
//! - `orders` has each key's kind, and its least and greatest number and text. It is sorted, so
//!   `width_bucket` tells whether it has an entry within some range.

use std::collections::HashSet;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use memlane_core::plumbing::{Field, sort_key_of};
use memlane_core::{Metadata, Record, Scalar};
use ring::digest::{Context, SHA256};

use crate::spelling::spelling;

/// 128 bits of SHA-256, so that nobody can make a value pass for another's.
const DIGEST_BYTES: usize = 16;
/// The record's own fields that are in `equals`, for the sake of its index.
pub(super) const LABELS: [Field; 3] = [Field::Role, Field::Tool, Field::AgentId];

/// The entries of `orders` that are above the first of these, and at most the second.
pub(super) type Span = (Vec<u8>, Vec<u8>);

/// The digest of a key within its collection.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Path(Vec<u8>);

fn context(collection: i32, namespace: u8, name: &[u8]) -> Context {
    let mut context = Context::new(&SHA256);
    context.update(&[&collection.to_be_bytes()[..], &[namespace], name].concat());
    context
}

fn finished(context: Context) -> Vec<u8> {
    context.finish().as_ref()[..DIGEST_BYTES].into()
}

impl Path {
    pub fn of_key(collection: i32, key: &str) -> Self {
        Self(finished(context(collection, b'k', key.as_bytes())))
    }

    /// Stands for all outermost keys that are spelt like `key`.
    pub fn of_spelling(collection: i32, key: &str) -> Self {
        Self(finished(context(collection, b's', &Vec::from_iter(spelling(key)))))
    }

    /// `None` unless the field is one of the [`LABELS`].
    pub fn of_label(collection: i32, field: &Field) -> Option<Self> {
        let number = LABELS.iter().position(|label| label == field)?;
        Some(Self(finished(context(collection, b'@', &[number as u8]))))
    }

    fn digest(&self, relation: u8, value: &Scalar) -> Vec<u8> {
        let mut context = Context::new(&SHA256);
        [&self.0[..], &[relation], &sort_key_of(value)]
            .iter()
            .for_each(|part| context.update(part));
        finished(context)
    }

    /// Says that the key has `value`, or a list with it.
    pub fn equal_to(&self, value: &Scalar) -> Vec<u8> {
        self.digest(b'=', value)
    }

    /// Says that a list has `element`. Only of another list could [`Self::equal_to`] mean the whole.
    pub fn with_element(&self, element: &Scalar) -> Vec<u8> {
        self.digest(if matches!(element, Scalar::List(_)) { b'[' } else { b'=' }, element)
    }

    fn then(&self, bytes: &[u8]) -> Vec<u8> {
        [&self.0, bytes].concat()
    }

    /// An entry ends in a zero. So it is above its bare sort key, and a bound can fall on either side.
    fn entry(&self, sort_key: &[u8]) -> Vec<u8> {
        [&self.0, sort_key, &[0]].concat()
    }

    pub fn any_value(&self) -> Span {
        (self.then(&[]), self.then(&[u8::MAX]))
    }

    /// The values of the kind of `sample`.
    pub fn kind_of(&self, sample: &Scalar) -> Span {
        let kind = sort_key_of(sample)[0];
        (self.then(&[kind]), self.then(&[kind + 1]))
    }

    pub fn above(&self, bound: &Bound<Scalar>) -> Option<Span> {
        match bound {
            Included(limit) => Some((self.then(&sort_key_of(limit)), self.kind_of(limit).1)),
            Excluded(limit) => Some((self.entry(&sort_key_of(limit)), self.kind_of(limit).1)),
            Unbounded => None,
        }
    }

    pub fn below(&self, bound: &Bound<Scalar>) -> Option<Span> {
        match bound {
            Included(limit) => Some((self.kind_of(limit).0, self.entry(&sort_key_of(limit)))),
            Excluded(limit) => Some((self.kind_of(limit).0, self.then(&sort_key_of(limit)))),
            Unbounded => None,
        }
    }
}

/// A record's two arrays.
#[derive(Default)]
pub(super) struct Facets {
    pub equals: Vec<Vec<u8>>,
    pub orders: Vec<Vec<u8>>,
}

impl Facets {
    pub fn of(collection: i32, record: &Record) -> Self {
        let mut facets = Self::default();
        for label in &LABELS {
            let labelled = Path::of_label(collection, label).zip(label.of(record));
            facets.equals.extend(labelled.map(|(path, value)| path.equal_to(&value)));
        }
        for (key, value) in &record.metadata {
            let path = Path::of_spelling(collection, key);
            facets.equals.extend(value.elements().iter().map(|own| path.equal_to(own)));
        }
        facets.add_members(&context(collection, b'k', &[]), &record.metadata, &mut HashSet::new());
        for entries in [&mut facets.equals, &mut facets.orders] {
            entries.sort_unstable();
            entries.dedup();
        }
        facets
    }

    /// Of the values that one key with dots could name, a filter means the first in this order.
    fn add_members(&mut self, prefix: &Context, object: &Metadata, named: &mut HashSet<Path>) {
        let with = |parts: &[&str]| {
            let mut context = prefix.clone();
            parts.iter().for_each(|part| context.update(part.as_bytes()));
            context
        };
        for (name, value) in object {
            let path = Path(finished(with(&[name])));
            if named.insert(path.clone()) {
                self.add_value(&path, value);
            }
        }
        for (name, value) in object {
            if let Scalar::Object(inner) = value {
                self.add_members(&with(&[name, "."]), inner, named);
            }
        }
    }

    fn add_value(&mut self, path: &Path, value: &Scalar) {
        self.equals.push(path.equal_to(value));
        if let Scalar::List(elements) = value {
            self.equals.extend(
                elements.iter().flat_map(|own| [path.equal_to(own), path.with_element(own)]),
            );
        }
        let has_order = |own: &&Scalar| own.order(own).is_some();
        if !has_order(&value) {
            self.orders.push(path.entry(&sort_key_of(value)[..1]));
        }
        let mut keys = Vec::from_iter(value.elements().iter().filter(has_order).map(sort_key_of));
        keys.sort_unstable();
        for kind in keys.chunk_by(|a, b| a[0] == b[0]) {
            self.orders.extend([&kind[0], &kind[kind.len() - 1]].map(|key| path.entry(key)));
        }
    }
}
