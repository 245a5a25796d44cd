//! Which threads each level of parallelism gets.

use super::scope::Scope;
use crate::options::SearchOptions;
use crate::parallel::{ParallelMode, ThreadPool, Traffic, usable_cores};

/// `auto` forks a query over this many records if helpers are awake, which costs microseconds.
const RECORDS_WORTH_A_FORK: usize = 1_000;
/// `auto` forks a query over this many even if it must wake a helper, which costs ten times as
/// much.
const RECORDS_WORTH_A_WAKE: usize = 200_000;
/// BM25 is split from this many records on. Each piece repeats its set-up, which below that costs
/// more than half of the scoring saves.
pub const RECORDS_WORTH_SPLITTING: usize = 50_000;

/// The pool for each level within a query. A level that is off gets the pool of just the caller.
pub(super) struct Levels<'a> {
    pub branches: &'a ThreadPool,
    /// The pool for the pieces of the keyword branch.
    pub keywords: &'a ThreadPool,
    /// The pool for the pieces of the dense branch: its scans and its segments' graphs.
    pub vectors: &'a ThreadPool,
    /// The pool in which `auto` keeps track of the pauses between searches.
    watched: Option<&'a ThreadPool>,
}

impl Drop for Levels<'_> {
    fn drop(&mut self) {
        // The end is recorded too, or a slow search would count as a pause.
        self.watched.map(ThreadPool::record_search);
    }
}

fn pool_if(wanted: bool, options: &SearchOptions) -> &ThreadPool {
    match wanted {
        true => options.pool.as_ref().unwrap_or_else(|| ThreadPool::shared()),
        false => ThreadPool::caller_only(),
    }
}

pub(super) fn for_queries(options: &SearchOptions) -> &ThreadPool {
    use ParallelMode::*;
    pool_if(matches!(options.mode, FullParallel | Combined | Auto), options)
}

pub(super) fn within_query<'a>(options: &'a SearchOptions, scope: &Scope) -> Levels<'a> {
    use ParallelMode::*;
    let (records, mut watched) = (scope.count(), None);
    let (branches, data) = match options.mode {
        Sequential | FullParallel => (false, false),
        TaskParallel => (true, false),
        DataParallel => (false, true),
        Combined => {
            // Pieces that one thread searches in turn would only repeat their set-up.
            (true, pool_if(true, options).has_idle_helper())
        }
        Auto => {
            let pool = pool_if(records >= RECORDS_WORTH_A_FORK, options);
            // In a large batch no helper is idle, so only whole queries run at once.
            let could_fork = pool.has_idle_helper() && pool.threads() <= usable_cores();
            watched = could_fork.then_some(pool);
            let forks = could_fork
                && !pool.is_contended()
                && match pool.record_search() {
                    Traffic::Pause => records >= RECORDS_WORTH_A_WAKE || pool.has_awake_helper(),
                    Traffic::OneCaller => true,
                    // A helper would take its core from another caller.
                    Traffic::SeveralCallers => false,
                };
            (forks, forks && records >= RECORDS_WORTH_SPLITTING)
        }
    };
    Levels {
        branches: pool_if(branches, options),
        keywords: pool_if(data && records >= RECORDS_WORTH_SPLITTING, options),
        vectors: pool_if(data, options),
        watched,
    }
}
