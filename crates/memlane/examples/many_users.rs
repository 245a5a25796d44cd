//! Measures what collections and filters cost in the durable store; see docs/collections.md. Run it
//! with nothing else going on:
//!
//! `cargo run --release -p memlane --example many_users [COLLECTIONS]`

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use memlane::{Embedder, Filter, Memory, Record, SearchOptions};
use memlane_corpus::DocumentCorpus;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RECORDS_EACH: usize = 100;
const ROUNDS: usize = 21;
/// Makes this program the fresh process that visits every collection of a store.
const VISIT: &str = "--visit";

fn corpus() -> DocumentCorpus {
    DocumentCorpus::new(42, 384)
}

fn open(store: &Path, collection: &str) -> Result<Memory> {
    Ok(Memory::builder().embedder(Embedder::None).collection(collection).open(store)?)
}

fn user(number: usize) -> String {
    format!("user{number}@example.com")
}

fn records_of(corpus: &DocumentCorpus, user: usize) -> Vec<Record> {
    corpus.records(user * RECORDS_EACH..(user + 1) * RECORDS_EACH)
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    work().map(|_| 1e3 * started.elapsed().as_secs_f64())
}

/// Times both sides in turns, and prints their medians and the median of their ratios.
fn compare(what: &str, mut time: impl FnMut(usize, usize) -> Result<f64>) -> Result<()> {
    let mut rounds = Vec::new();
    for round in 0..ROUNDS {
        let mut pair = [0.0; 2];
        for side in [round % 2, 1 - round % 2] {
            pair[side] = time(round, side)?;
        }
        rounds.push([pair[0], pair[1], pair[0] / pair[1]]);
    }
    let [large, small, ratio] = [0, 1, 2].map(|column| {
        rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
        rounds[ROUNDS / 2][column]
    });
    println!("{what}: {large:.2} ms against {small:.2} ms, {ratio:.2} times");
    Ok(())
}

/// The blocks that a folder takes on disk, in MB.
fn disk_use(folder: &Path) -> Result<f64> {
    let output = String::from_utf8(Command::new("du").arg("-sk").arg(folder).output()?.stdout)?;
    Ok(output.split_whitespace().next().ok_or("du gave nothing")?.parse::<f64>()? * 1.024e-3)
}

/// Searches every collection, and keeps all the handles.
fn visit(store: &Path) -> Result<()> {
    let (store, query) = (open(store, "default")?, corpus().queries(1, RECORDS_EACH).remove(0));
    let (mut handles, mut most_files, started) = (Vec::new(), 0, Instant::now());
    for collection in store.collections()? {
        let memory = store.collection(&collection.name)?;
        assert_eq!(memory.search(&query, &SearchOptions::new())?.hits.len(), 10);
        most_files = most_files.max(fs::read_dir("/proc/self/fd")?.count());
        handles.push(memory);
    }
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split("VmHWM:").nth(1).and_then(|rest| rest.split_whitespace().next());
    let peak = peak.ok_or("no peak")?.parse::<f64>()? * 1.024e-3;
    println!(
        "visiting all {}: {:.1?}, {most_files} open files, peak {peak:.0} MB",
        handles.len(),
        started.elapsed()
    );
    Ok(())
}

fn collections(folder: &Path, count: usize) -> Result<()> {
    let (corpus, [many, one]) = (corpus(), ["many", "one"].map(|name| folder.join(name)));
    let store = open(&many, "default")?;
    for number in 0..count {
        store.collection(&user(number))?.remember_all(records_of(&corpus, number))?;
    }
    store.close()?;
    let queries = corpus.queries(ROUNDS, RECORDS_EACH);
    let user_of = |round: usize| round * 7_919 % count;
    let alone = |round: usize| folder.join(format!("alone-{round}"));
    for round in 0..ROUNDS {
        open(&alone(round), &user(user_of(round)))?
            .remember_all(records_of(&corpus, user_of(round)))?;
    }
    compare(
        &format!("opening and searching one of {count} collections, against it alone"),
        |round, side| {
            let store = [many.clone(), alone(round)];
            milliseconds(|| {
                Ok(open(&store[side], &user(user_of(round)))?
                    .search(&queries[round], &SearchOptions::new())?)
            })
        },
    )?;
    assert!(Command::new(std::env::current_exe()?).arg(VISIT).arg(&many).status()?.success());

    let store = open(&one, "default")?;
    for start in (0..count).step_by(1_000) {
        store.remember_all(
            corpus.records(start * RECORDS_EACH..count.min(start + 1_000) * RECORDS_EACH),
        )?;
    }
    let database = store.stats()?.database_bytes;
    store.close()?;
    let (apart, together) = (disk_use(&many)?, disk_use(&one)?);
    println!(
        "disk: {apart:.0} MB against {together:.0} MB in one collection (its database: {} MB), {:.2} times",
        database / 1_000_000,
        apart / together
    );
    Ok(())
}

fn expect_100(count: usize) -> Result<()> {
    if count == 100 { Ok(()) } else { Err(format!("a filter kept {count} records").into()) }
}

/// Each filter keeps 100 records, which are spread evenly over the store.
fn filters(folder: &Path) -> Result<()> {
    let (corpus, sizes) = (corpus(), [100_000, 10_000]);
    let stores = sizes.map(|size| folder.join(size.to_string()));
    for (store, size) in stores.iter().zip(sizes) {
        let label = |(record, n): (Record, i64)| {
            let owner = n % (size as i64 / 100);
            record
                .with_metadata("owner", owner)
                .with_metadata("score", owner * 100 + n * 100 / size as i64)
        };
        open(store, "default")?
            .remember_all(corpus.records(0..size).into_iter().zip(0..).map(label))?;
    }
    let memories = [open(&stores[0], "default")?, open(&stores[1], "default")?];
    type Json = fn(usize) -> String;
    let kinds: [(&str, Json); 3] = [
        ("an equality", |n| format!(r#"{{"owner": {n}}}"#)),
        ("a range", |n| {
            format!(r#"{{"score": {{"$gte": {}, "$lt": {}}}}}"#, 100 * n, 100 * n + 100)
        }),
        ("$or", |n| format!(r#"{{"$or": [{{"owner": {n}}}, {{"owner": -1}}]}}"#)),
    ];
    for (kind, json) in kinds {
        let filter =
            |round: usize| Ok::<_, memlane::Error>(Filter::new().matching(json(round).parse()?));
        compare(&format!("list under {kind}, at 100K against 10K"), |round, side| {
            milliseconds(|| expect_100(memories[side].list(&filter(round)?, usize::MAX)?.len()))
        })?;
    }
    drop(memories);
    // Each round forgets another owner, in a fresh copy of the stores for each kind.
    for (kind, json) in kinds {
        let copies = stores.clone().map(|store| store.with_extension("copy"));
        for (store, copy) in stores.iter().zip(&copies) {
            assert!(Command::new("cp").arg("-r").args([store, copy]).status()?.success());
        }
        assert!(Command::new("sync").status()?.success());
        compare(&format!("forget under {kind}, at 100K against 10K"), |round, side| {
            // Closing it waits for the upkeep, which then disturbs no other round.
            let memory = open(&copies[side], "default")?;
            let filter = Filter::new().matching(json(round).parse()?);
            milliseconds(|| expect_100(memory.forget_matching(&filter)?))
        })?;
        copies.iter().try_for_each(fs::remove_dir_all)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let [flag, store] = &arguments[..]
        && flag == VISIT
    {
        return visit(Path::new(store));
    }
    // Beside the program, as a temporary folder may be in memory.
    let folder = tempfile::tempdir_in(std::env::current_exe()?.parent().ok_or("no folder")?)?;
    filters(folder.path())?;
    collections(folder.path(), arguments.first().map_or(Ok(10_000), |count| count.parse())?)
}
