//! Tells which of a collection's sessions a conversation continues that names none.
//!
//! A log may come again, longer or mended, and many conversations open alike. So a session is named
//! after its opening, and its turns and its owner then tell which of the sessions with that opening
//! it is.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use memlane_core::Record;

use super::chat::{DerivedTurn, name_turn};
use super::opening::SessionsOfOpening;
use super::stored::StoredTurns;

/// An opening with this many sessions is remembered from file to file. Any other is read again.
const CROWD: usize = 16;

#[derive(Default)]
pub(crate) struct Sessions {
    /// The openings that the present file has had.
    by_opening: HashMap<String, SessionsOfOpening>,
    crowded: HashMap<String, SessionsOfOpening>,
}

impl Sessions {
    pub fn name<S: StoredTurns>(
        &mut self,
        record: &mut Record,
        turn: &DerivedTurn,
        store: &S,
    ) -> Result<(), S::Error> {
        let opening = &turn.chat.opening;
        let sessions = match self.by_opening.entry(opening.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(match self.crowded.remove(opening) {
                Some(earlier) => earlier.for_next_file(opening, store)?,
                None => SessionsOfOpening::read(opening, store)?,
            }),
        };
        for chat in &turn.after_faulty {
            sessions.session_of(chat, store)?;
        }
        name_turn(record, sessions.session_of(&turn.chat, store)?, turn.hash);
        Ok(())
    }

    #[cfg(test)]
    pub fn tries(&self) -> usize {
        self.by_opening.values().map(|own| own.tries).sum()
    }

    pub fn end_file(&mut self) {
        let openings = std::mem::take(&mut self.by_opening).into_iter();
        self.crowded.extend(openings.filter(|(_, sessions)| sessions.count() >= CROWD));
    }
}
