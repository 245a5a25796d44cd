//! Writes records and queries as the readers take them.

use std::io::{self, Write};

use memlane_core::{Metadata, Query, Record, Role, Scalar};
use serde::Serialize;
use serde_json::{Value, json};

/// The keys that it has, without its vectors.
pub fn record_json(record: &Record) -> Value {
    without_nulls(json!({
        "id": record.id,
        "content": record.content,
        "role": record.role.map(Role::as_str),
        "tool": record.tool,
        "session_id": record.session_id,
        "agent_id": record.agent_id,
        "timestamp_ms": record.timestamp_ms,
        // Widened as it is, 0.1 would become 0.10000000149011612.
        "importance": record.importance.to_string().parse::<f64>().ok(),
        "metadata": object(&record.metadata),
    }))
}

/// Writes one line, without the vectors.
pub fn write_record(out: &mut impl Write, record: &Record) -> io::Result<()> {
    writeln!(out, "{}", record_json(record))
}

/// Writes one line, with the vectors and the name of their model.
pub fn write_export(out: &mut impl Write, record: &Record, model: &str) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        keys: Value,
        embedding_model: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        embedding_chunks: Vec<[usize; 2]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        embedding: Option<Vectors<'a>>,
    }
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Vectors<'a> {
        One(&'a [f32]),
        Several(&'a [Vec<f32>]),
    }
    let line = Line {
        keys: record_json(record),
        embedding_model: model,
        embedding_chunks: record.chunks.iter().map(|chunk| [chunk.start, chunk.end]).collect(),
        embedding: match &record.embeddings[..] {
            [] => None,
            [only] => Some(Vectors::One(only)),
            several => Some(Vectors::Several(several)),
        },
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}

/// Writes one line, without the vector.
pub fn write_query(out: &mut impl Write, id: &str, query: &Query) -> io::Result<()> {
    let filter = &query.filter;
    let keys = json!({
        "id": id,
        "text": query.text,
        "role": filter.role.map(Role::as_str),
        "tool": filter.tool,
        "session_id": filter.session_id,
        "agent_id": filter.agent_id,
        "since_ms": filter.since_ms,
        "until_ms": filter.until_ms,
        "metadata": object(&filter.metadata),
        "now_ms": query.now_ms,
    });
    writeln!(out, "{}", without_nulls(keys))
}

/// An object of its values.
pub fn metadata_json(metadata: &Metadata) -> Value {
    let value = |scalar: &Scalar| match scalar {
        Scalar::Bool(truth) => json!(truth),
        Scalar::Int(whole) => json!(whole),
        Scalar::Float(number) => json!(number),
        text => json!(text.to_string()),
    };
    metadata.iter().map(|(key, scalar)| (key.clone(), value(scalar))).collect()
}

fn object(metadata: &Metadata) -> Option<Value> {
    (!metadata.is_empty()).then(|| metadata_json(metadata))
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    object
}
