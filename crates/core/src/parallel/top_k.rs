//! The best k over runs of windows: a top-k for each thread, merged at the end.
//!
//! Starting a run costs a seek in every list of postings, so each thread gets one long run, and a
//! thread that finishes early takes the far half of another's.
//!
//! Threads exchange no candidates while they search, only bounds. If each of `p` threads holds
//! `k / p` candidates above some score, nothing below it can be among the best k. A thread
//! finds such a bound whenever its buffer fills. BM25 counts its scores and so has one after every
//! window. It then prunes about as well as in a single pass.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::pool::ThreadPool;
use crate::top_k::{Candidate, TopK};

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
    if pool.threads() == 1 || pieces.len() < 2 {
        for (piece, mut windows) in pieces.iter().map(|(piece, run)| (piece, run.clone())) {
            search(piece, &mut |_| windows.next(), &mut best);
        }
        return best;
    }
    best.tighten();
    let (k, floor) = (best.k(), best.floor());
    let bounds = Vec::from_iter((0..pool.threads().min(pieces.len())).map(|_| Bounds::default()));
    let runs: Vec<Run> = pieces.iter().map(|(_, windows)| Run::new(windows.clone())).collect();
    let (next_piece, merged) = (AtomicUsize::new(bounds.len()), Mutex::new(best));
    pool.for_each_long(bounds.len(), |lane, recruit| {
        bounds[lane].has_begun.store(true, Relaxed);
        let mut local = TopK::for_one_of(bounds.len(), k);
        local.raise_floor(floor);
        let mut search_run = |index: usize, next: &mut dyn FnMut() -> Option<usize>| {
            let mut next_window = |local: &mut TopK| {
                recruit();
                exchange(&bounds, lane, local);
                next()
            };
            search(&pieces[index].0, &mut next_window, &mut local);
        };
        let mut piece = lane;
        while let Some(run) = runs.get(piece) {
            search_run(piece, &mut || run.take_first());
            run.clear();
            piece = next_piece.fetch_add(1, Relaxed);
        }
        // A run that nobody has begun is left whole for the next lane, which this thread may take.
        while bounds.iter().all(|lane| lane.has_begun.load(Relaxed))
            && let Some(longest) = (0..runs.len()).max_by_key(|&index| runs[index].len())
            && let Some(mut windows) = runs[longest].take_far_half()
        {
            search_run(longest, &mut || windows.next());
        }
        // The merge is serial, so each thread first lets go of all that it can.
        local.drop_below_floor();
        local.find_share_floor();
        exchange(&bounds, lane, &mut local);
        local.drop_below_floor();
        merged.lock().unwrap_or_else(PoisonError::into_inner).take_from(&mut local);
    });
    merged.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a value that one thread writes off the cache lines that others read.
#[repr(align(128))]
struct CachePadded<T>(T);

/// What one thread tells the others of its finds.
#[derive(Default)]
#[repr(align(128))]
struct Bounds {
    has_begun: AtomicBool,
    /// The thread holds its share of k at or above this.
    of_share: AtomicU64,
    /// Some k candidates are at or above this, which matters when one thread finds all the best.
    of_k: AtomicU64,
}

/// Publishes the bounds of the thread in `lane`, and raises its floor by everyone's.
fn exchange(bounds: &[Bounds], lane: usize, local: &mut TopK) {
    let of_k = bounds.iter().map(|own| own.of_k.load(Relaxed)).max().unwrap_or_default();
    // A store would take the cache line from the other threads, even if it changed nothing.
    if local.share_floor().0 > bounds[lane].of_share.load(Relaxed) {
        bounds[lane].of_share.store(local.share_floor().0, Relaxed);
    }
    let of_shares = bounds.iter().map(|own| own.of_share.load(Relaxed)).min().unwrap_or_default();
    if local.floor().0 > of_k.max(of_shares) {
        bounds[lane].of_k.store(local.floor().0, Relaxed);
    }
    local.raise_floor(Candidate(of_k.max(of_shares)));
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
                    let mut seen = Vec::new();
                    while let Some(window) = next_window(best) {
                        visits[window].fetch_add(1, Relaxed);
                        best.push(candidate(window));
                        seen.push(scores[window]);
                        seen.sort_by(|a, b| b.total_cmp(a));
                        if let Some(&score) = seen.get(best.share() - 1) {
                            best.share_reaches(Candidate::last_with(score));
                        }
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
