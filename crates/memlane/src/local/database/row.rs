//! A record as a row.

use memlane_core::{Metadata, Metric, Record, Scalar};
use memlane_formats::metadata_json;
use rusqlite::Row;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::space::Space;

/// The columns that [`decode`] reads before those of the vectors.
const COLUMNS: &str =
    "seq, id, role, tool, session_id, agent_id, timestamp_ms, importance, metadata, content";

/// The start of a query whose rows [`decode`] reads.
pub(super) fn select(with_vectors: bool) -> String {
    let vectors = if with_vectors { "chunks, vector_count, vectors" } else { "x'', 0, x''" };
    format!("SELECT {COLUMNS}, {vectors} FROM records")
}

/// A row's sequence number and record.
pub(super) fn decode(row: &Row<'_>) -> Result<(i64, Record)> {
    let mut record = Record::new(row.get::<_, String>(9)?).with_id(row.get::<_, String>(1)?);
    let damaged =
        |part: &str| Error::Damaged(format!("record {:?} has unreadable {part}", record.id));
    let role = row.get::<_, Option<String>>(2)?.map(|role| role.parse()).transpose();
    let role = role.map_err(|_| damaged("role"))?;
    let metadata = decode_metadata(&row.get::<_, String>(8)?).ok_or_else(|| damaged("metadata"))?;
    let blob = |column| row.get_ref(column).ok().and_then(|value| value.as_blob().ok());
    let (chunks, vectors) = blob(10).zip(blob(12)).ok_or_else(|| damaged("vectors"))?;
    let (count, components) = (row.get::<_, u32>(11)? as usize, vectors.as_chunks::<4>().0);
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
    (record.tool, record.session_id, record.agent_id) = (row.get(3)?, row.get(4)?, row.get(5)?);
    (record.timestamp_ms, record.importance) = (row.get(6)?, row.get(7)?);
    Ok((row.get(0)?, record))
}

/// Finds damage that leaves a record readable, but not valid.
pub(super) fn check_stored(record: &Record, space: &Space) -> Result<()> {
    let fits = |vector: &Vec<f32>| Some(vector.len()) == space.dimensions;
    let fault = match record.validate(Metric::Cosine) {
        Ok(()) if record.embeddings.iter().all(fits) => return Ok(()),
        Ok(()) => "its vectors have the wrong size".into(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::Damaged(format!("record {:?}: {fault}", record.id)))
}

fn decode_metadata(json: &str) -> Option<Metadata> {
    let scalar = |value| match value {
        Value::Bool(truth) => Some(Scalar::Bool(truth)),
        Value::Number(number) => {
            number.as_i64().map(Scalar::Int).or(number.as_f64().map(Scalar::Float))
        }
        Value::String(text) => Some(Scalar::Text(text)),
        _ => None,
    };
    let object: Map<String, Value> = serde_json::from_str(json).ok()?;
    object.into_iter().map(|(key, value)| Some((key, scalar(value)?))).collect()
}

pub(super) fn encode_metadata(metadata: &Metadata) -> String {
    metadata_json(metadata).to_string()
}

/// A record's columns `chunks`, `vector_count` and `vectors`.
pub(super) fn encode_vectors(record: &Record) -> (Vec<u8>, i64, Vec<u8>) {
    let ends = record.chunks.iter().flat_map(|chunk| [chunk.start, chunk.end]);
    let chunks = ends.flat_map(|end| (end as u32).to_le_bytes()).collect();
    let components = Vec::from_iter(record.embeddings.iter().flatten().map(|x| x.to_le_bytes()));
    (chunks, record.embeddings.len() as i64, components.into_flattened())
}
