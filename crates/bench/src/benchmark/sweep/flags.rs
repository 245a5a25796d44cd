//! The flags of the sweep.

use std::path::PathBuf;

use memlane_core::{Branch, DenseBackend, MemoryStore, Metric, ParallelMode, StoreBuilder, limits};

use crate::cli::values::{self, MAX_QUERIES, MAX_RECORDS, MAX_REPEATS, count};
use crate::cli::{InputFlags, SearchFlags, rising};
use crate::machine;
use crate::measure::modes::Plan;
use crate::study::Budget;

/// instant-distance builds about ten times slower.
const REFERENCE_BUILD_RECORDS: usize = 2_500;

#[derive(clap::Args)]
pub struct Flags {
    /// A run of a few seconds, on 10K records
    #[arg(long)]
    pub quick: bool,
    /// Corpus sizes; with --input, how many of its first records [default: 10k,100k,500k,1m]
    #[arg(long, value_name = "SIZES", value_delimiter = ',', value_parser = count(MAX_RECORDS))]
    pub corpus: Vec<usize>,
    /// Thread counts [default: 1,2,4,8, and on to the number of cores]
    #[arg(long, value_name = "COUNTS", value_delimiter = ',', value_parser = count(limits::MAX_THREADS))]
    threads: Vec<usize>,
    /// Parallel modes; sequential always runs [default: all]
    #[arg(long, value_delimiter = ',', value_parser = values::mode())]
    modes: Vec<ParallelMode>,
    /// Distinct queries in a pass [default: 1000; 250 with --quick; all of --query-file]
    #[arg(long, value_name = "N", value_parser = count(MAX_QUERIES))]
    pub queries: Option<usize>,
    /// Timed samples of each configuration [default: 9; 5 with --quick]
    #[arg(long, value_name = "N", value_parser = count(MAX_REPEATS))]
    repeats: Option<usize>,
    /// Dimensions of the generated vectors
    #[arg(long, value_name = "N", default_value = "128", value_parser = count(limits::MAX_DIMENSIONS))]
    pub dim: usize,
    #[command(flatten)]
    pub search: SearchFlags,
    /// The HNSW behind the dense branch
    #[arg(long, value_name = "BACKEND", default_value = "tuned", value_parser = values::backend())]
    pub dense: DenseBackend,
    /// How vectors are compared
    #[arg(long, default_value = "cosine", value_parser = values::metric())]
    pub metric: Metric,
    /// Seed of the corpus and the queries
    #[arg(long, value_name = "N", default_value_t = 42)]
    pub seed: u64,
    #[command(flatten)]
    pub source: InputFlags,
    /// Use these queries (JSON lines) instead of generated ones
    #[arg(long, value_name = "FILE")]
    pub query_file: Option<PathBuf>,
    /// The queries' vectors: a matrix with a row for each line of --query-file
    #[arg(long, value_name = "FILE.npy", requires = "query_file")]
    pub query_vectors: Option<PathBuf>,
    /// Write the hits on the largest corpus as a TREC run
    #[arg(long, value_name = "FILE")]
    pub run_file: Option<PathBuf>,
    /// The table; the charts of DIR/NAME.csv go to DIR/NAME/
    #[arg(long, value_name = "FILE.csv", default_value = "results/benchmark_results.csv")]
    pub output: PathBuf,
}

impl Flags {
    pub fn budget(&self) -> Budget {
        let budget = Budget::new(self.quick, self.queries, self.repeats);
        match self.dense {
            DenseBackend::Tuned => budget,
            _ => Budget { build_records: REFERENCE_BUILD_RECORDS, ..budget },
        }
    }

    pub fn plan(&self) -> Plan {
        Plan {
            modes: if self.modes.is_empty() { ParallelMode::ALL } else { &self.modes }.to_vec(),
            threads: rising(&self.threads, &machine::default_threads()),
            sampling: self.budget().sampling,
            options: self.search.options(),
        }
    }

    fn effective_ef(&self) -> usize {
        match self.dense {
            DenseBackend::Tuned => self.search.ef,
            // instant-distance returns only ef nodes, and the store would scan for the rest.
            _ => self.search.ef.max(self.search.candidates).max(self.search.top_k),
        }
    }

    pub fn store_builder(&self) -> StoreBuilder {
        MemoryStore::builder().metric(self.metric).dense_backend(self.dense).ef(self.effective_ef())
    }

    /// The search's settings, for the charts' subtitle.
    pub fn describe_search(&self) -> String {
        let dense = format!("{} HNSW at ef {}", self.dense.as_str(), self.effective_ef());
        let branches = match self.search.branch {
            Branch::Sparse => "BM25 alone".to_owned(),
            Branch::Dense => format!("{dense} alone"),
            _ => format!("BM25 and {dense}, {} ranking", self.search.ranking.as_str()),
        };
        let SearchFlags { top_k, candidates, .. } = self.search;
        format!("{branches}, top {top_k} of {}", candidates.max(top_k))
    }
}
