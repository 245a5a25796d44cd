//! The tables of results on the screen, and the list of files.

use std::path::Path;

use anyhow::{Result, ensure};
use memlane_formats::Encoding;

use super::findings::{self, fits};
use crate::charts;
use crate::labels::{duration, grouped, rounded, three_places};
use crate::measure::steal;
use crate::tables::{MixedRow, RunInfo, SweepRow, chart_folder};
use crate::terminal::{bullet, heading, paragraph, print_table, warn};

pub fn print_modes(rows: &[SweepRow]) {
    fn interval(row: &SweepRow) -> String {
        let ends = row.speedup_low.zip(row.speedup_high).filter(|_| row.mode != "sequential");
        ends.map(|(low, high)| format!("{low:.2}-{high:.2}")).unwrap_or_default()
    }
    print_table(
        rows,
        [
            ("<mode", |row| row.mode.clone()),
            ("threads", |row| format!("{}{}", row.num_threads, if fits(row) { " " } else { "*" })),
            ("queries/s", |row| rounded(row.throughput_qps)),
            ("p50", |row| row.p50_ms.map(duration).unwrap_or_default()),
            ("p99", |row| row.p99_ms.map(duration).unwrap_or_default()),
            ("speedup", |row| format!("{:.2}×", row.speedup)),
            ("95% CI", interval),
            ("efficiency", |row| format!("{:.0}%", row.efficiency)),
            ("model", |row| row.predicted_speedup.map(|x| format!("{x:.2}×")).unwrap_or_default()),
            ("serial", |row| row.karp_flatt.map(|x| format!("{x:.2}")).unwrap_or_default()),
        ],
    );
    let over = if rows.iter().all(fits) { "" } else { " *: more threads than cores." };
    paragraph(&format!("model: the limit by Amdahl's law. serial: the Karp-Flatt fraction.{over}"));
}

/// Shows each run with writes beside its control. A write that was late or lost is an error.
pub fn report_load(pairs: &[[MixedRow; 2]]) -> Result<()> {
    print_table(
        pairs.as_flattened(),
        [
            ("<run", |row| row.phase.clone()),
            ("records", |row| grouped(row.final_size)),
            ("writes/s", |row| rounded(row.achieved_write_rate)),
            ("reads/s", |row| rounded(row.achieved_read_rate)),
            ("read p50", |row| duration(row.read_p50_ms)),
            ("read p99", |row| duration(row.read_p99_ms)),
            ("write p50", |row| row.write_p50_ms.map(duration).unwrap_or_default()),
            ("write p99", |row| row.write_p99_ms.map(duration).unwrap_or_default()),
            ("longest", |row| duration(row.longest_stall_ms)),
            ("recall", |row| three_places(row.recall)),
        ],
    );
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

/// Draws each table's charts, and says where they all are. Only a table that another program has
/// saved needs an `encoding`.
pub fn print_files(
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
