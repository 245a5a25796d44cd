//! `benchmark compare`: several runs of one kind over each other, and their ratios.

mod readings;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use memlane_formats::Encoding;

use crate::cli::UsageError;
use crate::labels::{counted, dotted, duration, grouped};
use crate::machine;
use crate::study::findings::time_of;
use crate::study::{Findings, check_output_apart, conclude, findings, interval_cell, publish};
use crate::tables::{ComparisonRow, RunInfo, Saved, TableWriter, Warning};
use crate::terminal::{clip, heading, paragraph, print_table, printable};

/// There are this many colours to tell runs apart.
const MAX_RUNS: usize = 7;

#[derive(clap::Args)]
pub struct Flags {
    /// Two or more tables of one kind; the others are measured against the first
    #[arg(required = true, num_args = 2.., value_name = "FILE.csv")]
    files: Vec<PathBuf>,
    /// A name for each table, in their order; repeat the flag or use commas [default: its machine]
    #[arg(long = "label", value_name = "NAME", allow_hyphen_values = true)]
    labels: Vec<String>,
    /// The encoding of tables without a byte order mark, like windows-1252 [default: utf-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// The table of ratios; the charts and the report of DIR/NAME.csv go to DIR/NAME/
    #[arg(long, value_name = "FILE.csv", default_value = "results/comparison.csv")]
    output: PathBuf,
}

pub fn run(flags: &Flags) -> Result<()> {
    if flags.files.len() > MAX_RUNS {
        bail!(UsageError(format!("the limit is {MAX_RUNS} runs in a comparison")));
    }
    let runs = flags.files.iter().map(|path| Saved::read(path, flags.encoding));
    let runs = runs.collect::<Result<Vec<_>>>()?;
    let labels = labels(&runs, &flags.labels)?;
    let rows = with_ratios(readings::of(&runs)?, &labels);
    for (run, label) in runs.iter().zip(&labels) {
        ensure!(
            rows.iter().any(|row| row.label == *label && row.ratio.is_some())
                || *label == labels[0],
            "{} and {} have no configuration in common; run both with the same --corpus and settings",
            runs[0].path.display(),
            run.path.display()
        );
    }
    let mut table = TableWriter::create(&flags.output, &info(&runs, &labels)?)?;
    let sidecars = Vec::from_iter(flags.files.iter().map(|path| RunInfo::path_beside(path)));
    let inputs = flags.files.iter().chain(&sidecars).map(|path| ("a compared run", Some(&**path)));
    check_output_apart(&Vec::from_iter(inputs), &flags.output)?;
    rows.iter().try_for_each(|row| table.append(row))?;

    heading("Runs");
    table.info().compared.iter().for_each(|line| paragraph(line));
    heading(&format!("Against {}", clip(&labels[0], 80)));
    print(&rows, &labels[0]);
    let mut found = Findings::of_times(findings::of_comparison(&rows));
    let data = runs.iter().map(|run| &run.info.data).filter(|data| !data.is_empty());
    if HashSet::<&String>::from_iter(data).len() > 1 {
        found.others.push(
            "The runs differ in their data or settings, so the ratios compare those too.".into(),
        );
    }
    let repeats = runs.iter().filter_map(|run| run.info.notes.get("repeats")?.parse().ok()).min();
    conclude(&mut table, found, repeats)?;
    publish(&[table.path()], &[], None)
}

/// The user's labels, or else the first kind of name that tells the runs apart.
fn labels(runs: &[Saved], given: &[String]) -> Result<Vec<String>> {
    let are_usable = |labels: &Vec<String>| {
        labels.iter().all(|label| !label.is_empty())
            && HashSet::<&String>::from_iter(labels).len() == runs.len()
    };
    let tidy = |label: &str| printable(label).trim().to_owned();
    if !given.is_empty() {
        let labels = match given {
            [list] => Vec::from_iter(list.split(',').map(tidy)),
            _ => given.iter().map(|label| tidy(label)).collect(),
        };
        if labels.len() != runs.len() || !are_usable(&labels) {
            let wanted = counted(runs.len(), "different name");
            bail!(UsageError(format!("--label must give {wanted}, one for each table")));
        }
        return Ok(labels);
    }
    let names: [fn(&Saved) -> String; 3] = [
        |Saved { info, .. }| match info.cpu.is_empty() {
            true => String::new(),
            false => format!("{}, {}", info.cpu, counted(info.cores, "core")),
        },
        |run| run.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        |run| run.path.display().to_string(),
    ];
    let mut choices =
        names.iter().map(|name| Vec::from_iter(runs.iter().map(|run| tidy(&name(run)))));
    choices
        .find(are_usable)
        .ok_or_else(|| UsageError("the same table is named twice".into()).into())
}

/// Labels each run's rows, and sets them against the first run's.
fn with_ratios(runs: Vec<Vec<ComparisonRow>>, labels: &[String]) -> Vec<ComparisonRow> {
    let key = |row: &ComparisonRow| (row.corpus_size, row.work.clone(), row.value);
    let first: HashMap<_, _> = runs[0].iter().map(|row| (key(row), time_of(row))).collect();
    let mut all = Vec::new();
    for (rows, label) in runs.into_iter().zip(labels) {
        for row in rows {
            let ratio = first
                .get(&key(&row))
                .filter(|_| *label != labels[0])
                .map(|first| first.over(time_of(&row)));
            let ratio = ratio.filter(|ratio| ratio.value.is_finite());
            all.push(ComparisonRow {
                label: label.clone(),
                ratio: ratio.map(|ratio| ratio.value),
                ratio_low: ratio.and_then(|ratio| ratio.low),
                ratio_high: ratio.and_then(|ratio| ratio.high),
                ..row
            });
        }
    }
    all
}

/// A comparison has no machine of its own, and is as doubtful as the worst of its runs.
fn info(runs: &[Saved], labels: &[String]) -> Result<RunInfo> {
    let RunInfo { version, command, started, run, .. } = machine::run_info(0, String::new())?;
    let labelled = || runs.iter().map(|run| &run.info).zip(labels);
    let warnings = labelled().filter_map(|(info, label)| {
        let Warning { severity, cause } = info.warnings().into_iter().next()?;
        Some(Warning { severity, cause: format!("in “{label}”, {cause}") })
    });
    let is_same_data = runs.iter().all(|run| run.info.data == runs[0].info.data);
    let data = if is_same_data { runs[0].info.data.clone() } else { String::new() };
    let line = |(info, label): (&RunInfo, _)| {
        format!(
            "{label}: {}",
            dotted(&[&info.machine(), if is_same_data { "" } else { &info.data }])
        )
    };
    let (warning, compared) = (warnings.reduce(Warning::worse), labelled().map(line).collect());
    Ok(RunInfo { version, command, started, run, data, warning, compared, ..RunInfo::default() })
}

fn print(rows: &[ComparisonRow], first_label: &str) {
    let pairs = ComparisonRow::headlines(rows).into_iter().flat_map(|rows| {
        let first = rows.iter().copied().find(|row| row.label == first_label);
        rows.into_iter()
            .filter(|row| row.ratio.is_some())
            .filter_map(move |row| Some((first?, row)))
    });
    print_table(
        &Vec::from_iter(pairs),
        [
            ("records", |(_, row)| row.corpus_size.map(grouped).unwrap_or_default()),
            ("<configuration", |(_, row)| clip(&row.configuration(), 32)),
            ("<run", |(_, row)| clip(&row.label, 16)),
            ("first run", |(first, _)| duration(first.time_ms)),
            ("this run", |(_, row)| duration(row.time_ms)),
            ("ratio", |(_, row)| format!("{:.2}×", row.ratio.unwrap_or_default())),
            ("95% CI", |(_, row)| interval_cell(row.ratio_low, row.ratio_high)),
        ],
    );
    paragraph(
        "A ratio above 1 means faster than the first run. The CSV file has every configuration.",
    );
}
