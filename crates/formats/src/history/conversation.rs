//! A run of messages, and the session that they get if the file names none.

use std::collections::HashMap;

use memlane_core::{Record, Role};
use xxhash_rust::xxh3::Xxh3Default;

use super::Item;
use super::message::read_message;
use super::parts::{Parts, ToolNames};
use crate::Cause;
use crate::error::Fault;
use crate::ids::{DerivedIds, fingerprint};
use crate::json::{Field, Fields, Object};
use crate::native::Draft;

const LISTS: [&str; 4] = ["messages", "input", "output", "items"];
/// A conversation is known by this many records, and any system prompts before them. Fewer would
/// join two that begin with "hi" and "hello"; more would part a young one from its later self.
const OPENING_RECORDS: usize = 3;

/// Names a file's conversations after their openings.
pub(super) struct Openings(Option<DerivedIds>);

impl Openings {
    pub fn new(derives_sessions: bool) -> Self {
        Self(derives_sessions.then(DerivedIds::default))
    }

    fn session_of(&mut self, opening: &[Draft]) -> Option<String> {
        let mut hasher = Xxh3Default::new();
        for draft in opening {
            hasher.update(&fingerprint(&draft.record).to_le_bytes());
            hasher.update(draft.time.as_ref().map_or("", |time| &time.0).as_bytes());
        }
        Some(format!("chat-{:012x}", self.0.as_mut()?.next_for(hasher.digest128()) >> 16))
    }
}

pub(super) struct Conversation {
    /// If not, these are just records that stand side by side.
    is_chat: bool,
    tools: ToolNames,
    /// What the object around the messages says of them all.
    shared: Option<Draft>,
    /// The first records, until there are enough to name the session.
    opening: Option<Vec<Draft>>,
    session: Option<String>,
}

impl Conversation {
    pub fn new(is_chat: bool) -> Self {
        let opening = is_chat.then(Vec::new);
        Self { is_chat, tools: HashMap::new(), shared: None, opening, session: None }
    }

    pub fn read(
        &mut self,
        fields: Fields<'_>,
        line: usize,
        openings: &mut Openings,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let mut parts = Parts::new(&mut self.tools);
        let draft = read_message(fields, line, self.is_chat, &mut parts)?;
        for draft in parts.into_drafts(draft, items) {
            self.push(draft, openings, items);
        }
        Ok(())
    }

    fn push(&mut self, mut draft: Draft, openings: &mut Openings, items: &mut Vec<Item>) {
        let record = &mut draft.record;
        if self.is_chat && !record.id.is_empty() {
            // Logs number their messages afresh in each conversation.
            record.metadata.insert("message_id".into(), std::mem::take(&mut record.id).into());
        }
        if let Some(Draft { record: shared, time, .. }) = self.shared.clone() {
            record.session_id = record.session_id.take().or(shared.session_id);
            record.agent_id = record.agent_id.take().or(shared.agent_id);
            shared
                .metadata
                .into_iter()
                .for_each(|(k, v)| _ = record.metadata.entry(k).or_insert(v));
            draft.time = draft.time.or(time);
        }
        let Some(opening) = &mut self.opening else { return self.emit(draft, items) };
        opening.push(draft);
        let turns = opening.iter().filter(|draft| draft.record.role != Some(Role::System));
        if turns.count() == OPENING_RECORDS {
            self.finish(openings, items);
        }
    }

    pub fn finish(&mut self, openings: &mut Openings, items: &mut Vec<Item>) {
        let Some(opening) = self.opening.take() else { return };
        self.session = openings.session_of(&opening);
        opening.into_iter().for_each(|draft| self.emit(draft, items));
    }

    fn emit(&self, mut draft: Draft, items: &mut Vec<Item>) {
        draft.record.session_id = draft.record.session_id.or_else(|| self.session.clone());
        items.push(Item::Draft(draft));
    }
}

pub(super) fn holds_messages(fields: &Fields<'_>) -> bool {
    let has_text =
        ["content", "text"].iter().any(|key| fields.get(key).is_some_and(Field::is_string));
    let has_list = LISTS.iter().any(|key| fields.get(key).is_some_and(Field::is_list));
    has_list && !has_text && fields.get("type").is_none_or(|_| fields.get("call_id").is_none())
}

/// Reads an object that [`holds_messages`].
pub(super) fn read_whole(
    Object { mut fields, line, mut lines, .. }: Object<'_>,
    openings: &mut Openings,
    items: &mut Vec<Item>,
) -> Result<(), Fault> {
    let mut take = |key| fields.take(&[key]).map_err(|cause| cause.at(line));
    let prompts = [take("system")?, take("instructions")?];
    let lists = LISTS.map(take).into_iter().collect::<Result<Vec<_>, _>>()?;
    // What is left of any size describes the request, as its list of tools does.
    fields.retain(|field| field.is_scalar() || field.key == "metadata");
    let mut shared = Draft::take(String::new(), fields, line).map_err(|cause| cause.at(line))?;
    let id = Some(std::mem::take(&mut shared.record.id)).filter(|id| !id.is_empty());
    shared.record.session_id = shared.record.session_id.or(id);

    let mut chat = Conversation { shared: Some(shared), ..Conversation::new(true) };
    let prompts = prompts.into_iter().flatten().map(|field| (field, Role::System));
    for (field, role) in prompts.chain(lists.into_iter().flatten().map(|list| (list, Role::User))) {
        if role == Role::System || !field.is_list() {
            let mut parts = Parts::new(&mut chat.tools);
            parts.read_content(&field).map_err(|cause| cause.at(line))?;
            let draft = Draft::new(Record::new("").with_role(role), line);
            for draft in parts.into_drafts(draft, items) {
                chat.push(draft, openings, items);
            }
            continue;
        }
        for (message, number) in field.items().map_err(|cause| cause.at(line))?.iter().zip(1..) {
            let line = lines.of(message);
            let read = message.object().and_then(|own| chat.read(own, line, openings, items));
            read.map_err(|cause| Cause::InMessage { number, cause: cause.into() }.at(line))?;
        }
    }
    chat.finish(openings, items);
    Ok(())
}
