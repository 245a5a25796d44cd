//! Lets several setups share a machine whose speed changes from one moment to the next.
//!
//! A neighbour on the same core can slow it by half for a fraction of a second. So no setup runs
//! its pass in one go: the queries are cut into slices of a few milliseconds, and the setups take
//! turns at them. The slices come round in order, so a query recurs only after all the others.

use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use memlane_core::usable_cores;
use rand::prelude::*;

use super::noise::Noise;
use super::pass::{Runner, Sample};
use super::stats::median;
use super::steal::CpuTicks;
use super::{cores, ms};
use crate::terminal::progress;

/// The length of a turn: long enough that starting and ending a turn cost next to nothing.
const TURN_MS: f64 = 4.0;
/// With fewer queries in a slice, threads would idle noticeably while the last one ends.
const QUERIES_PER_THREAD: usize = 32;

/// How long to measure.
#[derive(Debug, Clone, Copy)]
pub struct Sampling {
    pub repeats: usize,
    /// About the least that a setup runs in each repeat.
    pub sample_time: Duration,
}

/// Each runner's sample of each repeat. All have equally many queries.
pub fn take_turns(
    task: &str,
    runners: &[Runner],
    sampling: Sampling,
) -> Result<(Vec<Vec<Sample>>, Noise)> {
    let ticks = CpuTicks::now();
    let queries = runners.first().map_or(0, |runner| runner.trial.expected.len());
    let threads =
        runners.iter().map(|runner| runner.threads).max().unwrap_or(1).min(usable_cores());
    let pass_ms = median(runners.iter().map(|runner| runner.trial.pass_ms)).max(TURN_MS / 1e3);
    let slices =
        slices(queries, ((pass_ms / TURN_MS) as usize).min(queries / QUERIES_PER_THREAD / threads));
    // A pass that is shorter than a turn is made several times in it.
    let runs = (TURN_MS / pass_ms).ceil() as usize;
    let laps = (ms(sampling.sample_time) / (runs as f64 * pass_ms)).round().max(1.0) as usize;

    let bar = progress::bar(task, sampling.repeats * laps * runners.len() * slices.len());
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let mut order: Vec<usize> = (0..runners.len()).collect();
    let mut samples: Vec<Vec<Sample>> = runners.iter().map(|_| Vec::new()).collect();
    let peers = cores::peers();
    let mut next_cores = vec![peers.iter().cycle(); runners.len()];
    for repeat in 0..sampling.repeats {
        samples.iter_mut().for_each(|own| own.push(Sample::new(laps * runs)));
        for _ in 0..laps {
            order.shuffle(&mut rng);
            for (place, slice) in lap(runners.len(), slices.len()) {
                let (runner, sample) = (&runners[order[place]], &mut samples[order[place]][repeat]);
                // Every setup moves, so that whatever moving costs, it favours none.
                if let Some(&core) = next_cores[order[place]].next() {
                    cores::move_to(core)?;
                }
                runner.warm_up_before(slices[slice].start)?;
                (0..runs).try_for_each(|_| runner.run(slices[slice].clone(), sample))?;
                bar.inc(1);
            }
        }
    }
    let fitting = runners.iter().zip(&samples).filter(|(runner, _)| runner.threads <= threads);
    let noise = Noise::of(fitting.map(|(_, own)| own), ticks);
    Ok((samples, noise))
}

fn slices(queries: usize, count: usize) -> Vec<Range<usize>> {
    let count = count.max(1);
    (0..count).map(|slice| slice * queries / count..(slice + 1) * queries / count).collect()
}

/// Who runs which slice when, so that each runs every slice once, at even intervals.
fn lap(runners: usize, slices: usize) -> impl Iterator<Item = (usize, usize)> {
    let offset = move |slice: usize| slice * runners.max(slices) / slices;
    (0..runners).flat_map(move |cycle| {
        (0..slices).map(move |slice| ((cycle + offset(slice)) % runners, slice))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_lap_everyone_runs_every_slice_once_and_the_slices_come_in_order() {
        for (runners, count) in [(1, 1), (1, 4), (27, 15), (6, 6), (4, 10), (12, 1)] {
            let mut turns: Vec<_> = lap(runners, count).collect();
            assert!(turns.iter().zip(0..).all(|(turn, time)| turn.1 == time % count));
            turns.sort_unstable();
            let all = (0..runners).flat_map(|runner| (0..count).map(move |slice| (runner, slice)));
            assert!(turns.into_iter().eq(all));
            assert!(slices(100, count).into_iter().flatten().eq(0..100));
        }
    }

    #[test]
    fn a_slow_spell_costs_every_runner_about_the_same() {
        let mut slow_turns = [0; 27];
        lap(27, 15).skip(100).take(135).for_each(|(runner, _)| slow_turns[runner] += 1);
        assert!(slow_turns.iter().all(|turns| (4..=6).contains(turns)), "{slow_turns:?}");
    }
}
