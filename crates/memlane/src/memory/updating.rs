//! Changing a part of a record.

use memlane_core::{Metadata, Metric, Record, Role, Scalar};

use super::Memory;
use super::writing::check_labels;
use crate::error::{Error, Result};

/// What [`Memory::update`] changes. All that it does not name stays as it is.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Update {
    content: Option<String>,
    embedding: Option<Vec<f32>>,
    role: Option<Role>,
    tool: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    timestamp_ms: Option<i64>,
    importance: Option<f32>,
    expires_ms: Option<i64>,
    metadata: Metadata,
    unset: Vec<String>,
}

impl Update {
    /// An update that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the text. If it differs, the old vectors go, and the new text is embedded.
    pub fn content(self, content: impl Into<String>) -> Self {
        Self { content: Some(content.into()), ..self }
    }

    /// Sets the vector, in the place of the old ones and of any that the embedder would make.
    pub fn embedding(self, embedding: impl Into<Vec<f32>>) -> Self {
        Self { embedding: Some(embedding.into()), ..self }
    }

    /// Sets the role.
    pub fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Sets the tool.
    pub fn tool(self, tool: impl Into<String>) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }

    /// Sets the session.
    pub fn session(self, session_id: impl Into<String>) -> Self {
        Self { session_id: Some(session_id.into()), ..self }
    }

    /// Sets the agent.
    pub fn agent(self, agent_id: impl Into<String>) -> Self {
        Self { agent_id: Some(agent_id.into()), ..self }
    }

    /// Sets the time.
    pub fn timestamp_ms(self, timestamp_ms: i64) -> Self {
        Self { timestamp_ms: Some(timestamp_ms), ..self }
    }

    /// Sets the importance.
    pub fn importance(self, importance: f32) -> Self {
        Self { importance: Some(importance), ..self }
    }

    /// Sets the time at which the record expires.
    pub fn expires_ms(self, expires_ms: i64) -> Self {
        Self { expires_ms: Some(expires_ms), ..self }
    }

    /// Sets one metadata key, whole.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<Scalar>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Removes a metadata key, where `a.b` reaches into an object; or one of `@role`, `@tool`,
    /// `@session_id`, `@agent_id`, `@time` and `@expires`. It is removed before anything is set.
    pub fn unset(mut self, key: impl Into<String>) -> Self {
        self.unset.push(key.into());
        self
    }

    fn applied_to(&self, mut record: Record) -> Result<Record> {
        self.unset.iter().try_for_each(|key| unset(&mut record, key))?;
        let own = self.clone();
        if own.embedding.is_some() || own.content.as_ref().is_some_and(|new| *new != record.content)
        {
            (record.embeddings, record.chunks) = (Vec::from_iter(own.embedding), Vec::new());
        }
        record.content = own.content.unwrap_or(record.content);
        record.role = own.role.or(record.role);
        record.tool = own.tool.or(record.tool);
        record.session_id = own.session_id.or(record.session_id);
        record.agent_id = own.agent_id.or(record.agent_id);
        record.timestamp_ms = own.timestamp_ms.or(record.timestamp_ms);
        record.importance = own.importance.unwrap_or(record.importance);
        record.expires_ms = own.expires_ms.or(record.expires_ms);
        record.metadata.extend(own.metadata);
        check_labels(&record)?;
        Ok(record.validate(Metric::Cosine).map(|()| record)?)
    }
}

/// Removes what `where` would find under `key`, and says whether there was anything.
fn remove_key(metadata: &mut Metadata, key: &str) -> bool {
    metadata.remove(key).is_some()
        || key.match_indices('.').any(|(dot, _)| match metadata.get_mut(&key[..dot]) {
            Some(Scalar::Object(inner)) => remove_key(inner, &key[dot + 1..]),
            _ => false,
        })
}

fn unset(record: &mut Record, key: &str) -> Result<()> {
    let refuse = |reason| Err(Error::CannotUnset { key: key.into(), reason });
    match key {
        "@role" => record.role = None,
        "@tool" => record.tool = None,
        "@session_id" => record.session_id = None,
        "@agent_id" => record.agent_id = None,
        "@time" => record.timestamp_ms = None,
        "@expires" => record.expires_ms = None,
        _ if remove_key(&mut record.metadata, key) => {}
        _ => {
            return refuse(
                "the record has no such metadata; its own fields that can be unset are @role, @tool, @session_id, @agent_id, @time and @expires",
            );
        }
    }
    Ok(())
}

impl Memory {
    /// Changes what `update` names, and returns the record as it then is. The record keeps its id,
    /// its time, its history and its place in lists. Only a changed text is embedded.
    ///
    #[doc = example!()]
    /// let id = memory.remember(Record::new("I prefer tea").with_session("s1").with_metadata("draft", true))?;
    /// let record = memory.update(&id, &Update::new().content("I prefer coffee").unset("draft"))?;
    /// assert!(record.session_id.is_some() && record.metadata.is_empty());
    #[doc = example!(end)]
    pub fn update(&self, id: &str, update: &Update) -> Result<Record> {
        // It comes round again if another writer has changed the record meanwhile.
        loop {
            let space = self.backend.space()?;
            let before = self.get(id)?.ok_or_else(|| Error::NoRecord(id.into()))?;
            let mut after = update.applied_to(before.clone())?;
            let keeps_vectors = update.embedding.is_none() && after.content == before.content;
            let model = match space.model.clone().filter(|_| keeps_vectors) {
                Some(stored) => stored,
                None => {
                    let model = self.vectors.model_of([&after].into_iter(), None, &space)?;
                    self.vectors.fill(&model, [&mut after]).map(|()| model)?
                }
            };
            if self.backend.update(&model, &before, &after)? {
                return Ok(after);
            }
        }
    }
}
