//! Index building against threads.

use super::speedup::sequential_level;
use super::threads::Threads;
use super::{by_size, records};
use crate::charts::palette;
use crate::charts::plot::{Axis, Figure, Point, Series, heights};
use crate::tables::{BuildRow, RunInfo};

pub fn figure(mut rows: Vec<BuildRow>, info: &RunInfo) -> Figure {
    rows.sort_by_key(|row| row.num_threads);
    let threads = Threads::new(rows.iter().map(|r| (r.num_threads, Some(r.oversubscribed))), info);
    let sizes = by_size(rows, |row| row.corpus_size);
    let series = |point: fn(&BuildRow) -> Point| -> Vec<Series> {
        let of_size = |(index, (&size, rows)): (usize, (&usize, &Vec<BuildRow>))| {
            Series::new(&records(size), palette::other(index), rows.iter().map(point))
        };
        sizes.iter().enumerate().map(of_size).collect()
    };

    let speedups = series(|row| {
        Point::new(row.num_threads as f64, row.speedup).between(row.speedup_low, row.speedup_high)
    });
    let speedup_axis = threads.speedup_axis("Speedup", &heights(&speedups)).with_unit("×");
    let one_thread = Series { label: "one thread".into(), ..sequential_level(1.0) };
    let guides = vec![threads.ideal(|_, speedup| speedup), one_thread];
    let times = series(|row| Point::new(row.num_threads as f64, row.build_ms / 1000.0));
    let panels = vec![
        threads.panel("Speedup over one thread".into(), speedup_axis, [guides, speedups].concat()),
        threads.panel("Build time".into(), Axis::fitting("Time (s)", &heights(&times)), times),
    ];
    Figure::new("Building the indexes in parallel", panels).note_intervals()
}
