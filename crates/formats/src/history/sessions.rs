//! Sessions and ids for the turns of chat logs, which seldom have either.
//!
//! A log may come again, longer or mended, and many conversations open alike. So a session is named
//! after its opening, and its turns then tell which of the sessions with that opening it is.
//! These names end up in users' stores, so the recipes must never change.

use std::collections::{BTreeMap, HashMap, HashSet};

use memlane_core::Role;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::ids::{DerivedIds, fingerprint};
use crate::native::Draft;

/// Gives the session and the id of each stored record whose session starts with a text.
pub type StoredTurns = Box<dyn FnMut(&str) -> Vec<(String, String)>>;

/// The sessions that share an opening. The second is `NAME-2`.
struct Namesakes {
    /// The ids of those that a store has, and that no conversation of this file has taken.
    unclaimed: BTreeMap<usize, HashSet<u64>>,
    last_number: usize,
}

pub(super) struct Sessions {
    stored: StoredTurns,
    by_opening: HashMap<String, Namesakes>,
    /// For turns whose session is given. Another conversation of the file may continue it.
    in_named: DerivedIds,
}

/// All that a message says of itself. What it takes from around it may change as a log grows.
pub(super) fn turn_key(draft: &Draft) -> u128 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&fingerprint(&draft.record).to_le_bytes());
    hasher.update(draft.time.as_ref().map_or("", |time| &time.0).as_bytes());
    hasher.digest128()
}

fn turn_id(session: &str, turn: u64) -> u64 {
    xxh3_64_with_seed(session.as_bytes(), turn)
}

fn numbered(opening: &str, number: usize) -> String {
    if number == 1 { opening.into() } else { format!("{opening}-{number}") }
}

impl Namesakes {
    fn of(opening: &str, stored: Vec<(String, String)>) -> Self {
        let mut unclaimed = BTreeMap::<usize, HashSet<u64>>::new();
        for (session, id) in stored {
            let number = session.strip_prefix(opening).and_then(|rest| match rest {
                "" => Some(1),
                _ => rest.strip_prefix('-')?.parse::<u32>().ok(),
            });
            // Records that were added in other ways say nothing about the log.
            let id = id.strip_prefix('t').and_then(|hex| u64::from_str_radix(hex, 16).ok());
            number
                .into_iter()
                .for_each(|number| unclaimed.entry(number as usize).or_default().extend(id));
        }
        Self { last_number: unclaimed.keys().next_back().copied().unwrap_or(0), unclaimed }
    }

    /// The stored session that has nothing but these turns, or all of them; or else a new one.
    fn claim(&mut self, opening: &str, turns: &[u64]) -> String {
        let is_it = |&(&number, stored): &(&usize, &HashSet<u64>)| {
            let session = numbered(opening, number);
            let shared = turns.iter().filter(|&&turn| stored.contains(&turn_id(&session, turn)));
            !stored.is_empty() && shared.count() == stored.len().min(turns.len())
        };
        let number =
            self.unclaimed.iter().find(is_it).map_or(self.last_number + 1, |found| *found.0);
        self.unclaimed.remove(&number);
        self.last_number = self.last_number.max(number);
        numbered(opening, number)
    }
}

impl Sessions {
    pub fn new(stored: StoredTurns) -> Self {
        Self { stored, by_opening: HashMap::new(), in_named: DerivedIds::default() }
    }

    /// Gives the turns of one conversation their ids, and a session where they have none. Each
    /// comes with its [`turn_key`], and `owner` is whatever says whose conversation it is.
    pub fn name(&mut self, turns: &mut [(u128, Draft)], owner: &str) {
        let mut repeats = DerivedIds::default();
        let numbers = Vec::from_iter(turns.iter().map(|(key, _)| repeats.next_for(*key)));
        let mut derived = String::new();
        if turns.iter().any(|(_, draft)| draft.record.session_id.is_none()) {
            let prompts = turns.iter().take_while(|(_, own)| own.record.role == Some(Role::System));
            let first = numbers.iter().take(prompts.count() + 1);
            let hash = first
                .fold(turn_id(owner, 0), |hash, turn| xxh3_64_with_seed(&turn.to_le_bytes(), hash));
            let opening = format!("chat-{:012x}", hash >> 16);
            let known = || Namesakes::of(&opening, (self.stored)(&opening));
            derived = self
                .by_opening
                .entry(opening.clone())
                .or_insert_with(known)
                .claim(&opening, &numbers);
        }
        for ((key, Draft { record, .. }), number) in turns.iter_mut().zip(numbers) {
            let id = match &record.session_id {
                Some(given) => self.in_named.next_for(*key ^ u128::from(turn_id(given, 0))),
                None => turn_id(record.session_id.insert(derived.clone()), number),
            };
            record.id = format!("t{id:016x}");
        }
    }
}
