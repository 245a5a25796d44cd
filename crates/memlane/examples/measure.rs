//! Measures the durable store; see docs/durability.md. Run it with nothing else going on:
//!
//! `cargo build --release -p memlane && cargo run --release -p memlane --example measure [SIZE]...`
//!
//! Processes embed through an endpoint in this program, which stands in for a model.

#[path = "../tests/memory/endpoint.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod endpoint;

use std::error::Error;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use endpoint::Endpoint;
use memlane::{Embedder, Memory, ParallelMode, Query, SearchOptions};
use memlane_core::MemoryStore;
use memlane_corpus::DocumentCorpus;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MODEL: &str = "openai:synthetic-384";
const SMALL: usize = 1_000;
const LARGE: usize = 100_000;
const SINGLE_ADDS: usize = 5_000;

struct Bench {
    corpus: DocumentCorpus,
    folder: tempfile::TempDir,
    endpoint: Endpoint,
    program: PathBuf,
}

fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| 1e3 * started.elapsed().as_secs_f64())
}

/// The median, the mean and the largest.
fn summary(times: &[f64]) -> [f64; 3] {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    [
        sorted[times.len() / 2],
        times.iter().sum::<f64>() / times.len() as f64,
        sorted[times.len() - 1],
    ]
}

fn report(what: &str, times: &[f64]) {
    let [median, mean, most] = summary(times);
    println!(
        "  {what}: median {median:.1} ms, mean {mean:.1}, slowest {most:.1} of {}",
        times.len()
    );
}

impl Bench {
    fn store(&self, size: usize) -> PathBuf {
        self.folder.path().join(size.to_string())
    }

    fn command(&self, store: &Path, words: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .arg("--store")
            .arg(store)
            .args(words)
            .stdout(Stdio::null())
            .env_remove("MEMLANE_EMBEDDER");
        command.env("OPENAI_BASE_URL", &self.endpoint.url).env_remove("OPENAI_API_KEY");
        command
    }

    fn time(&self, size: usize, words: &[&str]) -> Result<f64> {
        let mut command = self.command(&self.store(size), words);
        milliseconds(|| {
            Ok(command.status()?.success().then_some(()).ok_or("the command failed")?)
        })
    }

    fn import(&self, size: usize) -> Result<()> {
        let path = self.folder.path().join("records.jsonl");
        let mut out = BufWriter::new(File::create(&path)?);
        for start in (0..size).step_by(10_000) {
            for record in self.corpus.records(start..size.min(start + 10_000)) {
                memlane_formats::write_export(&mut out, &record, MODEL)?;
            }
        }
        out.flush().and_then(|()| out.get_ref().sync_all())?;
        let mut peak_kb = 0.0;
        let seconds = 1e-3
            * milliseconds(|| {
                let mut child = self
                    .command(&self.store(size), &["import"])
                    .arg(&path)
                    .stderr(Stdio::null())
                    .spawn()?;
                while child.try_wait()?.is_none() {
                    let status = fs::read_to_string(format!("/proc/{}/status", child.id()))
                        .unwrap_or_default();
                    let peak = status
                        .split("VmHWM:")
                        .nth(1)
                        .and_then(|rest| rest.split_whitespace().next());
                    peak_kb = peak.map_or(Ok(peak_kb), str::parse)?;
                    std::thread::sleep(Duration::from_millis(20));
                }
                Ok(())
            })?;
        let stats = Memory::open(self.store(size))?.stats()?;
        assert_eq!(stats.records, size, "the import failed");
        let [database, index] =
            [stats.database_bytes, stats.index_bytes].map(|bytes| bytes / 1_000_000);
        println!(
            "import of {size}: {seconds:.1} s, {:.0} records/s, peak {:.0} MB; database {database} MB, index {index} MB",
            size as f64 / seconds,
            peak_kb * 1.024e-3
        );
        let queries = self.corpus.queries(100, size);
        self.search_processes(size, &queries)
    }

    fn search_processes(&self, size: usize, queries: &[Query]) -> Result<()> {
        let search =
            |query: &Query| self.time(size, &["search", query.text.as_deref().unwrap_or_default()]);
        report("search process", &queries.iter().map(search).collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// Against a bulk-built engine with the same records, in turns.
    fn warm_search(&self) -> Result<()> {
        let memory =
            Memory::builder().embedder(MODEL.parse::<Embedder>()?).open(self.store(LARGE))?;
        let ids =
            memory.list(&memlane::Filter::new(), usize::MAX)?.into_iter().map(|record| record.id);
        let records = ids
            .filter_map(|id| memory.get(&id).transpose())
            .collect::<memlane::Result<Vec<_>>>()?;
        let engine = MemoryStore::builder().build()?;
        engine.add_batch(&records)?;
        let (queries, options) = (
            self.corpus.queries(1_000, LARGE),
            SearchOptions::new().mode(ParallelMode::Sequential),
        );
        let (mut durable, mut in_memory) = (Vec::new(), Vec::new());
        for _ in 0..21 {
            durable.push(milliseconds(|| {
                Ok(queries.iter().try_for_each(|q| memory.search(q, &options).map(drop))?)
            })?);
            in_memory.push(milliseconds(|| {
                Ok(queries.iter().try_for_each(|q| engine.search(q, &options).map(drop))?)
            })?);
        }
        let (own, other) = (summary(&durable)[0], summary(&in_memory)[0]);
        println!(
            "  warm search: {own:.0} µs against {other:.0} µs in memory, {:.2} times",
            own / other
        );
        Ok(())
    }

    /// `count` processes on the large store. Every `spacing`-th is paired with one on the small.
    fn add_processes(&self, first: usize, count: usize, spacing: usize) -> Result<()> {
        let (mut large, mut small) = (Vec::new(), Vec::new());
        for (record, number) in self.corpus.records(first..first + count).iter().zip(0..) {
            large.push(self.time(LARGE, &["add", &record.content])?);
            if number % spacing == 0 {
                small.push(self.time(SMALL, &["add", &record.content])?);
            }
        }
        report("add process, large store", &large);
        report("add process, small store", &small);
        Ok(())
    }
}

fn main() -> Result<()> {
    let program = std::env::current_exe()?.with_file_name("../memlane");
    // Beside the program, as a temporary folder may be in memory.
    let folder = tempfile::tempdir_in(program.parent().ok_or("no folder")?)?;
    let bench = Bench {
        corpus: DocumentCorpus::new(42, 384),
        folder,
        endpoint: Endpoint::start(),
        program,
    };
    let sizes = std::env::args()
        .skip(1)
        .map(|size| size.parse())
        .collect::<std::result::Result<Vec<usize>, _>>()?;
    if !sizes.is_empty() {
        return sizes.into_iter().try_for_each(|size| bench.import(size));
    }
    bench.import(SMALL)?;
    bench.import(LARGE)?;
    bench.warm_search()?;
    println!("{SINGLE_ADDS} add processes");
    bench.add_processes(LARGE, SINGLE_ADDS, 10)?;
    bench.search_processes(LARGE, &bench.corpus.queries(100, LARGE))?;
    bench.warm_search()?;
    println!("512 more");
    bench.add_processes(2 * LARGE, 512, 1)
}
