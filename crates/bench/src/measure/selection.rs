//! Times the selection of the best k from lists of scores.

use std::ops::Range;

use anyhow::{Result, ensure};
use memlane_core::plumbing::{Candidate, select_top_k, top_k_by_sorting};
use memlane_core::{ThreadPool, usable_cores};
use rand::prelude::*;

use super::noise::Noise;
use super::sample::{Sample, speedup, time_for_each};
use super::timed;
use super::turns::{Contender, Sampling, take_turns};
use crate::tables::TopKRow;

/// Lists come in such numbers that no branch predictor learns them, which would favour one thread,
/// as only its way through a list is always the same. They still fit in a large cache.
const SCORES_IN_ALL: usize = 3_000_000;

/// Lists of one length, with random scores.
pub struct Lists {
    scores: Vec<Vec<f32>>,
    /// The best of each list, found by sorting it.
    best: Vec<Vec<Candidate>>,
}

impl Lists {
    pub fn new(length: usize, largest_k: usize, seed: u64) -> Self {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
        let list = |_| Vec::from_iter((0..length).map(|_| rng.random::<f32>()));
        let scores = Vec::from_iter((0..SCORES_IN_ALL.div_ceil(length).min(1_000)).map(list));
        let best = scores.iter().map(|list| top_k_by_sorting(list, largest_k)).collect();
        Self { scores, best }
    }

    /// A row for each of `pools`, of which the first has one thread.
    pub fn measure(
        &self,
        k: usize,
        pools: &[ThreadPool],
        sampling: Sampling,
    ) -> Result<(Vec<TopKRow>, Noise)> {
        let pass_ms = timed(|| self.select(0..self.scores.len(), k, &pools[0])).1;
        let selectors = pools.iter().map(|pool| Selector { lists: self, k, pool, pass_ms });
        let (samples, noise) = take_turns("timing", &Vec::from_iter(selectors), sampling)?;
        let row = |(pool, own): (&ThreadPool, &Vec<Sample>)| {
            let (time, speedup) =
                (time_for_each(own, self.scores.len()), speedup(&samples[0], own));
            TopKRow {
                list_length: self.scores[0].len(),
                k,
                num_threads: pool.threads(),
                select_ms: time.value,
                select_low_ms: time.low,
                select_high_ms: time.high,
                speedup: speedup.value,
                speedup_low: speedup.low,
                speedup_high: speedup.high,
                efficiency: 100.0 * speedup.value / pool.threads() as f64,
                oversubscribed: pool.threads() > usable_cores(),
                run: None,
            }
        };
        Ok((pools.iter().zip(&samples).map(row).collect(), noise))
    }

    fn select(&self, lists: Range<usize>, k: usize, pool: &ThreadPool) -> Vec<Vec<Candidate>> {
        self.scores[lists].iter().map(|list| select_top_k(list, k, pool)).collect()
    }
}

struct Selector<'a> {
    lists: &'a Lists,
    k: usize,
    pool: &'a ThreadPool,
    pass_ms: f64,
}

impl Contender for Selector<'_> {
    fn pool(&self) -> Option<&ThreadPool> {
        Some(self.pool)
    }

    fn items(&self) -> usize {
        self.lists.scores.len()
    }

    fn pass_ms(&self) -> f64 {
        self.pass_ms
    }

    fn warm_up(&self, lists: Range<usize>) -> Result<()> {
        self.lists.select(lists, self.k, self.pool);
        Ok(())
    }

    fn run(&self, lists: Range<usize>, sample: &mut Sample) -> Result<()> {
        let (found, wall_ms) = timed(|| self.lists.select(lists.clone(), self.k, self.pool));
        sample.wall_ms += wall_ms;
        let mut pairs = found.iter().zip(&self.lists.best[lists]);
        ensure!(
            pairs.all(|(found, best)| *found == best[..self.k.min(best.len())]),
            "the top {} on {} threads differs from that of a sort, which is a bug",
            self.k,
            self.pool.threads()
        );
        Ok(())
    }
}
