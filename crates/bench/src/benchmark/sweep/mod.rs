//! The sweep over corpus sizes, modes and threads.

mod flags;
mod workload;

use anyhow::Result;
pub use flags::Flags;
use memlane_core::{Branch, DenseBackend, Ranking};
use workload::Workload;

use crate::cli::check_apart;
use crate::files::{check_writable, write_run_file};
use crate::labels::{counted, duration, three_digits};
use crate::machine;
use crate::measure::index::Index;
use crate::study::{Study, print_modes};
use crate::terminal::{heading, paragraph, warn};

pub fn run(flags: &Flags) -> Result<()> {
    let files = [
        ("--input", flags.source.input.as_deref()),
        ("--query-file", flags.query_file.as_deref()),
        ("--vectors", flags.source.vectors.as_deref()),
        ("--query-vectors", flags.query_vectors.as_deref()),
        ("--run-file", flags.run_file.as_deref()),
    ];
    check_apart(&files[..4], &files[4..])?;
    flags.run_file.iter().try_for_each(|path| check_writable(path))?;
    let mut workload = Workload::new(flags)?;
    let data = format!("{}; {}", workload.describe(), flags.describe_search());
    let info = machine::run_info(flags.seed, data)?;
    let mut study = Study::new(flags.plan(), flags.search.branch, (&flags.output, &files), &info)?;
    workload.embed()?;

    heading("Machine and data");
    machine::introduce(&info);
    paragraph(&info.data);
    if workload.has_stand_in_queries() {
        paragraph("The queries are passages of the records; give your own with --query-file.");
    }
    let largest = workload.sizes[workload.sizes.len() - 1];
    if flags.dense == DenseBackend::InstantDistance && largest > 100_000 {
        warn("instant-distance takes very long to index more than 100K records; try --corpus 100k");
    }

    let builder = flags.store_builder();
    for &size in &workload.sizes {
        heading(&counted(size, "record"));
        let index = Index::build(&workload.records(size), &builder)?;
        let queries = workload.queries(size)?;
        let measured = study.measure(&index, &queries)?;
        let recall =
            measured.rows[0].recall.map(|recall| format!(" Dense recall@10 is {recall:.3}."));
        paragraph(&format!(
            "Indexed in {}, into {} MB.{} Medians of {} over {}:",
            duration(index.build_ms),
            three_digits(index.megabytes()),
            recall.unwrap_or_default(),
            counted(study.plan.sampling.repeats, "repeat"),
            counted(queries.len(), "query"),
        ));
        print_modes(&measured.rows);
        if flags.search.branch == Branch::Hybrid && flags.search.ranking != Ranking::classic() {
            study.compare_with_classic(&index, &queries)?;
        }
        if size == largest {
            study.measure_bounds(&index, &queries)?;
            if let Some(path) = &flags.run_file {
                write_run_file(path, &measured.hits, |index| workload.query_id(index))?;
            }
        }
    }
    let budget = flags.budget();
    study.measure_builds(&workload.records(largest.min(budget.build_records)), &builder, budget)?;
    study.finish(flags.run_file.as_deref())
}
