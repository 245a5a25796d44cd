//! How far a measurement can be trusted.

use super::pass::{Sample, pass_times};
use super::stats::{Sorted, median};
use super::steal::{self, CpuTicks};

/// Above this spread between repeats, differences of a few percent mean nothing.
const NOISY: f64 = 0.10;

#[derive(Debug, Clone, Copy)]
pub struct Noise {
    /// The typical interquartile range of a setup's time against the first setup's, as a share of
    /// its median.
    pub spread: f64,
    pub stolen: Option<f64>,
}

impl Noise {
    /// The noise in the setups' samples, which were taken from `start` on.
    pub fn of<'a>(mut samples: impl Iterator<Item = &'a Vec<Sample>>, start: CpuTicks) -> Self {
        let first = samples.next().map_or(Vec::new(), |first| pass_times(first));
        let spread = |own: &Vec<Sample>| {
            Sorted::new(first.iter().zip(pass_times(own)).map(|(first, own)| first / own)).spread()
        };
        Self { spread: median(samples.map(spread)), stolen: CpuTicks::now().stolen_since(start) }
    }

    /// The warning that the timing of `what` deserves, if any.
    pub fn warning(self, what: &str) -> Option<String> {
        let scatter = || {
            format!(
                "during {what}, ratios of times differ by {:.0}% between repeats, so something else \
                 is using these cores or their clock varies; close other programs, or raise --repeats",
                100.0 * self.spread
            )
        };
        steal::warning(self.stolen, what).or_else(|| (self.spread > NOISY).then(scatter))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_names_the_likelier_cause() {
        let warning = |spread, stolen| Noise { spread, stolen }.warning("a run");
        assert_eq!(warning(0.05, Some(0.001)), None);
        assert!(warning(0.2, None).unwrap().contains("differ by 20%"));
        assert!(warning(0.2, Some(0.1)).unwrap().contains("host"));
    }
}
