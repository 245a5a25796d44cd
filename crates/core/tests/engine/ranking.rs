//! The `classic` formula on worked examples.

use std::time::Duration;

use memlane_core::{Branch, Hit, MemoryStore, Query, Ranking, Record, SearchOptions};

use crate::data::{DAY_MS, NOW_MS, ids};

/// By keywords: both, words. By vector: vector, both, words.
fn three_records() -> (MemoryStore, Query) {
    let store = MemoryStore::builder().build().unwrap();
    for (id, text, vector, days, importance) in [
        ("both", "kiwi kiwi", [0.8, 0.6], 30, 1.0),
        ("words", "kiwi tart", [0.0, 1.0], 0, 0.0),
        ("vector", "plum cake", [1.0, 0.0], 60, 0.5),
    ] {
        let record = Record::new(text).with_id(id).with_embedding(vector);
        let time = NOW_MS - days * DAY_MS;
        store.add(record.with_timestamp_ms(time).with_importance(importance)).unwrap();
    }
    (store, Query::new("kiwi").with_embedding([1.0, 0.0]).with_now_ms(NOW_MS))
}

#[track_caller]
fn assert_hit(hit: &Hit, id: &str, [relevance, recency, importance]: [f64; 3]) {
    assert_eq!(hit.record.id, id);
    let parts = hit.explanation;
    let found = [parts.relevance(), parts.recency_factor, parts.importance_factor, hit.score];
    let wanted = [relevance, recency, importance, relevance * recency * importance];
    assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?} {wanted:?}");
}

#[test]
fn the_defaults_are_k_60_thirty_days_and_a_weight_of_0_3() {
    let (store, query) = three_records();
    let hits =
        store.search(&query, &SearchOptions::new().ranking(Ranking::classic())).unwrap().hits;
    assert_hit(&hits[0], "both", [1.0 / 61.0 + 1.0 / 62.0, 0.85, 1.5]);
    assert_hit(&hits[1], "words", [1.0 / 62.0 + 1.0 / 63.0, 1.0, 1.0]);
    assert_hit(&hits[2], "vector", [1.0 / 61.0, 0.775, 1.25]);

    let (sparse, dense) = (hits[0].sparse.unwrap(), hits[0].dense.unwrap());
    assert_eq!((sparse.rank, dense.rank, hits[2].sparse), (1, 2, None));
    // Two of three records have the term, and this one has it twice at the average length.
    assert!((sparse.score - 1.6f32.ln() * 2.0 * 2.2 / 3.2).abs() < 1e-6);
    assert!((dense.score - 0.8).abs() < 1e-4, "more than 16 bits explain");
}

#[test]
fn k_half_life_and_weight_can_be_set() {
    let (store, query) = three_records();
    let ten_days = Duration::from_secs(10 * 86_400);
    let ranking = Ranking::classic().rrf_k(1.0).half_life(ten_days).recency_weight(1.0);
    let hits = store.search(&query, &SearchOptions::new().ranking(ranking)).unwrap().hits;
    assert_hit(&hits[0], "words", [1.0 / 3.0 + 1.0 / 4.0, 1.0, 1.0]);
    assert_hit(&hits[1], "both", [1.0 / 2.0 + 1.0 / 3.0, 0.125, 1.5]);
    assert_hit(&hits[2], "vector", [1.0 / 2.0, 1.0 / 64.0, 1.25]);
}

#[test]
fn a_lone_branch_keeps_its_own_order_and_scores() {
    let (store, query) = three_records();
    let hits = store.search(&query, &SearchOptions::new().branch(Branch::Dense)).unwrap().hits;
    assert_hit(&hits[0], "vector", [1.0, 1.0, 1.0]);
    assert_hit(&hits[2], "words", [0.0, 1.0, 1.0]);
}

#[test]
fn a_search_without_a_vector_says_that_it_is_keyword_only() {
    let (store, query) = three_records();
    let keyword_only =
        |query: &Query| store.search(query, &SearchOptions::new()).unwrap().keyword_only;
    assert!(keyword_only(&Query::new("kiwi")) && !keyword_only(&query));
}

#[test]
fn equal_scores_rank_in_the_order_of_adding() {
    let store = MemoryStore::builder().staging_capacity(3).build().unwrap();
    for id in ["e", "d", "c", "b", "a", "d"] {
        store.add(Record::new("same").with_id(id).with_embedding([1.0, 2.0])).unwrap();
    }
    let query = Query::new("same").with_embedding([2.0, 1.0]);
    for branch in [Branch::Hybrid, Branch::Sparse, Branch::Dense] {
        let options = SearchOptions::new().branch(branch);
        assert_eq!(ids(&store, &query, &options), ["e", "c", "b", "a", "d"]);
    }
}

#[test]
fn settings_out_of_range_are_refused_by_name() {
    let (store, query) = three_records();
    let (options, classic) = (SearchOptions::new, Ranking::classic());
    for (options, cause) in [
        (options().top_k(0), "top-k is 0"),
        (options().top_k(10_001), "limit of 10000"),
        (options().diversity(1.5), "diversity is 1.5"),
        (options().ranking(classic.importance_weight(-1.0)), "importance weight"),
        (options().ef(0), "ef is 0"),
        (options().ranking(classic.recency_weight(f64::NAN)), "recency weight"),
        (options().ranking(classic.half_life(Duration::ZERO)), "half-life"),
        (options().ranking(classic.rrf_k(-1.0)), "RRF k"),
    ] {
        let message = store.search(&query, &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
