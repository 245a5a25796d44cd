//! What makes a record current, and what makes two records the same.

use std::ops::Bound::{Included, Unbounded};

use memlane_core::plumbing::{Condition, Field, Test, condition_of, current_condition_of};
use memlane_core::{Filter, Metadata, Record, Scalar};

pub(crate) fn has_expired(record: &Record, now_ms: i64) -> bool {
    record.expires_ms.is_some_and(|expires| expires <= now_ms)
}

/// The records that pass `filter` and have not expired, superseded ones included.
pub(crate) fn kept_condition_of(filter: &Filter, now_ms: i64) -> Condition {
    let expired = Condition::Test(Field::Expires, Test::Within(Unbounded, Included(now_ms.into())));
    Condition::all([condition_of(filter), expired.negated()])
}

/// The current records among which any twin of `record` is.
pub(crate) fn twins_of(record: &Record, now_ms: i64) -> Condition {
    let mut labels = Filter::new();
    (labels.session_id, labels.agent_id) = (record.session_id.clone(), record.agent_id.clone());
    labels.metadata = record.metadata.clone();
    let text = Condition::equals(Field::Content, record.content.as_str());
    Condition::all([text, current_condition_of(&labels, now_ms)])
}

/// Whether `stored` says all that `new` says: its text, with its labels. If `new` is to supersede a
/// record, `stored` must be that one or have superseded it, or else the stale record would stay.
pub(crate) fn is_twin(stored: &Record, new: &Record) -> bool {
    fn labels(of: &Record) -> impl PartialEq + '_ {
        (&of.content, of.role, &of.tool, &of.session_id, &of.agent_id, &of.metadata)
    }
    let does_its_job = |older: &String| *older == stored.id || stored.supersedes == new.supersedes;
    // What is meant to stay must not be taken for something that will expire.
    let lasts = stored.expires_ms.is_none() || new.expires_ms.is_some();
    labels(stored) == labels(new) && lasts && new.supersedes.as_ref().is_none_or(does_its_job)
}

/// Whether two records are equal, down to the spelling of their numbers.
pub(crate) fn is_same_record(a: &Record, b: &Record) -> bool {
    a == b && is_same_metadata(&a.metadata, &b.metadata)
}

/// Like `==`, which takes 1 for 1.0, but tells those apart.
pub(crate) fn is_same_metadata(a: &Metadata, b: &Metadata) -> bool {
    let json = |metadata: &Metadata| Scalar::Object(metadata.clone()).to_json();
    a == b && json(a) == json(b)
}
