//! Sessions and ids for the turns of chat logs, which seldom have either.
//!
//! They end up in users' stores, so the recipes must never change.

use std::collections::HashMap;
use std::sync::Arc;

use memlane_core::Role;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::ids::{DerivedIds, fingerprint};
use crate::native::Draft;
use crate::sessions::{Chat, ChatTurn, name_turn, session_name, turn_id};

/// All that a message says of itself. What it takes from around it may change as a log grows.
pub(super) fn turn_key(draft: &Draft) -> u128 {
    let mut hasher = Xxh3Default::new();
    hasher.update(&fingerprint(&draft.record).to_le_bytes());
    hasher.update(draft.time.as_ref().map_or("", |time| &time.0).as_bytes());
    hasher.digest128()
}

/// Names the turns of one file, as for an empty store.
#[derive(Default)]
pub(super) struct TurnNames {
    chats_by_opening: HashMap<String, usize>,
    /// The ids of turns whose session is given. Another conversation of the file may continue it.
    in_given_session: DerivedIds,
}

impl TurnNames {
    /// Gives the turns of one conversation their ids, and a session where they have none. Each
    /// comes with its [`turn_key`], and `owner` is whatever says whose conversation it is.
    pub fn name(&mut self, turns: &mut [(u128, Draft)], owner: &str) {
        let mut repeats = DerivedIds::default();
        let hashes = Vec::from_iter(turns.iter().map(|(key, _)| repeats.next_for(*key)));
        let prompts = turns.iter().take_while(|(_, own)| own.record.role == Some(Role::System));
        let opening = opening_name(owner, hashes.iter().take(prompts.count() + 1));
        let chat = Arc::new(Chat { opening, turns: hashes });

        let mut session = None;
        for ((key, draft), &hash) in turns.iter_mut().zip(&chat.turns) {
            if let Some(given) = &draft.record.session_id {
                let id = self.in_given_session.next_for(*key ^ u128::from(turn_id(given, 0)));
                draft.record.id = format!("t{id:016x}");
            } else {
                let session = session.get_or_insert_with(|| self.next_session(&chat.opening));
                name_turn(&mut draft.record, session, hash);
                draft.turn = Some(ChatTurn { chat: chat.clone(), hash, after_faulty: Vec::new() });
            }
        }
    }

    fn next_session(&mut self, opening: &str) -> String {
        let count = self.chats_by_opening.entry(opening.into()).or_default();
        *count += 1;
        session_name(opening, *count)
    }
}

fn opening_name<'a>(owner: &str, first_turns: impl Iterator<Item = &'a u64>) -> String {
    let hash = first_turns
        .fold(turn_id(owner, 0), |hash, turn| xxh3_64_with_seed(&turn.to_le_bytes(), hash));
    format!("chat-{:012x}", hash >> 16)
}
