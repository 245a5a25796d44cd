//! The tables of results on the screen, and the list of files.

use std::path::Path;

use anyhow::{Result, ensure};
use memlane_formats::Encoding;

use super::findings;
use crate::charts;
use crate::labels::{duration, grouped};
use crate::measure::steal;
use crate::tables::{MixedRow, RunInfo, SweepRow, chart_folder};
use crate::terminal::{bullet, heading, paragraph, print_table, warn};

pub fn print_modes<'a>(rows: impl Iterator<Item = &'a SweepRow> + Clone) {
    let is_over = |row: &SweepRow| row.oversubscribed == Some(true);
    let cells = |row: &SweepRow| {
        let interval = row.speedup_low.zip(row.speedup_high).filter(|_| row.mode != "sequential");
        [
            row.mode.clone(),
            format!("{}{}", row.num_threads, if is_over(row) { "*" } else { " " }),
            grouped(row.throughput_qps.round() as usize),
            row.p50_ms.map(duration).unwrap_or_default(),
            row.p99_ms.map(duration).unwrap_or_default(),
            format!("{:.2}×", row.speedup),
            interval.map(|(low, high)| format!("{low:.2}-{high:.2}")).unwrap_or_default(),
            format!("{:.0}%", row.efficiency),
            row.predicted_speedup.map(|limit| format!("{limit:.2}×")).unwrap_or_default(),
            row.karp_flatt.map(|fraction| format!("{fraction:.2}")).unwrap_or_default(),
        ]
    };
    let header = [
        "<mode",
        "threads",
        "queries/s",
        "p50",
        "p99",
        "speedup",
        "95% CI",
        "efficiency",
        "model",
        "serial",
    ];
    print_table(header, &rows.clone().map(cells).collect::<Vec<_>>());
    let over = if rows.into_iter().any(is_over) { " *: more threads than cores." } else { "" };
    paragraph(&format!("model: the limit by Amdahl's law. serial: the Karp-Flatt fraction.{over}"));
}

/// Shows each run with writes beside its control. A write that was late or lost is an error.
pub fn report_load(pairs: &[[MixedRow; 2]]) -> Result<()> {
    let cells = |row: &MixedRow| {
        let rate = |per_second: f64| grouped(per_second.round() as usize);
        [
            row.phase.clone(),
            grouped(row.final_size),
            rate(row.achieved_write_rate),
            rate(row.achieved_read_rate),
            duration(row.read_p50_ms),
            duration(row.read_p99_ms),
            row.write_p50_ms.map(duration).unwrap_or_default(),
            row.write_p99_ms.map(duration).unwrap_or_default(),
            duration(row.longest_stall_ms),
            row.recall.map(|recall| format!("{recall:.3}")).unwrap_or_default(),
        ]
    };
    let header = [
        "<run",
        "records",
        "writes/s",
        "reads/s",
        "read p50",
        "read p99",
        "write p50",
        "write p99",
        "longest",
        "recall",
    ];
    print_table(header, &Vec::from_iter(pairs.as_flattened().iter().map(cells)));
    for [mixed, control] in pairs {
        bullet(&findings::of_load(mixed, control));
        let stolen = [mixed, control].iter().filter_map(|row| row.stolen_share).reduce(f64::max);
        steal::warning(stolen, "this run or its control").iter().for_each(|text| warn(text));
        ensure!(
            mixed.late_writes + mixed.lost_writes == 0,
            "writes were late or lost, which is a bug"
        );
    }
    Ok(())
}

/// Draws each table's charts, and says where they all are.
pub fn print_files(tables: &[&Path], also_written: &[&Path]) -> Result<()> {
    print_files_in(tables, also_written, None)
}

/// [`print_files`], for tables that another program may have saved in `encoding`.
pub fn print_files_in(
    tables: &[&Path],
    also_written: &[&Path],
    encoding: Option<Encoding>,
) -> Result<()> {
    let charts = tables.iter().map(|table| charts::draw(table, encoding));
    let charts = charts.collect::<Result<Vec<_>>>()?;
    heading("Files");
    for (&table, charts) in tables.iter().zip(charts) {
        let sidecar = RunInfo::path_beside(table);
        let sidecar = sidecar.file_name().filter(|_| sidecar.exists());
        let beside = sidecar.map(|name| format!(" (machine and settings in {})", name.display()));
        paragraph(&format!("{}{}", table.display(), beside.unwrap_or_default()));
        let names =
            charts.iter().filter_map(|chart| chart.file_name()).map(|name| name.to_string_lossy());
        let names = names.collect::<Vec<_>>().join(" ");
        paragraph(&format!("{}: {names}", chart_folder(table)?.join("").display()));
    }
    also_written.iter().for_each(|file| paragraph(&file.display().to_string()));
    Ok(())
}
