//! The sessions that open alike, and which of them a conversation is.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Weak};

use super::chat::{Chat, session_name, turn_id};
use super::stored::{StoredTurns, owner_of_turn};
use super::wordings::{SessionKeys, Wordings, key_of};
use crate::ids::{parse_turn_id, turn_id_text};
use crate::owner::Owner;

/// Sessions are tried one by one until that has cost this many tries for each stored turn, which
/// is about what reading those turns costs. Then they are looked up by their wordings.
const TRIES_PER_TURN: usize = 16;

/// A session that a conversation of the present file has taken.
struct Claim {
    number: usize,
    /// The ids that the store had in it.
    stored: HashSet<u64>,
    /// The conversation's other ids, which the store may have by now.
    offered: Vec<u64>,
}

/// The sessions that share an opening, by their numbers.
#[derive(Default)]
pub(super) struct SessionsOfOpening {
    /// The ids of those that the store has, and that no conversation of this file has taken.
    unclaimed: BTreeMap<usize, HashSet<u64>>,
    claims: Vec<Claim>,
    /// The owners of the stored turns that have been looked up, by their ids.
    owners: HashMap<u64, Option<u64>>,
    last_number: usize,
    /// The number of the stored session that was taken last.
    last_claimed: usize,
    /// How many sessions have been tried, and from which count on `wordings` is used.
    pub tries: usize,
    max_tries: usize,
    wordings: Option<Wordings>,
    /// The conversation that took a session last, and that session.
    last_chat: Weak<Chat>,
    last_session: String,
}

impl SessionsOfOpening {
    pub fn read<S: StoredTurns>(opening: &str, store: &S) -> Result<Self, S::Error> {
        let (mut unclaimed, stored) =
            (BTreeMap::<usize, HashSet<u64>>::new(), store.turns_of_sessions(opening)?);
        let max_tries = TRIES_PER_TURN * stored.len();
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
        Ok(Self { unclaimed, last_number, max_tries, ..Self::default() })
    }

    pub fn count(&self) -> usize {
        self.unclaimed.len() + self.claims.len()
    }

    /// Catches up with what the last file has stored, so that another file may claim any session.
    pub fn for_next_file<S: StoredTurns>(
        mut self,
        opening: &str,
        store: &S,
    ) -> Result<Self, S::Error> {
        let mut numbers = Vec::new();
        for Claim { number, mut stored, offered } in std::mem::take(&mut self.claims) {
            for id in offered {
                if store.record(&turn_id_text(id))?.is_some() {
                    stored.insert(id);
                    self.max_tries += TRIES_PER_TURN;
                }
            }
            if !stored.is_empty() {
                self.unclaimed.insert(number, stored);
                numbers.push(number);
            }
        }
        self.last_number = self.unclaimed.keys().next_back().copied().unwrap_or(0);
        // Another process, or an export among the files, may have added sessions meanwhile.
        if !store.turns_of_sessions(&session_name(opening, self.last_number + 1))?.is_empty() {
            return Self::read(opening, store);
        }
        self.index(numbers, store).map(|()| self)
    }

    /// The session of `chat`, which claims one when it is first asked for.
    pub fn session_of<S: StoredTurns>(
        &mut self,
        chat: &Arc<Chat>,
        store: &S,
    ) -> Result<&str, S::Error> {
        if !self.last_chat.ptr_eq(&Arc::downgrade(chat)) {
            self.last_session = self.claim(chat, store)?;
            self.last_chat = Arc::downgrade(chat);
        }
        Ok(&self.last_session)
    }

    /// The owner's stored session that has nothing but the chat's turns, or all of them; or else a new one.
    fn claim<S: StoredTurns>(&mut self, chat: &Chat, store: &S) -> Result<String, S::Error> {
        if self.tries > self.max_tries && self.wordings.is_none() {
            self.wordings = Some(Wordings::default());
            self.index(self.unclaimed.keys().copied().collect(), store)?;
        }
        let found = self.find(chat, store)?;
        if let Some(number) = found {
            self.wordings.iter_mut().for_each(|wordings| wordings.remove(number));
            self.last_claimed = number;
        } else {
            self.last_number += 1;
        }
        let number = found.unwrap_or(self.last_number);
        let session = session_name(&chat.opening, number);
        let stored = self.unclaimed.remove(&number).unwrap_or_default();
        let ids = chat.turns.iter().map(|turn| turn_id(&session, turn.hash));
        let offered = ids.filter(|id| !stored.contains(id)).collect();
        self.claims.push(Claim { number, stored, offered });
        Ok(session)
    }

    /// The first unclaimed session that `chat` continues.
    fn find<S: StoredTurns>(&mut self, chat: &Chat, store: &S) -> Result<Option<usize>, S::Error> {
        let Self { unclaimed, owners, tries, .. } = self;
        let mut first_among = |numbers: &mut dyn Iterator<Item = usize>| {
            for number in numbers {
                *tries += 1;
                if continues(chat, number, &unclaimed[&number], owners, store)? {
                    return Ok(Some(number));
                }
            }
            Ok(None)
        };
        let Some(wordings) = &self.wordings else {
            return first_among(&mut unclaimed.keys().copied());
        };
        // A record that was updated since has other words, but a log mostly keeps its order.
        let next = unclaimed.range(self.last_claimed..).take(2);
        let mut found = Vec::from_iter(first_among(&mut next.map(|(number, _)| *number))?);
        for spelling in 0..Owner::SPELLINGS {
            let keys = chat.turns.iter().map(|turn| key_of(turn.wording, turn.owner.0[spelling]));
            for mut numbers in wordings.candidates(&Vec::from_iter(keys), &chat.details) {
                found.extend(first_among(&mut numbers)?);
            }
        }
        Ok(found.into_iter().min())
    }

    /// Adds unclaimed sessions to the wordings, if those are in use.
    fn index<S: StoredTurns>(&mut self, numbers: Vec<usize>, store: &S) -> Result<(), S::Error> {
        let Some(wordings) = &mut self.wordings else { return Ok(()) };
        let mut sessions = Vec::new();
        for number in numbers {
            let mut keys = SessionKeys::default();
            for &id in &self.unclaimed[&number] {
                store.record(&turn_id_text(id))?.iter().for_each(|turn| keys.add(turn));
            }
            sessions.push((number, keys));
        }
        wordings.insert(sessions);
        Ok(())
    }
}

/// Whether `chat` is the session with this number and these `stored` ids.
fn continues<S: StoredTurns>(
    Chat { opening, turns, .. }: &Chat,
    number: usize,
    stored: &HashSet<u64>,
    owners: &mut HashMap<u64, Option<u64>>,
    store: &S,
) -> Result<bool, S::Error> {
    let session = session_name(opening, number);
    let ids = turns.iter().map(|turn| (turn_id(&session, turn.hash), turn.owner));
    let mut shared = ids.filter(|(id, _)| stored.contains(id));
    let Some((first, owner)) = shared.next() else { return Ok(false) };
    if 1 + shared.count() != stored.len().min(turns.len()) {
        return Ok(false);
    }
    let stored_owner = match owners.entry(first) {
        Entry::Occupied(known) => *known.get(),
        Entry::Vacant(new) => *new.insert(owner_of_turn(store, first)?),
    };
    Ok(stored_owner.is_none_or(|stored| owner.is(stored)))
}
