//! What the naming of turns asks of a collection.

use std::collections::{HashMap, HashSet};

use memlane_core::Record;

use crate::ids::{parse_derived_id, turn_id_text};
use crate::owner::owner_of;

/// The records that a collection has.
pub trait StoredTurns {
    /// Why they could not be read.
    type Error;

    /// The session and the id of each record whose session is `name`, or `name`, a dash and more.
    /// Each session's records come together, and in its order.
    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>, Self::Error>;

    /// The record with this id.
    fn record(&self, id: &str) -> Result<Option<Record>, Self::Error>;
}

/// The hash of the owner of the stored turn with this id.
pub(super) fn owner_of_turn<S: StoredTurns>(store: &S, id: u64) -> Result<Option<u64>, S::Error> {
    Ok(store.record(&turn_id_text(id))?.as_ref().map(owner_of))
}

/// The derived ids that a collection had in the sessions that a file names, before that file.
#[derive(Default)]
pub(super) struct SessionTurns {
    loaded: HashSet<String>,
    /// Each id, with the one before it in its session.
    previous: HashMap<u64, Option<u64>>,
    next: HashMap<u64, u64>,
}

impl SessionTurns {
    pub fn load<S: StoredTurns>(&mut self, session: &str, store: &S) -> Result<(), S::Error> {
        if !self.loaded.contains(session) {
            let turns = store.turns_of_sessions(session)?;
            let own = turns.iter().filter(|(name, _)| name == session);
            let mut last = None;
            for id in own.filter_map(|(_, id)| parse_derived_id(id)) {
                self.next.extend(last.map(|last| (last, id)));
                self.previous.insert(id, last.replace(id));
            }
            self.loaded.insert(session.into());
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.previous.is_empty()
    }

    pub fn has(&self, id: u64) -> bool {
        self.previous.contains_key(&id)
    }

    pub fn after(&self, id: u64) -> Option<u64> {
        self.next.get(&id).copied()
    }

    pub fn before(&self, id: u64) -> Option<u64> {
        *self.previous.get(&id)?
    }
}
