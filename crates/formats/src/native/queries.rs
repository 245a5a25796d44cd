//! Files of queries.

use std::collections::HashMap;
use std::path::Path;

use memlane_core::{Metric, Query, limits};

use super::{Attributes, EMBEDDING, ID, take_as, take_label, take_time};
use crate::dimensions::Dimensions;
use crate::encoding::Encoding;
use crate::error::{Cause, Fault, FormatError, quote};
use crate::file_times::{FileTimes, Place, Slot};
use crate::json::{Field, Fields, Objects};
use crate::text_file::TextFile;

const TEXT: &[&str] = &["text", "query", "question", "content"];
const TIMES: [(&[&str], Slot<NamedQuery>); 4] = [
    (&["since_ms", "since"], |named| &mut named.query.filter.since_ms),
    (&["until_ms", "until"], |named| &mut named.query.filter.until_ms),
    (&["as_of_ms", "as_of"], |named| &mut named.query.filter.as_of_ms),
    (&["now_ms", "now"], |named| &mut named.query.now_ms),
];
const KNOWN_KEYS: &str = "id, text, embedding, session_id, agent_id, role, tool, since_ms, until_ms, metadata, where, as_of_ms, now_ms";

/// A query from a file.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedQuery {
    /// The id, unique in its file. The third query is `q3` unless the file names it.
    pub id: String,
    /// What to search for.
    pub query: Query,
    /// The line on which it starts, counted from 1.
    pub line: usize,
}

/// Reads every query of a file, in its order, and checks each as a store with `metric` would.
///
/// An unknown key is an error, because a filter that is ignored gives wrong answers.
pub fn read_queries(path: &Path, metric: Metric) -> Result<Vec<NamedQuery>, FormatError> {
    read_queries_in(path, metric, None)
}

/// [`read_queries`], for a file that is in `encoding` unless it has a byte-order mark.
pub fn read_queries_in(
    path: &Path,
    metric: Metric,
    encoding: Option<Encoding>,
) -> Result<Vec<NamedQuery>, FormatError> {
    read_all(path, metric, encoding).map_err(|fault| fault.in_file(path))
}

fn read_all(
    path: &Path,
    metric: Metric,
    encoding: Option<Encoding>,
) -> Result<Vec<NamedQuery>, Fault> {
    let mut objects =
        Objects::new(TextFile::open(path, encoding)?, "query", limits::MAX_QUERY_BYTES);
    let mut reader = Reader { metric, times: FileTimes::new(), dimensions: Dimensions::default() };
    let mut queries = Vec::new();
    while let Some((line, fields)) = objects.next()? {
        let place = Place { index: queries.len(), line };
        queries.push(reader.read(fields, place).map_err(|cause| cause.at(line))?);
    }
    if queries.is_empty() {
        return Err(Cause::Empty("queries").into());
    }
    reader.times.resolve(&mut queries)?;
    queries.iter().try_for_each(check_range)?;
    make_ids_unique(&mut queries)?;
    Ok(queries)
}

struct Reader {
    metric: Metric,
    times: FileTimes<NamedQuery>,
    dimensions: Dimensions,
}

impl Reader {
    fn read(&mut self, mut fields: Fields<'_>, place: Place) -> Result<NamedQuery, Cause> {
        let id = take_label(&mut fields, &[ID, &["query_id"]].concat())?.unwrap_or_default();
        let mut query = Query::default();
        query.text = take_as(&mut fields, TEXT, Field::text)?;
        query.embedding =
            take_as(&mut fields, EMBEDDING, Field::vector)?.filter(|vector| !vector.is_empty());
        Attributes {
            role: query.filter.role,
            tool: query.filter.tool,
            session_id: query.filter.session_id,
            agent_id: query.filter.agent_id,
            metadata: query.filter.metadata,
        } = Attributes::take(&mut fields)?;
        query.filter.conditions.extend(take_as(&mut fields, &["where"], Field::filter)?);
        let mut named = NamedQuery { id, query, line: place.line };
        for (names, slot) in TIMES {
            if let Some(time) = take_time(&mut fields, names)? {
                self.times.read(time, &mut named, slot, place)?;
            }
        }

        fields.check_spelling()?;
        if let Some(field) = fields.remaining().first() {
            return Err(Cause::UnknownKey { key: quote(&field.key), known: KNOWN_KEYS });
        }

        named.query.validate(self.metric)?;
        if let Some(vector) = &named.query.embedding {
            self.dimensions.check(vector, place.line)?;
        }
        Ok(named)
    }
}

fn check_range(named: &NamedQuery) -> Result<(), Fault> {
    match (named.query.filter.since_ms, named.query.filter.until_ms) {
        (Some(since), Some(until)) if until < since => Err(Cause::BackwardRange.at(named.line)),
        _ => Ok(()),
    }
}

/// Refuses an id that the file repeats, and numbers the queries that have none.
fn make_ids_unique(queries: &mut [NamedQuery]) -> Result<(), Fault> {
    let mut lines_by_id = HashMap::new();
    for named in queries.iter().filter(|named| !named.id.is_empty()) {
        if let Some(first_line) = lines_by_id.insert(named.id.clone(), named.line) {
            return Err(Cause::RepeatedQueryId { id: quote(&named.id), first_line }.at(named.line));
        }
    }
    for (number, named) in (1_usize..).zip(queries).filter(|(_, named)| named.id.is_empty()) {
        named.id = format!("q{number}");
        while lines_by_id.contains_key(&named.id) {
            named.id.push('_');
        }
    }
    Ok(())
}
