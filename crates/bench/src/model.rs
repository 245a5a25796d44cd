//! What each level of parallelism could gain at best, from the sequential stage timings.

use crate::tables::SweepRow;

/// Records in one BM25 window, the smallest piece that `data_parallel` hands to a thread.
const WINDOW: usize = 4096;

/// The sequential cost of a query, and what it costs to hand work to another thread.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Workload {
    /// Records searched.
    pub corpus_size: usize,
    /// Queries in one pass.
    pub num_queries: usize,
    /// The keyword branch.
    pub sparse_ms: f64,
    /// The dense branch.
    pub dense_ms: f64,
    /// All the rest: preparing the query, fusion and copying out the hits.
    pub serial_ms: f64,
    /// One fork and join between two threads.
    pub fork_join_ms: f64,
}

impl Workload {
    /// From the sequential row.
    pub fn of(row: &SweepRow) -> Self {
        Self {
            corpus_size: row.corpus_size,
            num_queries: row.num_queries,
            sparse_ms: row.avg_sparse_ms,
            dense_ms: row.avg_dense_ms,
            serial_ms: (row.avg_latency_ms - row.avg_sparse_ms - row.avg_dense_ms).max(0.0),
            fork_join_ms: row.fork_join_ms.unwrap_or(0.0),
        }
    }

    /// The speedup of `mode` on `cores` cores if nothing but Amdahl's law and forking held it back.
    pub fn speedup_limit(&self, mode: &str, cores: usize) -> Option<f64> {
        let query_ms = self.sparse_ms + self.dense_ms + self.serial_ms;
        let overhead_ms = if cores > 1 { self.fork_join_ms } else { 0.0 };
        let parallel_ms = match mode {
            "sequential" => query_ms,
            "task_parallel" if cores == 1 => query_ms,
            "task_parallel" => self.sparse_ms.max(self.dense_ms) + self.serial_ms + overhead_ms,
            "data_parallel" if self.corpus_size <= WINDOW => query_ms,
            "data_parallel" => {
                let pieces = cores.min(self.corpus_size.div_ceil(WINDOW));
                self.sparse_ms / pieces as f64 + self.dense_ms + self.serial_ms + overhead_ms
            }
            "full_parallel" | "combined" | "auto" => {
                let rounds = self.num_queries.div_ceil(cores) as f64;
                (rounds * query_ms + overhead_ms) / self.num_queries as f64
            }
            _ => return None,
        };
        Some(query_ms / parallel_ms).filter(|limit| limit.is_finite())
    }
}

/// The Karp-Flatt metric: the serial fraction that would explain `speedup` on `threads` threads.
pub fn karp_flatt(speedup: f64, threads: usize) -> Option<f64> {
    let share = 1.0 / threads as f64;
    (threads > 1).then(|| (1.0 / speedup - share) / (1.0 - share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_is_limited_by_what_it_leaves_serial() {
        let workload = Workload {
            corpus_size: 4 * WINDOW,
            num_queries: 6,
            sparse_ms: 8.0,
            dense_ms: 3.0,
            serial_ms: 1.0,
            fork_join_ms: 1.0,
        };
        let limits = |mode| [1, 2, 64].map(|cores| workload.speedup_limit(mode, cores).unwrap());
        assert_eq!(limits("task_parallel"), [1.0, 12.0 / 10.0, 12.0 / 10.0]);
        assert_eq!(limits("data_parallel"), [1.0, 12.0 / 9.0, 12.0 / 7.0]);
        assert_eq!(limits("full_parallel"), [1.0, 12.0 / (37.0 / 6.0), 12.0 / (13.0 / 6.0)]);
    }

    #[test]
    fn karp_flatt_recovers_the_serial_fraction() {
        assert!((karp_flatt(1.0 / (0.2 + 0.8 / 4.0), 4).unwrap() - 0.2).abs() < 1e-12);
        assert_eq!(karp_flatt(1.0, 1), None);
    }
}
