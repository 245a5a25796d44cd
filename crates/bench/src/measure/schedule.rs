//! Requests on a fixed schedule, each timed from when it was due.
//!
//! A harness that waits for one answer before it asks again would count a long stall as one slow
//! request. Here every request that the stall held up counts as slow.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Sleeping overshoots by about this much, which would count against every request.
const SLEEP_MARGIN: Duration = Duration::from_micros(120);

/// Time since the start of a run.
pub trait Clock {
    fn now(&self) -> Duration;
    fn wait_until(&self, due: Duration);
}

impl Clock for Instant {
    fn now(&self) -> Duration {
        self.elapsed()
    }

    fn wait_until(&self, due: Duration) {
        std::thread::sleep(due.saturating_sub(self.now() + SLEEP_MARGIN));
        while self.now() < due {
            std::hint::spin_loop();
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    pub per_second: f64,
    pub duration: Duration,
    /// The threads that take turns at the requests.
    pub threads: usize,
}

#[derive(Debug, Default)]
pub struct Served {
    /// The latency of every request. One that was never sent has waited until the run gave up.
    pub latencies_ms: Vec<f64>,
    /// The numbers of those that were answered.
    pub answered: Vec<usize>,
    pub finished: Duration,
}

impl Served {
    pub fn merge(mut self, other: Self) -> Self {
        self.latencies_ms.extend(other.latencies_ms);
        self.answered.extend(other.answered);
        Self { finished: self.finished.max(other.finished), ..self }
    }
}

impl Schedule {
    pub fn requests(&self) -> usize {
        (self.per_second * self.duration.as_secs_f64()).ceil() as usize
    }

    /// Sends one thread's share of the requests. `request` is timed, and `afterwards` is not.
    pub fn serve<T>(
        &self,
        thread: usize,
        clock: &impl Clock,
        mut request: impl FnMut(usize) -> Result<T>,
        mut afterwards: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<Served> {
        // A store that cannot keep up must not hold the run for ever.
        let give_up = self.duration.mul_f64(1.25) + Duration::from_secs(1);
        let mut served = Served::default();
        for number in (thread..self.requests()).step_by(self.threads) {
            let due = Duration::from_secs_f64(number as f64 / self.per_second);
            clock.wait_until(due);
            let answer = (clock.now() < give_up).then(|| request(number)).transpose()?;
            served.finished = clock.now();
            served.latencies_ms.push(super::ms(served.finished - due));
            if let Some(answer) = answer {
                served.answered.push(number);
                afterwards(number, answer)?;
            }
        }
        Ok(served)
    }

    pub fn achieved_rate(&self, served: &Served) -> f64 {
        served.answered.len() as f64 / served.finished.max(self.duration).as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    impl Clock for Cell<Duration> {
        fn now(&self) -> Duration {
            self.get()
        }

        fn wait_until(&self, due: Duration) {
            self.set(self.get().max(due));
        }
    }

    const ONE_SECOND: Schedule =
        Schedule { per_second: 100.0, duration: Duration::from_secs(1), threads: 1 };

    fn serve(cost_ms: impl Fn(usize) -> u64) -> Served {
        let clock = Cell::new(Duration::ZERO);
        let request = |number| {
            clock.set(clock.get() + Duration::from_millis(cost_ms(number)));
            Ok(())
        };
        ONE_SECOND.serve(0, &clock, request, |_, ()| Ok(())).unwrap()
    }

    #[test]
    fn a_stall_counts_against_every_request_that_it_held_up() {
        let served = serve(|number| if number == 50 { 42 } else { 2 });
        let latencies: Vec<f64> = served.latencies_ms[49..57].iter().map(|ms| ms.round()).collect();
        assert_eq!(latencies, [2.0, 42.0, 34.0, 26.0, 18.0, 10.0, 2.0, 2.0]);
        assert_eq!(ONE_SECOND.achieved_rate(&served), 100.0);
    }

    #[test]
    fn overload_shows_as_a_lower_rate_and_drops_no_latency() {
        let served = serve(|_| 50);
        assert_eq!((served.answered.len(), served.latencies_ms.len()), (45, 100));
        assert_eq!(ONE_SECOND.achieved_rate(&served), 20.0);
        assert!(served.latencies_ms[45..].iter().all(|&ms| ms > 1_250.0));
    }
}
