//! Several runs over each other, each in its own colour.

use super::records;
use super::speedup::sequential_level;
use crate::charts::palette;
use crate::charts::plot::{Axis, Bar, Figure, Key, Look, Panel, Point, Series, Stroke, heights};
use crate::labels::{short, time_unit};
use crate::tables::{ComparisonRow, grouped_by};

const INTERVAL_NOTE: &str = "They cover the noise within each run, not any drift between the runs.";

/// The runs' labels. The first is the one that the others are measured against.
fn labels(rows: &[ComparisonRow]) -> Vec<&str> {
    grouped_by(rows, |row| &row.label).iter().map(|own| own[0].label.as_str()).collect()
}

/// A row's value, and the ends of its interval.
type Reading = (f64, Option<f64>, Option<f64>);

pub fn times(rows: &[ComparisonRow]) -> Figure {
    let read = |row: &ComparisonRow| Some((row.time_ms, row.time_low_ms, row.time_high_ms));
    let panel = |title, names, bars| Panel::of_times(title, "Time", names, bars);
    bars("Runs compared: time", rows, 0, read, panel).note("Shorter is better.").note_intervals()
}

pub fn ratios(rows: &[ComparisonRow]) -> Figure {
    let read = |row: &ComparisonRow| Some((row.ratio?, row.ratio_low, row.ratio_high));
    let panel = |title, names, bars: Vec<Bar>| {
        let ends = bars.iter().map(|bar| bar.range.map_or(bar.value, |[_, high]| high));
        let longest = 1.05 * ends.fold(1.0, f64::max);
        let x = Axis::from_zero("Times as fast as the first run", &[longest]).up_to(longest);
        let level =
            [-0.5, bars.last().map_or(0.0, |bar| bar.y.round()) + 0.5].map(|y| Point::new(1.0, y));
        let level = Series::new("equally fast", Look::line(palette::GREY, Stroke::Guide), level);
        Panel { bars, ..Panel::new(title, x.with_unit("×"), names, vec![level]) }
    };
    let has_intervals = rows.iter().any(|row| row.ratio_low.is_some());
    bars(&format!("Speed against {}", labels(rows)[0]), rows, 1, read, panel)
        .note("Longer is faster.")
        .note_intervals()
        .note_if(has_intervals, INTERVAL_NOTE)
}

/// A panel for each size, with a bar for each work in each run from the one at `first_run` on.
fn bars(
    title: &str,
    rows: &[ComparisonRow],
    first_run: usize,
    read: impl Fn(&ComparisonRow) -> Option<Reading>,
    panel: impl Fn(String, Axis, Vec<Bar>) -> Panel,
) -> Figure {
    let (labels, headlines) = (labels(rows), ComparisonRow::headlines(rows));
    let runs = || labels.iter().enumerate().skip(first_run);
    let panels =
        grouped_by(&headlines, |rows| rows[0].corpus_size).into_iter().filter_map(|works| {
            let mut bars = Vec::new();
            for (place, rows) in works.iter().enumerate() {
                for (run, label) in runs() {
                    let own = rows.iter().find(|row| row.label == *label);
                    let Some((value, low, high)) = own.and_then(|row| read(row)) else { continue };
                    let y = Bar::position(place, run - first_run, labels.len() - first_run);
                    let colour = palette::tint(palette::other(run).colour, 0.8);
                    bars.push(Bar { y, value, range: low.zip(high).map(Into::into), colour });
                }
            }
            let names = Axis::names(works.iter().map(|rows| rows[0].configuration()));
            let title = works[0][0].corpus_size.map(records).unwrap_or_default();
            (!bars.is_empty()).then(|| panel(title, names, bars))
        });
    let panels = Vec::from_iter(panels);
    let key = |(run, label): (usize, &&str)| {
        (label.to_string(), Key::Fill(palette::tint(palette::other(run).colour, 0.8)))
    };
    let (keys, columns) = (runs().map(key).collect(), panels.len().clamp(1, 2));
    Figure { keys, columns, ..Figure::new(title, panels) }
}

pub fn curves(rows: &[ComparisonRow]) -> Figure {
    let (unit, scale) = time_unit(rows.iter().map(|row| row.time_ms).fold(0.0, f64::max));
    let read = |row: &ComparisonRow| {
        let [low, high] = [row.time_low_ms, row.time_high_ms].map(|end| Some(end? * scale));
        Some((row.time_ms * scale, low, high))
    };
    let axis = |values: &[f64]| Axis::fitting(&format!("Time ({unit})"), values);
    lines("Runs overlaid: time", rows, read, axis, &[]).note("Lower is better.")
}

pub fn speedups(rows: &[ComparisonRow]) -> Figure {
    let read = |row: &ComparisonRow| Some((row.speedup?, row.speedup_low, row.speedup_high));
    let axis = |values: &[f64]| Axis::fitting("Speedup", &[values, &[1.0]].concat()).with_unit("×");
    let mut parallel = rows.to_vec();
    let gains = |work: &str| rows.iter().any(|row| row.work == work && row.speedup != Some(1.0));
    parallel.iter_mut().filter(|row| !gains(&row.work)).for_each(|row| row.speedup = None);
    lines("Runs overlaid: speedup", &parallel, read, axis, &[sequential_level(1.0)])
        .note("Each run is measured against its own sequential time.")
}

/// A panel for each size and work that has several runs and values of its setting, with a line for each
/// run. The panels of one size share their scale, and a column if there is room.
fn lines(
    title: &str,
    rows: &[ComparisonRow],
    read: impl Fn(&ComparisonRow) -> Option<Reading>,
    axis: impl Fn(&[f64]) -> Axis,
    guides: &[Series],
) -> Figure {
    let (labels, mut columns) = (labels(rows), Vec::new());
    let series = |rows: &[&ComparisonRow]| -> Vec<Series> {
        let line = |(run, label): (usize, &&str)| {
            let points = rows.iter().filter(|row| row.label == *label).filter_map(|row| {
                let (y, low, high) = read(row)?;
                Some(Point::new(row.value as f64, y).between(low, high))
            });
            let mut line = Series::new(label, palette::other(run), points);
            line.points.sort_by(|a, b| a.x.total_cmp(&b.x));
            line
        };
        labels.iter().enumerate().map(line).collect()
    };
    let readable = rows.iter().filter(|row| read(row).is_some());
    for of_size in grouped_by(readable, |row| row.corpus_size) {
        let mut works = grouped_by(of_size, |row| &row.work);
        works.retain(|rows| rows.iter().any(|row| row.value != rows[0].value));
        works.retain(|rows| rows.iter().any(|row| row.label != rows[0].label));
        let y = axis(&heights(&series(&works.concat())));
        let panel = |rows: &Vec<&ComparisonRow>| {
            let ComparisonRow { corpus_size, work, setting, .. } = rows[0];
            let title =
                corpus_size.map_or(work.clone(), |size| format!("{work}, {}", short(size as f64)));
            let x = Axis::settings(setting, rows.iter().map(|row| row.value as f64));
            Panel::new(title, x, y.clone(), [guides, &series(rows)].concat())
        };
        columns.extend((!works.is_empty()).then(|| Vec::from_iter(works.iter().map(panel))));
    }
    let oversubscribed = rows.iter().any(|row| row.oversubscribed);
    in_columns(title, columns)
        .note_if(
            rows.iter().any(|row| row.corpus_size.is_some()),
            "Each title ends with the number of records.",
        )
        .note_if(oversubscribed, "Some points have more threads than their machine has cores.")
        .note_intervals()
}

/// Keeps each list of panels in a column, if they are few and equally long.
fn in_columns(title: &str, lists: Vec<Vec<Panel>>) -> Figure {
    let (columns, rows) = (lists.len(), lists.first().map_or(0, Vec::len));
    if rows < 2 || !(2..=4).contains(&columns) || lists.iter().any(|list| list.len() != rows) {
        return Figure::new(title, lists.into_iter().flatten().collect());
    }
    let mut lists = Vec::from_iter(lists.into_iter().map(Vec::into_iter));
    let panels = (0..rows * columns).filter_map(|place| lists[place % columns].next());
    Figure { columns, ..Figure::new(title, panels.collect()) }
}
