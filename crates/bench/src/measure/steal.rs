//! The time that a virtual machine's host gave to its other guests.

/// Above this share, pauses that are not ours decide the tail percentiles.
const HARMFUL: f64 = 0.005;

/// Ticks since boot: stolen ones, and all. Only Linux tells.
#[derive(Clone, Copy)]
pub struct CpuTicks(Option<(f64, f64)>);

impl CpuTicks {
    pub fn now() -> Self {
        Self::parse(&std::fs::read_to_string("/proc/stat").unwrap_or_default())
    }

    fn parse(stat: &str) -> Self {
        let fields = stat.split_whitespace().skip(1).take(8);
        let ticks: Vec<f64> = fields.map_while(|ticks| ticks.parse().ok()).collect();
        Self(ticks.get(7).map(|&stolen| (stolen, ticks.iter().sum())))
    }

    /// The share of all the cores' time that was stolen after `earlier`.
    pub fn stolen_since(self, earlier: Self) -> Option<f64> {
        let ((stolen, all), (stolen_before, all_before)) = self.0.zip(earlier.0)?;
        (all > all_before).then(|| (stolen - stolen_before) / (all - all_before))
    }
}

/// The warning that a stolen share of the time of `what` deserves, if any.
pub fn warning(share: Option<f64>, what: &str) -> Option<String> {
    share.filter(|&share| share > HARMFUL).map(|share| {
        format!(
            "this virtual machine's host took away {:.1}% of the cores' time during {what}, which \
             inflates p95 and p99; run again when it is quieter, or on dedicated cores",
            100.0 * share
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_is_that_of_the_ticks_in_between() {
        let before = CpuTicks::parse("cpu  100 0 50 800 0 0 0 50 7 0\ncpu0 1 2");
        let after = CpuTicks::parse("cpu  180 0 60 900 0 0 0 60 9 0\ncpu0 1 2");
        assert_eq!(after.stolen_since(before), Some(0.05));
        assert_eq!(after.stolen_since(CpuTicks::parse("")), None);
        assert!(warning(Some(0.05), "a run").unwrap().contains("5.0%"));
        assert_eq!(warning(Some(0.001), "a run"), None);
    }
}
