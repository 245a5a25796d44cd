//! Speedup, efficiency and throughput against threads.

use super::records;
use super::sweep::{Sweep, baseline, speedup_point};
use crate::charts::palette;
use crate::charts::plot::{Axis, Figure, Look, Point, Series, Stroke, heights};
use crate::tables::SweepRow;

pub fn speedup(sweep: &Sweep) -> Figure {
    let measured = measure(sweep, |row| row.speedup);
    let y =
        sweep.threads.speedup_axis("Speedup", &heights(measured.iter().flatten())).with_unit("×");
    let ideal = sweep.threads.ideal(|_, speedup| speedup);
    let frame =
        |_: &[SweepRow], _: &[Series]| (y.clone(), vec![ideal.clone(), sequential_level(1.0)]);
    figure("Speedup over sequential search", sweep, measured, frame)
        .note("Speedup is the sequential time for a batch over the mode's.")
}

pub fn efficiency(sweep: &Sweep) -> Figure {
    let measured = measure(sweep, |row| row.efficiency);
    let mut values = heights(measured.iter().flatten());
    values.push(100.0);
    let top = values.iter().copied().fold(0.0, f64::max);
    let y = Axis::from_zero("Efficiency (%)", &values).up_to(top);
    let ideal = sweep.threads.ideal(|threads, speedup| 100.0 * speedup / threads);
    figure("Parallel efficiency", sweep, measured, |_, _| (y.clone(), vec![ideal.clone()]))
        .note("Efficiency is speedup divided by threads; above 100% it comes from caches or noise.")
}

pub fn throughput(sweep: &Sweep) -> Figure {
    let frame = |rows: &[SweepRow], series: &[Series]| {
        let level = baseline(rows).map(|row| sequential_level(row.throughput_qps));
        (Axis::fitting("Queries/s", &heights(series)), level.into_iter().collect())
    };
    figure("Throughput", sweep, measure(sweep, |row| row.throughput_qps), frame)
        .note_if(sweep.sizes.len() > 1, "Each panel has its own scale.")
}

pub fn sequential_level(y: f64) -> Series {
    Series::level("sequential level", Look::line(palette::GREY, Stroke::Rule), y)
}

/// For each size, the series of a quantity that is proportional to speedup and shares its interval.
fn measure(sweep: &Sweep, quantity: fn(&SweepRow) -> f64) -> Vec<Vec<Series>> {
    let point = |row: &SweepRow| {
        let factor = if row.speedup > 0.0 { quantity(row) / row.speedup } else { 0.0 };
        let point = speedup_point(row);
        let range = point.range.map(|ends| ends.map(|end| end * factor));
        Some(Point { y: quantity(row), range, ..point })
    };
    sweep.sizes.values().map(|rows| sweep.series(rows, point)).collect()
}

/// A panel for each size. `frame` gives its y axis and its lines of reference.
fn figure(
    title: &str,
    sweep: &Sweep,
    measured: Vec<Vec<Series>>,
    frame: impl Fn(&[SweepRow], &[Series]) -> (Axis, Vec<Series>),
) -> Figure {
    let panels = sweep.sizes.iter().zip(measured).map(|((&size, rows), measured)| {
        let (y, guides) = frame(rows, &measured);
        sweep.threads.panel(records(size), y, [guides, measured].concat())
    });
    Figure::new(title, panels.collect()).note_intervals()
}
