//! Writes records and queries as the readers take them, without their vectors.

use std::io::{self, Write};

use memlane_core::{Metadata, Query, Record, Role, Scalar};
use serde_json::{Map, Value, json};

/// Writes one line.
pub fn write_record(out: &mut impl Write, record: &Record) -> io::Result<()> {
    write_line(
        out,
        json!({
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
        }),
    )
}

/// Writes one line.
pub fn write_query(out: &mut impl Write, id: &str, query: &Query) -> io::Result<()> {
    let filter = &query.filter;
    write_line(
        out,
        json!({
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
        }),
    )
}

fn object(metadata: &Metadata) -> Option<Map<String, Value>> {
    let value = |scalar: &Scalar| match scalar {
        Scalar::Bool(truth) => json!(truth),
        Scalar::Int(whole) => json!(whole),
        Scalar::Float(number) => json!(number),
        text => json!(text.to_string()),
    };
    let entries = metadata.iter().map(|(key, scalar)| (key.clone(), value(scalar)));
    (!metadata.is_empty()).then(|| entries.collect())
}

fn write_line(out: &mut impl Write, mut object: Value) -> io::Result<()> {
    object.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
    writeln!(out, "{object}")
}
