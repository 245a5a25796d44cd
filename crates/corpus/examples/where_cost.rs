//! Measures what `where` filters cost: `where_cost [RECORDS [DIMENSIONS]]`.
//!
//! Each filter is paired with an equality filter that keeps as many records. The two answer each
//! query in turn on one thread, and a figure is the ratio of their median times.

use std::error::Error;
use std::time::Instant;

use memlane_core::{Branch, Filter, MemoryStore, ParallelMode, Query, Record, SearchOptions};
use memlane_corpus::DocumentCorpus;
use xxhash_rust::xxh3::xxh3_64;

const SHARES_PER_MILLE: [usize; 5] = [1, 10, 100, 300, 500];
/// The numbers of equal groups from which `$in` and `$or` choose.
const GROUPS: [usize; 2] = [100, 1_000];
const QUERIES: usize = 200;
const ROUNDS: usize = 3;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Gives each record a random rank. Every filter of one share keeps the same, lowest ranks.
fn label(records: Vec<Record>) -> Vec<Record> {
    let count = records.len();
    let mut ranks = Vec::from_iter(0..count);
    ranks.sort_by_key(|rank| xxh3_64(&rank.to_le_bytes()));
    let labelled = records.into_iter().zip(ranks).map(|(mut record, rank)| {
        for share in SHARES_PER_MILLE {
            record = record.with_metadata(format!("kept{share}"), rank * 1_000 / count < share);
        }
        for groups in GROUPS {
            record = record.with_metadata(format!("of{groups}"), group_name(rank * groups / count));
        }
        record
            .with_metadata("rank", rank as i64)
            .with_metadata("shifted", ((rank + count / 3) % count) as i64)
    });
    labelled.collect()
}

/// Names that do not sort as their groups do, so that `$in` is no range in disguise.
fn group_name(group: usize) -> String {
    format!("{:016x}", xxh3_64(&group.to_le_bytes()))
}

/// The name and the JSON of each filter that keeps this share.
fn filters(share: usize, count: usize) -> Vec<(String, String)> {
    let (kept, start) = (count * share / 1_000, count / 3);
    let below = |rank| format!(r#"{{"rank": {{"$lt": {rank}}}}}"#);
    let between =
        |from, to| format!(r#"{{"shifted": {{"$gte": {}, "$lt": {}}}}}"#, start + from, start + to);
    let either = |parts: &[String]| format!(r#"{{"$or": [{}]}}"#, parts.join(","));
    let mut filters = vec![
        ("one bound".into(), below(kept)),
        ("two bounds".into(), between(0, kept)),
        ("$or of 2 ranges".into(), either(&[below(kept / 2), between(kept / 2, kept)])),
    ];
    for groups in GROUPS.into_iter().filter(|groups| groups * share >= 1_000) {
        let values = groups * share / 1_000;
        let names = Vec::from_iter((0..values).map(group_name));
        let each = names.iter().map(|name| format!(r#"{{"of{groups}": "{name}"}}"#));
        filters.extend([
            (
                format!("$in {values} of {groups}"),
                format!(r#"{{"of{groups}": {{"$in": {names:?}}}}}"#),
            ),
            (format!("$or {values} of {groups}"), either(&Vec::from_iter(each))),
        ]);
    }
    filters
}

/// The median microseconds of a search under each of two filters.
fn medians(
    store: &MemoryStore,
    queries: &[Query],
    filters: [&Filter; 2],
    branch: Branch,
) -> Outcome<[f64; 2]> {
    let options = SearchOptions::new().branch(branch).mode(ParallelMode::Sequential);
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for index in 0..queries.len() {
            for turn in 0..2 {
                // The sides are half the queries apart, so neither warms the other's cache.
                let side = (round + turn) % 2;
                let query = &queries[(index + side * queries.len() / 2) % queries.len()];
                let query = query.clone().with_filter(filters[side].clone());
                let started = Instant::now();
                store.search(&query, &options)?;
                times[side].push(started.elapsed());
            }
        }
    }
    Ok(times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e6
    }))
}

fn main() -> Outcome<()> {
    let argument = |at, default| std::env::args().nth(at).map_or(Ok(default), |text| text.parse());
    let (count, dimensions): (usize, usize) = (argument(1, 100_000)?, argument(2, 128)?);
    if count == 0 || count % 10_000 != 0 || dimensions == 0 {
        return Err(
            "usage: where_cost [RECORDS [DIMENSIONS]], with RECORDS a multiple of 10000".into()
        );
    }
    let corpus = DocumentCorpus::new(42, dimensions);
    let (records, queries) = (label(corpus.records(0..count)), corpus.queries(QUERIES, count));
    let store = MemoryStore::builder().build()?;
    store.add_batch(&records)?;

    println!("{count} records, {dimensions} dimensions: time / equality's time (equality's µs)");
    println!("{:>6}  {:<18}{:>16}{:>16}", "kept", "filter", "hybrid", "sparse");
    for share in SHARES_PER_MILLE {
        let equality = Filter::new().metadata(format!("kept{share}"), true);
        for (name, json) in filters(share, count) {
            let filter = Filter::new().matching(json.parse()?);
            if records.iter().any(|record| filter.matches(record) != equality.matches(record)) {
                return Err(format!("{json} keeps other records than its equality filter").into());
            }
            print!("{:>5}%  {name:<18}", share as f64 / 10.0);
            for branch in [Branch::Hybrid, Branch::Sparse] {
                let [base, own] = medians(&store, &queries, [&equality, &filter], branch)?;
                print!("{:>16}", format!("{:.2} ({base:.0})", own / base));
            }
            println!();
        }
    }
    Ok(())
}
