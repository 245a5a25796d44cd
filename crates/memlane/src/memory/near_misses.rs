//! Finds the records that a filter was probably meant to pass too. Files from different tools spell
//! one user as `user_id` 1007, `user_id` "1007.0" and `User Id` 1007, and a `forget` must not miss one.

use std::ops::ControlFlow::Continue;

use memlane_core::plumbing::{Condition, Field, Test, clock_ms, validate_filter};
use memlane_core::{Filter, Scalar};

use super::Memory;
use crate::backend::Listing;
use crate::error::Result;
use crate::life::kept_condition_of;
use crate::reports::NearMiss;

/// A filter with more equalities than this is a program's, which needs no hints.
const MOST_KEYS: usize = 16;

/// `value` as a number or a boolean, as its text, and as the text that a float column gives it.
fn forms_of(value: &Scalar) -> Vec<Scalar> {
    let text = value.to_string();
    let bare = text.strip_suffix(".0").unwrap_or(&text);
    let typed = Scalar::from_json(bare)
        .ok()
        .filter(|own| own.as_f64().is_some() || matches!(own, Scalar::Bool(_)));
    let texts = typed.iter().flat_map(|_| [bare.into(), format!("{bare}.0").into()]);
    let others = typed.clone().into_iter().chain(texts).filter(|form| form != value);
    others.chain([value.clone()]).collect()
}

impl Memory {
    /// The records that `filter` leaves out only because they spell one of its metadata keys with
    /// other letter case or punctuation, or have a number as text, or the reverse.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("I prefer tea").with_metadata("User Id", "1007"))?;
    /// let misses = memory.near_misses(&Filter::new().metadata("user_id", 1007))?;
    /// assert_eq!((&*misses[0].key, &misses[0].value), ("User Id", &Scalar::from("1007")));
    #[doc = example!(end)]
    pub fn near_misses(&self, filter: &Filter) -> Result<Vec<NearMiss>> {
        validate_filter(filter)?;
        let parts = match kept_condition_of(filter, clock_ms()) {
            Condition::All(parts) => parts,
            only => vec![only],
        };
        let equalities = parts.iter().enumerate().filter_map(|(index, part)| match part {
            Condition::Test(Field::Key(key), Test::AnyOf(values)) if values.len() <= 2 => {
                Some((index, key, forms_of(values.first()?)))
            }
            _ => None,
        });
        let mut misses = Vec::new();
        for (index, key, values) in equalities.take(MOST_KEYS) {
            for key in self.backend.spellings(key, &values)? {
                for value in values.iter().cloned() {
                    let mut instead = parts.clone();
                    instead[index] = instead[index].clone().negated();
                    instead.push(Condition::equals(Field::Key(key.clone()), value.clone()));
                    let mut records = 0;
                    self.backend.list(&Listing::new(Condition::All(instead)), &mut |_| {
                        records += 1;
                        Continue(())
                    })?;
                    misses.extend((records > 0).then(|| NearMiss {
                        key: key.clone(),
                        value,
                        records,
                    }));
                }
            }
        }
        Ok(misses)
    }
}
