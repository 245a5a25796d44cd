//! The `contents` of the Gemini API: bare, in a request, or with the `candidates` of its response.

use memlane_core::{Record, Role};

use super::conversation::{Conversation, holds_messages, in_message};
use super::messages::Messages;
use super::parts::{Origin, UNREAD};
use super::texts::has_prose_beside;
use super::{Output, Reader};
use crate::error::{Cause, Fault};
use crate::json::{Field, Fields, Object};
use crate::native::Draft;
use crate::source::Item;

fn is_turn(fields: &Fields<'_>) -> bool {
    fields.has("role") && fields.has_list("parts") && !fields.has("content")
}

fn has_turns(request: &Fields<'_>) -> bool {
    let first = |key| request.list(key).ok()?.first()?.object().ok();
    first("contents").is_some_and(|turn| turn.has("parts"))
        || first("candidates").is_some_and(|candidate| candidate.has_object("content"))
}

fn is_whole(fields: &Fields<'_>) -> bool {
    has_turns(fields) || fields.object("request").is_ok_and(|request| has_turns(&request))
}

pub(crate) fn recognises(fields: &Fields<'_>) -> bool {
    // Other programs' messages have `parts` too, but theirs have a type.
    let has_bare_part = || {
        let first = fields.list("parts").ok().and_then(|all| all.first()?.object().ok());
        first.is_some_and(|part| !part.has("type"))
    };
    !fields.has_text()
        && (is_turn(fields) && has_bare_part() || is_whole(fields) && !holds_messages(fields))
}

/// Bare turns are a conversation like any other provider's.
pub(crate) struct GeminiApi(Messages);

impl Default for GeminiApi {
    fn default() -> Self {
        Self(Messages::of_chats())
    }
}

impl Reader for GeminiApi {
    fn read(&mut self, object: Object<'_>, out: &mut Output<'_>) -> Result<(), Fault> {
        if is_whole(&object.fields) { read_whole(object, out) } else { self.0.read(object, out) }
    }

    fn continues_with(&self, fields: &Fields<'_>) -> bool {
        fields.has("role") && !fields.has_text() && !fields.has("content")
    }

    fn is_ended_by(&self, next: &Object<'_>) -> bool {
        is_whole(&next.fields) || self.0.is_ended_by(next)
    }

    fn open_array(&self) -> Option<usize> {
        self.0.open_array()
    }

    fn finish(&mut self, out: &mut Output<'_>) {
        self.0.finish(out);
    }
}

/// What a request and its response say.
#[derive(Default)]
struct Said<'a> {
    system: Option<Field<'a>>,
    turns: Vec<Field<'a>>,
    /// Whether sentences are left over, such as those that a candidate was grounded on.
    has_unread: bool,
}

impl<'a> Said<'a> {
    fn take(fields: &mut Fields<'a>) -> Result<Self, Cause> {
        let mut said = Self::default();
        for key in ["request", "config", "response"] {
            let inner = fields.has_object(key).then(|| fields.remove(&[key])?.object().ok());
            if let Some(mut inner) = inner.flatten() {
                said.take_from(&mut inner)?;
                said.has_unread |= has_prose_beside(&inner, &[]);
            }
        }
        said.take_from(fields).map(|()| said)
    }

    fn take_from(&mut self, place: &mut Fields<'a>) -> Result<(), Cause> {
        self.system = self.system.take().or(place.remove(&["system_instruction"]));
        let mut list = |key| place.remove(&[key]).map_or(Ok(Vec::new()), |own| own.one_or_many());
        self.turns.extend(list("contents")?);
        for candidate in list("candidates")? {
            let mut candidate = candidate.object()?;
            self.turns.extend(candidate.remove(&["content"]));
            self.has_unread |= has_prose_beside(&candidate, &[]);
        }
        Ok(())
    }
}

fn read_whole(
    Object { mut fields, line, mut lines, .. }: Object<'_>,
    out: &mut Output<'_>,
) -> Result<(), Fault> {
    let here = |cause: Cause| cause.at(line);
    let Said { system, turns, has_unread } = Said::take(&mut fields).map_err(here)?;
    out.items.extend(has_unread.then_some(Item::Omitted(UNREAD, line)));
    let mut chat = Conversation::inside(fields, line, turns.len(), out).map_err(here)?;
    if let Some(system) = system {
        // The instruction may call its role `user`.
        let parts = system.object().ok().and_then(|mut own| own.remove(&["parts"]));
        chat.read_text(&parts.unwrap_or(system), Role::System, out.items).map_err(here)?;
    }
    for (turn, number) in turns.iter().zip(1..) {
        let line = lines.of(turn);
        let read =
            turn.object().and_then(|turn| match turn.get("parts").filter(|_| !turn.has("role")) {
                // A single question needs no role.
                Some(list) => chat.add(out.items, |parts| {
                    parts.found_now = Origin::Original;
                    let question = Draft::new(Record::new("").with_role(Role::User), line);
                    parts.read_content(list).map(|()| question)
                }),
                None => chat.read(turn, line, out.items),
            });
        read.map_err(in_message(number, line))?;
    }
    chat.finish(out);
    Ok(())
}
