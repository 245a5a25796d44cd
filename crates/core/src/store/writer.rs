//! Publishes changes one at a time, and runs merges in the background.
//!
//! Searches only load the current state, so they never wait for anything here.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use arc_swap::ArcSwap;

use super::merge_policy::{MAX_WASTE, SegmentSummary, next_merge};
use crate::config::BuildContext;
use crate::error::{Error, Result};
use crate::parallel::{BuildThreads, lower_priority, usable_cores};
use crate::segment::{Segment, SegmentView};
use crate::snapshot::State;

/// The most merges that run at once. It is above one, so that small segments keep merging during a
/// long merge of large ones.
const MAX_MERGES: usize = 3;
/// With this many segments, writers wait for a merge.
const MAX_SEGMENTS: usize = 16;

#[derive(Default)]
struct Merges {
    /// The parts of each running merge.
    running: Vec<Vec<Arc<Segment>>>,
    /// Compactions waiting for the running merges, during which no other starts.
    waiting_compactions: usize,
}

impl Merges {
    fn includes(&self, segment: &Arc<Segment>) -> bool {
        self.running.iter().flatten().any(|part| Arc::ptr_eq(part, segment))
    }
}

pub(super) struct Writer {
    pub current: ArcSwap<State>,
    /// The running merges. Their mutex is also the lock that orders all changes.
    merges: Mutex<Merges>,
    merge_finished: Condvar,
    is_closed: AtomicBool,
}

type Lock<'a> = MutexGuard<'a, Merges>;

impl Writer {
    pub fn new(state: State) -> Arc<Self> {
        Arc::new(Self {
            current: ArcSwap::from_pointee(state),
            merges: Mutex::default(),
            merge_finished: Condvar::new(),
            is_closed: false.into(),
        })
    }

    fn lock(&self) -> Lock<'_> {
        self.merges.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while<'a>(&self, lock: Lock<'a>, busy: impl Fn(&Merges) -> bool) -> Lock<'a> {
        self.merge_finished
            .wait_while(lock, |merges| busy(merges))
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Applies `change` to a copy of the state and publishes that. A change that fails must do so
    /// before it stages anything.
    pub fn write<T, E>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut State) -> Result<T, E>,
    ) -> Result<T, E> {
        let is_behind = |merges: &Merges| {
            !merges.running.is_empty() && self.current.load().segments.len() >= MAX_SEGMENTS
        };
        let mut lock = self.wait_while(self.lock(), is_behind);
        let mut state = State::clone(&self.current.load());
        let outcome = change(&mut state)?;
        self.current.store(Arc::new(state));
        self.start_due_merges(&mut lock);
        Ok(outcome)
    }

    fn start_due_merges(self: &Arc<Self>, lock: &mut Lock) {
        let state = self.current.load();
        while lock.running.len() < MAX_MERGES
            && lock.waiting_compactions == 0
            && !state.config.defers_work
            && !self.is_closed.load(Relaxed)
        {
            let summary =
                |view: &SegmentView| SegmentSummary::of(view, lock.includes(&view.segment));
            let summaries: Vec<SegmentSummary> = state.segments.iter().map(summary).collect();
            let Some(range) = next_merge(&summaries) else { return };
            let parts = &state.segments[range];
            // Without a thread the store is only slower, and the next write tries again.
            if self
                .start_merge(lock, parts, parts[0].waste() <= MAX_WASTE, state.config.merge_threads)
                .is_err()
            {
                return;
            }
        }
    }

    fn start_merge(
        self: &Arc<Self>,
        lock: &mut Lock,
        parts: &[SegmentView],
        extend_graph: bool,
        threads: usize,
    ) -> Result<()> {
        // Each merge has a pool of its own, whose threads end with the merge: an idle store has
        // none.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        let pool = pool
            .thread_name(|_| "memlane-merge".into())
            .start_handler(|_| lower_priority())
            .build();
        let pool = pool.map_err(|error| Error::Threads(error.to_string()))?;
        lock.running.push(parts.iter().map(|part| part.segment.clone()).collect());
        let (writer, parts) = (self.clone(), parts.to_vec());
        pool.spawn(move || writer.merge(&parts, extend_graph));
        Ok(())
    }

    fn merge(self: &Arc<Self>, parts: &[SegmentView], extend_graph: bool) {
        let config = self.current.load().config.clone();
        let context =
            BuildContext { config: &config, threads: BuildThreads::Pool, progress: &|_| () };
        let merged = Segment::merge(parts, extend_graph, &context);

        let mut lock = self.lock();
        let mut state = State::clone(&self.current.load());
        state.replace(parts, merged);
        self.current.store(Arc::new(state));
        lock.running.retain(|running| !Arc::ptr_eq(&running[0], &parts[0].segment));
        self.start_due_merges(&mut lock);
        self.merge_finished.notify_all();
    }

    pub fn wait_for_merges(&self) {
        drop(self.wait_while(self.lock(), |merges| !merges.running.is_empty()));
    }

    /// Merges all segments into one with nothing dead in it, on all cores.
    pub fn compact(self: &Arc<Self>) -> Result<()> {
        let mut lock = self.lock();
        lock.waiting_compactions += 1;
        lock = self.wait_while(lock, |merges| !merges.running.is_empty());
        lock.waiting_compactions -= 1;
        let state = self.current.load_full();
        let parts = &state.segments[..];
        let Some(first) = parts.first() else { return Ok(()) };
        let is_clean = first.waste() == 0.0;
        if parts.len() > 1 || !is_clean || first.segment.lacks_graph(&state.config) {
            self.start_merge(&mut lock, parts, is_clean, usable_cores())?;
            drop(self.wait_while(lock, |merges| merges.includes(&first.segment)));
        }
        Ok(())
    }

    /// Lets the running merges finish, but no new one start.
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
    }
}
