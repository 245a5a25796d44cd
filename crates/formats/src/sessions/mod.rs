//! Fits the turns of chat logs to what a collection has, so that a log which comes again continues
//! its own session, and takes nothing from another owner's.
//!
//! The names and ids end up in users' stores, so the recipes must never change.

mod chat;
pub(crate) mod derived;
mod echoes;
mod given;
mod opening;
mod stored;
mod wordings;

pub(crate) use chat::{Chat, DerivedTurn, TurnSummary, name_turn, session_name, turn_id};
pub use echoes::Correction;
pub(crate) use given::NamedSessionTurn;
use memlane_core::Record;
pub use stored::StoredTurns;
pub(crate) use wordings::{details_of, wording_of};

/// A record's place in a conversation. See [`SessionNames`].
#[derive(Debug, Clone)]
pub struct ChatTurn(pub(crate) Turn);

#[derive(Debug, Clone)]
pub(crate) enum Turn {
    Derived(DerivedTurn),
    InNamedSession(NamedSessionTurn),
    /// A record of its own that has a role and a session, but neither an id nor a time.
    Loose,
}

impl ChatTurn {
    pub(crate) fn derives_session(&self) -> bool {
        matches!(self.0, Turn::Derived(_))
    }
}

/// Renames the chat turns for one collection, file by file. A reader names them as for an empty one.
#[derive(Default)]
pub struct SessionNames {
    derived: derived::Sessions,
    given: given::Sessions,
    echoes: echoes::Echoes,
}

impl SessionNames {
    /// Sets the session and the id of `record`. Call it for each turn, in the file's order. A
    /// turn may show that the few before it in its session should have had other ids.
    pub fn name<S: StoredTurns>(
        &mut self,
        record: &mut Record,
        turn: &ChatTurn,
        store: &S,
    ) -> Result<Vec<Correction>, S::Error> {
        let mut is_dated = false;
        if let Turn::InNamedSession(own) = &turn.0 {
            is_dated = own.has_own_time;
            record
                .session_id
                .iter()
                .filter(|_| own.is_first)
                .for_each(|name| self.echoes.restart(name));
        }
        match &turn.0 {
            Turn::Derived(turn) => {
                return self.derived.name(record, turn, store).map(|()| Vec::new());
            }
            Turn::InNamedSession(turn) if turn.is_addition => {
                self.given.name(record, turn, store)?;
                self.echoes.pass(record);
                return Ok(Vec::new());
            }
            Turn::InNamedSession(turn) => self.given.name(record, turn, store)?,
            Turn::Loose => {
                record.session_id.iter().try_for_each(|own| self.given.stored.load(own, store))?
            }
        }
        self.echoes.rename(record, is_dated, &self.given.stored, store)
    }

    /// Makes ready for another file, once this one's records are stored. That file then need not
    /// read again the many sessions that open as its own conversations do.
    pub fn end_file(&mut self) {
        self.derived.end_file();
        (self.given, self.echoes) = Default::default();
    }
}
