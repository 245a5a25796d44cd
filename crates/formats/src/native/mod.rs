//! memlane's own format: one JSON object for each record or query.

mod life;
mod queries;
mod records;
mod writer;

pub use queries::{NamedQuery, read_queries, read_queries_in};
pub(crate) use records::{Draft, missing_content};
pub use writer::{
    COLLECTION_KEY, record_json, write_export, write_export_of, write_query, write_record,
};

use memlane_core::{Metadata, Role};

use crate::error::Cause;
use crate::json::{Field, Fields};
use crate::role::parse_role;
use crate::time::Unit;

const ID: &[&str] = &["id", "_id"];
const EMBEDDING: &[&str] = &["embedding", "embeddings", "vector"];

/// What a record has and a query filters on, under the same keys.
struct Attributes {
    role: Option<Role>,
    tool: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    metadata: Metadata,
}

impl Attributes {
    fn take(fields: &mut Fields<'_>) -> Result<Self, Cause> {
        Ok(Self {
            role: take_as(fields, &["role"], |field| parse_role(&field.text()?))?,
            tool: take_label(fields, &["tool", "tool_name"])?,
            session_id: take_label(fields, &["session_id", "session", "conversation_id"])?,
            agent_id: take_label(fields, &["agent_id", "agent"])?,
            metadata: take_as(fields, &["metadata"], Field::metadata)?.unwrap_or_default(),
        })
    }
}

fn take_as<'a, T>(
    fields: &mut Fields<'a>,
    names: &[&'static str],
    convert: impl FnOnce(&Field<'a>) -> Result<T, Cause>,
) -> Result<Option<T>, Cause> {
    fields.take_filled(names)?.as_ref().map(convert).transpose()
}

fn take_label(fields: &mut Fields<'_>, names: &[&'static str]) -> Result<Option<String>, Cause> {
    take_as(fields, names, Field::label)
}

/// Takes a time as it is written, with the unit that its key names.
fn take_time(
    fields: &mut Fields<'_>,
    names: &[&'static str],
) -> Result<Option<(String, Unit)>, Cause> {
    take_as(fields, names, |field| {
        let names_ms = field.key.trim().to_ascii_lowercase().ends_with("ms");
        Ok((field.label()?, if names_ms { Unit::Milliseconds } else { Unit::Unstated }))
    })
}
