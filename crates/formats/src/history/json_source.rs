//! Tells what each object of a JSON file is: a record, a message, or a whole conversation.

use memlane_core::{Record, limits};

use super::chatgpt;
use super::conversation::{Conversation, holds_messages, read_whole};
use super::message::starts_conversation;
use super::turns::TurnNames;
use crate::error::{Cause, Fault};
use crate::json::{Object, Objects};
use crate::native::Draft;
use crate::placement::{Labels, Routing};
use crate::source::{Item, Source};
use crate::text_file::TextFile;

pub(crate) struct JsonSource {
    objects: Objects,
    names: TurnNames,
    /// The session of conversations that name none.
    session: Option<String>,
    /// The loose objects of one array, or of no array, with that array's number.
    run: Option<(Option<usize>, Conversation)>,
}

impl JsonSource {
    pub fn new(file: TextFile, session: Option<String>, labels: Labels, routing: Routing) -> Self {
        let objects = Objects::new(file, "record", limits::MAX_RECORD_BYTES);
        Self { objects, names: TurnNames::new(labels, routing), session, run: None }
    }
}

impl Source for JsonSource {
    fn read(&mut self, items: &mut Vec<Item>) -> Result<bool, Fault> {
        let Self { objects, names, session, run } = self;
        // On a pipe, a conversation must not wait for the object after its array.
        if let Some((Some(array), _)) = run
            && objects.is_at_end_of(*array)?
            && let Some((_, ended)) = run.take()
        {
            ended.finish(names, items);
            return Ok(true);
        }
        let object = match objects.next_object() {
            Ok(object) => object,
            Err(fault) if matches!(fault.cause(), Cause::Io(_)) => return Err(fault),
            Err(fault) => {
                items.push(Item::Bad(fault, objects.recover()?));
                return Ok(true);
            }
        };
        let is_whole = |object: &Object| {
            chatgpt::is_conversation(&object.fields) || holds_messages(&object.fields)
        };
        let goes_on = |array| object.as_ref().is_some_and(|o| o.array == array && !is_whole(o));
        if let Some((_, ended)) = run.take_if(|(array, _)| !goes_on(*array)) {
            ended.finish(names, items);
        }
        let Some(object) = object else { return Ok(false) };

        let (line, before) = (object.line, items.len());
        let outcome = if chatgpt::is_conversation(&object.fields) {
            chatgpt::read(object, items).map_err(|cause| cause.at(line))
        } else if holds_messages(&object.fields) {
            read_whole(object, session.clone(), items).map(|whole| whole.finish(names, items))
        } else {
            let (_, run) = run.get_or_insert_with(|| {
                let mut shared = Draft::new(Record::new(""), line);
                shared.record.session_id.clone_from(session);
                shared.scope = object.array.map(|number| number.to_string());
                let is_chat = starts_conversation(&object.fields, object.array.is_some());
                (object.array, Conversation::new(is_chat, shared))
            });
            run.read(object.fields, line, items).map_err(|cause| cause.at(line))
        };
        if let Err(fault) = outcome {
            items.truncate(before);
            items.push(Item::Bad(fault, None));
        }
        Ok(true)
    }
}
