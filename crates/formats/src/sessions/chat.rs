//! A conversation that names no session, and the names that it gets.

use std::sync::Arc;

use memlane_core::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::ids::turn_id_text;
use crate::owner::Owner;

/// A conversation that names no session.
#[derive(Debug)]
pub(crate) struct Chat {
    /// The name of the first session that opens as it does. The second is `NAME-2`.
    pub opening: String,
    pub turns: Vec<TurnSummary>,
    /// The hashes of its turns' own times and values, which a store that has those turns has too.
    pub details: Vec<u64>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct TurnSummary {
    /// What its id follows from, together with its session's name.
    pub hash: u64,
    pub owner: Owner,
    pub wording: u64,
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
