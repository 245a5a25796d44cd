//! The dense engines' trade between recall and throughput.

use super::{by_size, records};
use crate::charts::palette;
use crate::charts::plot::{Axis, Figure, Panel, Point, Series, heights};
use crate::tables::RecallRow;

pub fn figure(mut rows: Vec<RecallRow>) -> Figure {
    rows.sort_by_key(|row| row.ef);
    let names = rows.iter().map(|row| row.engine.as_str());
    let engines = palette::ordered(&["tuned", "instant-distance"], names);

    let sizes = by_size(rows.iter().collect(), |row| row.corpus_size);
    let panels = sizes.iter().map(|(&size, rows)| {
        let curve = |(index, &engine): (usize, &&str)| {
            let own = rows.iter().filter(|row| row.engine == engine);
            Series::new(engine, palette::other(index), own.map(|row| point(row)))
        };
        let curves: Vec<Series> = engines.iter().enumerate().map(curve).collect();
        panel(records(size), curves)
    });
    of_panels(panels.collect())
}

pub fn panel(title: String, curves: Vec<Series>) -> Panel {
    let points = curves.iter().flat_map(|curve| &curve.points);
    let recalls: Vec<f64> = points.map(|point| point.x).chain([0.98, 1.0]).collect();
    let (x, y) = (Axis::linear("Recall@10", &recalls), Axis::log("Queries/s", &heights(&curves)));
    Panel::new(title, x, y, curves)
}

pub fn of_panels(panels: Vec<Panel>) -> Figure {
    Figure::new("Dense search: throughput against recall", panels)
        .note("Up and to the right is better. Points are labelled with ef, the width of the beam.")
        .note_intervals()
}

fn point(row: &RecallRow) -> Point {
    Point::new(row.recall, row.throughput_qps)
        .between(row.throughput_low, row.throughput_high)
        .labelled(format!("ef {}", row.ef))
}
