//! A record's own keys.

use memlane_core::{Record, Scalar};

use super::{Attributes, EMBEDDING, ID, take_as, take_label, take_time};
use crate::error::{Cause, quote};
use crate::json::{Field, Fields};
use crate::sessions::ChatTurn;
use crate::time::Unit;

const TIME: &[&str] = &["timestamp_ms", "timestamp", "created_at", "datetime"];

/// A record that may still lack its id and its time, which depend on the rest of its file.
#[derive(Clone)]
pub(crate) struct Draft {
    pub record: Record,
    pub line: usize,
    pub time: Option<(String, Unit)>,
    /// The source of the vectors, as an export names it.
    pub model: Option<String>,
    /// The conversation within which its id may be all that is unique.
    pub scope: Option<String>,
    pub turn: Option<ChatTurn>,
}

impl Draft {
    pub fn new(record: Record, line: usize) -> Self {
        Self { record, line, time: None, model: None, scope: None, turn: None }
    }

    /// Reads all of `fields`. Those that no record has become metadata.
    pub fn take(content: String, mut fields: Fields<'_>, line: usize) -> Result<Self, Cause> {
        let mut record = Record::new(content);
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
        record.chunks =
            take_as(&mut fields, &["embedding_chunks"], Field::ranges)?.unwrap_or_default();
        let (time, model) =
            (take_time(&mut fields, TIME)?, take_label(&mut fields, &["embedding_model"])?);
        let mut draft = Self { record, line, time, model, scope: None, turn: None };
        // An export's milliseconds are beyond doubt, however small.
        if let (Some(_), Some((exact, Unit::Milliseconds))) = (&draft.model, &draft.time)
            && let Ok(exact) = exact.parse()
        {
            (draft.record.timestamp_ms, draft.time) = (Some(exact), None);
        }

        fields.check_spelling()?;
        for field in fields.remaining() {
            draft.add_metadata(field.key.clone(), field.scalar_or_json())?;
        }
        Ok(draft)
    }

    pub fn add_metadata(&mut self, key: String, value: Scalar) -> Result<(), Cause> {
        match self.record.metadata.get(&key) {
            Some(known) if *known != value => return Err(Cause::RepeatedKey(quote(&key))),
            _ => self.record.metadata.insert(key, value),
        };
        Ok(())
    }
}

pub(crate) fn missing_content(fields: &Fields<'_>) -> Cause {
    const SHOWN: usize = 5;
    let keys: Vec<_> =
        fields.remaining().iter().take(SHOWN).map(|field| quote(&field.key)).collect();
    let found = match fields.remaining().len() {
        0 => "no values".to_owned(),
        1..=SHOWN => format!("only {}", keys.join(", ")),
        all => format!("{} and {} more", keys.join(", "), all - SHOWN),
    };
    Cause::MissingContent { found }
}
