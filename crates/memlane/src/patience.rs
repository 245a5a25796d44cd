//! Waiting for other users of a store. Every wait is announced, and has a limit.

use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::interruption;

pub(crate) const ANNOUNCE_AFTER: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// The longest that one wait may take.
#[derive(Clone, Copy)]
pub(crate) struct Patience(pub Duration);

impl Patience {
    /// Repeats `attempt` while it fails with [`Error::Busy`]. Between attempts no lock is held, so
    /// that one wait holds up nobody else.
    pub fn wait_for<T>(self, whom: &str, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (started, mut is_announced) = (Instant::now(), false);
        loop {
            match attempt() {
                Err(Error::Busy) if started.elapsed() < self.0 => {}
                outcome => return outcome,
            }
            interruption::check()?;
            if !is_announced && started.elapsed() >= ANNOUNCE_AFTER {
                log::warn!("waiting up to {:?} for {whom}", self.0);
                is_announced = true;
            }
            std::thread::sleep(LONGEST_PAUSE.min(started.elapsed() / 4));
        }
    }
}
