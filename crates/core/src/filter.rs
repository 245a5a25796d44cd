//! Which records a query may return.

use crate::record::{Metadata, Record, Role, Scalar};

/// Conditions that must all hold. They apply inside both branches, before any top-k is cut.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Filter {
    /// Only this session.
    pub session_id: Option<String>,
    /// Only this agent.
    pub agent_id: Option<String>,
    /// Only this role.
    pub role: Option<Role>,
    /// Only this tool.
    pub tool: Option<String>,
    /// Only records from this time on, inclusive.
    pub since_ms: Option<i64>,
    /// Only records before this time, exclusive.
    pub until_ms: Option<i64>,
    /// Only records that have all these values.
    pub metadata: Metadata,
}

impl Filter {
    /// A filter that every record passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires a session.
    pub fn session(self, session_id: impl Into<String>) -> Self {
        Self { session_id: Some(session_id.into()), ..self }
    }

    /// Requires an agent.
    pub fn agent(self, agent_id: impl Into<String>) -> Self {
        Self { agent_id: Some(agent_id.into()), ..self }
    }

    /// Requires a role.
    pub fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Requires a tool.
    pub fn tool(self, tool: impl Into<String>) -> Self {
        Self { tool: Some(tool.into()), ..self }
    }

    /// Requires a time of `since_ms` or later.
    pub fn since_ms(self, since_ms: i64) -> Self {
        Self { since_ms: Some(since_ms), ..self }
    }

    /// Requires a time before `until_ms`.
    pub fn until_ms(self, until_ms: i64) -> Self {
        Self { until_ms: Some(until_ms), ..self }
    }

    /// Requires one metadata value.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<Scalar>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Whether `record` passes.
    pub fn matches(&self, record: &Record) -> bool {
        fn holds<T: PartialEq>(wanted: &Option<T>, actual: &Option<T>) -> bool {
            wanted.is_none() || wanted == actual
        }
        let time = record.timestamp_ms;
        holds(&self.session_id, &record.session_id)
            && holds(&self.agent_id, &record.agent_id)
            && holds(&self.role, &record.role)
            && holds(&self.tool, &record.tool)
            && self.since_ms.is_none_or(|since| time.is_some_and(|time| time >= since))
            && self.until_ms.is_none_or(|until| time.is_some_and(|time| time < until))
            && self.metadata.iter().all(|(key, value)| record.metadata.get(key) == Some(value))
    }
}
