//! A sweep's rows, arranged as its charts need them.

use std::collections::BTreeMap;

use super::by_size;
use super::threads::Threads;
use crate::charts::palette::{self, SEQUENTIAL};
use crate::charts::plot::{Look, Point, Series};
use crate::labels;
use crate::tables::{RunInfo, SweepRow};

pub struct Mode {
    pub name: String,
    pub look: Look,
}

pub struct Sweep {
    /// The rows of each corpus size, by rising thread count.
    pub sizes: BTreeMap<usize, Vec<SweepRow>>,
    pub modes: Vec<Mode>,
    pub threads: Threads,
}

impl Sweep {
    pub fn new(mut rows: Vec<SweepRow>, info: &RunInfo) -> Self {
        for row in &mut rows {
            if let Some((name, _)) = palette::known_mode(&row.mode) {
                row.mode = name.into();
            }
        }
        rows.sort_by_key(|row| row.num_threads);

        let known = palette::mode_names();
        let names = palette::ordered(&known, rows.iter().map(|row| row.mode.as_str()));
        let modes = (names.into_iter().enumerate())
            .filter(|(_, name)| rows.iter().any(|row| row.mode == *name))
            .map(|(index, name)| {
                let look = match palette::known_mode(name) {
                    Some((_, look)) => look,
                    None => Look { hollow: true, ..palette::other(index - known.len()) },
                };
                Mode { name: name.into(), look }
            })
            .collect();
        let threads = Threads::new(rows.iter().map(|r| (r.num_threads, r.oversubscribed)), info);
        Self { sizes: by_size(rows, |row| row.corpus_size), modes, threads }
    }

    /// A series for each mode, of the points that its `rows` give.
    pub fn series(
        &self,
        rows: &[SweepRow],
        point: impl Fn(&SweepRow) -> Option<Point>,
    ) -> Vec<Series> {
        let series = self.modes.iter().map(|mode| {
            let own = rows.iter().filter(|row| row.mode == mode.name);
            Series::new(&mode.name, mode.look, own.filter_map(&point))
        });
        series.collect()
    }

    /// Each mode's row with the most threads that have a core each, or else with the fewest.
    pub fn at_full_width<'a>(&'a self, rows: &'a [SweepRow]) -> Vec<(&'a Mode, &'a SweepRow)> {
        let widest = |mode: &'a Mode| {
            let own = || rows.iter().filter(|row| row.mode == mode.name);
            let fits =
                |row: &&SweepRow| mode.name != SEQUENTIAL && self.threads.fits(row.num_threads);
            Some((mode, own().rfind(fits).or(own().next())?))
        };
        self.modes.iter().filter_map(widest).collect()
    }
}

/// Words for the thread count of the parallel modes among `rows`, if they all have the same.
pub fn shared_threads<'a>(rows: impl Iterator<Item = &'a SweepRow>) -> Option<String> {
    let mut counts = rows.filter(|row| row.mode != SEQUENTIAL).map(|row| row.num_threads);
    let first = counts.next().unwrap_or(1);
    counts.all(|count| count == first).then(|| labels::counted(first, "thread"))
}

pub fn baseline(rows: &[SweepRow]) -> Option<&SweepRow> {
    rows.iter().find(|row| row.mode == SEQUENTIAL)
}

pub fn speedup_point(row: &SweepRow) -> Point {
    Point::new(row.num_threads as f64, row.speedup).between(row.speedup_low, row.speedup_high)
}
