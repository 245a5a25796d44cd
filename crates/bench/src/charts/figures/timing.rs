//! Bars of time by mode: latency percentiles, and the stages of a query.

use super::records;
use super::sweep::{Mode, Sweep, shared_threads};
use crate::charts::palette::{CYAN, INDIGO, WINE, tint};
use crate::charts::plot::{Axis, Bar, Figure, Key, Panel};
use crate::charts::raster::Colour;
use crate::labels;
use crate::tables::SweepRow;

/// One of the bars that each mode has.
struct Lane {
    label: &'static str,
    value: fn(&SweepRow) -> Option<f64>,
    /// The bar's colour, given its mode's.
    colour: fn(Colour) -> Colour,
}

const PERCENTILES: [Lane; 3] = [
    Lane { label: "p50 (top bar)", value: |row| row.p50_ms, colour: |mode| mode },
    Lane { label: "p95", value: |row| row.p95_ms, colour: |mode| tint(mode, 0.62) },
    Lane { label: "p99", value: |row| row.p99_ms, colour: |mode| tint(mode, 0.32) },
];

const MEAN: Lane = Lane { label: "", value: |row| Some(row.avg_latency_ms), colour: |mode| mode };

const STAGES: [Lane; 4] = [
    Lane { label: "sparse (BM25)", value: |row| Some(row.avg_sparse_ms), colour: |_| INDIGO },
    Lane { label: "dense (vectors)", value: |row| Some(row.avg_dense_ms), colour: |_| CYAN },
    Lane { label: "fusion", value: |row| Some(row.avg_fusion_ms), colour: |_| WINE },
    Lane { label: "whole query", colour: |_| Colour(187, 187, 187), ..MEAN },
];

pub fn latency(sweep: &Sweep) -> Figure {
    let has_percentiles = |row| PERCENTILES.iter().any(|lane| (lane.value)(row).is_some());
    let mut shown = sweep.sizes.values().flat_map(|rows| sweep.at_full_width(rows));
    let figure = if shown.all(|(_, row)| has_percentiles(row)) {
        figure("Query latency percentiles", "Latency (ms)", sweep, &PERCENTILES)
    } else {
        figure("Mean query latency", "Mean latency (ms)", sweep, &[MEAN])
    };
    figure.note("Latency is each query's own wall time within a batch.")
}

pub fn stages(sweep: &Sweep) -> Figure {
    figure("Where a query's time goes", "Mean wall time (ms)", sweep, &STAGES).note(
        "Stages are not stacked, because sparse and dense overlap in modes such as task_parallel.",
    )
}

fn figure(title: &str, x_title: &str, sweep: &Sweep, lanes: &[Lane]) -> Figure {
    let panels = sweep
        .sizes
        .iter()
        .map(|(&size, rows)| panel(size, x_title, &sweep.at_full_width(rows), lanes));
    let key = |lane: &Lane| (lane.label.into(), Key::Fill((lane.colour)(Colour(51, 51, 51))));
    let mut shown = sweep.sizes.values().flat_map(|rows| sweep.at_full_width(rows));
    let oversubscribed = shown.any(|(_, row)| !sweep.threads.fits(row.num_threads));
    Figure { keys: lanes.iter().map(key).collect(), ..Figure::new(title, panels.collect()) }
        .note_if(oversubscribed, "Some of these runs had more threads than cores.")
        .note_if(sweep.sizes.len() > 1, "Each panel has its own scale.")
}

fn panel(size: usize, x_title: &str, modes: &[(&Mode, &SweepRow)], lanes: &[Lane]) -> Panel {
    let mut bars = Vec::new();
    for (place, (mode, row)) in modes.iter().enumerate() {
        for (index, lane) in lanes.iter().enumerate() {
            let Some(value) = (lane.value)(row) else { continue };
            let y = Bar::position(place, index, lanes.len());
            bars.push(Bar { y, value, range: None, colour: (lane.colour)(mode.look.colour) });
        }
    }
    let threads = shared_threads(modes.iter().map(|(_, row)| *row));
    let names = modes.iter().map(|(mode, row)| match threads {
        Some(_) => mode.name.clone(),
        None => format!("{} ({})", mode.name, labels::short(row.num_threads as f64)),
    });
    let title =
        format!("{}, {}", records(size), threads.as_deref().unwrap_or("threads in brackets"));
    Panel::of_bars(title, x_title, Axis::names(names), bars)
}
