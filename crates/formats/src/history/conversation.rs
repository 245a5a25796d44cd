//! A run of messages, and the object that may stand around them.

use std::collections::HashMap;

use memlane_core::{Metadata, Record, Role, Scalar};

use super::Output;
use super::message::{is_of_known_kind, read_message};
use super::parts::{Parts, ToolNames};
use super::texts::{TOOL_DEFINITIONS, has_prose_beside};
use super::turns::turn_key;
use crate::cleaning::remove_binary_from;
use crate::error::{Cause, Fault};
use crate::json::{Field, Fields, Object};
use crate::limits::{MAX_CONVERSATION_BYTES, MAX_TURNS, check_copies};
use crate::native::{Draft, missing_content};
use crate::source::{Item, NOT_TEXT};
use crate::time::Unit;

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
    /// The size of the turns so far.
    bytes: usize,
    /// Whether it has passed a limit, after which none of it is read.
    is_refused: bool,
}

impl Conversation {
    pub fn new(is_chat: bool, shared: Draft) -> Self {
        Self {
            is_chat,
            shared,
            tools: HashMap::new(),
            turns: Vec::new(),
            bytes: 0,
            is_refused: false,
        }
    }

    /// For the `messages` that stand in an object, which `fields` is the rest of.
    pub fn inside(
        mut fields: Fields<'_>,
        line: usize,
        messages: usize,
        out: &mut Output<'_>,
    ) -> Result<Self, Cause> {
        let mut omit = |what| out.items.push(Item::Omitted(what, line));
        let is_plain = |field: &Field<'_>| field.is_scalar() || field.key == "metadata";
        let mut nested = Metadata::new();
        for field in fields.remaining().iter().filter(|field| !is_plain(field)) {
            if matches!(&*field.key, "tools" | "functions") && !field.is_empty() {
                omit(TOOL_DEFINITIONS);
            } else if !SETTINGS.contains(&&*field.key) {
                match (field.size_bytes() <= MAX_SHARED_BYTES).then(|| field.value()) {
                    Some(Ok(value)) => _ = nested.insert(field.key.clone(), value),
                    _ => omit("a large list or object beside the messages"),
                }
            }
        }
        fields.retain(|field| is_plain(field) || nested.contains_key(&field.key));
        if has_prose_beside(&fields, &["title", "name", "session", "agent", "metadata"]) {
            omit("text beside the messages, which is only metadata");
        }
        fields.retain(is_plain);
        let mut shared = Draft::take(String::new(), fields, line)?;
        shared.remark.into_iter().for_each(&mut omit);
        // A history links single records, so a whole conversation's links are just values.
        nested.extend(shared.record.supersedes.take().map(|id| ("supersedes".into(), id.into())));
        nested.extend(
            shared.record.superseded_ms.take().map(|ms| ("superseded_ms".into(), ms.into())),
        );
        shared.fill_metadata(&nested, &Metadata::new());
        check_copies(shared.record.size_bytes(), messages)?;
        if remove_binary_from(&mut shared.record.metadata) {
            omit(NOT_TEXT);
        }
        let id = Some(std::mem::take(&mut shared.record.id)).filter(|id| !id.is_empty());
        shared.record.session_id =
            shared.record.session_id.or(id).or(out.session.map(String::from));
        Ok(Self::new(true, shared))
    }

    /// Adds one message, whose texts `read` puts into the parts, and whose other values it returns.
    pub fn add(
        &mut self,
        items: &mut Vec<Item>,
        read: impl FnOnce(&mut Parts) -> Result<Draft, Cause>,
    ) -> Result<(), Cause> {
        if self.is_refused {
            return Ok(());
        }
        let mut parts = Parts::new(&mut self.tools);
        let message = read(&mut parts)?;
        for draft in parts.into_drafts(message, items)? {
            self.push(draft, items);
            let what = "conversation, of which nothing is read,";
            let excess = if self.bytes > MAX_CONVERSATION_BYTES {
                Cause::TooLarge { what, limit_bytes: MAX_CONVERSATION_BYTES }
            } else if self.turns.len() > MAX_TURNS {
                Cause::TooMany { what, limit: MAX_TURNS, unit: "turns" }
            } else {
                continue;
            };
            (self.turns, self.is_refused) = (Vec::new(), true);
            return Err(excess);
        }
        Ok(())
    }

    pub fn read(
        &mut self,
        fields: Fields<'_>,
        line: usize,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let is_chat = self.is_chat;
        self.add(items, |parts| read_message(fields, line, is_chat, parts))
    }

    /// Adds a text or blocks that stand in no message, such as a system prompt.
    pub fn read_text(
        &mut self,
        content: &Field<'_>,
        role: Role,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let message = Draft::new(Record::new("").with_role(role), self.shared.line);
        self.add(items, |parts| parts.read_content(content).map(|()| message))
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
        draft.has_own_time = draft.time.is_some();
        draft.time = draft.time.or_else(|| shared.time.clone());
        draft.collection = draft.collection.or_else(|| shared.collection.clone());
        self.bytes += draft.record.size_bytes();
        self.turns.push((key, draft));
    }

    pub fn finish(mut self, out: &mut Output<'_>) {
        // Only these keys count towards a session's name. `Owner` tells sessions apart by the others.
        let says_whose = |key: &str| key.to_lowercase().ends_with("id") || key.contains("user");
        let (metadata, agent_id) = (&self.shared.flat, &self.shared.record.agent_id);
        let is_plain = |value: &Scalar| !matches!(value, Scalar::List(_) | Scalar::Object(_));
        let owners = metadata.iter().filter(|(key, value)| says_whose(key) && is_plain(value));
        let owners = owners.map(|(key, value)| format!("{key}={value};"));
        let owner = String::from_iter(owners.chain(agent_id.clone()));
        out.names.name(&mut self.turns, &owner, &self.shared.record.metadata);
        out.items.extend(self.turns.into_iter().map(|(_, draft)| Item::Draft(draft)));
    }
}

pub(super) fn holds_messages(fields: &Fields<'_>) -> bool {
    let has_list = LISTS.iter().any(|key| fields.has_list(key));
    let is_request = fields.has("input") && (fields.has("model") || fields.has("instructions"));
    let is_completion = fields.list("choices").is_ok_and(|all| all.iter().any(Field::is_object));
    (has_list || (is_request || is_completion) && !fields.has("role") && !fields.has("type"))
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

pub(super) fn in_message(number: usize, line: usize) -> impl Fn(Cause) -> Fault {
    move |cause| Cause::InMessage { number, cause: cause.into() }.at(line)
}

/// Reads an object that [`holds_messages`].
pub(super) fn read_whole(
    Object { mut fields, line, mut lines, .. }: Object<'_>,
    out: &mut Output<'_>,
) -> Result<(), Fault> {
    let (here, unknown) = (|cause: Cause| cause.at(line), missing_content(&fields));
    let is_bare_reply = LISTS.iter().all(|key| !fields.has(key));
    let created = is_bare_reply.then(|| fields.remove(&["created"])?.label().ok()).flatten();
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
    let mut chat = Conversation::inside(fields, line, said.len(), out).map_err(here)?;
    chat.shared.time = chat.shared.time.or(created.map(|time| (time, Unit::Unstated)));

    // Any JSON may have a list of things with types, so one of them must be a message.
    let (mut number, mut has_message) = (0, said.is_empty());
    for (field, role) in said {
        if let Some(role) = role {
            chat.read_text(&field, role, out.items).map_err(here)?;
            has_message = true;
            continue;
        }
        number += 1;
        let line = lines.of(&field);
        let message = field.object().map_err(in_message(number, line))?;
        has_message |= is_of_known_kind(&message);
        chat.read(message, line, out.items).map_err(in_message(number, line))?;
    }
    if has_message {
        chat.finish(out)
    } else {
        return Err(here(unknown));
    }
    Ok(())
}
