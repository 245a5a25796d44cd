//! A record as rows of `records` and `vectors`.

use std::ops::{Deref, Range};
use std::rc::Rc;

use memlane_core::plumbing::{Fingerprint, Turn};
use memlane_core::{Analyzer, Record, Scalar};
use tokio_postgres::Row;
use xxhash_rust::xxh3::xxh3_64;

use super::client::{Values, values};
use super::facets::Facets;
use super::keys::key_of;
use crate::error::{Error, Result};

/// The columns that [`decode`] reads.
pub(super) const COLUMNS: &str = "place, turn_ms, id, content, role, tool, session_id, agent_id, \
    supersedes, metadata, timestamp_ms, importance, expires_ms, superseded_ms";
/// The columns that [`decode_vector`] reads.
pub(super) const VECTOR_COLUMNS: &str =
    "place, chunk, chunk_start, chunk_end, vector_send(embedding)";
/// pgvector's binary form starts with the length and a zero, in 16 bits each.
const VECTOR_HEADER_BYTES: usize = 4;

/// A record, and where it stands.
#[derive(Clone)]
pub(super) struct Entry {
    pub place: i64,
    /// What orders it within its session.
    pub turn_ms: i64,
    pub record: Rc<Record>,
}

impl Deref for Entry {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl From<Entry> for Record {
    fn from(entry: Entry) -> Self {
        Rc::unwrap_or_clone(entry.record)
    }
}

pub(super) fn text(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|_| Error::Damaged("a stored text is not UTF-8".into()))
}

/// The entry without its vectors.
pub(super) fn decode(row: &Row) -> Result<Entry> {
    let label = |column| row.try_get::<_, Option<Vec<u8>>>(column)?.map(text).transpose();
    let mut record = Record::new(text(row.try_get(3)?)?).with_id(text(row.try_get(2)?)?);
    let damaged =
        |part: &str| Error::Damaged(format!("record {:?} has unreadable {part}", record.id));
    let role = label(4)?.map(|role| role.parse()).transpose().map_err(|_| damaged("role"))?;
    let Ok(Scalar::Object(metadata)) = Scalar::from_json(&text(row.try_get(9)?)?) else {
        return Err(damaged("metadata"));
    };
    (record.role, record.metadata, record.supersedes) = (role, metadata, label(8)?);
    (record.tool, record.session_id, record.agent_id) = (label(5)?, label(6)?, label(7)?);
    (record.timestamp_ms, record.importance) = (row.try_get(10)?, row.try_get(11)?);
    (record.expires_ms, record.superseded_ms) = (row.try_get(12)?, row.try_get(13)?);
    Ok(Entry { place: row.try_get(0)?, turn_ms: row.try_get(1)?, record: record.into() })
}

/// One of a record's vectors.
pub(super) struct Chunk {
    pub place: i64,
    pub number: i32,
    pub bytes: Option<Range<usize>>,
    pub vector: Vec<f32>,
}

pub(super) fn decode_vector(row: &Row) -> Result<Chunk> {
    let ends = row.try_get::<_, Option<i32>>(2)?.zip(row.try_get::<_, Option<i32>>(3)?);
    let components = row.try_get::<_, &[u8]>(4)?[VECTOR_HEADER_BYTES..].as_chunks().0;
    Ok(Chunk {
        place: row.try_get(0)?,
        number: row.try_get(1)?,
        bytes: ends.map(|(start, end)| start as usize..end as usize),
        vector: components.iter().copied().map(f32::from_be_bytes).collect(),
    })
}

/// The rows of `vectors` for a record at `place`.
pub(super) fn encode_vectors(
    space: i32,
    place: i64,
    record: &Record,
) -> impl Iterator<Item = Values> {
    record.embeddings.iter().enumerate().map(move |(number, vector)| {
        let mut bytes = [(vector.len() as u16).to_be_bytes(), [0; 2]].concat();
        bytes.extend(Vec::from_iter(vector.iter().map(|own| own.to_be_bytes())).as_flattened());
        let (start, end) =
            record.chunks.get(number).map(|own| (own.start as i32, own.end as i32)).unzip();
        values![place, space, number as i32, record.embeddings.len() as i32, start, end, bytes]
    })
}

/// The record's [`Fingerprint`], made its collection's own.
pub(super) fn fingerprint(collection: i32, record: &Record) -> i64 {
    let Fingerprint(shared) = Fingerprint::of(&record.content, record.agent_id.as_deref());
    (shared ^ xxh3_64(&collection.to_be_bytes())) as i64
}

pub(super) fn text_hash(record: &Record) -> i64 {
    xxh3_64(record.content.as_bytes()) as i64
}

/// What searches and filters read in the place of a record's text and metadata.
#[derive(PartialEq)]
pub(super) struct Derived {
    pub words: i32,
    equals: Vec<Vec<u8>>,
    orders: Vec<Vec<u8>>,
    pub terms: Vec<i64>,
    pub frequencies: Vec<i32>,
}

impl Derived {
    pub const COLUMNS: &str = "words, equals, orders, terms, frequencies";

    pub fn of(collection: i32, record: &Record) -> Self {
        let counts = Analyzer::default().count_terms(&record.content);
        let (terms, frequencies) =
            counts.each().map(|(term, times)| (term as i64, i32::from(times))).unzip();
        let Facets { equals, orders } = Facets::of(collection, record);
        Self { words: counts.length as i32, equals, orders, terms, frequencies }
    }

    pub fn decode(row: &Row) -> Result<Self> {
        Ok(Self {
            words: row.try_get("words")?,
            equals: row.try_get("equals")?,
            orders: row.try_get("orders")?,
            terms: row.try_get("terms")?,
            frequencies: row.try_get("frequencies")?,
        })
    }
}

/// The entry's row of `records`.
pub(super) fn encode(collection: i32, Entry { place, turn_ms, record }: &Entry) -> Values {
    let Derived { words, equals, orders, terms, frequencies } = Derived::of(collection, record);
    let speaker = record.agent_id.as_deref().map_or(0, |name| Analyzer::default().name_term(name));
    let bytes = |label: &Option<String>| label.clone().map(String::into_bytes);
    let key = |label: &Option<String>| label.as_ref().map(|own| key_of(collection, own));
    values![
        *place,
        *turn_ms,
        record.timestamp_ms,
        record.expires_ms,
        record.superseded_ms,
        fingerprint(collection, record),
        text_hash(record),
        collection,
        record.importance,
        speaker as i32,
        words,
        Turn::new(None, speaker, 0.0, &record.content).asks(),
        key(&record.session_id),
        key_of(collection, &record.id),
        key(&record.supersedes),
        record.id.clone().into_bytes(),
        record.role.map(|role| role.as_str().as_bytes().to_vec()),
        bytes(&record.tool),
        bytes(&record.session_id),
        bytes(&record.agent_id),
        bytes(&record.supersedes),
        equals,
        orders,
        Scalar::Object(record.metadata.clone()).to_json().into_bytes(),
        record.content.clone().into_bytes(),
        terms,
        frequencies,
    ]
}
