//! What `memlane_core::MemoryStore` does.

use std::time::Duration;

use memlane_core::{
    Analyzer, Bm25, Branch, DenseBackend, Filter, Hit, MemoryStore, Metric, ParallelMode, Query,
    Ranking, Record, SearchOptions, Signal, StoreBuilder, ThreadPool,
};

const DAY_MS: i64 = 86_400_000;

fn orchard(builder: StoreBuilder) -> MemoryStore {
    let record = |id, text, vector: [f32; 2]| {
        Record::new(text).with_id(id).with_embedding(vector).with_timestamp_ms(0)
    };
    let records = [
        record("kiwi", "kiwi", [1.0, 0.0]).with_importance(1.0),
        record("tart", "kiwi tart recipes", [3.0, 4.0]).with_session("s"),
        record("plum", "the plum jam", [0.0, 1.0]),
    ];
    let store = builder.build().unwrap();
    assert_eq!(store.add_batch(&records).unwrap(), ["kiwi", "tart", "plum"]);
    store
}

fn kiwi() -> Query {
    Query::new("kiwi").with_embedding([1.0, 0.0]).with_now_ms(30 * DAY_MS)
}

fn hits(store: &MemoryStore, options: SearchOptions) -> Vec<Hit> {
    store.search(&kiwi(), &options).unwrap().hits
}

#[track_caller]
fn assert_hits(hits: &[Hit], expected: &[(&str, f64)]) {
    assert_eq!(hits.len(), expected.len(), "{hits:?}");
    for (hit, (id, score)) in hits.iter().zip(expected) {
        let is_near = (hit.score - score).abs() <= 1e-4 * score.abs() + 1e-6;
        assert!(hit.record.id == *id && is_near, "expected {id} at {score}: {hit:?}");
    }
}

#[test]
fn a_lone_branch_gives_bm25_or_the_metric() {
    let store = orchard(MemoryStore::builder());
    let sparse = SearchOptions::new().branch(Branch::Sparse);
    let (idf, unscaled) = (1.6_f64.ln(), Bm25::default().k1(2.0).b(0.0));
    assert_hits(&hits(&store, sparse.bm25(unscaled)), &[("kiwi", idf), ("tart", idf)]);

    let dense = || SearchOptions::new().branch(Branch::Dense).top_k(2);
    for backend in [DenseBackend::Tuned, DenseBackend::InstantDistance] {
        let builder = MemoryStore::builder().dense_backend(backend).ef(50).ef_construction(50);
        let store = orchard(builder.staging_capacity(1).merge_threads(1));
        for options in [dense().ef(20), dense().exact(true)] {
            assert_hits(&hits(&store, options), &[("kiwi", 1.0), ("tart", 0.6)]);
        }
    }
    let store = orchard(MemoryStore::builder().metric(Metric::L2));
    assert_hits(&hits(&store, dense()), &[("kiwi", 0.0), ("plum", -2_f64.sqrt())]);
}

#[test]
fn classic_follows_its_formula() {
    let store = orchard(MemoryStore::builder());
    let found = hits(&store, SearchOptions::new().ranking(Ranking::classic()));
    let expected = [("kiwi", 2.0 / 61.0 * 1.5), ("tart", 2.0 / 62.0 * 1.25), ("plum", 1.25 / 63.0)];
    assert_hits(&found, &expected.map(|(id, score)| (id, score * 0.85)));
    let ranks = |hit: &Hit| [hit.sparse, hit.dense].map(|place| place.map(|place| place.rank));
    assert_eq!([ranks(&found[1]), ranks(&found[2])], [[Some(2), Some(2)], [None, Some(3)]]);
    assert!(found[0].explanation.to_string().contains("recency 0.85 × importance 1.50"));

    let ranking = Ranking::classic().rrf_k(1.0).recency_weight(1.0).importance_weight(2.0);
    let ranking = ranking.half_life(Duration::from_secs(15 * 86_400));
    let options = SearchOptions::new().ranking(ranking).top_k(1).candidates(1);
    assert_hits(&hits(&store, options), &[("kiwi", 0.25 * 3.0)]);
}

#[test]
fn balanced_puts_the_plain_match_first_and_explains_each_score() {
    let store = orchard(MemoryStore::builder());
    let signals = [
        Signal::Scores,
        Signal::Coverage,
        Signal::Neighbours,
        Signal::Session,
        Signal::Speaker,
        Signal::Date,
        Signal::Updates,
    ];
    let reduced = signals.map(|signal| Ranking::balanced().without(signal));
    for ranking in reduced.into_iter().chain([Ranking::balanced()]) {
        let found = hits(&store, SearchOptions::new().ranking(ranking));
        assert_eq!(found[0].record.id, "kiwi");
        assert!(found.is_sorted_by(|a, b| a.score >= b.score));
        assert!(found[0].explanation.relevance() > 0.0);
        assert!(found.iter().all(|hit| (hit.explanation.score() - hit.score).abs() < 1e-6));
    }
}

#[test]
fn options_filter_diversify_and_trim_the_hits() {
    let store = orchard(MemoryStore::builder());
    let query = kiwi().with_filter(Filter::new().session("s"));
    let found = store.search(&query, &SearchOptions::new().ids_only(true)).unwrap();
    let [hit] = &found.hits[..] else { panic!("{found:?}") };
    assert_eq!((&*hit.record.id, &*hit.record.content, found.keyword_only), ("tart", "", false));
    assert!(store.search(&"kiwi".into(), &SearchOptions::new()).unwrap().keyword_only);

    store.add(store.get("kiwi").unwrap().with_id("copy")).unwrap();
    let classic = || SearchOptions::new().ranking(Ranking::classic());
    assert_eq!(hits(&store, classic())[1].record.id, "copy");
    assert_ne!(hits(&store, classic().diversity(1.0))[1].record.id, "copy");
}

#[test]
fn every_mode_and_batch_gives_the_same_hits() {
    let (store, pool) = (orchard(MemoryStore::builder()), ThreadPool::new(2).unwrap());
    assert_eq!(pool.threads(), 2);
    let (expected, queries) = (hits(&store, SearchOptions::new()), [kiwi(), kiwi()]);
    for &mode in ParallelMode::ALL {
        let options = SearchOptions::new().mode(mode).pool(&pool);
        let mut results = store.search_batch(&queries, &options).unwrap();
        results.extend(store.snapshot().search_batch(&queries, &options).unwrap());
        assert_eq!(results.len(), 4);
        assert!(results.iter().all(|result| result.hits == expected), "{mode}");
    }
}

#[test]
fn the_analyzer_stems_and_drops_stop_words_unless_told_not_to() {
    let counts = |analyzer| {
        let store = orchard(MemoryStore::builder().analyzer(analyzer));
        let options = SearchOptions::new().branch(Branch::Sparse);
        ["recipe", "the"].map(|word| store.search(&word.into(), &options).unwrap().hits.len())
    };
    assert_eq!(counts(Analyzer::default()), [1, 0]);
    assert_eq!(counts(Analyzer::default().stemming(false).stop_words(false)), [0, 1]);
}

#[test]
fn a_hit_names_the_part_of_a_long_text_that_matched() {
    let text = "Nothing happened today. ".repeat(100) + "The kiwi is ripe.";
    let record = Record::new(&text).with_chunk(0..2_400, [0.0, 1.0]);
    let store = MemoryStore::builder().build().unwrap();
    store.add(record.with_chunk(2_400..text.len(), [1.0, 0.0])).unwrap();
    let hit = &hits(&store, SearchOptions::new())[0];
    assert_eq!(hit.nearest_chunk, Some(2_400..text.len()));
    assert!(hit.record.content == text && hit.record.embeddings.is_empty());
    let part = hit.matched_part("kiwi");
    assert!(part.contains("kiwi") && part.len() < text.len());
}

#[test]
fn writes_show_at_once_but_not_in_an_earlier_snapshot() {
    let store = orchard(MemoryStore::builder());
    let before = store.snapshot();
    store.flush();
    let stats = store.stats();
    assert_eq!((stats.records, stats.staged, stats.segments, stats.flushes), (3, 0, 1, 1));
    assert!(stats.dimensions == Some(2) && stats.index_bytes > 0 && stats.record_bytes > 0);

    let id = store.add(Record::new("fig")).unwrap();
    assert_eq!(store.get(&id), Some(Record::new("fig").with_id(&id)));
    store.add(Record::new("damson").with_id("plum")).unwrap();
    assert_eq!([store.delete("kiwi"), store.delete("kiwi")], [true, false]);
    store.compact().unwrap();
    store.wait_for_merges();
    let stats = store.stats();
    assert_eq!((stats.records, stats.deleted, stats.segments), (3, 0, 1));
    assert_eq!((store.get("kiwi"), &*store.get("plum").unwrap().content), (None, "damson"));

    assert_eq!((before.get(&id), before.stats().staged), (None, 3));
    assert_eq!(before.search(&kiwi(), &SearchOptions::new()).unwrap().hits[0].record.id, "kiwi");
}
