//! Public data sets whose questions are labelled with the records that answer them.

mod beir;
mod locomo;
mod longmemeval;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

pub use beir::read_beir;
pub use locomo::read_locomo;
pub use longmemeval::read_longmemeval;
use memlane_core::{Metric, Query, Record, limits};
use serde::de::DeserializeOwned;

use crate::error::{Cause, Fault, FormatError, quote};
use crate::json::{Field, Fields, Objects};

/// The records of one store, and the questions that are put to it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Collection {
    /// The records, with distinct ids, in the order in which they happened.
    pub records: Vec<Record>,
    /// The questions that have a relevant record.
    pub questions: Vec<Question>,
}

/// A query and its labels.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Question {
    /// The question's id, distinct within the data set.
    pub id: String,
    /// The query, with the data set's own "now", if it has dates.
    pub query: Query,
    /// The kinds of question that it counts among.
    pub categories: Vec<String>,
    /// The ids of the records that answer it, each with a grade above 0.
    pub relevant: BTreeMap<String, u32>,
    /// The sessions that answer it and their grades, where the data set labels them.
    pub relevant_sessions: BTreeMap<String, u32>,
    /// Records that once answered it, and should now rank below the relevant ones.
    pub outdated: Vec<String>,
}

impl Collection {
    /// Refuses what a store would refuse or replace, while the place in the file is still known.
    fn checked(self, layout: Layout) -> Result<Self, Cause> {
        let mut ids = HashSet::new();
        for record in &self.records {
            record.validate(Metric::Cosine)?;
            if !ids.insert(&record.id) {
                return Err(layout.repeated_id(&record.id));
            }
        }
        self.questions.iter().try_for_each(|question| question.query.validate(Metric::Cosine))?;
        Ok(self)
    }
}

/// A data set's name, for its errors.
#[derive(Clone, Copy)]
struct Layout(&'static str);

impl Layout {
    fn broken(self, problem: String) -> Cause {
        Cause::Layout { format: self.0, problem }
    }

    fn repeated_id(self, id: &str) -> Cause {
        self.broken(format!("the id {} is used twice", quote(id)))
    }

    fn field<'a>(self, fields: &mut Fields<'a>, key: &'static str) -> Result<Field<'a>, Cause> {
        fields.take(&[key])?.ok_or_else(|| self.broken(format!("the object has no {}", quote(key))))
    }

    fn parsed<T: DeserializeOwned>(self, field: &Field<'_>) -> Result<T, Cause> {
        field.parse().map_err(|problem| self.broken(problem))
    }

    fn take<T: DeserializeOwned>(
        self,
        fields: &mut Fields<'_>,
        key: &'static str,
    ) -> Result<T, Cause> {
        self.parsed(&self.field(fields, key)?)
    }

    /// A time without a zone, as UTC. `example` is one in this `format`.
    fn time(self, text: &str, format: &str, example: &str) -> Result<i64, Cause> {
        let time = jiff::civil::DateTime::strptime(format, text.trim());
        let time = time.and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time));
        let problem = |_| self.broken(format!("the time {} is not like {example:?}", quote(text)));
        time.map(jiff::Timestamp::as_millisecond).map_err(problem)
    }
}

/// Reads a file in which each object is one collection.
fn read_each(
    path: &Path,
    layout: Layout,
    read: impl Fn(Fields<'_>, usize) -> Result<Collection, Cause>,
) -> Result<Vec<Collection>, FormatError> {
    let read_all = || {
        let mut objects = Objects::open(path, "history", limits::MAX_RECORD_BYTES)?;
        let (mut collections, mut lines) = (Vec::new(), HashMap::new());
        while let Some((line, fields)) = objects.next()? {
            let collection = read(fields, collections.len()).and_then(|read| read.checked(layout));
            let collection = collection.map_err(|cause| cause.at(line))?;
            for Question { id, .. } in &collection.questions {
                if let Some(first_line) = lines.insert(id.clone(), line) {
                    return Err(Cause::RepeatedQueryId { id: quote(id), first_line }.at(line));
                }
            }
            collections.push(collection);
        }
        collections.retain(|collection| !collection.questions.is_empty());
        match collections.is_empty() {
            true => Err(Cause::Empty("questions with evidence").into()),
            false => Ok(collections),
        }
    };
    read_all().map_err(|fault: Fault| fault.in_file(path))
}
