//! Compares two builds of memlane in speed and in hits; `scripts/against_release.sh` runs it.
//!
//! `against_release FOLDER RECORDS`, where `FOLDER/release` and `FOLDER/current` each hold a
//! `memlane` and a `search_probe`. Processes embed through an endpoint in this program.

mod build;
#[path = "../../tests/memory/endpoint.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod endpoint;
mod rounds;

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use build::{Build, Probe};
use endpoint::Endpoint;
use memlane_corpus::AgentCorpus;
use rounds::compare;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DIMENSIONS: usize = 384;
const TURNS: usize = 8;
const QUERIES: usize = 500;
const IMPORT_ROUNDS: usize = 3;
const SEARCH_ROUNDS: usize = 41;
const PROCESS_ROUNDS: usize = 101;
const STORES: [&str; 2] = ["MemoryStore", "Memory"];
const RANKINGS: [&str; 2] = ["balanced", "classic"];

/// Both builds read these files, as their own generators may differ. Returns the number of
/// records, and the queries' texts.
fn write_corpus(folder: &Path, about: usize) -> Result<(usize, Vec<String>)> {
    let corpus = AgentCorpus::builder().sessions(about.div_ceil(TURNS)).turns(TURNS);
    let (corpus, model) = (corpus.dim(DIMENSIONS).build(), format!("openai:made-up-{DIMENSIONS}"));
    let mut out = BufWriter::new(File::create(folder.join("records.jsonl"))?);
    for record in corpus.records() {
        memlane_formats::write_export(&mut out, record, &model)?;
    }
    out.flush().and_then(|()| out.get_ref().sync_all())?;
    let queries = corpus.queries(QUERIES);
    let triples = queries.iter().map(|query| json!([query.text, query.embedding, query.now_ms]));
    fs::write(folder.join("queries.json"), Value::from_iter(triples).to_string())?;
    Ok((corpus.records().len(), queries.into_iter().filter_map(|query| query.text).collect()))
}

/// Prints each kind of search whose ids or scores differ, and says whether none does.
fn hits_agree(probes: &mut [Probe; 2]) -> Result<bool> {
    let (mut searches, mut all_agree) = (0, true);
    for (store, ranking) in STORES.into_iter().flat_map(|store| RANKINGS.map(|r| (store, r))) {
        for (filtered, diversity) in [(false, 0.0), (true, 0.0), (false, 0.5), (true, 0.5)] {
            let request = json!({
                "hits": true, "store": store, "ranking": ranking, "filtered": filtered,
                "diversity": diversity,
            });
            let (old, new) = (probes[0].ask(&request)?, probes[1].ask(&request)?);
            let differing = Vec::from_iter((0..QUERIES).filter(|&query| old[query] != new[query]));
            if let Some(&first) = differing.first() {
                println!("{} of {QUERIES} queries differ for {request}, such as:", differing.len());
                println!("  release {}\n  current {}", old[first], new[first]);
                all_agree = false;
            }
            searches += QUERIES;
        }
    }
    if all_agree {
        println!("all {searches} searches give identical hits and scores");
    }
    Ok(all_agree)
}

fn main() -> Result<()> {
    let [_, folder, records] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: against_release FOLDER RECORDS".into());
    };
    let (folder, endpoint) = (Path::new(folder), Endpoint::start());
    let (records, texts) = write_corpus(folder, records.parse()?)?;
    let builds = ["release", "current"].map(|name| Build::new(folder.join(name), &endpoint.url));
    println!("{records} records of {DIMENSIONS} dimensions");
    rounds::print_heading();

    let seconds = compare("import process", IMPORT_ROUNDS, |side, _| {
        builds[side].import_afresh(&folder.join("records.jsonl"))
    })?;
    let [old, new] = seconds.map(|seconds| records as f64 / seconds);
    println!("{:32}{old:12.0}{new:12.0}", "  records a second");

    let queries = folder.join("queries.json");
    let mut probes = [builds[0].probe(&queries)?, builds[1].probe(&queries)?];
    // Before the timed passes, as it also warms both probes up.
    let agree = hits_agree(&mut probes)?;
    for (store, ranking) in STORES.into_iter().flat_map(|store| RANKINGS.map(|r| (store, r))) {
        let request = json!({"store": store, "ranking": ranking});
        compare(&format!("{store}::search, {ranking}"), SEARCH_ROUNDS, |side, _| {
            Ok(probes[side].ask(&request)?.as_f64().ok_or("the probe gave no time")?)
        })?;
    }
    drop(probes);

    for subcommand in ["search", "add"] {
        compare(&format!("{subcommand} process"), PROCESS_ROUNDS, |side, round| {
            builds[side].time(&[subcommand, "--", &texts[round]])
        })?;
    }
    if agree { Ok(()) } else { Err("the builds give different hits".into()) }
}
