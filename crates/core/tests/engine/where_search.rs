//! Searches under `where` against the naive evaluator, wherever a record may be kept.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use memlane_core::plumbing::{SavedIndex, condition_of};
use memlane_core::{
    Branch, Filter, MemoryStore, Query, Ranking, Record, Scalar, SearchOptions, Snapshot,
};
use rand::prelude::*;
use rand_pcg::Pcg64;

use crate::where_model::{Json, Sample, WhereGenerator};

pub fn parsed(json: impl ToString) -> Filter {
    let json = json.to_string();
    Filter::new().matching(json.parse().unwrap_or_else(|error| panic!("{json}: {error}")))
}

/// The ids of all hits, where every record has the word `note`.
pub fn found(snapshot: &Snapshot, filter: Filter, branch: Branch) -> BTreeSet<String> {
    let query = Query::new("note").with_embedding([1.0, 0.5, 0.0]).with_filter(filter);
    let options = SearchOptions::new().top_k(10_000).candidates(10_000).ids_only(true).exact(true);
    let options = options.branch(branch).ranking(Ranking::classic());
    snapshot.search(&query, &options).unwrap().hits.into_iter().map(|hit| hit.record.id).collect()
}

/// A new index with what `index` saves in `folder`.
pub fn reloaded(index: &SavedIndex, folder: &Path) -> SavedIndex {
    let (manifest, loaded) = (folder.join("manifest"), SavedIndex::new().unwrap());
    let segment = |name: u64| folder.join(name.to_string());
    index
        .save(File::create(&manifest).unwrap(), [0; 3], |name| File::create(segment(name)))
        .unwrap();
    loaded.load(File::open(manifest).unwrap(), |name| File::open(segment(name))).unwrap();
    loaded
}

fn samples(generator: &mut WhereGenerator, count: usize) -> Vec<Sample> {
    let mut rng = Pcg64::seed_from_u64(count as u64);
    let mut samples = Vec::from_iter((0..count).map(|_| generator.sample()));
    for sample in &mut samples {
        sample.record.embeddings = vec![vec![rng.random(), rng.random(), 1.0]];
    }
    samples
}

fn records(samples: &[Sample]) -> Vec<Record> {
    samples.iter().map(|sample| sample.record.clone()).collect()
}

#[track_caller]
fn check(snapshot: &Snapshot, live: &[Sample], filters: &[Json]) {
    let branches = [Branch::Sparse, Branch::Dense, Branch::Hybrid].into_iter().cycle();
    let mut telling = 0;
    for (json, branch) in filters.iter().zip(branches) {
        let passing = live.iter().filter(|sample| sample.passes(json));
        let expected = BTreeSet::from_iter(passing.map(|sample| sample.record.id.clone()));
        let actual = found(snapshot, parsed(json), branch);
        let wrong = actual.symmetric_difference(&expected).next();
        assert!(wrong.is_none(), "{json} is wrong on {:?}", wrong.and_then(|id| snapshot.get(id)));
        telling += usize::from((1..live.len()).contains(&expected.len()));
    }
    assert!(telling > filters.len() / 3, "only {telling} filters tell records apart");
}

#[test]
fn the_tree_and_matches_agree_with_the_naive_evaluator() {
    let mut generator = WhereGenerator::new(1);
    let samples = samples(&mut generator, 200);
    for _ in 0..2_000 {
        let json = generator.filter();
        let filter = parsed(&json);
        let tree = condition_of(&filter);
        for sample in &samples {
            let answers = [filter.matches(&sample.record), tree.holds_for(&sample.record)];
            assert_eq!(answers, [sample.passes(&json); 2], "{json} on {:?}", sample.record);
        }
    }
}

#[test]
fn random_filters_hold_in_the_staging_buffer_and_in_a_small_segment() {
    let mut generator = WhereGenerator::new(2);
    let (store, samples) = (MemoryStore::builder().build().unwrap(), samples(&mut generator, 255));
    store.add_batch(&records(&samples)).unwrap();
    store.delete(&samples[0].record.id);
    let mut filters = Vec::from_iter((0..1_500).map(|_| generator.filter()));
    // So many tests make a search index the buffer.
    let repeated =
        |json: &Json| Json::Object([("$and".into(), Json::List(vec![json.clone(); 65]))].into());
    let short = filters.iter().filter(|json| json.to_string().len() < 200);
    filters.extend(Vec::from_iter(short.take(60).map(repeated)));
    assert_eq!(store.stats().segments, 0);
    check(&store.snapshot(), &samples[1..], &filters);
    store.flush();
    check(&store.snapshot(), &samples[1..], &filters);
}

#[test]
fn random_filters_hold_in_built_partly_deleted_merged_and_loaded_segments() {
    let (mut generator, index) = (WhereGenerator::new(3), SavedIndex::new().unwrap());
    let mut live = samples(&mut generator, 9_500);
    let mut check = |index: &SavedIndex, live: &[Sample], segments: usize| {
        let (view, filters) = (index.view(), Vec::from_iter((0..120).map(|_| generator.filter())));
        assert_eq!(view.snapshot().stats().segments, segments);
        check(view.snapshot(), live, &filters);
    };
    for batch in [0..4_500, 4_500..9_400, 9_400..9_500] {
        index.apply(&[], &records(&live[batch])).unwrap();
    }
    check(&index, &live, 2);
    let forget = |index: &SavedIndex, live: &mut Vec<Sample>, ending: &str| {
        let gone = live.extract_if(.., |sample| sample.record.id.ends_with(ending));
        index.apply(&Vec::from_iter(gone.map(|sample| sample.record.id)), &[]).unwrap();
    };
    forget(&index, &mut live, "7");
    check(&index, &live, 2);
    index.merge_once(&|_| ()).unwrap();
    check(&index, &live, 1);
    forget(&index, &mut live, "13");
    let folder = tempfile::tempdir().unwrap();
    let loaded = reloaded(&index, folder.path());
    check(&loaded, &live, 2);

    let views = [&index, &loaded].map(SavedIndex::view);
    assert_eq!(views.each_ref().map(|view| view.open_files()), [0, 2]);
    assert!(views[0].heap_bytes() > 1 << 20 && views[1].heap_bytes() < 1 << 15);
    assert!(SavedIndex::new().unwrap().view().heap_bytes() < 1 << 13);
}

#[test]
fn wide_ranges_hold_over_distinct_values_and_over_lists() {
    const RECORDS: i64 = 9_000;
    let mut rng = Pcg64::seed_from_u64(4);
    let pairs =
        Vec::from_iter((0..RECORDS).map(|_| [(); 2].map(|()| rng.random_range(0..RECORDS))));
    let records = pairs.iter().zip(0..).map(|(&pair, number): (_, i64)| {
        let record = Record::new("note").with_id(number.to_string()).with_timestamp_ms(number);
        record.with_metadata("one", pair[0]).with_metadata("both", pair)
    });
    let store = MemoryStore::builder().build().unwrap();
    store.add_batch(&Vec::from_iter(records)).unwrap();
    for _ in 0..40 {
        let [low, high, since] = [(); 3].map(|()| rng.random_range(-9..RECORDS + 9));
        for (key, len) in [("one", 1), ("both", 2)] {
            let passing = pairs.iter().zip(0..).filter(|&(pair, time)| {
                let own = &pair[..len];
                time >= since && own.iter().any(|&n| n > low) && own.iter().any(|&n| n <= high)
            });
            let filter = parsed(format!(r#"{{"{key}": {{"$gt": {low}, "$lte": {high}}}}}"#));
            let expected = BTreeSet::from_iter(passing.map(|(_, number)| number.to_string()));
            assert_eq!(found(&store.snapshot(), filter.since_ms(since), Branch::Sparse), expected);
        }
    }
}

#[test]
fn metadata_and_a_records_life_come_back_exactly() {
    let exact = r#"{"":[],"big":-340282366920938463463374607431768211457,"float":1.0,"int":1,"o":{"a.b":{},"n":null},"tiny":5e-324,"u64":18446744073709551615,"zero":-0.0}"#;
    let Ok(Scalar::Object(metadata)) = Scalar::from_json(exact) else { panic!("not an object") };
    let mut records = records(&samples(&mut WhereGenerator::new(5), 200));
    records[0].metadata = metadata;
    records[1] = records[1].clone().with_expires_ms(i64::MAX).with_supersedes("r0");
    records[2].superseded_ms = Some(i64::MAX);
    records.iter_mut().for_each(|record| record.embeddings.clear());

    let check = |snapshot: &Snapshot| {
        assert_eq!(Scalar::from(snapshot.get("r1").unwrap().metadata).to_json(), exact);
        let query = Query::new("note").with_filter(Filter::new().as_of_ms(1_000));
        let hits = snapshot.search(&query, &SearchOptions::new().top_k(200)).unwrap().hits;
        for record in &records {
            // `==` would take 1 for 1.0.
            let written = format!("{record:?}");
            assert_eq!(format!("{:?}", snapshot.get(&record.id).unwrap()), written);
            let hit = hits.iter().find(|hit| hit.record.id == record.id);
            assert_eq!(
                hit.map(|hit| format!("{:?}", hit.record)),
                record.timestamp_ms.map(|_| written)
            );
        }
    };
    crate::data::in_each_layout(&records, |store| check(&store.snapshot()));
    let (index, folder) = (SavedIndex::new().unwrap(), tempfile::tempdir().unwrap());
    index.apply(&[], &records).unwrap();
    check(reloaded(&index, folder.path()).view().snapshot());
}
