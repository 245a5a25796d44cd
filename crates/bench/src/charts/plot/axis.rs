//! The range and the ticks of an axis.

use crate::labels;

/// Values beyond these are drawn at the edge, which keeps the arithmetic of ticks finite.
const LARGEST: f64 = 1e30;
const SMALLEST: f64 = 1e-30;

/// Values that span more than this factor are hard to read on a linear axis.
const WIDE_SPAN: f64 = 12.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// A measured quantity.
    Measure,
    /// The settings that were tried. A marker can move aside a little and not mislead.
    Settings,
    /// The names of rows of bars.
    Names,
}

#[derive(Clone)]
pub struct Axis {
    pub(super) title: String,
    pub(super) kind: Kind,
    pub(super) ticks: Vec<(f64, String)>,
    ends: [f64; 2],
    logarithmic: bool,
}

impl Axis {
    /// A linear axis that covers `values` and ends on round numbers.
    pub fn linear(title: &str, values: &[f64]) -> Self {
        let [low, high] = extent(values);
        let high = if high - low > SMALLEST { high } else { low + low.abs().max(1.0) };
        let rough_step = (high - low) / 7.0;
        let decade = 10f64.powi(rough_step.log10().floor() as i32);
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * decade);
        let step = steps.into_iter().find(|&step| step >= rough_step).unwrap_or(10.0 * decade);
        let (first, last) = ((low / step + 1e-9).floor(), (high / step - 1e-9).ceil());
        let label = |value: f64| match (-step.log10() - 1e-9).ceil() as usize {
            decimals @ 1..=6 if value != 0.0 && value.abs() < 1e3 => format!("{value:.decimals$}"),
            _ => labels::short(value),
        };
        let ticks = (0..=((last - first) as usize).max(1)).map(|i| (first + i as f64) * step);
        Self::from_ticks(title, ticks.map(|value| (value, label(value))).collect(), false)
    }

    pub fn from_zero(title: &str, values: &[f64]) -> Self {
        Self::linear(title, &[values, &[0.0]].concat())
    }

    /// A logarithmic axis, or a linear one if a value has no logarithm.
    pub fn log(title: &str, values: &[f64]) -> Self {
        let [low, high] = extent(values);
        match high / low {
            ..5.0 => Self::in_each_decade(title, values, &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0]),
            ..1500.0 => Self::in_each_decade(title, values, &[1.0, 2.0, 5.0]),
            _ => Self::decades(title, values),
        }
    }

    /// Like `log`, with ticks at the powers of ten only.
    pub fn decades(title: &str, values: &[f64]) -> Self {
        Self::in_each_decade(title, values, &[1.0])
    }

    /// A logarithmic axis with ticks at the powers of two.
    pub fn doubling(title: &str, values: &[f64]) -> Self {
        let [low, high] = extent(values);
        if low < 0.1 || high > 512.0 {
            return Self::log(title, values);
        }
        let ladder: Vec<f64> = (-5..=10).map(|exponent| 2f64.powi(exponent)).collect();
        Self::on_ladder(title, [low, high], &ladder)
    }

    /// Linear from zero, unless that would flatten the smaller values.
    pub fn fitting(title: &str, values: &[f64]) -> Self {
        let [low, high] = extent(values);
        if high > low * WIDE_SPAN {
            Self::log(title, values)
        } else {
            Self::from_zero(title, values)
        }
    }

    /// An axis with a tick at each setting that was tried, logarithmic if it can be.
    pub fn settings(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.into_iter().map(|v| v.clamp(-LARGEST, LARGEST)).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let logarithmic = values.iter().all(|&value| value >= SMALLEST);
        let ticks = values.into_iter().map(|value| (value, labels::short(value))).collect();
        Self::from_ticks(title, ticks, logarithmic).of_settings()
    }

    /// Names at 0, 1, 2 and so on, from the top down.
    pub fn names(names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = names.into_iter().zip(0..).map(|(name, i)| (i.into(), name)).collect();
        let ends = [ticks.len() as f64 - 0.5, -0.5];
        Self { ends, kind: Kind::Names, ..Self::from_ticks("", ticks, false) }
    }

    /// Lets markers move aside along this axis where they would hide each other.
    pub fn of_settings(self) -> Self {
        Self { kind: Kind::Settings, ..self }
    }

    /// Writes `unit` after each tick.
    pub fn with_unit(mut self, unit: &str) -> Self {
        self.ticks.iter_mut().for_each(|(_, label)| label.push_str(unit));
        self
    }

    /// Ends the axis at `end` rather than at the next round number.
    pub fn up_to(mut self, end: f64) -> Self {
        if end > self.ends[0] && end < self.ends[1] {
            self.ends[1] = end;
        }
        self.with_own_ticks()
    }

    pub(super) fn full_title(&self) -> String {
        if !self.logarithmic || self.kind != Kind::Measure {
            return self.title.clone();
        }
        match self.title.strip_suffix(')') {
            Some(unclosed) => format!("{unclosed}, log scale)"),
            None => format!("{} (log scale)", self.title),
        }
    }

    /// Where `value` lies: 0 at the start of the axis and 1 at its end.
    pub(super) fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| match self.logarithmic {
            true => value.clamp(SMALLEST, LARGEST).ln(),
            false => value.clamp(-LARGEST, LARGEST),
        };
        let [start, end] = self.ends.map(scale);
        let share = (scale(value) - start) / (end - start);
        // An axis with a single value has it in the middle.
        if share.is_nan() { 0.5 } else { share.clamp(-1e3, 1e3) }
    }

    fn from_ticks(title: &str, ticks: Vec<(f64, String)>, logarithmic: bool) -> Self {
        let ends = [ticks.first(), ticks.last()].map(|tick| tick.map_or(1.0, |tick| tick.0));
        Self { title: title.into(), kind: Kind::Measure, ticks, ends, logarithmic }
    }

    fn in_each_decade(title: &str, values: &[f64], factors: &[f64]) -> Self {
        let range = extent(values);
        if range[0] < SMALLEST {
            return Self::from_zero(title, values);
        }
        let decades = (-31..=31).map(|exponent| 10f64.powi(exponent));
        let ladder = decades.flat_map(|decade| factors.iter().map(move |factor| factor * decade));
        Self::on_ladder(title, range, &ladder.collect::<Vec<_>>())
    }

    /// Ticks at the rungs of `ladder`. An end reaches out to the next rung only if that is near.
    fn on_ladder(title: &str, [low, high]: [f64; 2], ladder: &[f64]) -> Self {
        let first = ladder.partition_point(|&rung| rung <= low * 1.000_001) - 1;
        let last = ladder.partition_point(|&rung| rung < high * 0.999_999).max(first + 1);
        let ticks = ladder[first..=last].iter().map(|&rung| (rung, labels::short(rung)));
        let mut axis = Self::from_ticks(title, ticks.collect(), true);
        if last - first > 3 {
            if low > (ladder[first] * ladder[first + 1]).sqrt() {
                axis.ends[0] = low;
            }
            if high < (ladder[last - 1] * ladder[last]).sqrt() {
                axis.ends[1] = high;
            }
        }
        axis.with_own_ticks()
    }

    fn with_own_ticks(mut self) -> Self {
        let [start, end] = self.ends;
        self.ticks.retain(|(value, _)| (start..=end + end.abs() * 1e-9).contains(value));
        self
    }
}

/// The least and the greatest of `values`.
fn extent(values: &[f64]) -> [f64; 2] {
    let usable = || values.iter().filter(|v| !v.is_nan()).map(|v| v.clamp(-LARGEST, LARGEST));
    [usable().reduce(f64::min), usable().reduce(f64::max)].map(Option::unwrap_or_default)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis) -> String {
        axis.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(Axis::from_zero("", &[1.9])), "0 0.5 1.0 1.5 2.0");
        assert_eq!(labels(Axis::from_zero("", &[41e3])), "0 10K 20K 30K 40K 50K");
        assert_eq!(labels(Axis::log("", &[0.06, 1.5])), "0.05 0.1 0.2 0.5 1 2");
        assert_eq!(labels(Axis::doubling("", &[0.8, 16.0])), "1 2 4 8 16");
    }

    #[test]
    fn awkward_values_stay_on_the_axis() {
        let awkward = [0.0, -3.0, 1e-300, 1.0, 1.0 + f64::EPSILON, 7.0, 1e29, f64::MAX, f64::MIN];
        for build in [Axis::linear, Axis::from_zero, Axis::log, Axis::doubling, Axis::fitting] {
            for pair in awkward.iter().flat_map(|&a| awkward.map(|b| [a, b])) {
                let axis = build("", &pair);
                assert!(axis.ticks.len() < 70, "{pair:?}");
                assert!(pair.iter().all(|&v| (-0.01..=1.01).contains(&axis.share(v))), "{pair:?}");
            }
        }
    }
}
