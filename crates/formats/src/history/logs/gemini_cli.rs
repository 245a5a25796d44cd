//! A session of Gemini CLI: `~/.gemini/tmp/PROJECT/chats/session-*.json` as one object, or
//! `session-*.jsonl` as a head, messages and patches.

use std::collections::HashMap;

use memlane_core::Role;

use super::{Session, may_be_entry, records_of, short_label};
use crate::error::{Cause, Fault};
use crate::history::conversation::read_whole;
use crate::history::parts::{Origin, Parts, ToolNames, UNREAD};
use crate::history::texts::Texts;
use crate::history::{Output, Reader};
use crate::json::{Field, Fields, Object, same_key};
use crate::limits::MAX_CONVERSATION_BYTES;
use crate::native::Draft;
use crate::source::{Item, NO_TURN, REPEAT};

pub(crate) fn recognises(fields: &Fields<'_>) -> bool {
    let is_head = fields.has("sessionId") && fields.has("projectHash") && !fields.has_text();
    let has_role = |message: &Field<'_>| message.object().is_ok_and(|own| own.has("role"));
    is_head && !fields.list("messages").is_ok_and(|all| all.first().is_some_and(has_role))
}

struct Message {
    json: String,
    line: usize,
    /// The id under which memlane 0.1 stored its text.
    former_id: Option<String>,
}

#[derive(Default)]
pub(crate) struct GeminiCli {
    session: Session,
    /// A message is written again whenever it grows, so all wait for the session's end.
    messages: Vec<Message>,
    places_by_id: HashMap<String, usize>,
    bytes: usize,
}

impl Reader for GeminiCli {
    fn read(&mut self, mut object: Object<'_>, out: &mut Output<'_>) -> Result<(), Fault> {
        let (fields, line) = (object.fields.clone(), object.line);
        let here = |cause: Cause| cause.at(line);
        let mut former_ids = HashMap::new();
        let list = if fields.has("sessionId") && !fields.has("type") {
            self.session.id = short_label(&fields, "sessionId").map_err(here)?;
            former_ids = former_ids_of(object.clone(), out);
            if let Some(summary) = fields.label("summary") {
                let mut draft = self.session.turn(Some("summary".into()), &fields, line);
                (draft.record.role, draft.record.content) = (Some(Role::System), summary);
                out.items.push(Item::Draft(draft));
            }
            fields.list("messages")
        } else if fields.has("type") {
            let id = fields.label("id");
            self.hold(
                id.clone(),
                Message { json: object.json().into(), line, former_id: id },
                out.items,
            );
            return Ok(());
        } else {
            fields.object("$set").and_then(|patch| patch.list("messages"))
        };
        let list = list.map_err(here)?;
        if list.is_empty() {
            out.items.push(Item::Omitted(NO_TURN, line));
        }
        for message in list {
            let id = message.object().ok().and_then(|own| own.label("id"));
            let (json, line) = (message.json().into(), object.lines.of(&message));
            let former_id = id.as_ref().and_then(|id| former_ids.remove(id));
            self.hold(id, Message { json, line, former_id }, out.items);
        }
        Ok(())
    }

    fn continues_with(&self, fields: &Fields<'_>) -> bool {
        may_be_entry(fields)
    }

    fn is_ended_by(&self, next: &Object<'_>) -> bool {
        // Past the limit, a message that comes again replaces its records in the store instead.
        recognises(&next.fields) || self.bytes > MAX_CONVERSATION_BYTES
    }

    fn finish(&mut self, out: &mut Output<'_>) {
        (self.places_by_id, self.bytes) = Default::default();
        for message in std::mem::take(&mut self.messages) {
            if let Err(cause) = read_message(&message, &self.session, out.items) {
                out.items.push(Item::Bad(cause.at(message.line), None));
            }
        }
    }
}

impl GeminiCli {
    fn hold(&mut self, id: Option<String>, mut message: Message, items: &mut Vec<Item>) {
        let end = self.messages.len();
        let place = id.map_or(end, |id| *self.places_by_id.entry(id).or_insert(end));
        self.bytes += message.json.len();
        let Some(earlier) = self.messages.get_mut(place) else {
            return self.messages.push(message);
        };
        items.push(Item::Omitted(REPEAT, earlier.line));
        self.bytes -= earlier.json.len();
        message.former_id = message.former_id.or(earlier.former_id.take());
        *earlier = message;
    }
}

/// memlane 0.1 read a whole session as a chat without roles. These are its ids, by the messages' own.
fn former_ids_of(session: Object<'_>, out: &mut Output<'_>) -> HashMap<String, String> {
    let mut items = Vec::new();
    let as_chat = &mut Output { items: &mut items, names: out.names, session: out.session };
    let _that_release_refused_it_too = read_whole(session, as_chat);
    let ids = items.into_iter().filter_map(|item| match item {
        Item::Draft(Draft { record, .. }) => {
            Some((record.metadata.get("message_id")?.to_string(), record.id))
        }
        _ => None,
    });
    ids.collect()
}

fn read_message(message: &Message, session: &Session, items: &mut Vec<Item>) -> Result<(), Cause> {
    let Message { json, line, former_id } = message;
    let fields: Fields<'_> = serde_json::from_str(json).unwrap_or_default();
    let role = match fields.line_kind().as_str() {
        "user" => Role::User,
        "gemini" | "model" | "assistant" => Role::Assistant,
        _ => {
            items.push(Item::Omitted(NO_TURN, *line));
            return Ok(());
        }
    };
    // Each thought and call has an id of its own, which stays as the message grows.
    let (id, mut tools, mut drafts) = (fields.label("id"), ToolNames::new(), Vec::new());
    let turn = |suffix: String, role, dated: &Fields<'_>| {
        let dated = if dated.has("timestamp") { dated } else { &fields };
        let mut turn = session.turn(id.as_ref().map(|id| format!("{id}{suffix}")), dated, *line);
        turn.record.role = Some(role);
        turn
    };
    for (thought, number) in fields.list("thoughts")?.iter().zip(1..) {
        let (thought, mut parts) = (thought.object()?, Parts::of_new_format(&mut tools));
        parts.add_unknown(None, &thought);
        drafts.extend(records_of(
            parts,
            turn(format!(":thought{number}"), Role::Planning, &thought),
            items,
        )?);
    }
    let mut first_spoken = 0;
    if let Some(content) = fields.get("content").filter(|own| !own.is_empty()) {
        let mut parts = Parts::of_new_format(&mut tools);
        parts.read_content(content)?;
        first_spoken = drafts.len();
        drafts.extend(records_of(parts, turn(String::new(), role, &fields), items)?);
    }
    for (call, number) in fields.list("toolCalls")?.iter().zip(1..) {
        let (mut call, mut parts) = (call.object()?, Parts::of_new_format(&mut tools));
        let tool = parts.read_call(&mut call, Origin::Original)?;
        // `resultDisplay` is what the screen showed: mostly the result, but also diffs and progress.
        call.remove(&["result", "resultDisplay"]).map_or(Ok(()), |own| parts.read_content(&own))?;
        if has_more_than_result(&call, &parts) {
            parts.omitted.push("what the screen showed of a tool call, beside its result");
        }
        let mut turn = turn(format!(":call{number}"), Role::ToolOutput, &call);
        turn.record.tool = Some(tool);
        drafts.extend(records_of(parts, turn, items)?);
    }
    let mut rest = fields.clone();
    rest.retain(|field| {
        !["content", "thoughts", "toolCalls"].iter().any(|key| same_key(&field.key, key))
    });
    if !Texts::of_object(&rest).joined().is_empty() {
        items.push(Item::Omitted(UNREAD, *line));
    }
    if let Some(draft) = drafts.get_mut(first_spoken) {
        draft.former_id.clone_from(former_id);
    }
    items.extend(drafts.into_iter().map(Item::Draft));
    Ok(())
}

/// Whether the `rest` of a call has a text that its records lack.
fn has_more_than_result(rest: &Fields<'_>, parts: &Parts) -> bool {
    let shown = ["description", "resultDisplay"].into_iter().filter_map(|key| rest.get(key));
    let mut texts = shown.map(|field| Texts::of(field).joined()).filter(|own| !own.is_empty());
    texts.any(|text| !parts.parts.iter().any(|part| part.text.contains(text.trim())))
}
