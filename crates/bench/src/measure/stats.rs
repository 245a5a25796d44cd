//! Medians, percentiles and confidence intervals. Of no values, each is NaN.

use rand::prelude::*;

const RESAMPLES: usize = 2_000;

/// Values in rising order.
pub struct Sorted(Vec<f64>);

impl Sorted {
    pub fn new(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_unstable_by(f64::total_cmp);
        Self(values)
    }

    /// Interpolates between the two nearest values.
    pub fn percentile(&self, percent: f64) -> f64 {
        let Some(last) = self.0.len().checked_sub(1) else { return f64::NAN };
        let at = last as f64 * percent / 100.0;
        let (below, above) = (self.0[at.floor() as usize], self.0[at.ceil() as usize]);
        below + (above - below) * at.fract()
    }

    /// p50, p95 and p99.
    pub fn usual_percentiles(&self) -> [f64; 3] {
        [50.0, 95.0, 99.0].map(|percent| self.percentile(percent))
    }

    /// The interquartile range as a share of the median.
    pub fn spread(&self) -> f64 {
        (self.percentile(75.0) - self.percentile(25.0)) / self.percentile(50.0)
    }
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    Sorted::new(values).percentile(50.0)
}

/// An estimate with the ends of its 95% confidence interval, which one sample does not give.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

/// The mean, with 1.96 standard errors to either side.
pub fn mean(values: &[f64]) -> Estimate {
    let count = values.len() as f64;
    let value = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|x| (x - value).powi(2)).sum::<f64>() / (count - 1.0);
    let margin = (count > 1.0).then(|| 1.96 * (variance / count).sqrt());
    Estimate { value, low: margin.map(|m| value - m), high: margin.map(|m| value + m) }
}

/// The median of `above` over that of `below`. Their samples are paired by round, and the
/// bootstrap redraws whole rounds, so a slow spell that hit both does not widen the interval.
pub fn ratio_of_medians(above: &[f64], below: &[f64]) -> Estimate {
    let ratio = |rounds: &[usize]| {
        median(rounds.iter().map(|&round| above[round]))
            / median(rounds.iter().map(|&round| below[round]))
    };
    let count = above.len().min(below.len());
    let value = ratio(&Vec::from_iter(0..count));
    if count < 2 {
        return Estimate { value, low: None, high: None };
    }
    let mut rng = rand_pcg::Pcg64::seed_from_u64(0);
    let redrawn = |_| ratio(&Vec::from_iter((0..count).map(|_| rng.random_range(0..count))));
    let ratios = Sorted::new((0..RESAMPLES).map(redrawn));
    let (low, high) = (ratios.percentile(2.5).min(value), ratios.percentile(97.5).max(value));
    Estimate { value, low: Some(low), high: Some(high) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_interpolate() {
        assert_eq!(
            Sorted::new((0..=200).rev().map(f64::from)).usual_percentiles(),
            [100., 190., 198.]
        );
        assert_eq!(median([4.0, 1.0, 100.0, 2.0]), 3.0);
        assert!(median([]).is_nan());
    }

    #[test]
    fn a_mean_has_an_interval_of_1_96_standard_errors() {
        assert_eq!(
            mean(&[1.0, 3.0]),
            Estimate { value: 2.0, low: Some(2.0 - 1.96), high: Some(3.96) }
        );
        assert_eq!(mean(&[1.0]).low, None);
    }

    #[test]
    fn drift_that_hits_both_sides_leaves_the_interval_narrow() {
        let slow = [10.0, 30.0, 12.0, 50.0, 20.0];
        let estimate = ratio_of_medians(&slow, &slow.map(|ms| ms / 2.0));
        assert_eq!(estimate, Estimate { value: 2.0, low: Some(2.0), high: Some(2.0) });
    }

    #[test]
    fn the_interval_covers_the_true_ratio_about_19_times_in_20() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        let covers = |_: &usize| {
            let mut noisy = |ms: f64| [0; 9].map(|_| ms * rng.random_range(0.8..1.2));
            let estimate = ratio_of_medians(&noisy(3.0), &noisy(2.0));
            (estimate.low.unwrap()..=estimate.high.unwrap()).contains(&1.5)
        };
        let covered = (0..300).filter(covers).count();
        assert!((270..298).contains(&covered), "{covered} of 300");
    }
}
