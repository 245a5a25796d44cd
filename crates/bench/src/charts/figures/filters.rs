//! Filtered queries against the share of the corpus that their filter lets through.

use super::{by_size, records};
use crate::charts::palette;
use crate::charts::plot::{Axis, Figure, Look, Marker, Panel, Point, Series, heights};
use crate::labels::same_word;
use crate::tables::FilterRow;

const UNFILTERED: &str = "none";
const KINDS: [&str; 5] = ["session", "metadata", "time", "role", "agent"];

pub fn figure(mut rows: Vec<FilterRow>) -> Figure {
    rows.sort_by(|a, b| a.selectivity.total_cmp(&b.selectivity));
    for row in &mut rows {
        if let Some(kind) = KINDS.into_iter().chain([UNFILTERED]).find(|k| same_word(k, &row.kind))
        {
            row.kind = kind.into();
        }
    }
    let kinds = palette::ordered(&KINDS, rows.iter().map(|row| row.kind.as_str()));
    let has_recall = rows.iter().any(|row| row.recall.is_some());

    let short = rows.iter().map(|row| row.short_results).fold(0, usize::saturating_add);

    let mut panels = Vec::new();
    for (size, rows) in by_size(rows.iter().collect(), |row| row.corpus_size) {
        let shares: Vec<f64> = rows.iter().map(|row| percent(row)).chain([100.0]).collect();
        let x = Axis::decades("Records that match (%)", &shares).of_settings();
        let mut add = |title: &str, point, axis: fn(&[f64]) -> Axis| {
            let series = series(&rows, &kinds, point);
            let title = format!("{title}, {}", records(size));
            panels.push(Panel::new(title, x.clone(), axis(&heights(&series)), series));
        };
        add("Latency", latency, |values| Axis::fitting("Median latency (ms)", values));
        if has_recall {
            add("Recall", recall, |values| {
                Axis::linear("Recall@10", &[values, &[0.9, 1.0]].concat())
            });
        }
        add("Short results", short_results, |values| {
            Axis::from_zero("Queries with too few hits (%)", &[values, &[1.0]].concat())
        });
    }
    Figure { columns: 2 + usize::from(has_recall), ..Figure::new("Filtered search", panels) }
        .note("Whiskers reach from the median latency to p95.")
        .note(format!("Queries with fewer hits than their filter allowed: {short} in all."))
}

fn series(
    rows: &[&FilterRow],
    kinds: &[&str],
    point: fn(&FilterRow) -> Option<Point>,
) -> Vec<Series> {
    let points = |kind: &str| -> Vec<Point> {
        rows.iter().filter(|row| row.kind == kind).filter_map(|row| point(row)).collect()
    };
    let unfiltered = points(UNFILTERED);
    let level = unfiltered.first().map(|point| Series::level("", palette::GUIDE, point.y));
    let filtered = (kinds.iter().enumerate())
        .filter(|(_, kind)| **kind != UNFILTERED)
        .map(|(index, kind)| Series::new(kind, palette::other(index), points(kind)));
    let reference = Look { marker: Some(Marker::Cross), ..palette::GUIDE };
    let reference = Series::new("no filter", reference, unfiltered);
    level.into_iter().chain(filtered).chain([reference]).collect()
}

fn percent(row: &FilterRow) -> f64 {
    100.0 * row.selectivity
}

fn latency(row: &FilterRow) -> Option<Point> {
    Some(Point::new(percent(row), row.p50_ms).between(Some(row.p50_ms), Some(row.p95_ms)))
}

fn recall(row: &FilterRow) -> Option<Point> {
    Some(Point::new(percent(row), row.recall?))
}

fn short_results(row: &FilterRow) -> Option<Point> {
    let share = row.short_results as f64 / row.num_queries.max(1) as f64;
    Some(Point::new(percent(row), 100.0 * share))
}
