//! The best k over many pieces of work: a top-k for each piece, then a merge.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::ThreadPool;
use crate::top_k::{Candidate, TopK};

/// Lets `search` add each piece to `best`. A piece starts from the floor of all those merged
/// before it, so it prunes nearly as well as it would in a single pass.
pub(crate) fn best_of<P: Sync>(
    pool: &ThreadPool,
    pieces: &[P],
    mut best: TopK,
    search: impl Fn(&P, &mut TopK) + Sync,
) -> TopK {
    if pool.threads() == 1 || pieces.len() == 1 {
        pieces.iter().for_each(|piece| search(piece, &mut best));
        return best;
    }
    let (k, floor) = (best.k(), AtomicU64::new(best.floor().0));
    let merged = Mutex::new(best);
    pool.for_each(pieces.len(), |index| {
        let mut local = TopK::above(k, Candidate(floor.load(Relaxed)));
        search(&pieces[index], &mut local);
        if !local.is_empty() {
            let mut merged = merged.lock().unwrap_or_else(PoisonError::into_inner);
            merged.absorb(&local);
            floor.store(merged.floor().0, Relaxed);
        }
    });
    merged.into_inner().unwrap_or_else(PoisonError::into_inner)
}
