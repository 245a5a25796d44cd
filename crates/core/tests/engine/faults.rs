//! Kinds of fault that other memory and vector stores have shipped.

use memlane_core::{
    Branch, Filter, MemoryStore, Metric, Query, Ranking, Record, Role, SearchOptions, limits,
};
use rand::prelude::*;

use crate::data::{DAY_MS, Generator, NOW_MS, ids, in_each_layout};

fn nearest(store: &MemoryStore, record: &Record) -> Vec<String> {
    let options = SearchOptions::new().branch(Branch::Dense).top_k(1).candidates(1);
    ids(store, &Query::from_embedding(record.embeddings[0].clone()), &options)
}

fn distinct(generator: &mut Generator, ids: impl Iterator<Item = usize>) -> Vec<Record> {
    let record = |id: usize| Record::new(generator.text(9)).with_id(id.to_string());
    let records: Vec<Record> = ids.map(record).collect();
    records.into_iter().map(|record| record.with_embedding(generator.vector())).collect()
}

#[test]
fn a_filter_finds_its_few_records_far_from_the_query() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
    let record = |index: i64| {
        let (name, role) = if index < 2_000 { ("A", Role::User) } else { ("B", Role::Planning) };
        let noise = rng.random_range(0.0..0.1);
        Record::new(if name == "A" { "note note" } else { "a long and wordy note" })
            .with_id(index.to_string())
            .with_embedding(if name == "A" { [1.0, noise] } else { [noise, 1.0] })
            .with_session(name)
            .with_agent(name)
            .with_tool(name)
            .with_role(role)
            .with_timestamp_ms(index)
            .with_metadata("group", name)
    };
    in_each_layout(&(0..2_005).map(record).collect::<Vec<_>>(), |store| {
        let any = Filter::new;
        for filter in [
            any().session("B"),
            any().agent("B"),
            any().tool("B"),
            any().role(Role::Planning),
            any().since_ms(2_000).until_ms(2_005),
            any().metadata("group", "B"),
        ] {
            for branch in [Branch::Hybrid, Branch::Sparse, Branch::Dense] {
                let query =
                    Query::new("note").with_embedding([1.0, 0.0]).with_filter(filter.clone());
                let mut found = ids(store, &query, &SearchOptions::new().branch(branch));
                found.sort();
                assert_eq!(found, ["2000", "2001", "2002", "2003", "2004"], "{filter:?}");
            }
        }
    });
}

#[test]
fn a_deleted_record_takes_no_place_in_the_top_k() {
    for flush_first in [false, true] {
        let store = MemoryStore::builder().build().unwrap();
        store.add(Record::new("kiwi kiwi").with_id("deleted")).unwrap();
        store.add(Record::new("kiwi tart").with_id("kept")).unwrap();
        flush_first.then(|| store.flush());
        assert!(store.delete("deleted"));
        let best =
            || ids(&store, &Query::new("kiwi"), &SearchOptions::new().top_k(1).candidates(1));
        assert_eq!(best(), ["kept"]);
        store.flush();
        assert_eq!(best(), ["kept"]);
        store.compact().unwrap();
        assert_eq!(best(), ["kept"]);
    }
}

#[test]
fn replacing_records_over_and_over_loses_none_and_leaves_no_bulk() {
    for (staging_capacity, min_graph_nodes) in [(256, 2_048), (16, 50)] {
        let builder = MemoryStore::builder().staging_capacity(staging_capacity);
        let builder = builder.min_graph_nodes(min_graph_nodes);
        let (store, mut generator) = (builder.clone().build().unwrap(), Generator::new(3, 16));
        let mut live = distinct(&mut generator, 0..300);
        store.add_batch(&live).unwrap();
        for round in 0..20 {
            let first = round % 3 * 100;
            for record in distinct(&mut generator, first..first + 100) {
                store.add(record.clone()).unwrap();
                live.remove(0);
                live.push(record);
            }
            live.iter().for_each(|record| assert_eq!(nearest(&store, record), [&*record.id]));
        }
        let fresh = builder.build().unwrap();
        fresh.add_batch(&live).unwrap();
        let size = |store: &MemoryStore| {
            store.compact().unwrap();
            (store.stats().index_bytes + store.stats().record_bytes) as f64
        };
        assert!(size(&store) < 1.05 * size(&fresh));
    }
}

#[test]
fn thousands_of_equal_vectors_hide_nothing() {
    let mut generator = Generator::new(4, 16);
    let copy = Record::new("exit 0").with_embedding(generator.vector());
    let copies =
        (0..5_000).map(|i| copy.clone().with_id(format!("c{i}")).with_session(i.to_string()));
    let others = distinct(&mut generator, 0..30);
    in_each_layout(&copies.chain(others.clone()).collect::<Vec<_>>(), |store| {
        others.iter().for_each(|record| assert_eq!(nearest(store, record), [&*record.id]));
        let query = Query::from_embedding(copy.embeddings[0].clone());
        let query = query.with_filter(Filter::new().session("4321"));
        assert_eq!(ids(store, &query, &SearchOptions::new()), ["c4321"]);
    });
}

#[test]
fn a_bad_vector_is_refused_with_its_cause_and_changes_nothing() {
    let good = |id: &str, vector: [f32; 2]| Record::new("good").with_id(id).with_embedding(vector);
    in_each_layout(&[good("a", [1e-9, 0.0]), good("b", [-1e14, 1e14])], |store| {
        let before = store.get("a").unwrap();
        for (vector, cause) in [
            (vec![f32::NAN, 1.0], "NaN"),
            (vec![1e39_f64 as f32, 0.0], "inf"),
            (vec![3e38, 3e38], "overflow"),
            (vec![1.0, 2.0, 3.0], "3 dimensions"),
            (vec![0.0, 0.0], "zero length"),
        ] {
            let bad = Record::new("bad").with_id("a").with_embedding(vector.clone());
            let errors = [
                store.add(bad.clone()).unwrap_err(),
                store.add_batch(&[good("c", [1.0, 1.0]), bad]).unwrap_err(),
                store.search(&Query::from_embedding(vector), &SearchOptions::new()).unwrap_err(),
            ];
            assert!(errors.iter().all(|error| error.to_string().contains(cause)), "{errors:?}");
        }
        assert_eq!((store.stats().records, store.get("a")), (2, Some(before)));
        let hits = store.search(&Query::from_embedding([1e14, 1.0]), &SearchOptions::new());
        let finite = |hit: &memlane_core::Hit| hit.dense.unwrap().score.is_finite();
        assert_eq!(hits.unwrap().hits.iter().map(finite).collect::<Vec<_>>(), [true, true]);
    });
    let euclidean = MemoryStore::builder().metric(Metric::L2).build().unwrap();
    assert!(euclidean.add(good("origin", [0.0, 0.0])).is_ok());
}

#[test]
fn a_record_or_query_over_a_limit_is_refused() {
    let (store, options) = (MemoryStore::builder().build().unwrap(), SearchOptions::new());
    let text = |bytes: usize| "a".repeat(bytes + 1);
    let errors = [
        store.add(Record::new(text(limits::MAX_RECORD_BYTES))).unwrap_err(),
        store.search(&Query::new(text(limits::MAX_QUERY_BYTES)), &options).unwrap_err(),
        store.add(Record::new("wide").with_embedding(vec![1.0; 8_193])).unwrap_err(),
    ];
    for (error, limit) in errors.iter().zip(["16777216", "1048576", "8192"]) {
        assert!(error.to_string().contains(limit), "{error}");
    }
}

#[test]
fn unspaced_scripts_accents_and_identifiers_are_keyword_hits() {
    let log = "load_user_cfg failed in pkg/net/dial.rs, see OPS-7731";
    let cases = [
        ("周五之前备份数据库", &["备份"][..]),
        ("来週の請求書を送る", &["請求書"]),
        ("我的猫很胖", &["猫"]),
        ("Café Zürich", &["cafe zurich"]),
        (log, &["load_user_cfg", "user cfg", "dial.rs", "ops-7731"]),
    ];
    in_each_layout(&cases.map(|(text, _)| Record::new(text).with_id(text)), |store| {
        let found = |query: &str| ids(store, &Query::new(query), &SearchOptions::new());
        for (text, queries) in cases {
            queries.iter().for_each(|query| assert_eq!(found(query), [text]));
        }
        for no_syntax in ["\"", "(", "C:\\tmp", "NOT", "*", ""] {
            assert!(found(no_syntax).is_empty());
        }
    });
}

#[test]
fn future_undated_and_ancient_records_rank_sanely() {
    let aged = |id: &str, days: i64| {
        Record::new("note").with_id(id).with_timestamp_ms(NOW_MS - days * DAY_MS)
    };
    let records = [
        aged("200 years", 73_000),
        aged("100 years", 36_500),
        aged("50 years", 18_250),
        aged("40 days", 40),
        Record::new("note").with_id("undated"),
        aged("future", -400),
        aged("start of time", 0).with_timestamp_ms(i64::MIN),
    ];
    in_each_layout(&records, |store| {
        let query = Query::new("note").with_now_ms(NOW_MS);
        let options = SearchOptions::new().ranking(Ranking::classic().recency_weight(1.0));
        let newest_first =
            ["future", "undated", "40 days", "50 years", "100 years", "200 years", "start of time"];
        assert_eq!(ids(store, &query, &options), newest_first);
        let hits = store.search(&query, &options).unwrap().hits;
        assert_eq!([0, 1].map(|at| hits[at].explanation.recency_factor), [1.0, 0.5]);
        let dated = query.with_filter(Filter::new().since_ms(i64::MIN));
        assert_eq!(ids(store, &dated, &options).len(), 6);
    });
}
