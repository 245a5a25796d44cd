//! Puts what the rows show into sentences for someone who has not read the docs.
//!
//! A sentence calls one thing faster than another only if the ratio's whole interval says so.

mod comparison;
mod limits;
mod load;
mod modes;
mod pipeline;
mod settings;
mod top_k;

pub use comparison::{of_comparison, time_of};
pub use limits::of_limits;
pub use load::of_load;
pub use modes::{fits, of_builds, of_modes};
pub use pipeline::of_pipeline;
pub use settings::of_settings;
pub use top_k::of_top_k;

use crate::labels::interval;
use crate::measure::stats::Estimate;

/// What a run has to say.
#[derive(Default)]
pub struct Findings {
    /// Sentences that rest on times, which noise can spoil.
    pub of_times: Vec<String>,
    /// Sentences that hold however busy the machine was.
    pub others: Vec<String>,
}

impl Findings {
    pub fn of_times(of_times: Vec<String>) -> Self {
        Self { of_times, others: Vec::new() }
    }

    pub fn extend(&mut self, more: Self) {
        self.of_times.extend(more.of_times);
        self.others.extend(more.others);
    }
}

/// The ratio with its interval, like `1.48× as fast (95% CI 1.40-1.52)`.
fn times(ratio: Estimate, words: &str) -> String {
    format!("{:.2}× {words}{}", ratio.value, interval(ratio.low, ratio.high))
}

/// What something with this speedup does, to follow its name in a sentence.
pub fn pace(speedup: Estimate) -> String {
    if speedup.is_clearly_above_one() {
        format!("is {}", times(speedup, "as fast"))
    } else if speedup.is_clearly_below_one() {
        format!("is slower, at {}", times(speedup, "the speed"))
    } else {
        "makes no clear difference".into()
    }
}

/// The same for a ratio of times.
pub fn cost(slowdown: Estimate) -> String {
    match slowdown.is_clearly_above_one() || slowdown.is_clearly_below_one() {
        true => format!("takes {}", times(slowdown, "as long")),
        false => "takes no clearly different time".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_is_stated_only_if_its_whole_interval_shows_it() {
        let pace_of = |value, low, high| pace(Estimate::new(value, low, high));
        assert_eq!(pace_of(1.5, Some(1.4), Some(1.6)), "is 1.50× as fast (95% CI 1.40-1.60)");
        assert!(pace_of(0.8, Some(0.7), Some(0.9)).starts_with("is slower, at 0.80×"));
        for (value, low, high) in
            [(1.5, Some(0.9), Some(2.0)), (3.0, None, None), (1.004, Some(1.001), Some(1.01))]
        {
            assert_eq!(pace_of(value, low, high), "makes no clear difference");
        }
    }
}
