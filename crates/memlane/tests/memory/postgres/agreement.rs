//! Searches on PostgreSQL against those of the embedded store.

use std::collections::BTreeSet;

use memlane::{Branch, Embedder, Filter, Hit, Memory, Query, Record, Reranker, SearchOptions};
use memlane_corpus::AgentCorpus;
use rand::prelude::*;

use super::servers::{Server, dense_recall, ids, shared};
use crate::filtering::where_model::WhereGenerator;
use crate::run::{Folder, corpus, note};

/// Scores differ in their last bits, so hits that all but tie may trade places, or the last place.
#[track_caller]
fn assert_alike(ours: &[Hit], theirs: &[Hit], query: &Query) {
    let is_near = |a: f64, b: f64| (a - b).abs() <= 1e-3 * a.abs().max(0.05);
    let shown =
        |hits: &[Hit]| Vec::from_iter(hits.iter().map(|hit| (hit.record.id.clone(), hit.score)));
    let message =
        format!("{:?} {:?}\n{:?}\n{:?}", query.text, query.filter, shown(ours), shown(theirs));
    assert_eq!(ours.len(), theirs.len(), "{message}");
    for (own, other) in ours.iter().zip(theirs) {
        assert!(is_near(own.score, other.score), "{message}");
        match theirs.iter().find(|hit| hit.record == own.record) {
            Some(same) => assert!(
                is_near(own.score, same.score)
                    && (own.relevance - same.relevance).abs() < 1e-3
                    && (own.copies, &own.nearest_chunk) == (same.copies, &same.nearest_chunk),
                "{message}"
            ),
            None => assert!(is_near(own.score, theirs[theirs.len() - 1].score), "{message}"),
        }
    }
}

fn both_with(records: &[Record]) -> ([Folder; 2], [Memory; 2]) {
    let folders = [shared(), Folder::new()];
    let memories = folders.each_ref().map(|folder| {
        let memory = folder.open();
        memory.remember_all(records.to_vec()).unwrap();
        memory.close().unwrap();
        folder.open()
    });
    (folders, memories)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_kind_of_search_ranks_an_agents_sessions_as_the_embedded_store_does() {
    let corpus = AgentCorpus::builder().sessions(30).turns(20).dim(48).build();
    let (_folders, [ours, theirs]) = both_with(corpus.records());
    let by_length =
        Reranker::new(|_, passages| Ok(passages.iter().map(|own| own.len() as f32).collect()));
    let exact = SearchOptions::new().exact(true);
    let kinds = [
        exact.clone(),
        exact.clone().ranking(memlane::Ranking::classic()),
        exact.clone().branch(Branch::Dense),
        exact.clone().branch(Branch::Sparse).collapse_copies(true),
        exact.clone().collapse_copies(true).min_relevance(0.25).diversity(0.3),
        exact.clone().rerank(&by_length),
    ];
    let (records, mut answered) = (corpus.records(), 0);
    for (number, mut query) in corpus.queries(90).into_iter().enumerate() {
        let (text, some) = (query.text.clone().unwrap(), &records[number * 7 % records.len()]);
        let day = &memlane_formats::format_time(some.timestamp_ms.unwrap())[..10];
        query.text = Some(match number % 9 {
            0 => format!("what happened on {day}"),
            1 => format!("{text} on {day}"),
            2 => format!("latest {text}"),
            3 => format!("{text} yesterday"),
            4 => text.replacen("e", "ee", 1),
            _ => text,
        });
        query.filter = match number % 5 {
            0 => Filter::new().session(some.session_id.clone().unwrap()),
            1 => Filter::new().role(some.role.unwrap()),
            _ => Filter::new(),
        };
        query.now_ms = Some(corpus.now_ms());
        for options in &kinds {
            let [found, expected] =
                [&ours, &theirs].map(|memory| memory.search(&query, options).unwrap());
            assert_alike(&found.hits, &expected.hits, &query);
            assert_eq!(found.respellings, expected.respellings);
            answered += usize::from(!found.hits.is_empty());
        }
    }
    assert!(answered > 400, "{answered}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_large_collection_has_a_graph_the_same_bm25_and_k_hits_under_any_filter() {
    let labelled =
        |(record, n): (Record, i64)| record.with_metadata("n", n).with_metadata("tenth", n % 10);
    let records = Vec::from_iter(corpus().records(0..12_000).into_iter().zip(0..).map(labelled));
    let ([folder, _local], [ours, theirs]) = both_with(&records);
    assert_eq!(folder.sql("SELECT count(*) FROM pg_indexes WHERE schemaname = current_schema AND indexdef ~ 'hnsw'"), "1");
    for memory in [&ours, &theirs] {
        memory.forget_matching(&Filter::new().metadata("tenth", 9)).unwrap();
    }
    let queries = corpus().queries(60, records.len());
    assert!(dense_recall(&ours, &queries) > 0.95);

    let wheres = [
        "{}",
        r#"{"tenth":3}"#,
        r#"{"n":{"$lt":12}}"#,
        r#"{"n":{"$gte":10500}}"#,
        r#"{"tenth":{"$ne":0}}"#,
    ];
    let sparse = SearchOptions::new().branch(Branch::Sparse);
    for (number, mut query) in queries.into_iter().enumerate() {
        query.filter = Filter::new().matching(wheres[number % wheres.len()].parse().unwrap());
        for top_k in [1, 10, 100] {
            let [found, expected] = [&ours, &theirs]
                .map(|own| own.search(&query, &sparse.clone().top_k(top_k)).unwrap());
            assert_alike(&found.hits, &expected.hits, &query);
        }
        let hits = ours.search(&query, &SearchOptions::new().branch(Branch::Dense)).unwrap().hits;
        assert!(hits.len() == 10 && hits.iter().all(|hit| query.filter.matches(&hit.record)));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn bm25_skips_common_terms_and_still_ranks_as_the_embedded_store_does() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(4);
    // Word n comes about 1/n as often as the first, as in real text.
    let mut text = |most: usize| {
        let words = (0..rng.random_range(2..most))
            .map(|_| format!("w{} ", 2_000f64.powf(rng.random()) as u32));
        String::from_iter(words)
    };
    let server = Server::start(&["log_statement = all"]);
    let folders = [Folder::on(&server.url), Folder::new()];
    let records =
        Vec::from_iter((0..4_000).map(|n| note(&format!("r{n}"), &text(25)).with_timestamp_ms(0)));
    let memories = folders.each_ref().map(Folder::open);
    memories.iter().for_each(|memory| drop(memory.remember_all(records.clone()).unwrap()));
    for number in 0..300 {
        let query = Query::new(text(if number % 20 == 0 { 90 } else { 6 }));
        let options = SearchOptions::new().branch(Branch::Sparse).top_k([1, 10, 40][number % 3]);
        let [found, expected] =
            memories.each_ref().map(|own| own.search(&query, &options).unwrap());
        assert_alike(&found.hits, &expected.hits, &query);
    }
    let log = server.log();
    for way in ["AND place = ANY ($1) GROUP BY", "HAVING sum", "width_bucket(term"] {
        assert!(log.contains(way), "no query took the way with {way}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_search_under_a_random_filter_finds_just_what_passes() {
    let (folder, mut generator) = (shared(), WhereGenerator::new(3));
    let records = Vec::from_iter((0..120).map(|_| {
        let mut record = generator.sample().record;
        (record.embeddings, record.chunks) = (vec![vec![1.0, 0.5]], Vec::new());
        record.timestamp_ms.get_or_insert(0);
        record
    }));
    let memory = folder.open();
    memory.remember_all(records.clone()).unwrap();
    for _ in 0..300 {
        let filter = Filter::new().matching(generator.filter().to_string().parse().unwrap());
        let passing = records.iter().filter(|own| filter.matches(own)).map(|own| own.id.clone());
        let query = Query::from_embedding([1.0, 0.0]).with_filter(filter.clone());
        let found = ids(&memory, &query, &SearchOptions::new().branch(Branch::Dense).top_k(200));
        assert_eq!(BTreeSet::from_iter(found), passing.collect(), "{filter:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nul_and_names_longer_than_an_index_entry_are_text_like_any_other() {
    let (folder, long) =
        (shared(), String::from_iter((0..9_000).map(|n| (n * n % 9_973).to_string())));
    let memory = folder.open().collection("a\0'b").unwrap();
    let record = |end: &str| {
        let name = format!("\0{long}{end}");
        let record =
            note(&name, "kiwi\0'; DROP TABLE records; --").with_session(&name).with_tool(&name);
        record
            .with_agent(&name)
            .with_metadata(&name, name.as_str())
            .with_timestamp_ms(1)
            .with_embedding([1e-9, 7e9])
    };
    memory.remember_all([record("a"), record("b")]).unwrap();
    let wanted = record("b");
    assert_eq!(memory.get(&wanted.id).unwrap().unwrap(), wanted);
    let above =
        serde_json::json!({ &wanted.id: { "$gt": record("a").id } }).to_string().parse().unwrap();
    for filter in [
        Filter::new().session(&wanted.id),
        Filter::new().tool(&wanted.id),
        Filter::new().matching(above),
    ] {
        assert_eq!(
            ids(&memory, &Query::new("kiwi").with_filter(filter), &SearchOptions::new()),
            [&*wanted.id]
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL, the model and LoCoMo"]
fn public_data_locomo_has_the_recall_and_the_bm25_order_of_the_embedded_store() {
    let file =
        std::path::Path::new(&std::env::var("MEMLANE_DATA").unwrap()).join("locomo/locomo10.json");
    let folders = [shared(), Folder::new()];
    let stores = folders
        .each_ref()
        .map(|own| Memory::builder().embedder(Embedder::MiniLm).open(own.store()).unwrap());
    let (mut recalls, mut asked, mut same_order) = ([0.0; 2], 0.0, 0.0);
    for (conversation, number) in memlane_formats::read_locomo(&file).unwrap().into_iter().zip(0..)
    {
        let [ours, theirs] =
            stores.each_ref().map(|store| store.collection(&format!("{number}")).unwrap());
        theirs.remember_all(conversation.records).unwrap();
        theirs.copy_collection_to(&ours).unwrap();
        for mut question in
            conversation.questions.into_iter().filter(|own| !own.relevant.is_empty())
        {
            question.query.embedding =
                theirs.embed_query(question.query.text.as_deref().unwrap()).unwrap();
            let found =
                |options| [&ours, &theirs].map(|memory| ids(memory, &question.query, &options));
            for (recall, ids) in recalls.iter_mut().zip(found(SearchOptions::new())) {
                let relevant = ids.iter().filter(|id| question.relevant.contains_key(*id)).count();
                *recall += relevant as f64 / question.relevant.len() as f64;
            }
            let [by_sql, embedded] = found(SearchOptions::new().branch(Branch::Sparse));
            (asked, same_order) = (asked + 1.0, same_order + f64::from(by_sql == embedded));
        }
    }
    let [ours, theirs] = recalls.map(|sum| sum / asked);
    println!(
        "{asked} questions: recall@10 {ours:.4}, embedded {theirs:.4}; {same_order} have BM25's order"
    );
    assert!(theirs > 0.7 && (ours - theirs).abs() <= 0.01 && same_order >= 0.995 * asked);
}
