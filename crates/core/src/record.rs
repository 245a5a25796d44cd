//! What an agent writes down.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::limits;
use crate::metric::Metric;
use crate::value::{Metadata, Scalar, metadata_bytes, validate_metadata};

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
    /// The time from which the record is in no answer, by the system clock.
    pub expires_ms: Option<i64>,
    /// The id of the record whose place this one takes. A `MemoryStore` keeps the id, and leaves
    /// that record as it is.
    pub supersedes: Option<String>,
    /// When another record took this one's place, which the durable store sets. Only a search
    /// [as of](crate::Filter::as_of_ms) an earlier time finds such a record.
    pub superseded_ms: Option<i64>,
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
            expires_ms: None,
            supersedes: None,
            superseded_ms: None,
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

    /// Sets the time at which the record expires.
    pub fn with_expires_ms(self, expires_ms: i64) -> Self {
        Self { expires_ms: Some(expires_ms), ..self }
    }

    /// Names the record whose place this one takes.
    pub fn with_supersedes(self, id: impl Into<String>) -> Self {
        Self { supersedes: Some(id.into()), ..self }
    }

    /// Checks all that a store checks, except that the vectors have that store's dimensions.
    pub fn validate(&self, metric: Metric) -> Result<()> {
        // The depth comes first, as measuring the size recurses.
        validate_metadata(&self.metadata)?;
        limits::check("the record's size in bytes", self.size_bytes(), limits::MAX_RECORD_BYTES)?;
        if !(0.0..=1.0).contains(&self.importance) {
            return Err(Error::InvalidImportance(self.importance));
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
        let labels = [&self.tool, &self.session_id, &self.agent_id, &self.supersedes];
        self.id.len()
            + self.content.len()
            + labels.into_iter().flatten().map(String::len).sum::<usize>()
            + self.embeddings.iter().map(|vector| size_of_val(&vector[..])).sum::<usize>()
            + metadata_bytes(&self.metadata)
    }
}
