//! Random sequences of writes and reads against the model.

use memlane_core::{Branch, MemoryStore, Metric, SearchOptions};
use rand::prelude::*;

use crate::data::Generator;
use crate::model::{Model, assert_best};

#[test]
fn the_store_follows_the_model_through_adds_replaces_deletes_flushes_and_merges() {
    for seed in 0..12 {
        let mut generator = Generator::new(seed, 6);
        let metric = [Metric::Cosine, Metric::L2][seed as usize % 2];
        let builder = MemoryStore::builder().metric(metric).min_graph_nodes(20);
        let store = builder.staging_capacity([1, 5, 32][seed as usize % 3]).build().unwrap();
        let mut model = Model::default();
        let some_id = |generator: &mut Generator| generator.rng.random_range(0..400).to_string();
        for _ in 0..1_200 {
            let id = some_id(&mut generator);
            match generator.rng.random_range(0..100) {
                0..45 => {
                    let record = generator.record().with_id(&id);
                    assert_eq!(store.add(record.clone()).unwrap(), id);
                    model.add(record);
                }
                45..48 => {
                    let size = generator.rng.random_range(0..60);
                    let mut batch = generator.records(size);
                    batch.iter_mut().for_each(|record| record.id = some_id(&mut generator));
                    store.add_batch(&batch).unwrap();
                    batch.into_iter().for_each(|record| model.add(record));
                }
                48..75 => assert_eq!(store.delete(&id), model.delete(&id)),
                75..78 => store.flush(),
                78 => store.compact().unwrap(),
                _ => check_searches(&store, &model, metric, &mut generator),
            }
            assert_eq!(store.get(&id).as_ref(), model.records().find(|record| record.id == id));
            assert_eq!(store.stats().records, model.records().count());
        }
        assert!(store.stats().merges > 5);
    }
}

fn check_searches(store: &MemoryStore, model: &Model, metric: Metric, generator: &mut Generator) {
    let query = generator.filtered_query();
    let hits = |options: SearchOptions| store.search(&query, &options).unwrap().hits;
    let branch = |branch| SearchOptions::new().branch(branch).candidates(10);
    assert_best(&hits(branch(Branch::Sparse)), &model.bm25(&query, 1.2, 0.75), 10);
    let nearest = model.nearest(&query, metric);
    assert_best(&hits(branch(Branch::Dense).exact(true)), &nearest, 10);
    let hybrid = hits(branch(Branch::Hybrid));
    assert!(hybrid.len() >= nearest.len().min(10));
    for hit in hybrid {
        let mut live = model.records().find(|record| record.id == hit.record.id).unwrap().clone();
        live.embeddings.clear();
        assert!(query.filter.matches(&live));
        assert_eq!(hit.record, live);
    }
}
