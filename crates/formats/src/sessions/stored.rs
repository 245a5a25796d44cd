//! What the naming of turns asks of a collection.

use memlane_core::Record;

use crate::ids::turn_id_text;
use crate::owner::owner_of;

/// The records that a collection has.
pub trait StoredTurns {
    /// Why they could not be read.
    type Error;

    /// The session and the id of each record whose session is `name`, or `name`, a dash and more.
    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>, Self::Error>;

    /// The record with this id.
    fn record(&self, id: &str) -> Result<Option<Record>, Self::Error>;
}

/// The hash of the owner of the stored turn with this id.
pub(super) fn owner_of_turn<S: StoredTurns>(store: &S, id: u64) -> Result<Option<u64>, S::Error> {
    Ok(store.record(&turn_id_text(id))?.as_ref().map(owner_of))
}
