//! Takes measurements. Nothing here prints a result or writes a file.

pub mod bounds;
pub mod index;
pub mod load;
pub mod memory;
pub mod modes;
pub mod pass;
pub mod recall;
pub mod schedule;
pub mod stats;

use std::time::{Duration, Instant};

use anyhow::Result;
use rand::prelude::*;

use crate::terminal::progress;

pub fn ms(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1e3
}

/// The result of `work`, and the milliseconds that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), ms(started.elapsed()))
}

/// Samples every setup once in each of `repeats` rounds, in a new order each time, so that a
/// machine that drifts treats all of them alike. Returns each setup's samples, by round.
pub fn interleaved<S, T>(
    task: &str,
    setups: &[S],
    repeats: usize,
    mut sample: impl FnMut(&S) -> Result<T>,
) -> Result<Vec<Vec<T>>> {
    let bar = progress::bar(task, repeats * setups.len());
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let mut order: Vec<usize> = (0..setups.len()).collect();
    let mut samples: Vec<Vec<T>> = setups.iter().map(|_| Vec::new()).collect();
    for _ in 0..repeats {
        order.shuffle(&mut rng);
        for &index in &order {
            samples[index].push(sample(&setups[index])?);
            bar.inc(1);
        }
    }
    Ok(samples)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_round_samples_every_setup_once_and_the_order_changes() {
        let mut clock = 0..;
        let turns = interleaved("", &[(); 5], 8, |()| Ok(clock.next().unwrap())).unwrap();
        for turns in turns {
            assert!(turns.iter().map(|turn| turn / 5).eq(0..8));
            assert!(turns.iter().any(|turn| turn % 5 != turns[0] % 5));
        }
    }
}
