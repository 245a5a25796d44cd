//! The tools' arguments. Their comments are what a model reads of them.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use memlane::{Filter, Metadata, Record, Scalar};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde_json::Value;

use crate::values;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a metadata value must be a string, a number or a boolean")]
#[schemars(inline)]
enum MetadataValue {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

/// The schema asks for a string, but models also give counts since 1970.
fn time_text<'de, D: serde::Deserializer<'de>>(given: D) -> Result<Option<String>, D::Error> {
    let value = Option::<Value>::deserialize(given)?;
    Ok(value.map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into)))
}

#[derive(Deserialize, JsonSchema)]
pub struct Labels {
    /// One of user, assistant, tool_call, tool_output, system, planning, observation.
    role: Option<String>,
    /// The name of the tool that was called, or that answered.
    tool: Option<String>,
    /// The conversation or run.
    session_id: Option<String>,
    /// The agent.
    agent_id: Option<String>,
    /// Further values, which filters match exactly.
    metadata: Option<BTreeMap<String, MetadataValue>>,
    /// An ignored filter would give, or forget, the wrong records. serde cannot deny these itself
    /// where structs are flattened.
    #[serde(flatten)]
    #[schemars(skip)]
    unknown: BTreeMap<String, Value>,
}

fn parsed<T>(
    name: &str,
    text: Option<String>,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>> {
    text.map(|text| parse(&text).map_err(|cause| anyhow!("{name}: {cause}"))).transpose()
}

impl Labels {
    fn into_filter(self) -> Result<Filter> {
        if let Some(name) = self.unknown.keys().next() {
            bail!("this tool has no argument {name:?}");
        }
        let scalar = |value| match value {
            MetadataValue::Bool(truth) => Scalar::Bool(truth),
            MetadataValue::Int(whole) => Scalar::Int(whole),
            MetadataValue::Float(number) => Scalar::Float(number),
            MetadataValue::Text(text) => Scalar::Text(text),
        };
        let mut filter = Filter::new();
        filter.role = parsed("role", self.role, values::role)?;
        filter.tool = parsed("tool", self.tool, values::label)?;
        filter.session_id = parsed("session_id", self.session_id, values::label)?;
        filter.agent_id = parsed("agent_id", self.agent_id, values::label)?;
        filter.metadata =
            Metadata::from_iter(self.metadata.into_iter().flatten().map(|(k, v)| (k, scalar(v))));
        Ok(filter)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Filters {
    /// Only from this time on: a date like 2026-03-01T09:30:00Z, or a span before now like 7d.
    #[serde(default, deserialize_with = "time_text")]
    since: Option<String>,
    /// Only before this time.
    #[serde(default, deserialize_with = "time_text")]
    until: Option<String>,
    #[serde(flatten)]
    labels: Labels,
}

impl Filters {
    pub fn build(self) -> Result<Filter> {
        let mut filter = self.labels.into_filter()?;
        filter.since_ms = parsed("since", self.since, values::time)?;
        filter.until_ms = parsed("until", self.until, values::time)?;
        Ok(filter)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Remember {
    /// The text to keep. Write it so that it makes sense on its own.
    content: String,
    /// Replaces the record with this id. Leave it out for a new record.
    id: Option<String>,
    /// When it happened: a date like 2026-03-01T09:30:00Z, or a span before now like 2h. Default: now.
    #[serde(default, deserialize_with = "time_text")]
    time: Option<String>,
    /// From 0 to 1. Default: 0.5.
    importance: Option<f32>,
    #[serde(flatten)]
    labels: Labels,
}

impl Remember {
    pub fn build(self) -> Result<Record> {
        let labels = self.labels.into_filter()?;
        let mut record =
            Record::new(parsed("content", Some(self.content), values::label)?.unwrap_or_default());
        (record.id, record.timestamp_ms) =
            (self.id.unwrap_or_default(), parsed("time", self.time, values::time)?);
        record.importance = self.importance.unwrap_or(record.importance);
        (record.role, record.tool, record.metadata) = (labels.role, labels.tool, labels.metadata);
        (record.session_id, record.agent_id) = (labels.session_id, labels.agent_id);
        Ok(record)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Recall {
    /// A question or some words. It has no syntax.
    pub query: String,
    /// How many records. Default: 10.
    pub k: Option<usize>,
    #[serde(flatten)]
    pub filter: Filters,
}

#[derive(Deserialize, JsonSchema)]
pub struct Context {
    /// What the memories should be about, such as the user's last message.
    pub query: String,
    /// How many of the last turns of session_id. Default: 5.
    pub recent: Option<usize>,
    /// The most older memories. Default: 10.
    pub k: Option<usize>,
    /// The most tokens, at one for every 3 bytes. Default: 2000.
    pub budget: Option<usize>,
    #[serde(flatten)]
    pub filter: Filters,
}

#[derive(Deserialize, JsonSchema)]
pub struct Forget {
    /// The ids of the records, as recall or remember gave them.
    pub ids: Option<Vec<String>>,
    #[serde(flatten)]
    pub filter: Filters,
}
