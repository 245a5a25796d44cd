//! Threads never change an answer.

use memlane_core::{
    Hit, MemoryStore, ParallelMode, Query, Ranking, SearchOptions, Snapshot, ThreadPool,
};

use crate::data::Generator;

fn answers(snapshot: &Snapshot, queries: &[Query], options: &SearchOptions) -> Vec<Vec<Hit>> {
    let results = snapshot.search_batch(queries, options).unwrap();
    results.into_iter().map(|result| result.hits).collect()
}

#[test]
fn every_mode_on_any_number_of_threads_gives_the_sequential_hits() {
    let mut generator = Generator::new(21, 24);
    let store = MemoryStore::builder().build().unwrap();
    let records = generator.records(25_000);
    store.add_batch(&records).unwrap();
    store.add_batch(&generator.records(3_000)).unwrap();
    store.add_batch(&generator.records(300)).unwrap();
    store.add_batch(&generator.records(100)).unwrap();
    records.iter().step_by(50).for_each(|record| assert!(store.delete(&record.id)));
    let snapshot = store.snapshot();
    let stats = snapshot.stats();
    assert_eq!((stats.segments, stats.graphs, stats.staged), (3, 2, 100));

    let queries: Vec<Query> = (0..100).map(|_| generator.filtered_query()).collect();
    for options in [
        SearchOptions::new(),
        SearchOptions::new().ranking(Ranking::classic()).exact(true).candidates(20),
    ] {
        let expected =
            answers(&snapshot, &queries, &options.clone().mode(ParallelMode::Sequential));
        for threads in [1, 2, 3, 8] {
            let pool = ThreadPool::new(threads).unwrap();
            for &mode in ParallelMode::ALL {
                let options = options.clone().mode(mode).pool(&pool);
                assert!(answers(&snapshot, &queries, &options) == expected, "{mode} on {threads}");
                for (query, expected) in queries.iter().zip(&expected).take(20) {
                    assert_eq!(snapshot.search(query, &options).unwrap().hits, *expected);
                }
            }
        }
    }
}

#[test]
fn a_bulk_build_is_the_same_on_any_number_of_threads() {
    let mut generator = Generator::new(22, 24);
    let records = generator.records(9_000);
    let queries: Vec<Query> = (0..200).map(|_| generator.query()).collect();
    let built_on = |threads| {
        let store = MemoryStore::builder().build().unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| store.add_batch(&records)).unwrap();
        // With so narrow a beam, any other link would show.
        answers(&store.snapshot(), &queries, &SearchOptions::new().candidates(10).ef(1))
    };
    assert!(built_on(1) == built_on(5));
}
