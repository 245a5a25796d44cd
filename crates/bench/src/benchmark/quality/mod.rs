//! `benchmark quality`: how well each ranking finds the records that answer labelled questions.

mod dataset;
mod report;
mod systems;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;
use dataset::{Dataset, Source};
use memlane_core::{Hit, MemoryStore, Ranking, Record};
use memlane_formats::{Collection, Question, write_qrels, write_run};
use systems::System;

use crate::cli::{check_apart, values};
use crate::files::{check_writable, write_buffered};
use crate::machine;
use crate::measure::relevance::Metrics;
use crate::study::print_files;
use crate::tables::{RunInfo, TableWriter};
use crate::terminal::{heading, paragraph, progress};

#[derive(clap::Args)]
pub struct Flags {
    #[command(flatten)]
    source: Source,
    /// Write the top 100 of --ranking for each question as a TREC run
    #[arg(long, value_name = "FILE")]
    run_file: Option<PathBuf>,
    /// The ranking of --run-file; the table has them all
    #[arg(long, default_value = "balanced", value_parser = values::ranking())]
    ranking: Ranking,
    /// Write the labels in TREC's form, for scoring --run-file with other tools
    #[arg(long, value_name = "FILE")]
    qrels_file: Option<PathBuf>,
    /// The table; the charts of DIR/NAME.csv go to DIR/NAME/
    #[arg(long, value_name = "FILE.csv", default_value = "results/quality.csv")]
    output: PathBuf,
}

/// How one system did on one question.
struct Outcome {
    records: Metrics,
    sessions: Option<Metrics>,
}

pub fn run(flags: &Flags) -> Result<()> {
    let outputs = [
        ("--output", Some(&*flags.output)),
        ("--output", Some(&*RunInfo::path_beside(&flags.output))),
        ("--run-file", flags.run_file.as_deref()),
        ("--qrels-file", flags.qrels_file.as_deref()),
    ];
    let files = flags.source.files();
    let inputs = Vec::from_iter(files.iter().map(|(flag, path)| (*flag, Some(&**path))));
    check_apart(&inputs, &outputs)?;
    let extra_files = Vec::from_iter(outputs[2..].iter().filter_map(|(_, path)| *path));
    extra_files.iter().try_for_each(|path| check_writable(path))?;
    let mut dataset = flags.source.read()?;
    let info = machine::run_info(flags.source.seed, dataset.describe())?;
    let mut table = TableWriter::create(&flags.output, &info)?;
    dataset.embed()?;

    heading("Data");
    paragraph(&info.data);
    let systems = systems::all(&dataset);
    let kept = flags.run_file.is_some().then(|| flags.ranking.as_str());
    let (outcomes, run) = evaluate(&dataset, &systems, kept)?;
    let rows = report::rows(&dataset, &systems, &outcomes);
    rows.iter().try_for_each(|row| table.append(row))?;
    report::print(&rows);

    if let Some(path) = &flags.run_file {
        write_buffered(path, |file| {
            dataset.questions().zip(&run).try_for_each(|(question, hits)| {
                write_run(file, &question.id, hits.iter().map(|(id, score)| (&**id, *score)))
            })
        })?;
    }
    if let Some(path) = &flags.qrels_file {
        write_buffered(path, |file| {
            dataset.questions().try_for_each(|Question { id, relevant, .. }| {
                write_qrels(file, id, relevant.iter().map(|(id, grade)| (&**id, *grade)))
            })
        })?;
    }
    print_files(&[table.path()], &extra_files, None)
}

/// Each question's ids and scores, best first.
type Run = Vec<Vec<(String, f64)>>;

/// Each system's outcome for each question, and the run of the system called `kept`.
fn evaluate(
    dataset: &Dataset,
    systems: &[System],
    kept: Option<&str>,
) -> Result<(Vec<Vec<Outcome>>, Run)> {
    /// Bounds the hits that are held at once.
    const BATCH: usize = 256;
    let bar = progress::bar("searching", dataset.questions().count() * systems.len());
    let mut outcomes = Vec::from_iter(systems.iter().map(|_| Vec::new()));
    let mut run = Run::new();
    for Collection { records, questions } in &dataset.collections {
        let whole = store_of(records)?;
        for (system, outcomes) in systems.iter().zip(&mut outcomes) {
            let cut =
                system.first_chunk_only.then(|| store_of(&first_chunks(records))).transpose()?;
            let store = cut.as_ref().unwrap_or(&whole);
            for questions in questions.chunks(BATCH) {
                let queries = Vec::from_iter(questions.iter().map(|asked| asked.query.clone()));
                let results = store.search_batch(&queries, &system.options)?;
                for (question, result) in questions.iter().zip(results) {
                    outcomes.push(outcome(question, &result.hits));
                    if kept == Some(&system.name) {
                        run.push(result.hits.into_iter().map(|h| (h.record.id, h.score)).collect());
                    }
                }
                bar.inc(questions.len() as u64);
            }
        }
    }
    Ok((outcomes, run))
}

fn store_of(records: &[Record]) -> Result<MemoryStore> {
    let store = MemoryStore::builder().build()?;
    store.add_batch(records)?;
    Ok(store)
}

/// The records as a model sees them that cuts long texts off.
fn first_chunks(records: &[Record]) -> Vec<Record> {
    let mut records = records.to_vec();
    for record in &mut records {
        record.embeddings.truncate(1);
        record.chunks.truncate(1);
    }
    records
}

/// A session ranks where its best record does.
fn outcome(question: &Question, hits: &[Hit]) -> Outcome {
    let records = Vec::from_iter(hits.iter().map(|hit| hit.record.id.as_str()));
    let mut seen = HashSet::new();
    let sessions = hits.iter().filter_map(|hit| hit.record.session_id.as_deref());
    let sessions = Vec::from_iter(sessions.filter(|&session| seen.insert(session)));
    let labelled = Some(&question.relevant_sessions).filter(|labels| !labels.is_empty());
    Outcome {
        records: Metrics::of(&records, &question.relevant, &question.outdated),
        sessions: labelled.map(|labels| Metrics::of(&sessions, labels, &[])),
    }
}
