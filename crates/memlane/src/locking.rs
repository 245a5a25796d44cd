//! Locks between the threads of one process.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a holder has panicked, as nothing that is kept in one is left half changed.
pub(crate) fn guard<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
