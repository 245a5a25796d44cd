//! A record as a row.

use std::ops::Deref;

use memlane_core::{Record, Scalar};
use rusqlite::{Connection, Params, Row};

use crate::error::{Error, Result};

/// A record, and where it stands.
pub(crate) struct Entry {
    /// Its number in the order of adding.
    pub place: i64,
    /// The sequence number of its last change.
    pub seq: i64,
    /// What orders it within its session.
    pub turn_ms: i64,
    pub collection: i64,
    pub record: Record,
}

impl Deref for Entry {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

impl From<Entry> for Record {
    fn from(entry: Entry) -> Self {
        entry.record
    }
}

/// The columns that [`decode`] reads before those of the vectors.
const COLUMNS: &str = "place, collection, seq, id, role, tool, session_id, agent_id, timestamp_ms, \
    turn_ms, importance, expires_ms, supersedes, superseded_ms, metadata, content";

/// The start of a query whose rows [`decode`] reads.
pub(super) fn select(with_vectors: bool) -> String {
    let vectors = if with_vectors { "chunks, vector_count, vectors" } else { "x'', 0, x''" };
    format!("SELECT {COLUMNS}, {vectors} FROM entries")
}

/// Each row of a query, as `convert` makes it.
pub(super) fn rows<T, E: From<rusqlite::Error>>(
    connection: &Connection,
    sql: &str,
    values: impl Params,
    convert: impl FnMut(&Row<'_>) -> Result<T, E>,
) -> Result<Vec<T>>
where
    Error: From<E>,
{
    let mut statement = connection.prepare_cached(sql)?;
    Ok(statement.query_and_then(values, convert)?.collect::<Result<_, E>>()?)
}

pub(super) fn decode(row: &Row<'_>) -> Result<Entry> {
    let mut record = Record::new(row.get::<_, String>(15)?).with_id(row.get::<_, String>(3)?);
    let damaged =
        |part: &str| Error::Damaged(format!("record {:?} has unreadable {part}", record.id));
    let role = row.get::<_, Option<String>>(4)?.map(|role| role.parse()).transpose();
    let role = role.map_err(|_| damaged("role"))?;
    let Ok(Scalar::Object(metadata)) = Scalar::from_json(&row.get::<_, String>(14)?) else {
        return Err(damaged("metadata"));
    };
    let blob = |column| row.get_ref(column).ok().and_then(|value| value.as_blob().ok());
    let (chunks, vectors) = blob(16).zip(blob(18)).ok_or_else(|| damaged("vectors"))?;
    let (count, components) = (row.get::<_, u32>(17)? as usize, vectors.as_chunks::<4>().0);
    let dim = components.len() / count.max(1);
    if dim * count * size_of::<f32>() != vectors.len() || count > components.len() {
        return Err(damaged("vectors"));
    }

    let vector = |bytes: &[[u8; 4]]| bytes.iter().copied().map(f32::from_le_bytes).collect();
    record.embeddings = components.chunks(dim.max(1)).map(vector).collect();
    let offset = |bytes| u32::from_le_bytes(bytes) as usize;
    let ranges = chunks.as_chunks().0.as_chunks().0;
    record.chunks = ranges.iter().map(|&[start, end]| offset(start)..offset(end)).collect();
    (record.role, record.metadata) = (role, metadata);
    (record.tool, record.session_id, record.agent_id) = (row.get(5)?, row.get(6)?, row.get(7)?);
    (record.timestamp_ms, record.importance) = (row.get(8)?, row.get(10)?);
    (record.expires_ms, record.supersedes) = (row.get(11)?, row.get(12)?);
    record.superseded_ms = row.get(13)?;
    let (place, collection, seq, turn_ms) = (row.get(0)?, row.get(1)?, row.get(2)?, row.get(9)?);
    Ok(Entry { place, seq, turn_ms, collection, record })
}

/// A record's columns `chunks`, `vector_count` and `vectors`.
pub(super) fn encode_vectors(record: &Record) -> (Vec<u8>, i64, Vec<u8>) {
    let ends = record.chunks.iter().flat_map(|chunk| [chunk.start, chunk.end]);
    let chunks = ends.flat_map(|end| (end as u32).to_le_bytes()).collect();
    let components = Vec::from_iter(record.embeddings.iter().flatten().map(|x| x.to_le_bytes()));
    (chunks, record.embeddings.len() as i64, components.into_flattened())
}
