//! A run of messages, and the object that may stand around them.

use std::collections::HashMap;

use memlane_core::{Metadata, Record, Role, Scalar};

use super::message::read_message;
use super::parts::{Parts, ToolNames};
use super::turns::{TurnNames, turn_key};
use crate::error::{Cause, Fault};
use crate::json::{Field, Fields, Object};
use crate::native::Draft;
use crate::source::Item;

const LISTS: [&str; 4] = ["messages", "input", "output", "items"];
/// Lists and objects that describe a request, and hold nothing that was said.
const SETTINGS: [&str; 8] = [
    "tools",
    "functions",
    "tool_choice",
    "response_format",
    "usage",
    "text",
    "reasoning",
    "thinking",
];

/// Each turn gets a copy of a list or object beside the messages, so a larger one is passed over.
const MAX_SHARED_BYTES: usize = 1 << 10;

pub(super) struct Conversation {
    /// Whether these are the turns of a chat, and not just records that stand side by side.
    is_chat: bool,
    /// What the object around the messages says of them all.
    shared: Draft,
    tools: ToolNames,
    /// The turns, held to the end, as only all of them tell which session this is.
    turns: Vec<(u128, Draft)>,
}

impl Conversation {
    pub fn new(is_chat: bool, shared: Draft) -> Self {
        Self { is_chat, shared, tools: HashMap::new(), turns: Vec::new() }
    }

    pub fn read(
        &mut self,
        fields: Fields<'_>,
        line: usize,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let mut parts = Parts::new(&mut self.tools);
        let draft = read_message(fields, line, self.is_chat, &mut parts)?;
        parts.into_drafts(draft, items).into_iter().for_each(|draft| self.push(draft, items));
        Ok(())
    }

    fn read_text(
        &mut self,
        content: &Field<'_>,
        role: Role,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let mut parts = Parts::new(&mut self.tools);
        parts.read_content(content)?;
        let draft = Draft::new(Record::new("").with_role(role), self.shared.line);
        parts.into_drafts(draft, items).into_iter().for_each(|draft| self.push(draft, items));
        Ok(())
    }

    fn push(&mut self, mut draft: Draft, items: &mut Vec<Item>) {
        if !self.is_chat {
            return items.push(Item::Draft(Draft { scope: self.shared.scope.clone(), ..draft }));
        }
        if !draft.record.id.is_empty() {
            // Logs number their messages afresh in each conversation.
            let id = std::mem::take(&mut draft.record.id);
            draft.flat.insert("message_id".into(), id.as_str().into());
            draft.record.metadata.insert("message_id".into(), id.into());
        }
        let (key, record, shared) = (turn_key(&draft), &mut draft.record, &self.shared);
        record.session_id = record.session_id.take().or_else(|| shared.record.session_id.clone());
        record.agent_id = record.agent_id.take().or_else(|| shared.record.agent_id.clone());
        record.expires_ms = record.expires_ms.or(shared.record.expires_ms);
        draft.fill_metadata(&shared.record.metadata, &shared.flat);
        draft.time = draft.time.or_else(|| shared.time.clone());
        draft.collection = draft.collection.or_else(|| shared.collection.clone());
        self.turns.push((key, draft));
    }

    pub fn finish(mut self, names: &mut TurnNames, items: &mut Vec<Item>) {
        // Only these keys count towards a session's name. `Owner` tells sessions apart by the others.
        let says_whose = |key: &str| key.to_lowercase().ends_with("id") || key.contains("user");
        let (metadata, agent_id) = (&self.shared.flat, &self.shared.record.agent_id);
        let is_plain = |value: &Scalar| !matches!(value, Scalar::List(_) | Scalar::Object(_));
        let owners = metadata.iter().filter(|(key, value)| says_whose(key) && is_plain(value));
        let owners = owners.map(|(key, value)| format!("{key}={value};"));
        names.name(&mut self.turns, &String::from_iter(owners.chain(agent_id.clone())));
        items.extend(self.turns.into_iter().map(|(_, draft)| Item::Draft(draft)));
    }
}

pub(super) fn holds_messages(fields: &Fields<'_>) -> bool {
    let has_list = LISTS.iter().any(|key| fields.get(key).is_some_and(Field::is_list));
    has_list
        && !fields.has_text()
        && fields.get("type").is_none_or(|_| fields.get("call_id").is_none())
}

/// The messages of a reply that was logged beside its request.
fn replies<'a>(reply: Field<'a>) -> Result<Vec<Field<'a>>, Cause> {
    let inside = |field: Field<'a>, keys: &[&str]| {
        let fields = field.object().unwrap_or_default();
        keys.iter().find_map(|key| fields.get(key)).cloned().unwrap_or(field)
    };
    let choices = inside(reply, &["choices", "output"]).one_or_many()?;
    Ok(choices.into_iter().map(|choice| inside(choice, &["message"])).collect())
}

/// Reads an object that [`holds_messages`]. `session` is for one that names none.
pub(super) fn read_whole(
    Object { mut fields, line, mut lines, .. }: Object<'_>,
    session: Option<String>,
    items: &mut Vec<Item>,
) -> Result<Conversation, Fault> {
    let here = |cause: Cause| cause.at(line);
    // What was said, each with its role if it is a bare text, and not a message.
    let mut said = Vec::new();
    for key in ["system", "instructions"] {
        said.extend(fields.take(&[key]).map_err(here)?.map(|prompt| (prompt, Some(Role::System))));
    }
    for key in LISTS.into_iter().chain(["choices", "response"]) {
        let Some(field) = fields.take(&[key]).map_err(here)? else { continue };
        let role = if key == "input" || key == "messages" { Role::User } else { Role::Assistant };
        let messages = if LISTS.contains(&key) { field.one_or_many() } else { replies(field) };
        said.extend(
            messages
                .map_err(here)?
                .into_iter()
                .map(|own| (own.clone(), own.is_string().then_some(role))),
        );
    }
    let is_plain = |field: &Field<'_>| field.is_scalar() || field.key == "metadata";
    let mut nested = Metadata::new();
    for field in fields.remaining().iter().filter(|f| !is_plain(f) && !SETTINGS.contains(&&*f.key))
    {
        match (field.size_bytes() <= MAX_SHARED_BYTES).then(|| field.value()) {
            Some(Ok(value)) => _ = nested.insert(field.key.clone(), value),
            _ => items.push(Item::Omitted("a large list or object beside the messages", line)),
        }
    }
    fields.retain(is_plain);
    let mut shared = Draft::take(String::new(), fields, line).map_err(here)?;
    items.extend(shared.remark.map(|remark| Item::Omitted(remark, line)));
    // A history links single records, so a whole conversation's links are just values.
    nested.extend(shared.record.supersedes.take().map(|id| ("supersedes".into(), id.into())));
    nested.extend(shared.record.superseded_ms.take().map(|ms| ("superseded_ms".into(), ms.into())));
    shared.fill_metadata(&nested, &Metadata::new());
    let id = Some(std::mem::take(&mut shared.record.id)).filter(|id| !id.is_empty());
    shared.record.session_id = shared.record.session_id.or(id).or(session);

    let (mut chat, mut number) = (Conversation::new(true, shared), 0);
    for (field, role) in said {
        if let Some(role) = role {
            chat.read_text(&field, role, items).map_err(here)?;
            continue;
        }
        number += 1;
        let line = lines.of(&field);
        let read = field.object().and_then(|message| chat.read(message, line, items));
        read.map_err(|cause| Cause::InMessage { number, cause: cause.into() }.at(line))?;
    }
    Ok(chat)
}
