//! A rollout of Codex CLI: `~/.codex/sessions/YEAR/MONTH/DAY/rollout-*.jsonl`.
//!
//! Its lines have no ids, so those of its records are derived.

use std::collections::{HashMap, HashSet};

use memlane_core::Role;

use super::{Session, may_be_entry, read_message, records_of, short_label};
use crate::error::{Cause, Fault};
use crate::history::blocks::role_of_kind;
use crate::history::parts::{Parts, ToolNames};
use crate::history::{Output, Reader, message};
use crate::json::{Fields, Object};
use crate::native::Draft;
use crate::source::{Item, NO_TURN, REPEAT};

/// How the messages start that the program sends in the user's name.
const INJECTED: [&str; 6] = [
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<permissions instructions>",
    "<skill>",
];
/// How many events may come before the item that repeats them.
const MAX_AWAITED: usize = 16;

/// Early versions wrote this line, and then bare items.
fn is_early_head(fields: &Fields<'_>) -> bool {
    let is_of_head = |key: &str| matches!(key, "id" | "timestamp" | "instructions" | "git");
    fields.has("id")
        && fields.has("timestamp")
        && fields.remaining().iter().all(|field| is_of_head(&field.key))
}

pub(crate) fn recognises(fields: &Fields<'_>) -> bool {
    const KINDS: [&str; 5] =
        ["session_meta", "response_item", "event_msg", "turn_context", "compacted"];
    fields.has_object("payload") && KINDS.contains(&&*fields.line_kind()) && !fields.has_text()
        || is_early_head(fields) && fields.names("instructions")
}

/// Whether a file's first two lines are an early rollout's. The earliest have no `instructions`,
/// so their first line alone might be a record that lacks its text.
pub(crate) fn opens_early(first: &Fields<'_>, second: &Fields<'_>) -> bool {
    is_early_head(first) && (second.has("record_type") || second.line_kind() == "message")
}

#[derive(Default)]
pub(crate) struct Codex {
    session: Session,
    /// The session that this one was forked from, whose first line it repeats.
    parent: Option<String>,
    tools: ToolNames,
    /// The tools as memlane 0.1 knew them.
    former_tools: ToolNames,
    /// Most texts are logged as an event and as an item. These roles have had an item, so their
    /// events are repeats.
    roles_with_items: HashSet<Role>,
    /// The latest texts that were taken from events, and that an item may yet repeat.
    awaited: HashMap<Role, Vec<String>>,
}

impl Reader for Codex {
    fn read(
        &mut self,
        Object { fields, line, .. }: Object<'_>,
        out: &mut Output<'_>,
    ) -> Result<(), Fault> {
        self.read_line(&fields, line, out.items).map_err(|cause| cause.at(line))
    }

    fn continues_with(&self, fields: &Fields<'_>) -> bool {
        may_be_entry(fields)
    }
}

impl Codex {
    fn read_line(
        &mut self,
        entry: &Fields<'_>,
        line: usize,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let (kind, turn) = (entry.line_kind(), self.session.turn(None, entry, line));
        let payload = entry.object("payload").unwrap_or_default();
        let said = |role, key| payload.label(key).map(|text| (role, text));
        let event = match (kind.as_str(), payload.line_kind().as_str()) {
            ("session_meta", _) => return self.start_session(&payload, line, items),
            ("", _) if is_early_head(entry) => return self.start_session(entry, line, items),
            // The hash of a commit, with which the program can undo a turn.
            ("response_item", "ghost_snapshot") => None,
            ("response_item", _) => return self.read_item(payload, turn, Vec::new(), items),
            _ if !entry.has("payload") && is_item(&kind) => {
                let former = self.as_loose_records(entry, line);
                return self.read_item(entry.clone(), turn, former, items);
            }
            ("event_msg", "user_message") => said(Role::User, "message"),
            ("event_msg", "agent_message") => said(Role::Assistant, "message"),
            ("event_msg", "agent_reasoning") => said(Role::Planning, "text"),
            ("compacted", _) => said(Role::System, "message"),
            _ => None,
        };
        items.push(match event {
            None => Item::Omitted(NO_TURN, line),
            Some((role, _)) if self.roles_with_items.contains(&role) => Item::Omitted(REPEAT, line),
            Some((role, text)) => {
                let awaited = self.awaited.entry(role).or_default();
                awaited.drain(..awaited.len().saturating_sub(MAX_AWAITED));
                awaited.push(text.clone());
                let mut draft = turn;
                (draft.record.role, draft.record.content) = (Some(role), text);
                Item::Draft(draft)
            }
        });
        Ok(())
    }

    fn start_session(
        &mut self,
        head: &Fields<'_>,
        line: usize,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let id = short_label(head, "id")?;
        if id.is_none() || id != self.parent {
            let git_branch = short_label(&head.object("git").unwrap_or_default(), "branch")?;
            let session = Session { id, cwd: short_label(head, "cwd")?, git_branch };
            *self = Self { session, parent: head.label("forked_from_id"), ..Self::default() };
        }
        items.push(Item::Omitted(NO_TURN, line));
        Ok(())
    }

    /// What memlane 0.1 made of a bare item, which it took for a message without a session.
    fn as_loose_records(&mut self, item: &Fields<'_>, line: usize) -> Vec<Draft> {
        let mut parts = Parts::new(&mut self.former_tools);
        let drafts = message::read_message(item.clone(), line, false, &mut parts)
            .and_then(|message| parts.into_drafts(message, &mut Vec::new()));
        drafts.into_iter().flatten().filter(|draft| !draft.is_addition).collect()
    }

    fn read_item(
        &mut self,
        mut item: Fields<'_>,
        mut turn: Draft,
        former: Vec<Draft>,
        items: &mut Vec<Item>,
    ) -> Result<(), Cause> {
        let (kind, mut parts) = (item.kind(), Parts::of_new_format(&mut self.tools));
        if item.has("role") {
            turn.record.role = read_message(item, &mut parts)?;
        } else if is_item(&kind) && kind != "message" {
            parts.read_item(&mut item)?;
            let outputs = parts.parts.iter_mut().filter(|part| part.role == Some(Role::ToolOutput));
            outputs.for_each(|part| {
                shell_output(&part.text).into_iter().for_each(|own| part.text = own)
            });
        } else {
            parts.add_unknown(role_of_kind(&kind), &item);
        }
        let mut former_by_role = HashMap::<_, Vec<_>>::new();
        for draft in former.into_iter().rev() {
            former_by_role.entry(draft.record.role).or_default().push(Box::new(draft));
        }
        for mut draft in records_of(parts, turn, items)? {
            draft.former_self = former_by_role.get_mut(&draft.record.role).and_then(Vec::pop);
            let (text, role) = (&draft.record.content, &mut draft.record.role);
            if *role == Some(Role::User)
                && INJECTED.iter().any(|own| text.trim_start().starts_with(own))
            {
                *role = Some(Role::System);
            }
            let has_events =
                |role: &Role| matches!(role, Role::User | Role::Assistant | Role::Planning);
            let role = role.filter(has_events);
            self.roles_with_items.extend(role);
            let awaited = role.and_then(|role| self.awaited.remove(&role)).unwrap_or_default();
            let is_repeat = (0..awaited.len()).any(|first| awaited[first..].join("\n") == *text);
            items.push(if is_repeat {
                Item::Omitted(REPEAT, draft.line)
            } else {
                Item::Draft(draft)
            });
        }
        Ok(())
    }
}

fn is_item(kind: &str) -> bool {
    matches!(kind, "message" | "reasoning")
        || kind.ends_with("_call")
        || kind.ends_with("_call_output")
}

/// What a command printed, which some versions wrap in JSON text beside its status and duration.
fn shell_output(json: &str) -> Option<String> {
    let wrapper: Fields<'_> = serde_json::from_str(json).ok()?;
    let status = wrapper.object("metadata").ok()?.label("exit_code")?;
    let output = wrapper.get("output").filter(|_| wrapper.remaining().len() == 2)?.text().ok()?;
    Some(if status == "0" { output } else { format!("Exit code: {status}\n{output}") })
}
