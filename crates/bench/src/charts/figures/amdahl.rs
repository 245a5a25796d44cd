//! The speedup that Amdahl's law allows each mode, beside what was measured.

use std::collections::BTreeSet;

use super::records;
use super::speedup::sequential_level;
use super::sweep::{Sweep, baseline, speedup_point};
use crate::charts::palette::{self, SEQUENTIAL};
use crate::charts::plot::{Axis, Band, Figure, Look, Panel, Point, Series, Stroke, heights};
use crate::labels;
use crate::model::QueryCost;
use crate::tables::SweepRow;

const MODELLED_CORES: usize = 64;

pub fn figure(sweep: &Sweep) -> Figure {
    let measured_cores = sweep.threads.most_that_fit().max(1);
    let last = MODELLED_CORES.max(measured_cores);
    let doublings = std::iter::successors(Some(1_usize), |cores| cores.checked_mul(2));
    let ticks: BTreeSet<usize> = doublings.take_while(|&n| n < last).chain([last]).collect();
    let cores: BTreeSet<usize> = [3, 6, 12].into_iter().chain(ticks.iter().copied()).collect();

    // Without the number of cores, some of the runs may have been oversubscribed.
    let knows_cores = sweep.threads.knows_what_fits();
    let x_title = if knows_cores { "Cores" } else { "Threads" };
    let x = Axis::settings(x_title, ticks.iter().map(|&cores| cores as f64));
    let band = (measured_cores < last).then(|| Band {
        from: measured_cores as f64 * 1.4,
        colour: palette::MODEL_ONLY,
        labels: ["model only", "model"],
        meaning: "not measured".into(),
    });

    // The limits within a query would be a sliver on the scale of those across queries.
    let mut panels = Vec::new();
    for (level, is_within) in [("within a query", true), ("across queries", false)] {
        let is_shown = |mode: &str| {
            mode != SEQUENTIAL && matches!(mode, "task_parallel" | "data_parallel") == is_within
        };
        let content = |(&size, rows): (&usize, &Vec<SweepRow>)| {
            let limits = limits(sweep, &cost(rows)?, &cores, is_shown);
            let measured = measured(sweep, rows, is_shown);
            (!limits.is_empty())
                .then(|| (size, [vec![sequential_level(1.0)], limits, measured].concat()))
        };
        let contents: Vec<_> = sweep.sizes.iter().filter_map(content).collect();
        let values = heights(contents.iter().flat_map(|(_, series)| series));
        let y = match is_within {
            true => Axis::linear("Speedup", &[&values[..], &[0.75, 1.5]].concat()),
            false => Axis::doubling("Speedup", &[&values[..], &[1.0, 2.0]].concat()),
        };
        let y = y.with_unit("×");
        for (size, series) in contents {
            let panel =
                Panel::new(format!("{}, {level}", records(size)), x.clone(), y.clone(), series);
            panels.push((size, Panel { band: band.clone(), ..panel }));
        }
    }
    panels.sort_by_key(|&(size, _)| size);

    let has_fork_cost = sweep.sizes.values().flatten().any(|row| row.fork_join_ms.is_some());
    let panels: Vec<_> = panels.into_iter().map(|(_, panel)| panel).collect();
    let columns = panels.len().clamp(1, 2);
    Figure { columns, ..Figure::new("Amdahl limits (a model) and measured speedup", panels) }
        .note(match knows_cores {
            true => "Markers are measured; runs with more threads than cores are left out.",
            false => "Markers are measured. The model gives each thread a core, which they may not have had.",
        })
        .note(format!(
            "Dashed lines are a model, from the sequential stage times {}. \
             It ignores memory bandwidth and shared caches.",
            if has_fork_cost { "and the cost of a fork and join" } else { "with free forking" }
        ))
        .note_intervals()
}

fn cost(rows: &[SweepRow]) -> Option<QueryCost> {
    let row = baseline(rows).filter(|row| row.avg_latency_ms > 0.0)?;
    let fork_join_ms = row.fork_join_ms.or_else(|| rows.iter().find_map(|row| row.fork_join_ms));
    Some(QueryCost::of(&SweepRow { fork_join_ms, ..row.clone() }))
}

/// A line for each limit. Modes that the model does not tell apart share one.
fn limits(
    sweep: &Sweep,
    cost: &QueryCost,
    cores: &BTreeSet<usize>,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<Series> {
    let mut lines: Vec<Series> = Vec::new();
    for mode in sweep.modes.iter().filter(|mode| is_shown(&mode.name)) {
        let point = |&n: &usize| Some(Point::new(n as f64, cost.speedup_limit(&mode.name, n)?));
        let Some(points) = cores.iter().map(point).collect::<Option<Vec<_>>>() else { continue };
        let same = |line: &&mut Series| line.points.iter().zip(&points).all(|(a, b)| a.y == b.y);
        match lines.iter_mut().find(same) {
            Some(line) => line.label.extend([", ", &mode.name]),
            None => {
                let look = Look::line(mode.look.colour, Stroke::Dashed);
                lines.push(Series::new(&format!("model: {}", mode.name), look, points));
            }
        }
    }
    for end in lines.iter_mut().filter_map(|line| line.points.last_mut()) {
        end.label = Some(format!("{}×", labels::three_digits(end.y)));
    }
    lines
}

fn measured(sweep: &Sweep, rows: &[SweepRow], is_shown: impl Fn(&str) -> bool) -> Vec<Series> {
    let counts = |row: &SweepRow| is_shown(&row.mode) && sweep.threads.fits(row.num_threads);
    let mut series = sweep.series(rows, |row| counts(row).then(|| speedup_point(row)));
    series.iter_mut().for_each(|series| series.look.stroke = None);
    series
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::RunInfo;

    #[test]
    fn the_model_follows_the_sequential_stages_and_oversubscribed_runs_are_left_out() {
        let row = |mode: &str, num_threads| SweepRow {
            mode: mode.into(),
            num_threads,
            avg_latency_ms: 10.0,
            avg_sparse_ms: 3.0,
            avg_dense_ms: 6.0,
            fork_join_ms: (num_threads > 1).then_some(1.0),
            ..SweepRow::default()
        };
        let rows = vec![row(SEQUENTIAL, 1), row("task_parallel", 2), row("task_parallel", 4)];
        let figure = figure(&Sweep::new(rows, &RunInfo { cores: 2, ..RunInfo::default() }));
        let end = |label: &str| {
            let series = figure.panels[0].series.iter().find(|series| series.label == label);
            series.and_then(|series| series.points.last()).unwrap()
        };
        assert_eq!((end("model: task_parallel").x, end("model: task_parallel").y), (64.0, 1.25));
        assert_eq!(end("task_parallel").x, 2.0);
    }
}
