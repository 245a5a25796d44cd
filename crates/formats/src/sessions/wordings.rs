//! Finds, among thousands of sessions that open alike, the few that a conversation may continue.
//!
//! A turn's id follows from its session's name, so ids can only be tried session by session. What
//! a turn says is the same in any session, and can be looked up.

use std::collections::{BTreeSet, HashMap};

use memlane_core::{Metadata, Record};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::cleaning::comparable;
use crate::owner::owner_of;

/// The hash of what a turn says, which a file and a store agree on.
pub(crate) fn wording_of(turn: &Record) -> u64 {
    let message_id = turn.metadata.get("message_id").map(ToString::to_string).unwrap_or_default();
    xxh3_64_with_seed(comparable(&turn.content).as_bytes(), xxh3_64(message_id.as_bytes()))
}

/// The hashes of what tells turns of one wording apart: their time, and each value of their metadata.
pub(crate) fn details_of(wording: u64, time_ms: Option<i64>, metadata: &Metadata) -> Vec<Key> {
    let values = metadata.iter().map(|(key, value)| format!("{key}={value}"));
    let details = values.chain(time_ms.map(|time| time.to_string()));
    details.map(|own| xxh3_64_with_seed(own.as_bytes(), wording)).collect()
}

/// A turn's wording and its owner, or its wording and one of its details, in one hash.
pub(super) type Key = u64;

pub(super) fn key_of(wording: u64, owner: u64) -> Key {
    wording ^ owner
}

/// What a stored session can be found by.
#[derive(Default)]
pub(super) struct SessionKeys {
    turns: Vec<Key>,
    details: Vec<Key>,
}

impl SessionKeys {
    pub fn add(&mut self, turn: &Record) {
        let wording = wording_of(turn);
        self.turns.push(key_of(wording, owner_of(turn)));
        self.details.extend(details_of(wording, turn.timestamp_ms, &turn.metadata));
    }
}

/// Sessions, by their numbers, under the keys of their turns.
#[derive(Default)]
pub(super) struct Wordings {
    with_key: HashMap<Key, BTreeSet<usize>>,
    /// Each session under only the rarest key of its turns, after how many turns it has.
    with_rarest_key: HashMap<Key, BTreeSet<(usize, usize)>>,
    keys: HashMap<usize, SessionKeys>,
}

impl Wordings {
    pub fn insert(&mut self, sessions: Vec<(usize, SessionKeys)>) {
        for (number, SessionKeys { turns, details }) in &sessions {
            for &key in turns.iter().chain(details) {
                self.with_key.entry(key).or_default().insert(*number);
            }
        }
        for (number, own) in sessions {
            if let Some(&rarest) = own.turns.iter().min_by_key(|key| self.with_key[key].len()) {
                self.with_rarest_key.entry(rarest).or_default().insert((own.turns.len(), number));
            }
            self.keys.insert(number, own);
        }
    }

    pub fn remove(&mut self, number: usize) {
        let SessionKeys { turns, details } = self.keys.remove(&number).unwrap_or_default();
        for &key in turns.iter().chain(&details) {
            self.with_key.entry(key).and_modify(|own| _ = own.remove(&number));
            self.with_rarest_key
                .entry(key)
                .and_modify(|own| _ = own.remove(&(turns.len(), number)));
        }
    }

    /// Lists in which is each session that has all of a conversation's `turns`, with their
    /// `details`, or that has only some of those turns. Each list is in the order of the numbers.
    pub fn candidates<'a>(
        &'a self,
        turns: &[Key],
        details: &[Key],
    ) -> Vec<Box<dyn Iterator<Item = usize> + 'a>> {
        let having = turns.iter().chain(details).map(|key| self.with_key.get(key));
        let with_all = having.min_by_key(|own| own.map_or(0, BTreeSet::len)).flatten();
        let mut lists: Vec<Box<dyn Iterator<Item = usize>>> =
            vec![Box::new(with_all.into_iter().flatten().copied())];
        for key in BTreeSet::from_iter(turns) {
            let Some(sessions) = self.with_rarest_key.get(key) else { continue };
            let mut from = 0;
            while let Some(&(len, _)) = sessions.range((from, 0)..(turns.len(), 0)).next() {
                from = len + 1;
                lists.push(Box::new(sessions.range((len, 0)..(from, 0)).map(|own| own.1)));
            }
        }
        lists
    }
}
