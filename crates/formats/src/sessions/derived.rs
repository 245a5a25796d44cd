//! Tells which of a collection's sessions a conversation continues that names none.
//!
//! A log may come again, longer or mended, and many conversations open alike. So a session is named
//! after its opening, and its turns and its owner then tell which of the sessions with that opening
//! it is.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Weak};

use memlane_core::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::stored::{StoredTurns, owner_of_turn};
use crate::ids::{parse_turn_id, turn_id_text};
use crate::owner::Owner;

/// A conversation that names no session.
#[derive(Debug)]
pub(crate) struct Chat {
    /// The name of the first session that opens as it does. The second is `NAME-2`.
    pub opening: String,
    /// The hash and the owner of each of its turns.
    pub turns: Vec<(u64, Owner)>,
}

/// A record's place in a conversation that names no session.
#[derive(Debug, Clone)]
pub(crate) struct DerivedTurn {
    pub chat: Arc<Chat>,
    pub hash: u64,
    /// The conversations with this opening that had a faulty turn since its last good one. Each
    /// takes a session even if it gives no record, so that mending it renames no other.
    pub after_faulty: Vec<Arc<Chat>>,
}

#[derive(Default)]
pub(super) struct Sessions {
    by_opening: HashMap<String, SessionsOfOpening>,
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
            Entry::Vacant(new) => {
                new.insert(SessionsOfOpening::new(opening, store.turns_of_sessions(opening)?))
            }
        };
        for chat in turn.after_faulty.iter().chain([&turn.chat]) {
            if !sessions.last_chat.ptr_eq(&Arc::downgrade(chat)) {
                sessions.last_session = sessions.claim(chat, store)?;
                sessions.last_chat = Arc::downgrade(chat);
            }
        }
        name_turn(record, &sessions.last_session, turn.hash);
        Ok(())
    }
}

/// The sessions that share an opening, by their numbers.
struct SessionsOfOpening {
    /// The ids of those that the store has, and that no conversation of this file has taken.
    unclaimed: BTreeMap<usize, HashSet<u64>>,
    /// The owners of the stored turns that have been looked up, by their ids.
    owners: HashMap<u64, Option<u64>>,
    last_number: usize,
    /// The conversation that took a session last, and that session.
    last_chat: Weak<Chat>,
    last_session: String,
}

impl SessionsOfOpening {
    fn new(opening: &str, stored: Vec<(String, String)>) -> Self {
        let mut unclaimed = BTreeMap::<usize, HashSet<u64>>::new();
        for (session, id) in stored {
            let number = session.strip_prefix(opening).and_then(|rest| match rest {
                "" => Some(1),
                _ => rest.strip_prefix('-')?.parse::<u32>().ok(),
            });
            let Some(number) = number else { continue };
            // Records that were added in other ways say nothing about the log.
            unclaimed.entry(number as usize).or_default().extend(parse_turn_id(&id));
        }
        let last_number = unclaimed.keys().next_back().copied().unwrap_or(0);
        let (owners, last_chat, last_session) = Default::default();
        Self { unclaimed, owners, last_number, last_chat, last_session }
    }

    /// The owner's stored session that has nothing but the chat's turns, or all of them; or else a new one.
    fn claim<S: StoredTurns>(
        &mut self,
        Chat { opening, turns }: &Chat,
        store: &S,
    ) -> Result<String, S::Error> {
        let mut claimed = self.last_number + 1;
        for (&number, stored) in &self.unclaimed {
            let session = session_name(opening, number);
            let ids = turns.iter().map(|&(hash, owner)| (turn_id(&session, hash), owner));
            let mut shared = ids.filter(|(id, _)| stored.contains(id));
            let Some((first, owner)) = shared.next() else { continue };
            if 1 + shared.count() != stored.len().min(turns.len()) {
                continue;
            }
            let stored_owner = match self.owners.entry(first) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(owner_of_turn(store, first)?),
            };
            if stored_owner.is_none_or(|stored| owner.is(stored)) {
                claimed = number;
                break;
            }
        }
        self.unclaimed.remove(&claimed);
        self.last_number = self.last_number.max(claimed);
        Ok(session_name(opening, claimed))
    }
}

pub(crate) fn session_name(opening: &str, number: usize) -> String {
    if number == 1 { opening.into() } else { format!("{opening}-{number}") }
}

pub(crate) fn turn_id(session: &str, turn: u64) -> u64 {
    xxh3_64_with_seed(session.as_bytes(), turn)
}

pub(crate) fn name_turn(record: &mut Record, session: &str, turn: u64) {
    record.id = turn_id_text(turn_id(session, turn));
    record.session_id = Some(session.into());
}
