//! Fits the turns of chat logs to what a collection has, so that a log which comes again continues
//! its own session, and takes nothing from another owner's.
//!
//! The names and ids end up in users' stores, so the recipes must never change.

mod derived;
mod given;
mod stored;

pub(crate) use derived::{Chat, DerivedTurn, name_turn, session_name, turn_id};
pub(crate) use given::NamedSessionTurn;
use memlane_core::Record;
pub use stored::StoredTurns;

/// A record's place in a conversation. See [`SessionNames`].
#[derive(Debug, Clone)]
pub struct ChatTurn(pub(crate) Turn);

#[derive(Debug, Clone)]
pub(crate) enum Turn {
    Derived(DerivedTurn),
    InNamedSession(NamedSessionTurn),
}

impl ChatTurn {
    pub(crate) fn derives_session(&self) -> bool {
        matches!(self.0, Turn::Derived(_))
    }
}

/// Renames the chat turns of one file for one collection. A reader names them as for an empty one.
#[derive(Default)]
pub struct SessionNames {
    derived: derived::Sessions,
    given: given::Sessions,
}

impl SessionNames {
    /// Sets the session and the id of `record`. Call it for each turn, in the file's order.
    pub fn name<S: StoredTurns>(
        &mut self,
        record: &mut Record,
        turn: &ChatTurn,
        store: &S,
    ) -> Result<(), S::Error> {
        match &turn.0 {
            Turn::Derived(turn) => self.derived.name(record, turn, store),
            Turn::InNamedSession(turn) => self.given.name(record, turn, store),
        }
    }
}
