//! Tells which of a store's sessions a chat log continues.
//!
//! A log may come again, longer or mended, and many conversations open alike. So a session is named
//! after its opening, and its turns then tell which of the sessions with that opening it is.
//! These names end up in users' stores, so the recipes must never change.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Weak};

use memlane_core::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A conversation that names no session.
#[derive(Debug)]
pub(crate) struct Chat {
    /// The name of the first session that opens as it does. The second is `NAME-2`.
    pub opening: String,
    /// A hash of each of its turns.
    pub turns: Vec<u64>,
}

/// A record's place in a conversation that names no session. See [`SessionNames`].
#[derive(Debug, Clone)]
pub struct ChatTurn {
    pub(crate) chat: Arc<Chat>,
    pub(crate) hash: u64,
    /// The conversations with this opening that had a faulty turn since its last good one. Each
    /// takes a session even if it gives no record, so that mending it renames no other.
    pub(crate) after_faulty: Vec<Arc<Chat>>,
}

/// Renames the chat turns of one file for a store, so that each conversation continues its own
/// session there and no other. A reader names them as for an empty store.
#[derive(Default)]
pub struct SessionNames {
    by_opening: HashMap<String, SessionsOfOpening>,
}

impl SessionNames {
    /// Sets the session and the id of `record`. Call it for each turn, in the file's order.
    ///
    /// `stored` gives the session and the id of each stored record whose session starts with a
    /// text. It is called once for each distinct opening.
    pub fn name<E>(
        &mut self,
        record: &mut Record,
        turn: &ChatTurn,
        stored: impl FnOnce(&str) -> Result<Vec<(String, String)>, E>,
    ) -> Result<(), E> {
        let opening = &turn.chat.opening;
        let sessions = match self.by_opening.entry(opening.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(SessionsOfOpening::new(opening, stored(opening)?)),
        };
        for chat in turn.after_faulty.iter().chain([&turn.chat]) {
            if !sessions.last_chat.ptr_eq(&Arc::downgrade(chat)) {
                sessions.last_session = sessions.claim(chat);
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
            let id = id.strip_prefix('t').and_then(|hex| u64::from_str_radix(hex, 16).ok());
            unclaimed.entry(number as usize).or_default().extend(id);
        }
        let last_number = unclaimed.keys().next_back().copied().unwrap_or(0);
        Self { unclaimed, last_number, last_chat: Weak::new(), last_session: String::new() }
    }

    /// The stored session that has nothing but the chat's turns, or all of them; or else a new one.
    fn claim(&mut self, Chat { opening, turns }: &Chat) -> String {
        let is_it = |&(&number, stored): &(&usize, &HashSet<u64>)| {
            let session = session_name(opening, number);
            let shared = turns.iter().filter(|&&turn| stored.contains(&turn_id(&session, turn)));
            !stored.is_empty() && shared.count() == stored.len().min(turns.len())
        };
        let number =
            self.unclaimed.iter().find(is_it).map_or(self.last_number + 1, |found| *found.0);
        self.unclaimed.remove(&number);
        self.last_number = self.last_number.max(number);
        session_name(opening, number)
    }
}

pub(crate) fn session_name(opening: &str, number: usize) -> String {
    if number == 1 { opening.into() } else { format!("{opening}-{number}") }
}

pub(crate) fn turn_id(session: &str, turn: u64) -> u64 {
    xxh3_64_with_seed(session.as_bytes(), turn)
}

pub(crate) fn name_turn(record: &mut Record, session: &str, turn: u64) {
    record.id = format!("t{:016x}", turn_id(session, turn));
    record.session_id = Some(session.into());
}
