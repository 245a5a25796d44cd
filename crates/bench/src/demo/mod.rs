//! The `demo` program.

mod examples;
mod filters;
mod flags;
mod history;
mod hits;
mod rankings;
mod writes;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use flags::Flags;
use history::History;
use memlane_core::{Branch, MemoryStore, Metric, Query, limits};

use crate::cli::{UsageError, exit_status};
use crate::data::VectorSource;
use crate::labels::{counted, duration, grouped, three_digits};
use crate::machine;
use crate::measure::index::Index;
use crate::measure::modes::Timings;
use crate::measure::ms;
use crate::study::{Study, print_modes};
use crate::terminal::{bullet, clip, heading, paragraph};

/// Runs the program.
pub fn main() -> ExitCode {
    let flags = Flags::parse();
    exit_status(match &flags.ask {
        Some(question) => ask(&flags, question),
        None => tour(&flags),
    })
}

fn ask(flags: &Flags, question: &str) -> Result<()> {
    if question.trim().is_empty() {
        bail!(UsageError("--ask needs a question".into()));
    }
    if question.len() > limits::MAX_QUERY_BYTES {
        bail!(UsageError("--ask is longer than the limit of 1 MiB".into()));
    }
    let mut history = History::open(flags)?.load()?;
    let query = history.query(question)?;
    if query.embedding.is_none() {
        history.records.iter_mut().for_each(|record| record.embeddings = Vec::new());
    }
    let store = Index::build(&history.records, &MemoryStore::builder())?.store;
    let result = store.search(&query, &flags.options())?;

    heading(&format!("\"{}\"", clip(question, 90)));
    paragraph(&format!(
        "{} among {} ({}), found in {} by the {} ranking.",
        counted(result.hits.len(), "hit"),
        counted(history.records.len(), "record"),
        history.description,
        duration(ms(result.timings.total)),
        flags.ranking().as_str()
    ));
    explain_keyword_only(&history);
    hits::print_in_full(&result.hits, question, history.now_ms);
    Ok(())
}

fn explain_keyword_only(history: &History) {
    match history.source {
        VectorSource::Nowhere => paragraph("Searches are keyword-only, as there are no vectors."),
        VectorSource::File => paragraph(
            "Questions in words are keyword-only, as the file's vectors come from an unknown \
             model. If it is all-MiniLM-L6-v2, say so with --embedder minilm.",
        ),
        _ => {}
    }
}

fn tour(flags: &Flags) -> Result<()> {
    let pending = History::open(flags)?;
    let info = machine::run_info(flags.seed, pending.describe())?;
    let inputs = [
        ("--input", flags.source.input.as_deref()),
        ("--vectors", flags.source.vectors.as_deref()),
    ];
    let mut study = Study::new(flags.plan(), Branch::Hybrid, (&flags.output, &inputs), &info)?;
    let history = pending.load()?;
    let budget = flags.budget();

    heading("Machine");
    machine::introduce(&info);
    heading("An agent's memory");
    history.introduce();
    let builder = MemoryStore::builder().metric(Metric::Cosine);
    let index = Index::build(&history.records, &builder)?;
    paragraph(&format!(
        "Indexed in {} ({} records a second), into {} MB.",
        duration(index.build_ms),
        grouped((1e3 * index.size() as f64 / index.build_ms) as usize),
        three_digits(index.megabytes())
    ));

    heading(&format!("What each signal contributes to the {} ranking", flags.ranking().as_str()));
    explain_keyword_only(&history);
    let queries: Vec<Query> = history.queries(budget.queries, flags.seed)?;
    examples::show(&index.store, &history, &queries, &flags.options())?;
    filters::show(&index.store, &queries, &flags.options(), history.now_ms)?;
    rankings::show(&index.store, &history, &queries, flags)?;

    heading(&format!("Parallel modes, over {}", counted(queries.len(), "query")));
    let measured = study.measure(&index, &queries)?;
    study.measure_bounds(&index, &queries)?;
    let width = study.plan.full_width();
    let shown = measured.rows.iter().filter(|r| r.mode == "sequential" || r.num_threads == width);
    print_modes(&Vec::from_iter(shown.cloned()));
    report_checks(&measured, study.plan.threads.len(), index.store.stats().graphs > 0);

    if !flags.no_concurrent {
        heading("Reads during writes");
        writes::show(&index.store, &history.records, &queries, flags)?;
    }
    study.measure_builds(&history.records, &builder, budget)?;
    study.finish(None)
}

/// Says that the modes agree, as a difference would have ended the run with an error.
fn report_checks(measured: &Timings, thread_counts: usize, has_graph: bool) {
    bullet(&format!(
        "The modes agree: on {}, all {} timed searches gave the sequential hits and scores.",
        counted(thread_counts, "thread count"),
        grouped(measured.answers_checked)
    ));
    match measured.rows[0].recall {
        Some(recall) if has_graph => {
            bullet(&format!("The graph's recall@10 against exact search is {recall:.3}."));
        }
        Some(_) => bullet("So few vectors are scanned exactly, so there is no recall to lose."),
        None => {}
    }
}
