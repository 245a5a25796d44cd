//! `benchmark generate`: the synthetic corpus as files, for other engines to read.

use std::path::PathBuf;

use anyhow::Result;
use memlane_core::limits;
use memlane_formats::{write_query, write_record, write_vector, write_vectors_header};

use crate::cli::values::{MAX_QUERIES, MAX_RECORDS, count};
use crate::data::Documents;
use crate::files::{OutputFile, check_writable};
use crate::labels::counted;
use crate::machine;
use crate::terminal::{paragraph, progress};

/// The records that are held at once have about this many vector components.
const COMPONENTS_PER_STEP: usize = 1 << 21;

#[derive(clap::Args)]
pub struct Flags {
    /// Records, like 100k or 1m
    #[arg(long, value_name = "SIZE", default_value = "100k", value_parser = count(MAX_RECORDS))]
    corpus: usize,
    /// Distinct queries
    #[arg(long, value_name = "N", default_value = "1000", value_parser = count(MAX_QUERIES))]
    queries: usize,
    /// Dimensions of the vectors
    #[arg(long, value_name = "N", default_value = "128", value_parser = count(limits::MAX_DIMENSIONS))]
    dim: usize,
    /// Seed of the corpus and the queries
    #[arg(long, value_name = "N", default_value_t = 42)]
    seed: u64,
    /// The folder for records.jsonl, records.npy, queries.jsonl and queries.npy
    #[arg(long, value_name = "DIR", default_value = "results/corpus")]
    output: PathBuf,
}

pub fn run(flags: &Flags) -> Result<()> {
    let names = ["records.jsonl", "records.npy", "queries.jsonl", "queries.npy"];
    let paths = names.map(|name| flags.output.join(name));
    paths.iter().try_for_each(|path| check_writable(path))?;
    machine::ensure_queries_fit(flags.queries, 0, flags.dim)?;
    let corpus = Documents::new(flags.seed, flags.dim).corpus;

    let (mut lines, mut matrix) = (OutputFile::create(&paths[0])?, OutputFile::create(&paths[1])?);
    matrix.write(|out| write_vectors_header(out, flags.corpus, flags.dim))?;
    let bar = progress::bar("writing records", flags.corpus);
    let step = COMPONENTS_PER_STEP / flags.dim.max(128);
    for start in (0..flags.corpus).step_by(step) {
        for record in corpus.records(start..flags.corpus.min(start + step)) {
            lines.write(|out| write_record(out, &record))?;
            matrix.write(|out| write_vector(out, &record.embeddings[0]))?;
            bar.inc(1);
        }
    }
    lines.finish().and(matrix.finish())?;
    drop(bar);

    let (mut lines, mut matrix) = (OutputFile::create(&paths[2])?, OutputFile::create(&paths[3])?);
    matrix.write(|out| write_vectors_header(out, flags.queries, flags.dim))?;
    for (query, number) in corpus.queries(flags.queries, flags.corpus).iter().zip(1..) {
        lines.write(|out| write_query(out, &format!("q{number}"), query))?;
        matrix.write(|out| write_vector(out, query.embedding.as_deref().unwrap_or_default()))?;
    }
    lines.finish().and(matrix.finish())?;

    let (records, queries) = (counted(flags.corpus, "record"), counted(flags.queries, "query"));
    let folder = flags.output.display();
    paragraph(&format!("{records} and {queries} are in {folder}: {}", names.join(" ")));
    Ok(())
}
