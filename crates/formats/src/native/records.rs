//! Files of records.

use std::path::Path;

use memlane_core::{Metric, Record, limits};

use super::{Attributes, EMBEDDING, ID, take_as, take_label, take_time};
use crate::dimensions::Dimensions;
use crate::error::{Fault, quote};
use crate::file_times::{FileTimes, Place};
use crate::ids::{derive_missing_ids, validate_as_named};
use crate::json::{Field, Fields, Objects};
use crate::{Cause, FormatError};

const CONTENT: &[&str] = &["content", "text"];
const TIME: &[&str] = &["timestamp_ms", "timestamp", "created_at", "datetime"];

/// Reads every record of a file, in its order, and checks each as a store with `metric` would.
///
/// Every record comes back with an id. Records that share one are all returned; a store keeps the
/// last. Unknown keys become metadata, unless they look like a misspelling.
pub fn read_records(path: &Path, metric: Metric) -> Result<Vec<Record>, FormatError> {
    read_all(path, metric).map_err(|fault| fault.in_file(path))
}

fn read_all(path: &Path, metric: Metric) -> Result<Vec<Record>, Fault> {
    let mut objects = Objects::open(path, "record", limits::MAX_RECORD_BYTES)?;
    let mut reader = Reader { metric, times: FileTimes::new(), dimensions: Dimensions::default() };
    let mut records = Vec::new();
    while let Some((line, fields)) = objects.next()? {
        let place = Place { index: records.len(), line };
        records.push(reader.read(fields, place).map_err(|cause| cause.at(line))?);
    }
    if records.is_empty() {
        return Err(Cause::Empty("records").into());
    }
    reader.times.settle(&mut records)?;
    derive_missing_ids(&mut records);
    Ok(records)
}

struct Reader {
    metric: Metric,
    times: FileTimes<Record>,
    dimensions: Dimensions,
}

impl Reader {
    fn read(&mut self, mut fields: Fields<'_>, place: Place) -> Result<Record, Cause> {
        let Some(content) = fields.take(CONTENT)? else {
            return Err(Cause::MissingContent { found: list_keys(fields.remaining()) });
        };
        let mut record = Record::new(content.text()?);
        record.id = take_label(&mut fields, ID)?.unwrap_or_default();
        Attributes {
            role: record.role,
            tool: record.tool,
            session_id: record.session_id,
            agent_id: record.agent_id,
            metadata: record.metadata,
        } = Attributes::take(&mut fields)?;
        if let Some(importance) = take_as(&mut fields, &["importance"], Field::number)? {
            record.importance = importance;
        }
        record.embeddings = take_as(&mut fields, EMBEDDING, Field::vectors)?.unwrap_or_default();
        if let Some(time) = take_time(&mut fields, TIME)? {
            self.times.read(time, &mut record, |record| &mut record.timestamp_ms, place)?;
        }

        fields.check_spelling()?;
        for field in fields.remaining() {
            let value = field.scalar_or_json();
            if *record.metadata.entry(field.key.clone()).or_insert_with(|| value.clone()) != value {
                return Err(Cause::RepeatedKey(quote(&field.key)));
            }
        }

        validate_as_named(&mut record, self.metric)?;
        for vector in &record.embeddings {
            self.dimensions.check(vector, place.line)?;
        }
        Ok(record)
    }
}

fn list_keys(fields: &[Field<'_>]) -> String {
    const SHOWN: usize = 5;
    let keys: Vec<_> = fields.iter().take(SHOWN).map(|field| quote(&field.key)).collect();
    match fields.len() {
        0 => "no values".to_owned(),
        1..=SHOWN => format!("only {}", keys.join(", ")),
        all => format!("{} and {} more", keys.join(", "), all - SHOWN),
    }
}
