//! What the charts over thread counts share: the axis, the ideal line and the oversubscribed range.

use std::collections::BTreeSet;

use crate::charts::palette;
use crate::charts::plot::{Axis, Band, Panel, Point, Series};
use crate::labels;
use crate::tables::RunInfo;

pub struct Threads {
    counts: BTreeSet<usize>,
    /// Usable cores, if the run recorded them.
    cores: Option<usize>,
    first_oversubscribed: Option<usize>,
}

impl Threads {
    /// Takes each row's thread count and, if it has one, its `oversubscribed` cell.
    pub fn new(rows: impl Iterator<Item = (usize, Option<bool>)> + Clone, info: &RunInfo) -> Self {
        let cores = Some(info.cores).filter(|&cores| cores > 0);
        let too_many = |count: usize| cores.is_some_and(|cores| count > cores);
        let flagged = rows.clone().filter(|&(count, flag)| flag == Some(true) || too_many(count));
        let first_oversubscribed = flagged.map(|(count, _)| count).min();
        Self { counts: rows.map(|(count, _)| count).collect(), cores, first_oversubscribed }
    }

    pub fn knows_what_fits(&self) -> bool {
        self.cores.is_some() || self.first_oversubscribed.is_some()
    }

    pub fn fits(&self, count: usize) -> bool {
        self.first_oversubscribed.is_none_or(|first| count < first)
    }

    /// The most threads that were tried with a core each.
    pub fn most_that_fit(&self) -> usize {
        self.counts.iter().copied().rfind(|&count| self.fits(count)).unwrap_or(1)
    }

    /// Perfect scaling, which stops at the last core. `height` takes the threads and their speedup.
    pub fn ideal(&self, height: impl Fn(f64, f64) -> f64) -> Series {
        let mut counts = self.counts.clone();
        let mut label = "ideal".to_string();
        match self.cores {
            Some(cores) if self.first_oversubscribed.is_some() => {
                counts.insert(cores);
                label = format!("ideal on {}", labels::counted(cores, "core"));
            }
            // Without the number of cores, the ideal beyond them is unknown.
            _ => counts.retain(|&count| self.fits(count)),
        }
        let points = counts.into_iter().map(|count| {
            let speedup = count.min(self.cores.unwrap_or(count));
            Point::new(count as f64, height(count as f64, speedup as f64))
        });
        let mut ideal = Series::new(&label, palette::GUIDE, points);
        if ideal.points.len() < 2 {
            ideal.points.clear();
        }
        ideal
    }

    /// An axis for `measured` speedups that takes in the ideal only as far as it flattens nothing.
    pub fn speedup_axis(&self, title: &str, measured: &[f64]) -> Axis {
        let best = measured.iter().copied().fold(1.0, f64::max);
        let ideal = self.ideal(|_, speedup| speedup).points.last().map_or(1.0, |point| point.y);
        let top = best.max(ideal.min(2.0 * best));
        if top > 8.5 {
            Axis::doubling(title, &[measured, &[1.0, top]].concat())
        } else {
            Axis::linear(title, &[measured, &[0.5, 1.5, top]].concat()).up_to(top.max(1.5))
        }
    }

    pub fn panel(&self, title: String, y: Axis, series: Vec<Series>) -> Panel {
        let x = Axis::settings("Threads", self.counts.iter().map(|&count| count as f64));
        Panel { band: self.band(), ..Panel::new(title, x, y, series) }
    }

    fn band(&self) -> Option<Band> {
        let first = self.first_oversubscribed?;
        let last_core = self.cores.filter(|&cores| cores < first).unwrap_or(self.most_that_fit());
        // Halfway to the next count, so that no marker sits on the edge.
        let halfway = (last_core as f64 * first as f64).sqrt();
        Some(Band {
            from: if self.counts.first() == Some(&first) { f64::NEG_INFINITY } else { halfway },
            colour: palette::OVERSUBSCRIBED,
            labels: ["oversubscribed", "> cores"],
            meaning: "oversubscribed: more threads than cores".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ideal(cores: usize, flagged_from: usize) -> Vec<(f64, f64)> {
        let rows = [1, 2, 4, 8].map(|count| (count, Some(count >= flagged_from)));
        let threads = Threads::new(rows.into_iter(), &RunInfo { cores, ..RunInfo::default() });
        threads.ideal(|_, speedup| speedup).points.iter().map(|p| (p.x, p.y)).collect()
    }

    #[test]
    fn the_ideal_levels_off_at_the_last_core() {
        assert_eq!(ideal(3, 4), [(1.0, 1.0), (2.0, 2.0), (3.0, 3.0), (4.0, 3.0), (8.0, 3.0)]);
    }

    #[test]
    fn the_ideal_claims_nothing_about_cores_that_were_not_recorded() {
        assert_eq!(ideal(0, 4), [(1.0, 1.0), (2.0, 2.0)]);
    }
}
