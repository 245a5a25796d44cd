//! Tells a turn that is said again from one that is imported again.
//!
//! An undated turn's id follows from its words, and from how many equal turns its file had before
//! it. So a "yes" in a session's second file gets the id of the "yes" in its first. It is an *echo*,
//! and gets an id of its own, if the stored one answered another turn. And if the session already
//! has a "yes" in its place, it is that one, whatever the count says.

use std::collections::HashMap;

use memlane_core::Record;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::stored::{SessionTurns, StoredTurns};
use super::wordings::wording_of;
use crate::ids::parse_derived_id;

/// A longer text does not come twice by chance.
const MAX_ECHO_BYTES: usize = 200;
/// More equal turns in a row than this are a copy whose start was edited.
const MAX_ECHOES_IN_ROW: usize = 4;

/// A turn that passed for an echo, until what followed it showed that it is a stored turn's copy.
#[derive(Debug)]
pub struct Correction {
    /// The id that it was given.
    pub given_id: String,
    /// The id that it should have.
    pub stored_id: String,
}

/// An echo, and the stored turn that says the same.
struct Echo {
    id: u64,
    original: u64,
}

#[derive(Default)]
struct LastTurn {
    id: u64,
    echoes_in_row: usize,
    /// The new echoes up to this turn whose originals follow each other in the store.
    run: Vec<Echo>,
}

#[derive(Default)]
pub(super) struct Echoes {
    last_by_session: HashMap<String, LastTurn>,
    /// The ids that this file's turns have got, each with the id that the turn came with.
    in_file: HashMap<u64, u64>,
}

impl Echoes {
    /// Notes that another conversation of this session begins, which may be another owner's.
    pub fn restart(&mut self, session: &str) {
        self.last_by_session.remove(session);
    }

    /// Notes a turn that keeps its id, and that no echo's id follows from.
    pub fn pass(&mut self, record: &Record) {
        self.in_file.extend(parse_derived_id(&record.id).map(|id| (id, id)));
    }

    /// Gives `record` the id that its place calls for. Call it for each turn, in the file's order.
    pub fn rename<S: StoredTurns>(
        &mut self,
        record: &mut Record,
        is_dated: bool,
        stored: &SessionTurns,
        store: &S,
    ) -> Result<Vec<Correction>, S::Error> {
        let Some((session, usual)) = record.session_id.clone().zip(parse_derived_id(&record.id))
        else {
            return Ok(Vec::new());
        };
        let text_of = |id: u64| format!("{}{id:016x}", &record.id[..1]);
        let (mut turn, mut copies) = (LastTurn { id: usual, ..LastTurn::default() }, Vec::new());
        if let Some(last) = self.last_by_session.remove(&session) {
            let echo_id = xxh3_64_with_seed(&usual.to_le_bytes(), last.id);
            let mut next = stored.after(last.run.last().map_or(last.id, |echo| echo.original));
            next.take_if(|id| self.in_file.contains_key(id));
            if let Some(id) = next.filter(|id| ![usual, echo_id].contains(id))
                && (is_dated
                    || !store.record(&text_of(id))?.is_some_and(|own| is_like(&own, record)))
            {
                next = None;
            }
            let original = next.unwrap_or(usual);
            // The store knows no answer to the last turn, and has these words after one that the file lacks.
            let answered_other = stored.after(last.id).is_none()
                && stored.before(original).is_some_and(|own| !self.in_file.contains_key(&own));
            let is_unique = is_dated || record.content.len() > MAX_ECHO_BYTES;
            let mut run = if next.is_some() { last.run } else { Vec::new() };
            if stored.has(echo_id) {
                (turn.id, turn.echoes_in_row) = (echo_id, last.echoes_in_row + 1);
            } else if answered_other && !is_unique && last.echoes_in_row < MAX_ECHOES_IN_ROW {
                run.push(Echo { id: echo_id, original });
                turn = LastTurn { id: echo_id, echoes_in_row: last.echoes_in_row + 1, run };
            } else {
                turn.id = original;
                if is_unique || run.len() == MAX_ECHOES_IN_ROW {
                    copies = run;
                }
            }
        }
        copies.retain(|echo| !self.in_file.contains_key(&echo.original));
        self.in_file.extend(copies.iter().map(|echo| (echo.original, echo.original)));
        turn.id = self.free_id(turn.id, stored);
        self.in_file.insert(turn.id, usual);
        let correction = |echo: &Echo| Correction {
            given_id: text_of(echo.id),
            stored_id: text_of(echo.original),
        };
        let corrections = copies.iter().map(correction).collect();
        record.id = text_of(turn.id);
        self.last_by_session.insert(session, turn);
        Ok(corrections)
    }

    /// `id`, or another if an earlier turn of the file has taken it for its place in the session.
    fn free_id(&self, mut id: u64, stored: &SessionTurns) -> u64 {
        while let Some(&left) = self.in_file.get(&id) {
            // The id which that turn left may be a forgotten record's, which must be known again.
            let is_free = !stored.has(left) && !self.in_file.contains_key(&left);
            id = if is_free { left } else { xxh3_64_with_seed(&id.to_le_bytes(), 0) };
        }
        id
    }
}

/// Whether the store would lose nothing if one record took the other's place.
fn is_like(one: &Record, other: &Record) -> bool {
    fn labels(of: &Record) -> impl PartialEq + '_ {
        (of.role, &of.tool, &of.agent_id, of.timestamp_ms, &of.metadata)
    }
    labels(one) == labels(other) && wording_of(one) == wording_of(other)
}
