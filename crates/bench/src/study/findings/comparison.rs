//! The findings on runs that are compared.

use super::{pace, times};
use crate::labels::counted;
use crate::measure::stats::Estimate;
use crate::tables::{ComparisonRow, grouped_by};

/// A sentence for each run but the first, over the configurations in which each thread had a core.
pub fn of_comparison(rows: &[ComparisonRow]) -> Vec<String> {
    let Some(first) = rows.first().map(|row| &row.label) else { return Vec::new() };
    let configurations = grouped_by(rows, |row| (row.corpus_size, &row.work, row.value));
    let fitting =
        configurations.into_iter().filter(|rows| !rows.iter().any(|row| row.oversubscribed));
    let compared = fitting.flatten().filter(|row| row.label != *first && row.ratio.is_some());
    let of_run = |own: Vec<&ComparisonRow>| [Some(against(first, &own)), at_best(rows, &own)];
    grouped_by(compared, |row| &row.label).into_iter().flat_map(of_run).flatten().collect()
}

/// Sets a run's fastest configuration against the first run's, if they differ in their threads. Shared
/// configurations say nothing of the cores that only one machine has.
fn at_best(all: &[ComparisonRow], compared: &[&ComparisonRow]) -> Option<String> {
    let by_threads = compared.iter().filter(|row| row.setting == "threads");
    let size = by_threads.filter_map(|row| row.corpus_size).max()?;
    let fastest = |label: &String| {
        let own = all.iter().filter(|row| row.label == *label && row.corpus_size == Some(size));
        own.filter(|row| !row.oversubscribed).min_by(|a, b| a.time_ms.total_cmp(&b.time_ms))
    };
    let (first, own) = (fastest(&all[0].label)?, fastest(&compared[0].label)?);
    let gain = time_of(first).over(time_of(own));
    (first.value != own.value && gain.low.is_some()).then(|| {
        format!(
            "At its best on {} ({}), against the best of “{}” ({}), “{}” {}.",
            counted(size, "record"),
            own.configuration(),
            first.label,
            first.configuration(),
            own.label,
            pace(gain)
        )
    })
}

/// The row's time, with its interval.
pub fn time_of(row: &ComparisonRow) -> Estimate {
    Estimate::new(row.time_ms, row.time_low_ms, row.time_high_ms)
}

fn ratio(row: &ComparisonRow) -> Estimate {
    Estimate::new(row.ratio.unwrap_or(1.0), row.ratio_low, row.ratio_high)
}

fn against(first: &str, rows: &[&ComparisonRow]) -> String {
    let label = &rows[0].label;
    if rows.iter().all(|row| row.ratio_low.is_none()) {
        return format!(
            "“{label}” or “{first}” has no intervals for its times, so neither is called faster."
        );
    }
    let having =
        |test: fn(Estimate) -> bool| Vec::from_iter(rows.iter().filter(|row| test(ratio(row))));
    let (faster, slower) =
        (having(Estimate::is_clearly_above_one), having(Estimate::is_clearly_below_one));
    let extreme = |rows: &[&&ComparisonRow], kind: &str| {
        let distance = |row: &ComparisonRow| ratio(row).value.ln().abs();
        let row = rows.iter().max_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        let size = row.corpus_size.map(|size| format!(", at {}", counted(size, "record")));
        let (place, ratio) =
            (row.configuration() + &size.unwrap_or_default(), times(ratio(row), "as fast"));
        Some(format!(" Its largest {kind} is in {place}: {ratio}."))
    };
    format!(
        "Of {} that it shares with “{first}”, “{label}” is clearly faster in {} and clearly slower in {}.{}{}",
        counted(rows.len(), "configuration"),
        faster.len(),
        slower.len(),
        extreme(&faster, "gain").unwrap_or_default(),
        extreme(&slower, "loss").unwrap_or_default()
    )
}
