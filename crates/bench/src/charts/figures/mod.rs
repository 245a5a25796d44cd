//! What each chart shows.

mod amdahl;
mod build;
mod filters;
mod mixed;
mod peers;
mod quality;
mod recall;
mod scaling;
mod speedup;
mod sweep;
mod threads;
mod timing;

use std::collections::BTreeMap;

use super::plot::Figure;
use crate::labels;
use crate::tables::{RunInfo, Table};
use sweep::Sweep;

#[derive(Clone, Copy)]
pub enum Chart {
    Speedup,
    Efficiency,
    Throughput,
    Latency,
    StageBreakdown,
    Amdahl,
    Scaling,
    BuildSpeedup,
    RecallThroughput,
    MixedLoad,
    Filters,
    Quality,
    QualityByCategory,
    Cost,
}

impl Chart {
    pub const ALL: [Self; 14] = [
        Self::Speedup,
        Self::Efficiency,
        Self::Throughput,
        Self::Latency,
        Self::StageBreakdown,
        Self::Amdahl,
        Self::Scaling,
        Self::BuildSpeedup,
        Self::RecallThroughput,
        Self::MixedLoad,
        Self::Filters,
        Self::Quality,
        Self::QualityByCategory,
        Self::Cost,
    ];

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Speedup => "speedup.png",
            Self::Efficiency => "efficiency.png",
            Self::Throughput => "throughput.png",
            Self::Latency => "latency.png",
            Self::StageBreakdown => "stage_breakdown.png",
            Self::Amdahl => "amdahl.png",
            Self::Scaling => "scaling.png",
            Self::BuildSpeedup => "build_speedup.png",
            Self::RecallThroughput => "recall_throughput.png",
            Self::MixedLoad => "mixed_load.png",
            Self::Filters => "filters.png",
            Self::Quality => "quality.png",
            Self::QualityByCategory => "quality_by_category.png",
            Self::Cost => "cost.png",
        }
    }
}

/// The figures that `table` has data for.
pub fn of(table: Table, info: &RunInfo) -> Vec<(Chart, Figure)> {
    let mut figures = match table {
        Table::Sweep(rows) => {
            let sweep = Sweep::new(rows, info);
            vec![
                (Chart::Speedup, speedup::speedup(&sweep)),
                (Chart::Efficiency, speedup::efficiency(&sweep)),
                (Chart::Throughput, speedup::throughput(&sweep)),
                (Chart::Latency, timing::latency(&sweep)),
                (Chart::StageBreakdown, timing::stages(&sweep)),
                (Chart::Amdahl, amdahl::figure(&sweep)),
                (Chart::Scaling, scaling::figure(&sweep)),
            ]
        }
        Table::Build(rows) => vec![(Chart::BuildSpeedup, build::figure(rows, info))],
        Table::Recall(rows) => vec![(Chart::RecallThroughput, recall::figure(rows))],
        Table::Mixed(rows) => vec![(Chart::MixedLoad, mixed::figure(rows))],
        Table::Filters(rows) => vec![(Chart::Filters, filters::figure(rows))],
        Table::Quality(rows) => vec![
            (Chart::Quality, quality::overall(&rows)),
            (Chart::QualityByCategory, quality::by_category(&rows)),
        ],
        Table::Peers(rows) => vec![
            (Chart::RecallThroughput, peers::curves(&rows)),
            (Chart::Latency, peers::latency(&rows)),
            (Chart::Cost, peers::cost(&rows)),
        ],
    };
    figures.retain(|(_, figure)| !figure.panels.is_empty());
    figures
}

/// The rows of each corpus size, smallest first, in the order that they came.
fn by_size<R>(rows: Vec<R>, size: impl Fn(&R) -> usize) -> BTreeMap<usize, Vec<R>> {
    let mut groups: BTreeMap<usize, Vec<R>> = BTreeMap::new();
    for row in rows {
        groups.entry(size(&row)).or_default().push(row);
    }
    groups
}

/// The rows that share each key, in the order of their first rows.
fn grouped_by<'a, R, K: PartialEq>(
    rows: impl Iterator<Item = &'a R>,
    key: impl Fn(&'a R) -> K,
) -> Vec<Vec<&'a R>> {
    let mut groups: Vec<Vec<&R>> = Vec::new();
    for row in rows {
        match groups.iter_mut().find(|group| key(group[0]) == key(row)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

fn records(size: usize) -> String {
    labels::counted(size, "record")
}
