//! What an agent writes down.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::limits;
use crate::metric::Metric;

/// Who or what produced a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Role {
    /// A person's message.
    User,
    /// The agent's reply.
    Assistant,
    /// The agent's request to a tool.
    ToolCall,
    /// What a tool answered.
    ToolOutput,
    /// Standing instructions.
    System,
    /// The agent's plan or reasoning.
    Planning,
    /// Something the agent noticed.
    Observation,
}

impl Role {
    /// Every role.
    pub const ALL: &'static [Self] = &[
        Self::User,
        Self::Assistant,
        Self::ToolCall,
        Self::ToolOutput,
        Self::System,
        Self::Planning,
        Self::Observation,
    ];

    /// The name used in files, such as `tool_output`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::ToolCall => "tool_call",
            Self::ToolOutput => "tool_output",
            Self::System => "system",
            Self::Planning => "planning",
            Self::Observation => "observation",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Role {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let role = Self::ALL.iter().find(|role| role.as_str() == name);
        role.copied().ok_or_else(|| Error::UnknownRole(name.to_owned()))
    }
}

/// A metadata value. Numbers compare by value, so `1` equals `1.0`; the text `"1"` equals neither.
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
}

impl Scalar {
    /// The value as an integer, if it is a whole number that fits one.
    pub(crate) fn as_whole(&self) -> Option<i64> {
        const RANGE: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
        match *self {
            Self::Int(value) => Some(value),
            Self::Float(value) if value.fract() == 0.0 && RANGE.contains(&value) => {
                Some(value as i64)
            }
            _ => None,
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            _ => self.as_whole().is_some() && self.as_whole() == other.as_whole(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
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

/// Mentions values that a filter can match by equality.
pub type Metadata = BTreeMap<String, Scalar>;

pub(crate) fn metadata_bytes(metadata: &Metadata) -> usize {
    let value_bytes = |value: &Scalar| match value {
        Scalar::Text(text) => text.len(),
        _ => size_of::<i64>(),
    };
    metadata.iter().map(|(key, value)| key.len() + value_bytes(value)).sum()
}

/// One thing that happened: a message, a tool call, its output, a plan.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// The record's name, unique in a store; adding it again replaces the record. If empty, the
    /// store makes one up.
    pub id: String,
    /// The text that keyword search reads.
    pub content: String,
    /// Who or what produced it.
    pub role: Option<Role>,
    /// The tool involved, by any name.
    pub tool: Option<String>,
    /// The conversation or run it belongs to.
    pub session_id: Option<String>,
    /// The agent it belongs to.
    pub agent_id: Option<String>,
    /// When it happened, in milliseconds since 1970 UTC. An undated record ranks as if it were one
    /// half-life old, and matches no time filter.
    pub timestamp_ms: Option<i64>,
    /// How much the record matters, from 0 to 1; 0.5 unless set.
    pub importance: f32,
    /// The record's vectors: none, one, or one for each chunk of a long text, in which case the
    /// best chunk counts. A `MemoryStore` keeps them at 16 bits: a component moves by up to
    /// 1/32,767 of its vector's largest.
    pub embeddings: Vec<Vec<f32>>,
    /// For each vector, the bytes of `content` that it stands for; or empty, if that is not known.
    pub chunks: Vec<Range<usize>>,
    /// Anything else to filter on.
    pub metadata: Metadata,
}

impl Record {
    /// A record with only its text.
    pub fn new(content: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            content: content.into(),
            role: None,
            tool: None,
            session_id: None,
            agent_id: None,
            timestamp_ms: None,
            importance: 0.5,
            embeddings: Vec::new(),
            chunks: Vec::new(),
            metadata: Metadata::new(),
        }
    }

    /// Sets the id.
    pub fn with_id(self, id: impl Into<String>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Sets the role.
    pub fn with_role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Sets the tool.
    pub fn with_tool(self, tool: impl Into<String>) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }

    /// Sets the session.
    pub fn with_session(self, session_id: impl Into<String>) -> Self {
        Self { session_id: Some(session_id.into()), ..self }
    }

    /// Sets the agent.
    pub fn with_agent(self, agent_id: impl Into<String>) -> Self {
        Self { agent_id: Some(agent_id.into()), ..self }
    }

    /// Sets the time.
    pub fn with_timestamp_ms(self, timestamp_ms: i64) -> Self {
        Self { timestamp_ms: Some(timestamp_ms), ..self }
    }

    /// Sets the importance.
    pub fn with_importance(self, importance: f32) -> Self {
        Self { importance, ..self }
    }

    /// Adds a vector.
    pub fn with_embedding(mut self, embedding: impl Into<Vec<f32>>) -> Self {
        // Most records have one vector, and `push` alone would make room for four.
        self.embeddings.reserve_exact(1);
        self.embeddings.push(embedding.into());
        self
    }

    /// Adds the vector of some bytes of a long text, so that a hit can say which part matched.
    pub fn with_chunk(mut self, bytes: Range<usize>, embedding: impl Into<Vec<f32>>) -> Self {
        self.chunks.push(bytes);
        self.with_embedding(embedding)
    }

    /// Sets one metadata value.
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<Scalar>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Checks all that a store checks, except that the vectors have that store's dimensions.
    pub fn validate(&self, metric: Metric) -> Result<()> {
        limits::check("the record's size in bytes", self.size_bytes(), limits::MAX_RECORD_BYTES)?;
        if !(0.0..=1.0).contains(&self.importance) {
            return Err(Error::InvalidImportance(self.importance));
        }
        for (key, value) in &self.metadata {
            if matches!(value, Scalar::Float(number) if !number.is_finite()) {
                return Err(Error::NonFiniteMetadata { key: key.clone() });
            }
        }
        let (chunks, vectors) = (self.chunks.len(), self.embeddings.len());
        if chunks > 0 && chunks != vectors {
            return Err(Error::ChunkCount { chunks, vectors });
        }
        if let Some(chunk) = self.chunks.iter().find(|&c| self.content.get(c.clone()).is_none()) {
            return Err(Error::ChunkOutsideText { start: chunk.start, end: chunk.end });
        }
        self.embeddings.iter().try_for_each(|vector| metric.validate(vector))
    }

    #[doc(hidden)]
    pub fn size_bytes(&self) -> usize {
        let labels = [&self.tool, &self.session_id, &self.agent_id];
        self.id.len()
            + self.content.len()
            + labels.into_iter().flatten().map(String::len).sum::<usize>()
            + self.embeddings.iter().map(|vector| size_of_val(&vector[..])).sum::<usize>()
            + metadata_bytes(&self.metadata)
    }
}
