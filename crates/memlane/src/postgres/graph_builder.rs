//! Builds graphs in the background, so that no write waits for one.

use std::collections::{BTreeSet, HashMap};
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::client::Server;
use super::graphs::{self, Turn};
use crate::error::{Error, Result};
use crate::interruption;
use crate::locking::guard;

/// A write of this many records is taken for one of a series.
const LARGE_WRITE: usize = 100;
/// A graph waits for such a series to pause this long, but at most for [`LONGEST_SERIES`].
const PAUSE: Duration = Duration::from_secs(3);
const LONGEST_SERIES: Duration = Duration::from_secs(600);
/// How long a client leaves a graph alone that it could not build.
const REST: Duration = Duration::from_secs(60);
const ANNOUNCE_AFTER: Duration = Duration::from_secs(10);

struct Job {
    names: BTreeSet<String>,
    thread: JoinHandle<Result<()>>,
}

#[derive(Default)]
struct State {
    /// The collections whose graphs wait for the end of an import.
    put_off: BTreeSet<String>,
    last_tried: HashMap<String, Instant>,
    jobs: Vec<Job>,
}

#[derive(Default)]
pub(super) struct Builder {
    state: Mutex<State>,
    last_large_write: Arc<Mutex<Option<Instant>>>,
}

fn warn(cause: &Error) {
    log::warn!("searches compare every vector until `memlane check` has built the graph: {cause}");
}

impl Builder {
    fn spawn(&self, server: &Arc<Server>, names: BTreeSet<String>, turn: Turn) -> Option<Job> {
        let (server, own, last_large_write) =
            (server.clone(), names.clone(), self.last_large_write.clone());
        let work = move || {
            let started = Instant::now();
            let is_loading = || guard(&last_large_write).is_some_and(|at| at.elapsed() < PAUSE);
            while is_loading() && started.elapsed() < LONGEST_SERIES {
                thread::sleep(Duration::from_millis(20));
            }
            own.iter()
                .try_for_each(|name| graphs::build(&server, name, turn).map(drop))
                .inspect_err(warn)
        };
        let thread = thread::Builder::new().name("memlane-graph".into()).spawn(work);
        let thread = thread.map_err(|cause| warn(&Error::Database(cause.into()))).ok()?;
        Some(Job { names, thread })
    }

    /// Starts on a collection's graph, unless this client is at it or has just tried.
    ///
    /// A small write may be all that its process does, so it leaves the graph to a later one if the
    /// server is busy with another.
    pub fn after_write(&self, server: &Arc<Server>, name: &str, records: usize) {
        let (mut state, is_large) = (guard(&self.state), records >= LARGE_WRITE);
        if is_large {
            *guard(&self.last_large_write) = Some(Instant::now());
        }
        // Their failures have been logged.
        state.jobs.retain(|job| !job.thread.is_finished());
        state.last_tried.retain(|_, at| at.elapsed() < REST);
        let is_resting = !is_large && state.last_tried.contains_key(name);
        if !is_resting && !state.jobs.iter().any(|job| job.names.contains(name)) {
            state.last_tried.insert(name.into(), Instant::now());
            let turn = if is_large { Turn::Awaited } else { Turn::IfFree };
            state.jobs.extend(self.spawn(server, [name.into()].into(), turn));
        }
    }

    pub fn put_off(&self, name: &str) {
        guard(&self.state).put_off.insert(name.into());
    }

    pub fn start_those_put_off(&self, server: &Arc<Server>) {
        let mut state = guard(&self.state);
        let names = std::mem::take(&mut state.put_off);
        if !names.is_empty() {
            state.jobs.extend(self.spawn(server, names, Turn::Awaited));
        }
    }

    /// Waits for the jobs, and says how they fared. The server finishes a build that outlasts `patience`.
    pub fn finish(&self, patience: Duration) -> Result<()> {
        *guard(&self.last_large_write) = None;
        let (started, mut is_announced) = (Instant::now(), false);
        while !guard(&self.state).jobs.iter().all(|job| job.thread.is_finished()) {
            if started.elapsed() > patience {
                log::warn!(
                    "a graph is still being built, so searches are slower for now; `memlane check` waits for it"
                );
                break;
            }
            if !is_announced && started.elapsed() > ANNOUNCE_AFTER {
                log::warn!(
                    "the records are stored; waiting for the database to build their graph, which it begins once its older transactions have ended"
                );
                is_announced = true;
            }
            interruption::check()?;
            thread::sleep(Duration::from_millis(10));
        }
        let ended =
            Vec::from_iter(guard(&self.state).jobs.extract_if(.., |job| job.thread.is_finished()));
        ended
            .into_iter()
            .try_for_each(|job| job.thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
