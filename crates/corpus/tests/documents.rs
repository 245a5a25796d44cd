//! The properties of the document corpus that benchmarks rely on.

mod common;

use std::collections::HashSet;
use std::sync::LazyLock;

use common::*;
use memlane_core::{Metric, Record};
use memlane_corpus::{DocumentCorpus, TextVectorizer};

static RECORDS: LazyLock<Vec<Record>> = LazyLock::new(|| corpus().records(0..60_000));

fn corpus() -> DocumentCorpus {
    DocumentCorpus::new(42, 128)
}

#[test]
fn the_seed_decides_and_the_thread_count_does_not() {
    let generate = |seed| {
        let corpus = DocumentCorpus::new(seed, 16);
        (corpus.records(0..2_000), corpus.queries(100, 2_000))
    };
    let (first, other) = (on_threads(1, || generate(1)), generate(2));
    assert!(first == on_threads(5, || generate(1)));
    assert!(first.0[0].content != other.0[0].content && first.1[0].text != other.1[0].text);
}

#[test]
fn any_range_is_a_slice_of_one_sequence() {
    assert!(corpus().records(0..50) == RECORDS[..50]);
    assert!(corpus().records(12_345..12_400) == RECORDS[12_345..12_400]);
}

#[test]
fn records_are_valid_labelled_and_in_time_order() {
    let vectorizer = TextVectorizer::new(128);
    for record in &RECORDS[..2_000] {
        record.validate(Metric::Cosine).unwrap();
        assert!(record.role.is_some() && record.agent_id.is_some());
        assert_eq!(record.embeddings, [vectorizer.embed(&record.content)]);
    }
    assert!(RECORDS.is_sorted_by(|a, b| a.timestamp_ms < b.timestamp_ms));
    assert_eq!(RECORDS.iter().map(|r| &r.id).collect::<HashSet<_>>().len(), RECORDS.len());
    assert!(RECORDS.chunk_by(|a, b| a.session_id == b.session_id).all(|s| s.len() == 20));
}

#[test]
fn texts_are_varied_and_their_vocabulary_follows_zipf() {
    let mean_bytes = RECORDS.iter().map(|r| r.content.len()).sum::<usize>() / RECORDS.len();
    assert!((180..220).contains(&mean_bytes), "{mean_bytes}");
    assert!(distinct_share(&RECORDS) > 0.99);
    let counts = word_counts(&RECORDS);
    assert!(counts.len() > 50_000, "{}", counts.len());
    for rank in [1_000, 10_000] {
        let exponent = zipf_exponent(&counts, rank);
        assert!((0.8..1.3).contains(&exponent), "{exponent}");
    }
}

#[test]
fn queries_are_new_texts_with_their_own_vectors() {
    let queries = corpus().queries(1_000, RECORDS.len());
    assert_eq!(queries.len(), 1_000);
    assert_new_and_distinct(&queries, &RECORDS);
    for query in &queries {
        assert_eq!(query.embedding, Some(TextVectorizer::new(128).embed(text(query))));
        assert!(query.now_ms > RECORDS.last().unwrap().timestamp_ms);
    }
}

/// Among as many uniform random vectors, the tenth nearest would have a cosine of about 0.3.
#[test]
fn a_query_lies_in_a_cluster_but_on_no_record() {
    let queries = corpus().queries(20, RECORDS.len());
    let (mut first, mut tenth, mut median) = (0.0, 0.0, 0.0);
    for query in &queries {
        let ranked = nearest(&RECORDS, query, RECORDS.len());
        first += ranked[0].0 / 20.0;
        tenth += ranked[9].0 / 20.0;
        median += ranked[RECORDS.len() / 2].0 / 20.0;
    }
    assert!(first < 0.9 && tenth > 0.5 && median < 0.1, "{first} {tenth} {median}");
}

#[test]
fn extreme_arguments_work() {
    let corpus = DocumentCorpus::new(u64::MAX, 0);
    assert!(corpus.records(7..7).is_empty());
    assert_eq!(corpus.records(usize::MAX - 2..usize::MAX).len(), 2);
    assert!(corpus.queries(0, 10).is_empty());
    for size in [0, 1, usize::MAX] {
        assert_eq!(corpus.queries(3_000, size).len(), 3_000);
    }
    assert_eq!(corpus.estimated_bytes(usize::MAX), usize::MAX);
}
