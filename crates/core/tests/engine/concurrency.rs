//! Readers beside writers.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use memlane_core::{Filter, MemoryStore, Query, Record, SearchOptions};
use rayon::prelude::*;

use crate::data::{Generator, ids};

fn by_key(key: usize, generator: &mut Generator) -> Query {
    generator.query().with_filter(Filter::new().metadata("key", key as i64))
}

fn keyed(key: usize, generator: &mut Generator) -> Record {
    let record = Record::new(generator.text(10)).with_embedding(generator.vector());
    record.with_id(key.to_string()).with_metadata("key", key as i64)
}

#[test]
fn an_acknowledged_write_is_seen_exactly_once_while_others_replace_it_and_merges_run() {
    const WRITES: usize = 4_000;
    let store = MemoryStore::builder().staging_capacity(32).min_graph_nodes(200).build().unwrap();
    let (acknowledged, options) = (AtomicUsize::new(0), SearchOptions::new());
    let meanwhile = |seed: u64, step: &dyn Fn(usize, &mut Generator)| {
        let mut generator = Generator::new(seed, 8);
        for round in 0..WRITES {
            if let Some(newest) = acknowledged.load(SeqCst).checked_sub(1) {
                step(if round % 2 == 0 { newest } else { round % (newest + 1) }, &mut generator);
            }
            std::thread::yield_now();
        }
    };
    store.add(keyed(0, &mut Generator::new(0, 8))).unwrap();
    acknowledged.store(1, SeqCst);
    std::thread::scope(|scope| {
        scope.spawn(|| meanwhile(1, &|key, g| drop(store.add(keyed(key, g)).unwrap())));
        for seed in [2, 3] {
            let read = |key, generator: &mut Generator| {
                assert_eq!(ids(&store, &by_key(key, generator), &options), [key.to_string()]);
                assert!(store.get(&key.to_string()).is_some());
            };
            scope.spawn(move || meanwhile(seed, &read));
        }
        let mut generator = Generator::new(4, 8);
        for key in 1..WRITES {
            store.add(keyed(key, &mut generator)).unwrap();
            acknowledged.store(key + 1, SeqCst);
            if key % 1_500 == 0 {
                store.compact().unwrap();
            }
        }
    });
    assert_eq!(store.stats().records, WRITES);
    assert!(store.stats().merges > 5);
}

#[test]
fn a_snapshot_ignores_later_writes() {
    let mut generator = Generator::new(5, 8);
    let (store, records) = (MemoryStore::builder().build().unwrap(), generator.records(400));
    records.iter().for_each(|record| drop(store.add(record.clone()).unwrap()));
    let (snapshot, query, options) = (store.snapshot(), generator.query(), SearchOptions::new());
    let before = snapshot.search(&query, &options).unwrap().hits;
    records.iter().for_each(|record| assert!(store.delete(&record.id)));
    store.add_batch(&generator.records(50)).unwrap();
    store.compact().unwrap();
    assert_eq!((before.len(), store.stats().records), (10, 50));
    assert_eq!(snapshot.search(&query, &options).unwrap().hits, before);
}

#[test]
fn writing_and_searching_from_inside_rayon_does_not_deadlock() {
    let store = MemoryStore::builder().staging_capacity(16).min_graph_nodes(50).build().unwrap();
    (0..40usize).into_par_iter().for_each(|task| {
        let mut generator = Generator::new(task as u64, 8);
        let records: Vec<Record> = (0..80).map(|i| keyed(task * 80 + i, &mut generator)).collect();
        store.add_batch(&records[..60]).unwrap();
        records[60..].par_iter().for_each(|record| drop(store.add(record.clone()).unwrap()));
        assert_eq!(ids(&store, &by_key(task * 80, &mut generator), &SearchOptions::new()).len(), 1);
    });
    assert_eq!(store.stats().records, 3_200);
}
