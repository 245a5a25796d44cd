//! Parsers for the values of flags. Each error says what would have been right.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use memlane_core::{Branch, DenseBackend, Metric, ParallelMode, Ranking};

use crate::labels::grouped;

/// Positions in a snapshot have 32 bits, two of which a graph walk uses for flags.
pub const MAX_RECORDS: usize = 1 << 30;
pub const MAX_QUERIES: usize = 1_000_000;
pub const MAX_REPEATS: usize = 1_000;

/// A whole number from 1 to `limit`, like `500`, `10k` or `1.5m`.
pub fn count(limit: usize) -> impl Fn(&str) -> Result<usize, String> + Clone {
    move |text| {
        let text = text.trim().to_ascii_lowercase().replace('_', "");
        // An exponent scales in decimal, where 1.1k is whole.
        let spelled = match (text.strip_suffix('k'), text.strip_suffix('m')) {
            (Some(thousands), _) => format!("{thousands}e3"),
            (_, Some(millions)) => format!("{millions}e6"),
            _ => text,
        };
        match spelled.parse::<f64>() {
            Ok(number) if number < 1.0 => Err("it must be at least 1".into()),
            Ok(number) if number.fract() != 0.0 => Err("expected a whole number".into()),
            Ok(number) if number > limit as f64 => Err(format!("the limit is {}", grouped(limit))),
            Ok(number) => Ok(number as usize),
            Err(_) => Err("expected a whole number, like 8, 500 or 10k".into()),
        }
    }
}

pub fn fraction(text: &str) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| "expected a number from 0 to 1".into())
}

/// A time above zero, like `90s` or `12h`. A bare number counts `default_unit`.
pub fn span(default_unit: &'static str) -> impl Fn(&str) -> Result<Duration, String> + Clone {
    move |text| {
        memlane_formats::parse_span(text, default_unit).ok_or_else(|| {
            format!("expected a time above 0 in ms, s, min, h, d or w, like 30{default_unit}")
        })
    }
}

fn one_of<T: Copy + Send + Sync + 'static>(
    choices: Vec<(&'static str, T)>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(move |name| {
        let chosen = choices.iter().find(|choice| choice.0 == name);
        chosen.map(|choice| choice.1).ok_or("not one of the possible values")
    })
}

pub fn mode() -> impl TypedValueParser<Value = ParallelMode> {
    one_of(ParallelMode::ALL.iter().map(|&mode| (mode.as_str(), mode)).collect())
}

pub fn branch() -> impl TypedValueParser<Value = Branch> {
    one_of(vec![("hybrid", Branch::Hybrid), ("sparse", Branch::Sparse), ("dense", Branch::Dense)])
}

pub fn ranking() -> impl TypedValueParser<Value = Ranking> {
    one_of([Ranking::classic(), Ranking::balanced()].map(|r| (r.as_str(), r)).into())
}

pub fn backend() -> impl TypedValueParser<Value = DenseBackend> {
    one_of([DenseBackend::Tuned, DenseBackend::InstantDistance].map(|b| (b.as_str(), b)).into())
}

pub fn metric() -> impl TypedValueParser<Value = Metric> {
    one_of(vec![("cosine", Metric::Cosine), ("l2", Metric::L2)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_take_suffixes_and_refuse_the_rest() {
        let parse = count(2_000_000);
        let good = ["7", " 10K", "1.1k", "1m", "1_000"].map(&parse);
        assert_eq!(good, [7, 10_000, 1_100, 1_000_000, 1_000].map(Ok));
        for bad in ["0", "-3", "1.5", "ten", "", "k", "nan", "inf", "3m", "1e400"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn spans_take_units_and_refuse_the_rest() {
        let parse = span("d");
        let good = ["2", "12h", "1.5 min"].map(&parse);
        assert_eq!(good, [172_800, 43_200, 90].map(|seconds| Ok(Duration::from_secs(seconds))));
        for bad in ["0", "-1d", "3y", "inf", "nan", "1e300", "d"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
