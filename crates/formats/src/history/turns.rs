//! Sessions and ids for the turns of chat logs, which seldom have either.
//!
//! They end up in users' stores, so the recipes must never change.

use std::collections::HashMap;
use std::sync::Arc;

use memlane_core::{Metadata, Role};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::cleaning::find_secrets_in;
use crate::ids::{DerivedIds, fingerprint, turn_id_text};
use crate::native::Draft;
use crate::owner::Owner;
use crate::placement::{Labels, Routing};
use crate::sessions::{
    Chat, ChatTurn, DerivedTurn, NamedSessionTurn, Turn, TurnSummary, details_of, name_turn,
    session_name, turn_id, wording_of,
};
use crate::time::parse_time;

/// All that a message says of itself. What it takes from around it may change as a log grows.
pub(super) fn turn_key(draft: &Draft) -> u128 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&fingerprint(&draft.record, &draft.flat, draft.former.as_ref()).to_le_bytes());
    hasher.update(draft.time.as_ref().map_or("", |time| &time.0).as_bytes());
    hasher.digest128()
}

/// Names the turns of one file, as for an empty store.
pub(crate) struct TurnNames {
    labels: Labels,
    routing: Routing,
    chats_by_opening: HashMap<String, usize>,
    /// The ids of turns whose session is given. Another conversation of the file may continue it.
    in_given_session: DerivedIds,
}

impl TurnNames {
    pub fn new(labels: Labels, routing: Routing) -> Self {
        let (chats_by_opening, in_given_session) = Default::default();
        Self { labels, routing, chats_by_opening, in_given_session }
    }

    /// Gives the turns of one conversation their ids, and a session where they have none. Each
    /// comes with its [`turn_key`], and `owner` is what the name of a session takes from around them.
    /// `shared` is the metadata that they have from there.
    pub(super) fn name(&mut self, turns: &mut [(u128, Draft)], owner: &str, shared: &Metadata) {
        let mut repeats = DerivedIds::default();
        let hashes = Vec::from_iter(turns.iter().map(|(key, _)| repeats.next_for(*key, None)));
        // A session keeps the name that it had without the additions.
        let has_original = turns.iter().any(|(_, own)| !own.is_addition);
        let counted =
            turns.iter().zip(&hashes).filter(|((_, own), _)| !(own.is_addition && has_original));
        let prompts =
            counted.clone().take_while(|((_, own), _)| own.record.role == Some(Role::System));
        let opening = opening_name(owner, counted.map(|(_, hash)| hash).take(prompts.count() + 1));
        let (mut summaries, mut details) = (Vec::new(), Vec::new());
        for ((_, draft), hash) in turns.iter_mut().zip(hashes) {
            let own_values = draft.record.session_id.is_none().then(|| own_values(draft, shared));
            self.labels.fill(draft);
            let mut wording = 0;
            if let Some(values) = own_values {
                wording = wording_of(&draft.record);
                details.extend(details_of(wording, own_time(draft), &values));
            }
            summaries.push(TurnSummary {
                hash,
                owner: Owner::of(&draft.record, &draft.flat),
                wording,
            });
        }
        let chat = Arc::new(Chat { opening, turns: summaries, details });

        let (mut session, mut is_first) = (None, true);
        for ((key, draft), &TurnSummary { hash, owner, .. }) in turns.iter_mut().zip(&chat.turns) {
            let turn = if let Some(given) = &draft.record.session_id {
                let family = *key ^ u128::from(turn_id(given, 0));
                // The reader reports a turn that has no collection.
                let collection = self.routing.collection_of(draft).unwrap_or_default();
                let usual_id = self.in_given_session.next_for(family, collection.as_deref());
                draft.record.id = turn_id_text(usual_id);
                Turn::InNamedSession(NamedSessionTurn {
                    family,
                    usual_id,
                    owner,
                    is_addition: draft.is_addition,
                    has_own_time: draft.has_own_time,
                    is_first: std::mem::take(&mut is_first),
                })
            } else {
                let session = session.get_or_insert_with(|| self.next_session(&chat.opening));
                name_turn(&mut draft.record, session, hash);
                Turn::Derived(DerivedTurn { chat: chat.clone(), hash, after_faulty: Vec::new() })
            };
            draft.turn = Some(ChatTurn(turn));
        }
    }

    fn next_session(&mut self, opening: &str) -> String {
        let count = self.chats_by_opening.entry(opening.into()).or_default();
        *count += 1;
        session_name(opening, *count)
    }
}

/// The values that a message has of its own, and that any store has just as they are.
fn own_values(draft: &Draft, shared: &Metadata) -> Metadata {
    let mut values = draft.record.metadata.clone();
    values.retain(|key, _| !shared.contains_key(key));
    find_secrets_in(&mut values, true, &mut Vec::new());
    values.retain(|key, value| draft.flat.get(key) == Some(value));
    values
}

/// The time that a message has of its own, if that can be read in only one way.
fn own_time(draft: &Draft) -> Option<i64> {
    let (text, unit) = draft.time.as_ref().filter(|_| draft.has_own_time)?;
    let readings = parse_time(text, *unit).ok()?;
    readings.day_first.filter(|_| readings.day_first == readings.month_first)
}

fn opening_name<'a>(owner: &str, first_turns: impl Iterator<Item = &'a u64>) -> String {
    let hash = first_turns
        .fold(turn_id(owner, 0), |hash, turn| xxh3_64_with_seed(&turn.to_le_bytes(), hash));
    format!("chat-{:012x}", hash >> 16)
}
