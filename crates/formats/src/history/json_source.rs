//! Tells what each object of a JSON file is: a record, a message, or a whole conversation.

use memlane_core::limits;

use super::conversation::{Conversation, Openings, holds_messages, read_whole};
use super::message::starts_conversation;
use super::{Item, Source, chatgpt};
use crate::Cause;
use crate::encoding::TextFile;
use crate::error::Fault;
use crate::json::{Object, Objects};

pub(super) struct JsonSource {
    objects: Objects,
    openings: Openings,
    /// The loose objects of one array, or of no array, with that array's number.
    run: Option<(Option<usize>, Conversation)>,
}

impl JsonSource {
    pub fn new(file: TextFile, derives_sessions: bool) -> Self {
        let objects = Objects::new(file, "record", limits::MAX_RECORD_BYTES);
        Self { objects, openings: Openings::new(derives_sessions), run: None }
    }
}

impl Source for JsonSource {
    fn read(&mut self, items: &mut Vec<Item>) -> Result<bool, Fault> {
        let Self { objects, openings, run } = self;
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
        if let Some((_, mut ended)) = run.take_if(|(array, _)| !goes_on(*array)) {
            ended.finish(openings, items);
        }
        let Some(object) = object else { return Ok(false) };

        let (line, before) = (object.line, items.len());
        let outcome = if chatgpt::is_conversation(&object.fields) {
            chatgpt::read(object, items).map_err(|cause| cause.at(line))
        } else if holds_messages(&object.fields) {
            read_whole(object, openings, items)
        } else {
            let is_chat = || starts_conversation(&object.fields, object.array.is_some());
            let (_, run) = run.get_or_insert_with(|| (object.array, Conversation::new(is_chat())));
            run.read(object.fields, line, openings, items).map_err(|cause| cause.at(line))
        };
        if let Err(fault) = outcome {
            // None of a conversation is kept, so that its ids are the same once it is mended.
            items.truncate(before);
            items.push(Item::Bad(fault, None));
        }
        Ok(true)
    }
}
