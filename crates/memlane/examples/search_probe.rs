//! One side of `scripts/against_release.sh`, which builds it against two versions of memlane. It
//! may therefore use only what release 0.1.0 has.
//!
//! `search_probe STORE QUERIES` answers each JSON request on stdin with a JSON line: the mean time
//! of a pass over the queries on one thread, or with `"hits": true` each query's ids and scores.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use memlane::{Embedder, Filter, Hit, Memory, ParallelMode, Query, Ranking, Record, SearchOptions};
use memlane_core::MemoryStore;
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Probe {
    memory: Memory,
    engine: MemoryStore,
    queries: Vec<Query>,
    /// The same queries, each under a filter.
    filtered: Vec<Query>,
}

/// A filter that `record` passes, of a kind that goes round with `number`.
fn filter_for(record: &Record, number: usize) -> Filter {
    let mut filter = Filter::new();
    match number % 5 {
        0 => filter.session_id = record.session_id.clone(),
        1 => filter.role = record.role,
        2 => filter.since_ms = record.timestamp_ms,
        3 => filter.metadata = record.metadata.clone(),
        _ => (filter.agent_id, filter.tool) = (record.agent_id.clone(), record.tool.clone()),
    }
    filter
}

impl Probe {
    fn open(store: &str, query_file: &str) -> Result<Self> {
        let memory = Memory::builder().embedder(Embedder::None).create(false).open(store)?;
        let mut records = memory.list(&Filter::new(), usize::MAX)?;
        for record in &mut records {
            *record = memory.get(&record.id)?.ok_or("a listed record is missing")?;
        }
        let engine = MemoryStore::builder().build()?;
        engine.add_batch(&records)?;
        engine.wait_for_merges();

        let given: Vec<(String, Vec<f32>, i64)> =
            serde_json::from_slice(&std::fs::read(query_file)?)?;
        let queries = Vec::from_iter(given.into_iter().map(|(text, vector, now_ms)| {
            Query::new(text).with_embedding(vector).with_now_ms(now_ms)
        }));
        let filtered = Vec::from_iter(queries.iter().enumerate().map(|(number, query)| {
            let record = &records[number * records.len() / queries.len()];
            query.clone().with_filter(filter_for(record, number))
        }));
        Ok(Self { memory, engine, queries, filtered })
    }

    fn answer(&self, request: &Value) -> Result<Value> {
        let ranking =
            if request["ranking"] == "classic" { Ranking::classic() } else { Ranking::balanced() };
        let options = SearchOptions::new().mode(ParallelMode::Sequential).ranking(ranking);
        let options = options.diversity(request["diversity"].as_f64().unwrap_or(0.0));
        let queries = if request["filtered"] == true { &self.filtered } else { &self.queries };
        let is_durable = request["store"] == "Memory";
        let search = |query: &Query| -> Result<Vec<Hit>> {
            Ok(match is_durable {
                true => self.memory.search(query, &options)?.hits,
                false => self.engine.search(query, &options)?.hits,
            })
        };
        if request["hits"] == true {
            let pair = |hit: Hit| json!([hit.record.id, hit.score]);
            let pairs = |query| Ok(Value::from_iter(search(query)?.into_iter().map(pair)));
            return queries.iter().map(pairs).collect();
        }
        let started = Instant::now();
        queries.iter().try_for_each(|query| search(query).map(|hits| drop(black_box(hits))))?;
        Ok(json!(started.elapsed().as_secs_f64() / queries.len() as f64))
    }
}

fn main() -> Result<()> {
    let [_, store, query_file] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: search_probe STORE QUERIES".into());
    };
    let probe = Probe::open(store, query_file)?;
    for request in std::io::stdin().lines() {
        println!("{}", probe.answer(&request?.parse()?)?);
    }
    Ok(())
}
