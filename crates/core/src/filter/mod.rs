//! Which records a query may return.

mod condition;
mod language;
mod path;
mod plan;

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::Range;

pub use condition::{Condition, Field, Test};
pub use language::Where;
pub(crate) use path::splits;
pub use path::value_at;
pub(crate) use plan::{Plan, text_passes};

use crate::error::Result;
use crate::record::{Record, Role};
use crate::value::{Metadata, Scalar, metadata_bytes, validate_metadata};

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
    /// Only records that have all these values. A list has a value if an element equals it.
    pub metadata: Metadata,
    /// Only records that pass all these.
    pub conditions: Vec<Where>,
    /// Only records that were current at this time: dated no later, and neither superseded nor
    /// expired by then.
    pub as_of_ms: Option<i64>,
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

    /// Requires a condition in the filter language, besides any others.
    pub fn matching(mut self, condition: Where) -> Self {
        self.conditions.push(condition);
        self
    }

    /// Requires that a record was current at `as_of_ms`.
    pub fn as_of_ms(self, as_of_ms: i64) -> Self {
        Self { as_of_ms: Some(as_of_ms), ..self }
    }

    /// Whether `record` passes. A search also leaves out what has expired, and, unless it is as of
    /// some time, what is superseded.
    pub fn matches(&self, record: &Record) -> bool {
        self.plan(None).passes(record)
    }

    /// This filter, for the records of a period alone.
    #[doc(hidden)]
    pub fn within(&self, period: &Range<i64>) -> Self {
        let since_ms = self.since_ms.max(Some(period.start));
        let until_ms = Some(self.until_ms.map_or(period.end, |end| end.min(period.end)));
        Self { since_ms, until_ms, ..self.clone() }
    }

    /// The filter's parts. With `clock_ms`, a record must also be current, as a search asks.
    pub(crate) fn plan(&self, clock_ms: Option<i64>) -> Plan<'_> {
        let mut own = Vec::from_iter(self.plain_parts());
        if let Some(clock_ms) = clock_ms {
            own.push(by(Field::Expires, clock_ms).negated());
            if self.as_of_ms.is_none() {
                own.push(Condition::Test(Field::Superseded, Test::Exists).negated());
            }
        }
        Plan { own, given: &self.conditions }
    }

    fn plain_parts(&self) -> impl Iterator<Item = Condition> {
        let session = self.session_id.as_deref().map(|id| Condition::equals(Field::SessionId, id));
        let labels = [
            (Field::AgentId, self.agent_id.as_deref()),
            (Field::Role, self.role.map(Role::as_str)),
            (Field::Tool, self.tool.as_deref()),
        ];
        let labels =
            labels.into_iter().filter_map(|(field, text)| Some(Condition::equals(field, text?)));
        let since = self.since_ms.map_or(Unbounded, |since| Included(since.into()));
        let until = self.until_ms.map_or(Unbounded, |until| Excluded(until.into()));
        let period = self
            .since_ms
            .or(self.until_ms)
            .map(|_| Condition::Test(Field::Time, Test::Within(since, until)));
        let values = self
            .metadata
            .iter()
            .map(|(key, value)| Condition::equals(Field::Key(key.clone()), value.clone()));
        let as_of = self.as_of_ms.into_iter().flat_map(|time| {
            [
                by(Field::Time, time),
                by(Field::Superseded, time).negated(),
                by(Field::Expires, time).negated(),
            ]
        });
        // A session and a period lie in few windows, which spares the later parts the rest.
        session.into_iter().chain(period).chain(labels).chain(values).chain(as_of)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.validate_values()?;
        language::check_size(self.size_bytes())
    }

    /// Checks all but the size in bytes, which is safe to measure afterwards.
    pub(crate) fn validate_values(&self) -> Result<()> {
        validate_metadata(&self.metadata)?;
        let plain = self.metadata.values().map(language::count);
        language::check_count(plain.chain(self.conditions.iter().map(Where::value_count)).sum())
    }

    pub(crate) fn size_bytes(&self) -> usize {
        let labels = [&self.session_id, &self.agent_id, &self.tool];
        labels.into_iter().flatten().map(String::len).sum::<usize>()
            + metadata_bytes(&self.metadata)
            + self.conditions.iter().map(Where::size_bytes).sum::<usize>()
    }
}

/// The condition that a record's time in `field` is `time_ms` or earlier.
fn by(field: Field, time_ms: i64) -> Condition {
    Condition::Test(field, Test::Within(Unbounded, Included(time_ms.into())))
}
