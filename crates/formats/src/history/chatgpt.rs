//! A conversation of a ChatGPT export: a tree of messages, of which one branch was on the screen.

use std::collections::HashMap;

use memlane_core::{Record, Role};

use super::parts::NOT_TEXT;
use crate::error::Cause;
use crate::json::{Field, Fields, Object};
use crate::native::Draft;
use crate::role::parse_role;
use crate::source::Item;
use crate::time::Unit;

const TEXTS: [&str; 6] =
    ["parts", "text", "result", "thoughts", "user_profile", "user_instructions"];

pub(super) fn is_conversation(fields: &Fields<'_>) -> bool {
    fields.get("mapping").is_some_and(|tree| !tree.is_scalar())
        && ["content", "text"].iter().all(|key| fields.get(key).is_none())
}

fn label(fields: &Fields<'_>, key: &str) -> Result<Option<String>, Cause> {
    Ok(fields.get(key).map(Field::label).transpose()?.filter(|label| !label.trim().is_empty()))
}

fn object<'a>(fields: &Fields<'a>, key: &str) -> Result<Fields<'a>, Cause> {
    fields.get(key).map_or_else(|| Ok(Fields::default()), Field::object)
}

fn malformed(problem: &str) -> Cause {
    Cause::Layout { format: "a ChatGPT export", problem: problem.into() }
}

pub(super) fn read(
    Object { fields, line, .. }: Object<'_>,
    items: &mut Vec<Item>,
) -> Result<(), Cause> {
    let mapping = object(&fields, "mapping")?;
    let nodes = mapping.remaining().iter().map(|node| Ok((node.key.as_str(), node.object()?)));
    let mut nodes = nodes.collect::<Result<HashMap<_, _>, Cause>>()?;
    // Without a current node, the last one in the file is the newest.
    let mut next =
        label(&fields, "current_node")?.or(mapping.remaining().last().map(|n| n.key.clone()));
    let mut branch = Vec::new();
    while let Some(id) = next {
        let missing = || malformed("a node of \"mapping\" is missing, or is its own ancestor");
        let node = nodes.remove(id.as_str()).ok_or_else(missing)?;
        next = label(&node, "parent")?;
        branch.push((id, node));
    }

    let session = label(&fields, "conversation_id")?.or(label(&fields, "id")?);
    let Some(session) = session.or(branch.last().map(|root| root.0.clone())) else { return Ok(()) };
    for (id, node) in branch.iter().rev() {
        let message = object(node, "message")?;
        let Some(record) = record_of(&message, line, items)? else { continue };
        let mut record = record.with_id(format!("{session}:{id}")).with_session(&session);
        record
            .metadata
            .extend(label(&fields, "title")?.map(|title| ("title".into(), title.into())));
        let time = label(&message, "create_time")?.map(|time| (time, Unit::Unstated));
        items.push(Item::Draft(Draft { time, ..Draft::new(record, line) }));
    }
    let abandoned = nodes.values().filter(|node| node.get("message").is_some());
    items.extend(abandoned.map(|_| Item::Omitted("a message on an abandoned branch", line)));
    Ok(())
}

fn record_of(
    message: &Fields<'_>,
    line: usize,
    items: &mut Vec<Item>,
) -> Result<Option<Record>, Cause> {
    let (author, content) = (object(message, "author")?, object(message, "content")?);
    let mut texts = Vec::new();
    if !content.remaining().is_empty() && TEXTS.iter().all(|key| content.get(key).is_none()) {
        items.push(Item::Omitted("a message of an unknown kind", line));
    }
    for key in TEXTS {
        for part in content.get(key).map(Field::one_or_many).transpose()?.unwrap_or_default() {
            let inner = part.object().unwrap_or_default();
            let own = part.is_scalar().then_some(&part);
            match own.or(inner.get("text")).or(inner.get("content")) {
                Some(text) => texts.push(text.scalar_or_json().to_string()),
                None => items.push(Item::Omitted(NOT_TEXT, line)),
            }
        }
    }
    texts.retain(|text| !text.trim().is_empty());
    if texts.is_empty() {
        return Ok(None);
    }
    let mut record = Record::new(texts.join("\n"));
    let role = label(&author, "role")?.map(|role| parse_role(&role)).transpose()?;
    let recipient = label(message, "recipient")?.filter(|recipient| recipient != "all");
    (record.role, record.tool) = match role {
        _ if content.get("thoughts").is_some() => (Some(Role::Planning), None),
        Some(Role::Assistant) if recipient.is_some() => (Some(Role::ToolCall), recipient),
        Some(Role::ToolOutput) => (role, label(&author, "name")?),
        _ => (role, None),
    };
    Ok(Some(record))
}
