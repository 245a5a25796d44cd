//! A filter made ready for one search, and how a single record is held against it.

use std::cmp::Ordering;
use std::ops::Bound;

use super::condition::{Condition, Field, Test};
use super::language::Where;
use crate::record::Record;
use crate::value::{Kind, Scalar};

/// Conditions that must all hold. The values of each [`Test::AnyOf`] in them are in
/// [`Scalar::total_order`].
pub(crate) struct Plan<'a> {
    /// What the filter's plain fields and the clock ask.
    pub(super) own: Vec<Condition>,
    /// The filter's `where` conditions, which are too large to copy for each search.
    pub(super) given: &'a [Where],
}

impl Plan<'_> {
    pub fn parts(&self) -> impl Iterator<Item = &Condition> + Clone {
        let given = self.given.iter().flat_map(|given| match given.condition() {
            Condition::All(parts) => parts,
            single => std::slice::from_ref(single),
        });
        self.own.iter().chain(given)
    }

    pub fn test_count(&self) -> usize {
        self.parts().map(test_count).sum()
    }

    /// The answer of [`Condition::holds_for`], without its copies of texts and its scans of values.
    #[inline]
    pub fn passes(&self, record: &Record) -> bool {
        self.own.iter().all(|part| passes(part, record))
            && self.given.iter().all(|given| passes(given.condition(), record))
    }
}

fn test_count(condition: &Condition) -> usize {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().map(test_count).sum(),
        Condition::Not(inner) => test_count(inner),
        Condition::Test(..) => 1,
    }
}

#[inline(always)]
fn passes(condition: &Condition, record: &Record) -> bool {
    match condition {
        Condition::Test(field, test) => field_passes(field, test, record),
        nested => nested_passes(nested, record),
    }
}

fn nested_passes(condition: &Condition, record: &Record) -> bool {
    match condition {
        Condition::All(parts) => parts.iter().all(|part| passes(part, record)),
        Condition::Any(parts) => parts.iter().any(|part| passes(part, record)),
        Condition::Not(inner) => !passes(inner, record),
        Condition::Test(field, test) => field_passes(field, test, record),
    }
}

fn field_passes(field: &Field, test: &Test, record: &Record) -> bool {
    let text = match field {
        Field::Id => Some(record.id.as_str()),
        Field::Content => Some(record.content.as_str()),
        Field::Role => record.role.map(|role| role.as_str()),
        Field::Tool => record.tool.as_deref(),
        Field::SessionId => record.session_id.as_deref(),
        Field::AgentId => record.agent_id.as_deref(),
        Field::Time | Field::Importance | Field::Expires | Field::Superseded | Field::Key(_) => {
            return field.of(record).is_some_and(|value| value_passes(test, &value));
        }
    };
    text.is_some_and(|text| text_passes(test, text))
}

fn value_passes(test: &Test, value: &Scalar) -> bool {
    let Test::AnyOf(sorted) = test else { return test.holds_for(value) };
    let is_wanted = |own: &Scalar| match &sorted[..] {
        [only] => only == own,
        _ => sorted.binary_search_by(|wanted| wanted.total_order(own)).is_ok(),
    };
    is_wanted(value) || matches!(value, Scalar::List(elements) if elements.iter().any(is_wanted))
}

/// Whether a field with this text passes a test of a [`Plan`].
#[inline]
pub(crate) fn text_passes(test: &Test, text: &str) -> bool {
    let is_beyond = |bound: &Bound<Scalar>, side: Ordering| match bound {
        Bound::Unbounded => true,
        Bound::Excluded(Scalar::Text(limit)) => text.cmp(limit) == side,
        Bound::Included(Scalar::Text(limit)) => text.cmp(limit) != side.reverse(),
        Bound::Excluded(_) | Bound::Included(_) => false,
    };
    let order = |wanted: &Scalar| match wanted {
        Scalar::Text(wanted) => wanted.as_str().cmp(text),
        other => other.kind().cmp(&Kind::Text),
    };
    match test {
        Test::Exists => true,
        Test::AnyOf(sorted) => match &sorted[..] {
            [Scalar::Text(only)] => only == text,
            _ => sorted.binary_search_by(order).is_ok(),
        },
        Test::Within(low, high) => {
            is_beyond(low, Ordering::Greater) && is_beyond(high, Ordering::Less)
        }
        Test::HasElement(_) => false,
        Test::HasPart(part) => text.contains(part),
    }
}
