//! A store that was saved and mapped again, whole and damaged.

use std::fs::{self, File};
use std::path::Path;

use memlane_core::{Hit, MemoryStore, Query, SearchOptions};
use rand::prelude::*;

use crate::data::Generator;

const NOTE: [i64; 3] = [1, -2, 3];

fn empty() -> MemoryStore {
    MemoryStore::builder().deferring_work().min_graph_nodes(500).build().unwrap()
}

fn load(folder: &Path) -> Option<MemoryStore> {
    let (store, open) = (empty(), |name: &str| File::open(folder.join(name)).ok());
    assert_eq!(store.load(open("manifest")?, |name| open(&name.to_string()))?, NOTE);
    Some(store)
}

/// With a graph, a scanned segment and deletes.
fn saved(generator: &mut Generator, folder: &Path) -> MemoryStore {
    let store = empty();
    store.add_batch(&generator.records(4_000)).unwrap();
    assert!(store.is_merge_due() && store.merge_once(&|_| ()) && !store.is_merge_due());
    store.add_batch(&generator.records(300)).unwrap();
    store.delete_all(&Vec::from_iter((1..4_300).step_by(11).map(|number| format!("r{number}"))));
    assert_eq!((store.stats().segments, store.stats().graphs), (2, 1));
    let manifest = File::create(folder.join("manifest")).unwrap();
    store.save((manifest, NOTE), |name| File::create(folder.join(name.to_string()))).unwrap();
    store
}

fn answers(store: &MemoryStore, queries: &[Query]) -> Vec<Vec<Hit>> {
    let results = store.search_batch(queries, &SearchOptions::new()).unwrap();
    results.into_iter().map(|result| result.hits).collect()
}

#[test]
fn a_loaded_store_answers_and_merges_like_the_one_that_was_saved() {
    for dim in [8, 96] {
        let (mut generator, folder) = (Generator::new(1, dim), tempfile::tempdir().unwrap());
        let stores = [saved(&mut generator, folder.path()), load(folder.path()).unwrap()];
        let queries = Vec::from_iter((0..100).map(|_| generator.filtered_query()));
        assert_eq!(answers(&stores[0], &queries), answers(&stores[1], &queries));
        let more = generator.records(600);
        for store in &stores {
            store.add_batch(&more).unwrap();
            assert!(store.delete("r2") && store.merge_once(&|_| ()));
            assert_eq!(store.stats().segments, 1);
        }
        assert_eq!(answers(&stores[0], &queries), answers(&stores[1], &queries));
    }
}

#[test]
fn damage_is_noticed_before_it_can_change_an_answer() {
    let (mut generator, folder) = (Generator::new(2, 96), tempfile::tempdir().unwrap());
    let store = saved(&mut generator, folder.path());
    let queries = Vec::from_iter((0..3).map(|_| generator.filtered_query()));
    let mut files = Vec::from_iter(fs::read_dir(folder.path()).unwrap().map(|f| f.unwrap().path()));
    files.sort_by_key(|path| path.metadata().unwrap().len());
    let (expected, rng) = (answers(&store, &queries), &mut generator.rng);
    let [mut refused, mut noticed, mut unread] = [0; 3];
    for _ in 0..400 {
        let path = &files[rng.random_range(0..6).min(2)];
        let whole = fs::read(path).unwrap();
        let (mut bytes, at) = (whole.clone(), rng.random_range(0..whole.len()));
        match rng.random_range(0..8) {
            0 => bytes.truncate(at),
            1..4 => bytes[at] ^= 1 << rng.random_range(0..8),
            _ => rng.fill(&mut bytes[at..whole.len().min(at + 20_000)]),
        }
        let replace = |bytes| fs::remove_file(path).and_then(|()| fs::write(path, bytes)).unwrap();
        replace(&bytes);
        match load(folder.path()).map(|store| (answers(&store, &queries), store.snapshot())) {
            None => refused += 1,
            Some((_, snapshot)) if snapshot.has_shown_damage() => noticed += 1,
            Some((answers, snapshot)) => {
                assert!(answers == expected && !snapshot.verify_all());
                unread += 1;
            }
        }
        replace(&whole);
    }
    assert!(refused > 20 && noticed > 20 && unread > 5, "{refused}, {noticed}, {unread}");
}
