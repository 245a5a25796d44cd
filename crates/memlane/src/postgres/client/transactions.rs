//! Transactions that outlast conflicts, broken connections and failovers.
//!
//! A transaction that fails before its commit has had no effect, and is run again. If the answer to a
//! commit is lost, a receipt that was written with it tells whether it took effect.

use std::time::{Duration, Instant};

use memlane_core::plumbing::{clock_ms, generate_id};

use super::pools::{Pools, Role};
use super::session::Session;
use super::standbys::Standbys;
use super::values::values;
use crate::error::{Error, Result};
use crate::interruption;
use crate::patience::{ANNOUNCE_AFTER, Patience};

const ONE_MOMENT: &str = "ISOLATION LEVEL REPEATABLE READ";
/// Such a write is not repeated, as it would find some of its own changes and could miss others.
const PARTLY_STORED: &str = "a commit broke off, and may have reached only some shards";
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// A receipt outlasts its writer's patience by this long, which allows for clocks that differ.
const RECEIPT_MARGIN: Duration = Duration::from_secs(3_600);

/// What a writing transaction sees of the others.
#[derive(Clone, Copy)]
pub(crate) enum Sight {
    /// One moment. It starts again if another has changed a row that it changes.
    OneMoment,
    /// Each statement sees all that is committed. This suits one that first locks the others out.
    Latest,
}

/// A store's schema in its database.
pub(crate) struct Server {
    pub pools: Pools,
    pub patience: Patience,
    /// The schemas of our tables and of pgvector, as SQL.
    search_path: String,
    standbys: Standbys,
}

impl Server {
    pub fn new(pools: Pools, search_path: String, patience: Patience) -> Self {
        Self { pools, patience, search_path, standbys: Standbys::default() }
    }

    /// Repeats `attempt` while it fails in a way that may pass, and `may_repeat` agrees.
    fn patiently<T>(
        &self,
        may_repeat: impl Fn() -> bool,
        mut attempt: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let (started, mut failures, mut is_announced) = (Instant::now(), 0, false);
        loop {
            let attempted = Instant::now();
            let failure = match attempt() {
                Err(failure @ (Error::Busy | Error::Connection(_))) if may_repeat() => failure,
                outcome => return outcome,
            };
            // A pooled connection may have ended while it was idle, so a quick first failure never counts.
            let is_excused = failures == 0 && attempted.elapsed() < ANNOUNCE_AFTER;
            if started.elapsed() >= self.patience.0 && !is_excused {
                return Err(failure);
            }
            interruption::check()?;
            if !is_announced && started.elapsed() >= ANNOUNCE_AFTER {
                let whom = match &failure {
                    Error::Connection(cause) => format!("the database ({cause})"),
                    _ => "another writer".into(),
                };
                log::warn!("waiting up to {:?} for {whom}", self.patience.0);
                is_announced = true;
            }
            // Writers that have collided must not come back in step.
            let chance =
                f64::from(u8::from_str_radix(&generate_id()[..2], 16).unwrap_or(0)) / 255.0;
            std::thread::sleep(
                LONGEST_PAUSE.min(Duration::from_millis(1 << failures)).mul_f64(chance),
            );
            failures = (failures + 1).min(10);
        }
    }

    /// Starts a transaction in which our tables need no schema before their names. Each statement has
    /// an index that suits it, which a planner with the statistics of a once small table would pass over.
    pub fn begin(&self, session: &Session, modes: &str) {
        let wait_ms = self.patience.0.as_millis().clamp(1, i32::MAX as u128);
        session.begin(modes);
        session.defer(&format!(
            "SET LOCAL search_path = {}; SET LOCAL lock_timeout = {wait_ms}; SET LOCAL jit = off;
             SET LOCAL enable_seqscan = off",
            self.search_path
        ));
    }

    fn reading<T>(&self, session: &Session, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        self.begin(session, &format!("{ONE_MOMENT} READ ONLY"));
        work(session)
    }

    /// Runs `work` on the primary at one moment.
    pub fn read<T>(&self, work: impl FnMut(&Session) -> Result<T>) -> Result<T> {
        self.read_while(|| true, work)
    }

    /// [`Self::read`] for work that hands records on, and so can start again only while `may_repeat`.
    pub fn read_while<T>(
        &self,
        may_repeat: impl Fn() -> bool,
        mut work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<T> {
        self.patiently(may_repeat, || {
            self.pools.with(Role::Primary, |own| self.reading(own, &mut work))
        })
    }

    /// [`Self::read`] on a standby; `None` unless the URL asks for that, and one is fresh enough.
    pub fn read_on_standby<T>(
        &self,
        mut work: impl FnMut(&Session) -> Result<T>,
    ) -> Result<Option<T>> {
        self.patiently(
            || true,
            || self.standbys.try_with(&self.pools, |own| self.reading(own, &mut work)),
        )
    }

    /// Runs statements on the primary that no transaction may hold. They must name their schemas.
    pub fn outside_transaction<T>(&self, work: impl FnOnce(&Session) -> Result<T>) -> Result<T> {
        self.pools.with(Role::Primary, |session| {
            session.lift_time_limit();
            work(session)
        })
    }

    /// Has `work` take effect once, and returns when that is as durable as the server makes it.
    pub fn write<T>(&self, sight: Sight, mut work: impl FnMut(&Session) -> Result<T>) -> Result<T> {
        let (token, now_ms) = (generate_id(), clock_ms());
        let receipt = format!("INSERT INTO receipts VALUES ({now_ms}, '{token}')");
        // The outcome of an attempt whose commit went unanswered.
        let (mut in_doubt, mut spans_servers) = (None, false);
        let mut attempt = |session: &Session| {
            self.begin(
                session,
                match sight {
                    Sight::OneMoment => ONE_MOMENT,
                    Sight::Latest => "ISOLATION LEVEL READ COMMITTED",
                },
            );
            session.defer(
                "SELECT set_config('synchronous_commit', 'on', true)
                 WHERE current_setting('synchronous_commit') = 'off'",
            );
            if in_doubt.is_none() {
                session.defer(&receipt);
            } else if session.run(&format!("{receipt} ON CONFLICT DO NOTHING"), &values![])? == 0 {
                // It took effect here. Another commit waits until a synchronous standby has it too.
                session
                    .defer(&format!("INSERT INTO receipts VALUES ({now_ms}, '{}')", generate_id()));
                return session.commit();
            } else if spans_servers {
                return Err(Error::Database(PARTLY_STORED.into()));
            }
            in_doubt = None;
            // One write in 256 clears the old receipts away.
            if token.starts_with("00") {
                let kept_ms =
                    self.patience.0.saturating_add(RECEIPT_MARGIN).as_millis().min(now_ms as u128);
                session.defer(&format!(
                    "DELETE FROM receipts WHERE started_ms < {now_ms} - {kept_ms}"
                ));
            }
            let (outcome, committed) = (work(session)?, session.commit());
            let may_have_effect = matches!(committed, Ok(()) | Err(Error::Connection(_)));
            spans_servers = session.spans_servers.get();
            in_doubt = (may_have_effect || spans_servers).then_some(outcome);
            committed
        };
        let committed = self.patiently(|| true, || self.pools.with(Role::Primary, &mut attempt));
        self.standbys.note_write();
        match (committed, in_doubt) {
            (Ok(()), outcome) => Ok(outcome.expect("only work that has ended is committed")),
            (Err(failure), Some(_)) => Err(Error::Unconfirmed(failure.into())),
            (Err(failure), None) => Err(failure),
        }
    }
}
