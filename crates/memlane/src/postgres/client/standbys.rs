//! Decides whether a standby is fresh enough to answer.
//!
//! The primary's position in its write-ahead log is a *mark*. A standby that has replayed as far has
//! every write that was acknowledged before the mark was asked for.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::pools::{Pools, Role};
use super::session::Session;
use super::values::values;
use crate::error::{Error, Result};
use crate::locking::guard;

/// After a failure, searches go to the primary for this long.
const REST: Duration = Duration::from_secs(5);
/// A standby is usually only a moment behind, so it is asked again after each of these pauses.
const PAUSES_MS: [u64; 4] = [0, 1, 2, 4];

/// A URL may name only a standby, which then has nothing to catch up with.
const MARK: &str = "SELECT CASE WHEN pg_is_in_recovery() THEN 0 ELSE (pg_current_wal_flush_lsn() - '0/0')::int8 END";

#[derive(Default)]
struct Known {
    /// A mark, and when it was asked for.
    mark: Option<(i64, Instant)>,
    last_write: Option<Instant>,
    last_failure: Option<Instant>,
}

#[derive(Default)]
pub(super) struct Standbys(Mutex<Known>);

impl Standbys {
    /// Makes later searches see a write that has just ended.
    pub fn note_write(&self) {
        guard(&self.0).last_write = Some(Instant::now());
    }

    fn mark(&self, pools: &Pools, max_staleness: Duration) -> Result<i64> {
        let Known { mark, last_write, .. } = *guard(&self.0);
        let is_fresh =
            |&(_, at): &(i64, Instant)| at.elapsed() < max_staleness && Some(at) > last_write;
        if let Some((position, _)) = mark.filter(is_fresh) {
            return Ok(position);
        }
        let (asked, sql) = (Instant::now(), MARK);
        let position = pools.with(Role::Primary, |session| session.value(sql, &values![]))?;
        guard(&self.0).mark = Some((position, asked));
        Ok(position)
    }

    /// What `work` makes of a standby; `None` if the primary has to answer.
    pub fn try_with<T>(
        &self,
        pools: &Pools,
        work: impl FnOnce(&Session) -> Result<T>,
    ) -> Result<Option<T>> {
        let last_failure = guard(&self.0).last_failure;
        let is_resting = last_failure.is_some_and(|at| at.elapsed() < REST);
        let Some(max_staleness) = pools.settings.max_staleness.filter(|_| !is_resting) else {
            return Ok(None);
        };
        let mark = self.mark(pools, max_staleness)?;
        let if_fresh =
            |session: &Session| has_reached(session, mark)?.then(|| work(session)).transpose();
        match pools.with(Role::Standby, if_fresh) {
            Err(Error::Connection(cause)) => {
                if last_failure.is_none_or(|at| at.elapsed() > 12 * REST) {
                    log::warn!("searches go to the primary while no standby answers: {cause}");
                }
                guard(&self.0).last_failure = Some(Instant::now());
                Ok(None)
            }
            // The standby has cancelled the search, to replay a change.
            Err(Error::Busy) => Ok(None),
            outcome => outcome,
        }
    }
}

fn has_reached(session: &Session, mark: i64) -> Result<bool> {
    let replayed = &session.connection().replayed;
    for pause in PAUSES_MS {
        if replayed.load(Relaxed) >= mark {
            break;
        }
        std::thread::sleep(Duration::from_millis(pause));
        let sql = "SELECT (pg_last_wal_replay_lsn() - '0/0')::int8 WHERE pg_is_in_recovery()";
        let position = session.column(sql, &values![])?.pop();
        replayed
            .store(position.ok_or_else(|| Error::Connection("it was promoted".into()))?, Relaxed);
    }
    Ok(replayed.load(Relaxed) >= mark)
}
