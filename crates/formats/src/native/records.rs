//! A record's own keys.

use memlane_core::{Metadata, Record, Scalar};

use super::life::{self, Reading};
use super::{Attributes, COLLECTION_KEY, EMBEDDING, ID, take_as, take_label, take_time};
use crate::error::{Cause, escape, quote, shorten};
use crate::format::Format;
use crate::ids::Former;
use crate::json::{Field, Fields};
use crate::sessions::ChatTurn;
use crate::time::Unit;
use crate::words::label_of;

const TIME: &[&str] = &["timestamp_ms", "timestamp", "created_at", "datetime"];

/// A record that may still lack its id and its time, which depend on the rest of its file.
#[derive(Clone)]
pub(crate) struct Draft {
    pub record: Record,
    /// The metadata as memlane 0.1 reads it, from which ids are derived. It has no nulls; long
    /// integers, and an unknown key's list or object, are text; and the keys of a life are in it.
    pub flat: Metadata,
    pub line: usize,
    pub time: Option<(String, Unit)>,
    /// The source of the vectors, as an export names it.
    pub model: Option<String>,
    /// The conversation within which its id may be all that is unique.
    pub scope: Option<String>,
    pub turn: Option<ChatTurn>,
    /// The collection that its line names. Once it is routed, the one to which it goes.
    pub collection: Option<String>,
    /// What was not read as its key suggests.
    pub remark: Option<&'static str>,
    pub format: Format,
    /// What its id follows from, if that is not what it says now.
    pub former: Option<Former>,
    /// Whether memlane 0.1 dropped this text from a conversation whose other turns it read.
    pub is_addition: bool,
    /// Whether it is a turn whose time is its own, and not its conversation's.
    pub has_own_time: bool,
    /// The id that memlane 0.1 gave it, if that followed from another recipe.
    pub former_id: Option<String>,
    /// What memlane 0.1 made of it, if that was a loose record whose id is still to be derived.
    pub former_self: Option<Box<Draft>>,
    /// Whether it was written as a record, and not made from a log, a dump or a note.
    pub is_verbatim: bool,
}

impl Draft {
    pub fn new(record: Record, line: usize) -> Self {
        let flatten = |(key, value): (&String, &Scalar)| match value {
            Scalar::Null => None,
            Scalar::BigInt(number) => Some((key.clone(), number.as_str().into())),
            _ => Some((key.clone(), value.clone())),
        };
        let flat = record.metadata.iter().filter_map(flatten).collect();
        let (time, model, scope, turn, collection, remark) = Default::default();
        let (format, former, is_addition, has_own_time, former_id, is_verbatim) =
            Default::default();
        Self {
            record,
            flat,
            line,
            time,
            model,
            scope,
            turn,
            collection,
            remark,
            format,
            former,
            is_addition,
            has_own_time,
            former_id,
            former_self: None,
            is_verbatim,
        }
    }

    /// Gives it another text, which does not change its id.
    pub fn rewrite(&mut self, content: String) {
        let content = std::mem::replace(&mut self.record.content, content);
        self.former.get_or_insert(Former { content, tool: self.record.tool.clone() });
        self.record.chunks.clear();
    }

    /// Sets a metadata value that counts towards its id.
    pub fn set(&mut self, key: &str, value: impl Into<Scalar>) {
        let value = value.into();
        self.flat.insert(key.into(), value.clone());
        self.record.metadata.insert(key.into(), value);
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
        let mut draft = Self { time, model, ..Self::new(record, line) };
        // An export's milliseconds are beyond doubt, however small.
        if let (Some(_), Some((exact, Unit::Milliseconds))) = (&draft.model, &draft.time)
            && let Ok(exact) = exact.parse()
        {
            (draft.record.timestamp_ms, draft.time) = (Some(exact), None);
        }

        fields.check_spelling()?;
        for field in fields.remaining() {
            let flat = field.scalar_or_json();
            let value = field.value().unwrap_or_else(|_| {
                draft.remark = Some("JSON that metadata cannot hold, and which stays text");
                flat.clone()
            });
            draft.add_value(field.key.clone(), value, flat)?;
        }
        Ok(draft)
    }

    /// Takes in a key that stands beside the record's usual ones, with its value and its flat value.
    pub fn add_value(&mut self, key: String, value: Scalar, flat: Scalar) -> Result<(), Cause> {
        if key == COLLECTION_KEY {
            return collection_name(value).map(|name| self.collection = Some(name));
        }
        match life::read(&mut self.record, &key, &value) {
            Reading::Taken => {
                self.flat.entry(key).or_insert(flat);
                return Ok(());
            }
            Reading::Unsuitable(remark) => self.remark = Some(remark),
            Reading::OtherKey => {}
        }
        let known = self.record.metadata.get(&key);
        let differs = known.is_some_and(|own| *own != value && *own != Scalar::Null);
        if differs && self.flat.get(&key) != Some(&flat) {
            return Err(Cause::RepeatedKey(quote(&key)));
        }
        self.flat.insert(key.clone(), flat);
        self.record.metadata.insert(key, value);
        Ok(())
    }

    /// Takes over the values whose keys it lacks, or has as null.
    pub fn fill_metadata(&mut self, values: &Metadata, flat: &Metadata) {
        for (own, values) in [(&mut self.record.metadata, values), (&mut self.flat, flat)] {
            for (key, value) in values {
                if own.get(key).is_none_or(|known| *known == Scalar::Null) {
                    own.insert(key.clone(), value.clone());
                }
            }
        }
    }
}

fn collection_name(value: Scalar) -> Result<String, Cause> {
    match value {
        Scalar::Text(name) => Ok(name),
        _ => label_of(&value).ok_or_else(|| Cause::WrongType {
            key: quote(COLLECTION_KEY),
            expected: "a string",
            found: escape(&shorten(&value.to_json())),
        }),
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
