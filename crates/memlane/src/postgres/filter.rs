//! A filter as SQL on a row of `records`. It is never null, so `NOT` means what it does in Rust, and it
//! uses only what postgres_fdw sends on to a shard.

use std::ops::Bound::{self, Excluded, Included, Unbounded};

use memlane_core::Scalar;
use memlane_core::plumbing::{Condition, Field, Test};

use super::client::Values;
use super::facets::{Path, Span};
use super::keys::key_of;

/// The SQL for `condition` on the records of a collection. Its operands are added to `values`.
pub(super) fn sql_of(condition: &Condition, collection: i32, values: &mut Values) -> String {
    Translator { collection, values }.condition(condition)
}

fn joined(parts: impl IntoIterator<Item = String>, operator: &str) -> String {
    match Vec::from_iter(parts).join(&format!(" {operator} ")) {
        none if none.is_empty() => (operator == "AND").to_string(),
        sql => format!("({sql})"),
    }
}

fn text_of(value: &Scalar) -> Option<Vec<u8>> {
    match value {
        Scalar::Text(text) => Some(text.as_bytes().into()),
        _ => None,
    }
}

/// The values that a numeric column can hold, numbered in their order.
struct Scale {
    first: i128,
    last: i128,
    value_at: fn(i128) -> Scalar,
    bind: fn(&mut Values, Vec<i128>) -> String,
}

const TIMES: Scale = Scale {
    first: i64::MIN as i128,
    last: i64::MAX as i128,
    value_at: |step| Scalar::Int(step as i64),
    bind: |values, steps| values.bind(Vec::from_iter(steps.into_iter().map(|step| step as i64))),
};
/// The bits of floats that are not negative have their order.
const IMPORTANCES: Scale = Scale {
    first: 0,
    last: 1f32.to_bits() as i128,
    value_at: |step| Scalar::Float(f32::from_bits(step as u32).into()),
    bind: |values, steps| {
        values.bind(Vec::from_iter(steps.into_iter().map(|step| f32::from_bits(step as u32))))
    },
};

impl Scale {
    /// The first step whose value passes, where all later ones do too; or the one after the last.
    fn first_passing(&self, passes: impl Fn(&Scalar) -> bool) -> i128 {
        let (mut from, mut to) = (self.first, self.last + 1);
        while from < to {
            let middle = from + (to - from) / 2;
            if passes(&(self.value_at)(middle)) { to = middle } else { from = middle + 1 }
        }
        from
    }

    /// The first and the last step within the bounds, which may be any numbers, however large or fine.
    fn within(&self, low: &Bound<Scalar>, high: &Bound<Scalar>) -> Option<(i128, i128)> {
        let (above, below) =
            (Test::Within(low.clone(), Unbounded), Test::Within(Unbounded, high.clone()));
        let first = self.first_passing(|value| above.holds_for(value));
        let last = self.first_passing(|value| !below.holds_for(value)) - 1;
        (first <= last).then_some((first, last))
    }
}

struct Translator<'a> {
    collection: i32,
    values: &'a mut Values,
}

impl Translator<'_> {
    fn condition(&mut self, condition: &Condition) -> String {
        match condition {
            Condition::All(parts) => joined(parts.iter().map(|part| self.condition(part)), "AND"),
            Condition::Any(parts) => joined(parts.iter().map(|part| self.condition(part)), "OR"),
            Condition::Not(inner) => format!("(NOT {})", self.condition(inner)),
            Condition::Test(field, test) => match field {
                Field::Id => self.of_text(field, "id", Some("id_key"), test),
                Field::SessionId => self.of_text(field, "session_id", Some("session_key"), test),
                Field::Role => self.of_text(field, "role", None, test),
                Field::Tool => self.of_text(field, "tool", None, test),
                Field::AgentId => self.of_text(field, "agent_id", None, test),
                Field::Content => self.of_text(field, "content", None, test),
                Field::Time => self.of_number("timestamp_ms", &TIMES, test),
                Field::Expires => self.of_number("expires_ms", &TIMES, test),
                Field::Superseded => self.of_number("superseded_ms", &TIMES, test),
                Field::Importance => self.of_number("importance", &IMPORTANCES, test),
                Field::Key(key) => self.of_metadata(&Path::of_key(self.collection, key), test),
            },
        }
    }

    fn equals_any(&mut self, digests: impl IntoIterator<Item = Vec<u8>>) -> String {
        format!("(equals && {})", self.values.bind(Vec::from_iter(digests)))
    }

    fn has_entry_in(&mut self, (above, up_to): Span) -> String {
        let [above, up_to] = [above, up_to].map(|bound| self.values.bind(bound));
        format!("(width_bucket({up_to}, orders) > width_bucket({above}, orders))")
    }

    fn of_metadata(&mut self, path: &Path, test: &Test) -> String {
        let lists = || path.kind_of(&Scalar::List(Vec::new()));
        match test {
            Test::Exists => self.has_entry_in(path.any_value()),
            Test::AnyOf(wanted) => self.equals_any(wanted.iter().map(|own| path.equal_to(own))),
            Test::Within(low, high) => {
                let sides = path.above(low).into_iter().chain(path.below(high));
                joined(sides.map(|side| self.has_entry_in(side)), "AND")
            }
            Test::IsList => self.has_entry_in(lists()),
            Test::HasElement(element) => joined(
                [self.equals_any([path.with_element(element)]), self.has_entry_in(lists())],
                "AND",
            ),
            Test::HasPart(_) => {
                unreachable!("the filter language asks for a part only of @content")
            }
        }
    }

    fn of_text(
        &mut self,
        field: &Field,
        column: &str,
        key_column: Option<&str>,
        test: &Test,
    ) -> String {
        let (column, tests) = match (test, Path::of_label(self.collection, field), key_column) {
            (Test::AnyOf(wanted), Some(path), _) => {
                return self.equals_any(wanted.iter().map(|own| path.equal_to(own)));
            }
            (Test::AnyOf(wanted), None, Some(keys)) => {
                let wanted =
                    wanted.iter().filter_map(text_of).map(|own| key_of(self.collection, own));
                (keys, vec![format!("{keys} = ANY ({})", self.values.bind(Vec::from_iter(wanted)))])
            }
            (Test::AnyOf(wanted), None, None) => {
                let wanted = self.values.bind(Vec::from_iter(wanted.iter().filter_map(text_of)));
                (column, vec![format!("{column} = ANY ({wanted})")])
            }
            (Test::Within(low, high), ..) => {
                let sides = [(low, ">"), (high, "<")].into_iter().filter_map(|(bound, side)| {
                    let (limit, or_equal) = match bound {
                        Included(limit) => (limit, "="),
                        Excluded(limit) => (limit, ""),
                        Unbounded => return None,
                    };
                    let compare =
                        |limit| format!("{column} {side}{or_equal} {}", self.values.bind(limit));
                    Some(text_of(limit).map_or("false".into(), compare))
                });
                (column, sides.collect())
            }
            (Test::HasPart(part), ..) => {
                let part = self.values.bind(part.as_bytes().to_vec());
                (column, vec![format!("position({part} IN {column}) > 0")])
            }
            (Test::Exists, ..) => (column, Vec::new()),
            (Test::IsList | Test::HasElement(_), ..) => return "false".into(),
        };
        joined([format!("{column} IS NOT NULL")].into_iter().chain(tests), "AND")
    }

    fn of_number(&mut self, column: &str, scale: &Scale, test: &Test) -> String {
        let mut bind = |steps| (scale.bind)(self.values, steps);
        let tests = match test {
            Test::Exists => Vec::new(),
            Test::AnyOf(wanted) => {
                let exactly = |own: &Scalar| {
                    Some(scale.within(&Included(own.clone()), &Included(own.clone()))?.0)
                };
                vec![format!(
                    "{column} = ANY ({})",
                    bind(wanted.iter().filter_map(exactly).collect())
                )]
            }
            Test::Within(low, high) => {
                let Some((first, last)) = scale.within(low, high) else { return "false".into() };
                let ends = bind(vec![first, last]);
                let from = (first > scale.first).then(|| format!("{column} >= ({ends})[1]"));
                from.into_iter()
                    .chain((last < scale.last).then(|| format!("{column} <= ({ends})[2]")))
                    .collect()
            }
            Test::IsList | Test::HasElement(_) | Test::HasPart(_) => return "false".into(),
        };
        joined([format!("{column} IS NOT NULL")].into_iter().chain(tests), "AND")
    }
}
