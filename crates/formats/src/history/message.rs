//! One message in the style of OpenAI's chat or Responses API, Anthropic or LangChain; or one of
//! memlane's own records, which is the plain case of them all.

use memlane_core::Role;

use super::parts::Parts;
use crate::error::Cause;
use crate::json::{Field, Fields};
use crate::native::{Draft, missing_content};
use crate::role::parse_role;

/// Keys that only a record has. An array that starts with one of them is no conversation.
const RECORD_KEYS: [&str; 11] = [
    "id",
    "_id",
    "session_id",
    "session",
    "conversation_id",
    "agent_id",
    "importance",
    "embedding",
    "metadata",
    "timestamp_ms",
    "timestamp",
];
/// What the APIs add to a message for their own use.
const PLUMBING: [&str; 14] = [
    "type",
    "status",
    "annotations",
    "audio",
    "additional_kwargs",
    "response_metadata",
    "example",
    "usage_metadata",
    "invalid_tool_calls",
    "artifact",
    "usage",
    "stop_reason",
    "stop_sequence",
    "encrypted_content",
];

enum Style {
    /// `{"type": "human", "data": {...}}`, or the inner object alone.
    LangChain(Role),
    /// An item of the Responses API that is no message.
    Item,
    /// A message with `"type": "message"`.
    Typed,
    Plain,
}

fn style_of(fields: &Fields<'_>) -> Style {
    let Some(kind) = fields.get("type").and_then(|field| field.text().ok()) else {
        return Style::Plain;
    };
    let has = |key| fields.get(key).is_some();
    let has_text = fields.has_text();
    let is_item = kind == "reasoning" || kind.ends_with("_call") || kind.ends_with("_call_output");
    match parse_role(kind.trim_end_matches("MessageChunk")) {
        _ if is_item && !has_text => Style::Item,
        Ok(role) if has("additional_kwargs") || has("data") && !has_text => Style::LangChain(role),
        _ if kind == "chat" && has("data") && !has_text => Style::LangChain(Role::User),
        _ if kind == "message" && has("role") => Style::Typed,
        _ => Style::Plain,
    }
}

pub(super) fn starts_conversation(first: &Fields<'_>, is_in_array: bool) -> bool {
    let has = |key| first.get(key).is_some();
    match style_of(first) {
        Style::Plain => is_in_array && has("role") && !RECORD_KEYS.into_iter().any(has),
        _ => true,
    }
}

/// Puts the message's texts into `parts`, and returns all else that it says.
pub(super) fn read_message(
    mut fields: Fields<'_>,
    line: usize,
    is_in_chat: bool,
    parts: &mut Parts,
) -> Result<Draft, Cause> {
    let (style, mut role) = (style_of(&fields), None);
    if let Style::LangChain(of_type) = style {
        role = Some(of_type);
        if let Some(data) = fields.take(&["data"])? {
            fields = data.object()?;
        }
    }
    let has = |key| fields.get(key).is_some();
    let is_chat = !matches!(style, Style::Plain)
        || has("role") && is_in_chat
        || has("role") && ["tool_calls", "tool_call_id", "function_call"].into_iter().any(has)
        || has("role") && fields.get("content").is_some_and(Field::is_list);
    if !is_chat {
        let content = fields.take(&["content", "text"])?.ok_or_else(|| missing_content(&fields))?;
        parts.push_whole(content.text()?);
        return Draft::take(String::new(), fields, line);
    }

    let mut name = None;
    if matches!(style, Style::Item) {
        parts.read_item(&mut fields)?;
        fields.retain(Field::is_scalar);
    } else {
        name = fields.take_filled(&["name"])?.map(|name| name.label()).transpose()?;
        role = fields.get("role").map(|role| parse_role(&role.text()?)).transpose()?.or(role);
        match role {
            Some(Role::ToolOutput) => {
                let tool = parts.tool_of(name.take(), fields.take(&["tool_call_id"])?)?;
                parts.read_output(tool, fields.take(&["content", "text"])?)?;
            }
            _ => read_speech(&mut fields, parts)?,
        }
    }
    fields.retain(|field| !PLUMBING.contains(&field.key.as_str()));
    let mut draft = Draft::take(String::new(), fields, line)?;
    draft.record.role = role;
    draft.record.agent_id = draft.record.agent_id.or(name);
    Ok(draft)
}

fn read_speech(fields: &mut Fields<'_>, parts: &mut Parts) -> Result<(), Cause> {
    let mut is_known = false;
    if let Some(thoughts) = fields.take_filled(&["reasoning_content"])? {
        parts.push(Some(Role::Planning), None, thoughts.text()?);
    }
    for content in [fields.take(&["content", "text"])?, fields.take(&["refusal"])?].iter().flatten()
    {
        is_known = true;
        parts.read_content(content)?;
    }
    // LangChain repeats a provider's calls among its extras, and its old versions have them only there.
    let mut extras = fields.take(&["additional_kwargs"])?.map(|own| own.object()).transpose()?;
    let mut calls = Vec::new();
    for place in [Some(&mut *fields), extras.as_mut()].into_iter().flatten() {
        let listed = place.take(&["tool_calls"])?.map(|calls| calls.items()).transpose()?;
        let found = listed.into_iter().flatten().chain(place.take(&["function_call"])?);
        if calls.is_empty() {
            calls.extend(found);
        }
    }
    let has_other_text =
        fields.remaining().iter().any(|f| f.key != "role" && !PLUMBING.contains(&&*f.key));
    if !is_known && calls.is_empty() && has_other_text {
        return Err(missing_content(fields));
    }
    calls.iter().try_for_each(|call| parts.read_call(&mut call.object()?))
}
