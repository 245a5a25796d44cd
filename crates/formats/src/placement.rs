//! What the caller says of a file's records: the labels that they lack, and their collections.

use memlane_core::plumbing::value_at;
use memlane_core::{Metadata, Role, Scalar};

use crate::error::{Cause, escape, quote, shorten};
use crate::json::same_key;
use crate::native::Draft;
use crate::words::label_of;

/// The labels of records that have none of their own. They count towards a derived id.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs, reason = "these are a record's fields")]
pub struct Labels {
    pub role: Option<Role>,
    pub tool: Option<String>,
    pub agent_id: Option<String>,
    pub metadata: Metadata,
}

impl Labels {
    pub(crate) fn fill(&self, draft: &mut Draft) {
        let record = &mut draft.record;
        record.role = record.role.or(self.role);
        record.tool = record.tool.take().or_else(|| self.tool.clone());
        record.agent_id = record.agent_id.take().or_else(|| self.agent_id.clone());
        draft.fill_metadata(&self.metadata, &self.metadata);
    }
}

/// How each record finds its collection.
#[derive(Debug, Clone, Default)]
pub enum Routing {
    /// All go to the caller's collection, and a line that names one ends the reading.
    #[default]
    One,
    /// By the value of this metadata key, or of `@session_id` or `@agent_id`.
    ByKey(String),
    /// By the name that a whole store's export gives on each line.
    AsExported,
}

impl Routing {
    /// The record's collection; `None` stands for the caller's.
    pub(crate) fn collection_of(&self, draft: &Draft) -> Result<Option<String>, Cause> {
        let key = match self {
            Self::One => return Ok(None),
            Self::AsExported => {
                return draft.collection.clone().map(Some).ok_or(Cause::NotExported);
            }
            Self::ByKey(key) => key,
        };
        let record = &draft.record;
        let value = match key.as_str() {
            // A derived session tells how a conversation opens, which many users' may share.
            "@session_id" if draft.turn.as_ref().is_some_and(|turn| turn.derives_session()) => None,
            "@session_id" => record.session_id.clone().map(Scalar::Text),
            "@agent_id" => record.agent_id.clone().map(Scalar::Text),
            _ => value_under(&record.metadata, key).cloned(),
        };
        let value = value.ok_or_else(|| Cause::NoCollection(quote(key)))?;
        label_of(&value).map(Some).ok_or_else(|| Cause::WrongType {
            key: quote(key),
            expected: "a text or an exact number to name a collection",
            found: escape(&shorten(&value.to_json())),
        })
    }
}

/// The value of `key`, or else of the only key that is another spelling of it.
fn value_under<'a>(metadata: &'a Metadata, key: &str) -> Option<&'a Scalar> {
    value_at(metadata, key).or_else(|| {
        let mut alike = metadata.iter().filter(|(own, _)| same_key(own, key));
        alike.next().filter(|_| alike.next().is_none()).map(|(_, value)| value)
    })
}
