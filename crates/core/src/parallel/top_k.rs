//! The best k over runs of windows: a top-k for each thread, merged as they go.
//!
//! Starting a run costs a seek in every list of postings, so each thread gets one long run, and a
//! thread that finishes early takes the far half of another's.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::pool::ThreadPool;
use crate::top_k::{Candidate, TopK};

/// A thread hands in its finds once it has this fraction of k, which keeps the lock quiet.
const HAND_IN_SHARE: usize = 4;
/// A shorter run would be finished before a second thread had sought its middle.
const WINDOWS_WORTH_SHARING: usize = 4;

/// Gives the next window to search, in rising order. It may also raise the floor of the top-k.
pub(crate) type NextWindow<'a> = &'a mut dyn FnMut(&mut TopK) -> Option<usize>;

/// Lets `search` add each piece's windows to `best`. It may stop once the rest cannot enter.
pub(crate) fn best_of<P: Sync>(
    pool: &ThreadPool,
    pieces: &[(P, Range<usize>)],
    mut best: TopK,
    search: impl Fn(&P, NextWindow, &mut TopK) + Sync,
) -> TopK {
    if pool.threads() == 1 || pieces.len() == 1 {
        for (piece, mut windows) in pieces.iter().map(|(piece, run)| (piece, run.clone())) {
            search(piece, &mut |_| windows.next(), &mut best);
        }
        return best;
    }
    let (k, merged) = (best.k(), Merged::new(best));
    let runs: Vec<Run> = pieces.iter().map(|(_, windows)| Run::new(windows.clone())).collect();
    let started = AtomicUsize::new(0);
    pool.for_each_long(pieces.len(), |index, recruit| {
        started.fetch_add(1, Relaxed);
        let mut local = TopK::new(k);
        let mut search_run = |index: usize, next: &mut dyn FnMut() -> Option<usize>| {
            let mut next_window = |local: &mut TopK| {
                recruit();
                merged.trade(local);
                next()
            };
            search(&pieces[index].0, &mut next_window, &mut local);
        };
        search_run(index, &mut || runs[index].take_first());
        runs[index].clear();
        while started.load(Relaxed) == runs.len()
            && let Some(longest) = (0..runs.len()).max_by_key(|&index| runs[index].len())
            && let Some(mut windows) = runs[longest].take_far_half()
        {
            search_run(longest, &mut || windows.next());
        }
        merged.hand_in(&mut local);
    });
    merged.best.0.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a value that one thread writes off the cache lines that others read.
#[repr(align(128))]
struct CachePadded<T>(T);

/// All threads' finds so far. With its floor, threads prune as well as a single pass would.
struct Merged {
    best: CachePadded<Mutex<TopK>>,
    floor: CachePadded<AtomicU64>,
}

impl Merged {
    fn new(best: TopK) -> Self {
        Self { floor: CachePadded(best.floor().0.into()), best: CachePadded(best.into()) }
    }

    /// Hands in what a thread has found, if that is worth the lock, and raises its floor.
    fn trade(&self, local: &mut TopK) {
        // Waiting could put this thread to sleep, and after the next window will do as well.
        if local.len() >= local.k().div_ceil(HAND_IN_SHARE)
            && let Ok(mut best) = self.best.0.try_lock()
        {
            best.take_from(local);
            if best.floor().0 > self.floor.0.load(Relaxed) {
                self.floor.0.store(best.floor().0, Relaxed);
            }
        }
        local.raise_floor(Candidate(self.floor.0.load(Relaxed)));
    }

    fn hand_in(&self, local: &mut TopK) {
        if local.len() > 0 {
            self.best.0.lock().unwrap_or_else(PoisonError::into_inner).take_from(local);
        }
    }
}

/// The windows of a piece that no thread has taken: a start and an end in one word.
struct Run(CachePadded<AtomicU64>);

fn pack(windows: Range<usize>) -> u64 {
    (windows.start as u64) << 32 | windows.end as u64
}

fn unpack(word: u64) -> Range<usize> {
    (word >> 32) as usize..word as u32 as usize
}

impl Run {
    fn new(windows: Range<usize>) -> Self {
        Self(CachePadded(pack(windows).into()))
    }

    fn len(&self) -> usize {
        unpack(self.0.0.load(Relaxed)).len()
    }

    fn clear(&self) {
        self.0.0.store(0, Relaxed);
    }

    /// Leaves what `keep` makes of the windows, if anything, and returns them as they were.
    fn shorten(&self, keep: impl Fn(Range<usize>) -> Option<Range<usize>>) -> Option<Range<usize>> {
        self.0
            .0
            .fetch_update(Relaxed, Relaxed, |word| keep(unpack(word)).map(pack))
            .ok()
            .map(unpack)
    }

    fn take_first(&self) -> Option<usize> {
        self.shorten(|mut windows| windows.next().map(|_| windows))?.next()
    }

    fn take_far_half(&self) -> Option<Range<usize>> {
        // The owner keeps a little more, as it has no seek to make.
        let middle = |windows: &Range<usize>| windows.start + windows.len() / 2 + 1;
        let near_half = |windows: Range<usize>| {
            (windows.len() >= WINDOWS_WORTH_SHARING).then(|| windows.start..middle(&windows))
        };
        self.shorten(near_half).map(|windows| middle(&windows)..windows.end)
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::ids::Position;

    #[test]
    fn uneven_runs_on_any_pool_give_the_best_k_and_visit_each_window_once() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
        for threads in [1, 2, 5] {
            let pool = ThreadPool::new(threads).unwrap();
            for _ in 0..300 {
                let scores: Vec<f32> = (0..400).map(|_| rng.random_range(0..50) as f32).collect();
                let candidate =
                    |window: usize| Candidate::new(scores[window], Position(window as u32));
                let (k, cut) = (rng.random_range(1..30), rng.random_range(2..399));
                let visits: Vec<AtomicUsize> = scores.iter().map(|_| 0.into()).collect();
                let pieces = [((), 0..1), ((), 1..cut), ((), cut..400)];
                let best = best_of(&pool, &pieces, TopK::new(k), |(), next_window, best| {
                    while let Some(window) = next_window(best) {
                        visits[window].fetch_add(1, Relaxed);
                        best.push(candidate(window));
                    }
                });
                let mut expected: Vec<Candidate> = (0..400).map(candidate).collect();
                expected.sort_by(|a, b| b.cmp(a));
                assert_eq!(best.into_sorted(), expected[..k]);
                assert!(visits.iter().all(|count| count.load(Relaxed) == 1));
            }
        }
    }
}
