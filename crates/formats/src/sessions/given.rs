//! Ids for the turns of a conversation that names its session.
//!
//! Many owners may call a session `1`, and say the same in it. Such equal turns are a family, whose
//! usual ids follow from counting them in their file. A turn whose usual id is another owner's gets
//! one that follows from its own owner too.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use memlane_core::Record;

use super::stored::{SessionTurns, StoredTurns, owner_of_turn};
use crate::ids::{DerivedIds, nth_id, turn_id_text};
use crate::owner::Owner;

/// After this many of a family's usual ids in a row are not stored, the search for more ends.
const MAX_GAP: u64 = 256;

#[derive(Debug, Clone)]
pub(crate) struct NamedSessionTurn {
    /// The hash of what the turn says, and of its session.
    pub family: u128,
    pub usual_id: u64,
    pub owner: Owner,
    /// Whether memlane 0.1 dropped it, so that a store may have its neighbours without it.
    pub is_addition: bool,
    pub has_own_time: bool,
    /// Whether it opens its conversation, and so answers nothing.
    pub is_first: bool,
}

#[derive(Default)]
pub(super) struct Sessions {
    pub stored: SessionTurns,
    /// The ids that turns of this file have taken.
    claimed: HashSet<u64>,
    /// By the stored id that a turn took, the free one that it left. That may be a forgotten
    /// record's, and goes to the turn whose usual id was taken, so that it is known again.
    left: HashMap<u64, u64>,
    owned_ids: DerivedIds,
    /// The stored usual ids of each family that was searched, by their owners.
    families: HashMap<u128, HashMap<u64, Vec<u64>>>,
}

impl Sessions {
    pub fn name<S: StoredTurns>(
        &mut self,
        record: &mut Record,
        turn: &NamedSessionTurn,
        store: &S,
    ) -> Result<(), S::Error> {
        record.session_id.iter().try_for_each(|session| self.stored.load(session, store))?;
        let id = self.id_of(turn, store)?;
        self.claimed.insert(id);
        record.id = turn_id_text(id);
        Ok(())
    }

    fn id_of<S: StoredTurns>(
        &mut self,
        turn: &NamedSessionTurn,
        store: &S,
    ) -> Result<u64, S::Error> {
        let &NamedSessionTurn { family, usual_id, owner, .. } = turn;
        let owned_id = self.owned_ids.next_for(family ^ (u128::from(owner.0[0]) << 64), None);
        if self.stored.has(owned_id) {
            return Ok(owned_id);
        }
        let mut is_free = !self.claimed.contains(&usual_id);
        if is_free && self.stored.has(usual_id) {
            match owner_of_turn(store, usual_id)? {
                Some(stored) if owner.is(stored) => return Ok(usual_id),
                stored => is_free = stored.is_none(),
            }
        }
        let free_id = if is_free { Some(usual_id) } else { self.left.remove(&usual_id) };
        let Some(stored_id) = self.find_in_family(turn, store)? else {
            return Ok(free_id.unwrap_or(owned_id));
        };
        self.left.extend(free_id.map(|free_id| (stored_id, free_id)));
        Ok(stored_id)
    }

    /// The id that the turn got from a file in which more or fewer equal turns came before it.
    fn find_in_family<S: StoredTurns>(
        &mut self,
        turn: &NamedSessionTurn,
        store: &S,
    ) -> Result<Option<u64>, S::Error> {
        let by_owner = match self.families.entry(turn.family) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (mut by_owner, mut count) = (HashMap::<u64, Vec<u64>>::new(), 0);
                let mut end = if self.stored.is_empty() { 0 } else { MAX_GAP };
                while count < end {
                    let id = nth_id(turn.family, count);
                    count += 1;
                    if self.stored.has(id)
                        && let Some(owner) = owner_of_turn(store, id)?
                    {
                        by_owner.entry(owner).or_default().push(id);
                        end = count + MAX_GAP;
                    }
                }
                if by_owner.is_empty() {
                    return Ok(None);
                }
                by_owner.values_mut().for_each(|ids| ids.reverse());
                new.insert(by_owner)
            }
        };
        Ok(turn.owner.0.iter().find_map(|owner| {
            let ids = by_owner.get_mut(owner)?;
            std::iter::from_fn(|| ids.pop()).find(|id| !self.claimed.contains(id))
        }))
    }
}
