//! The library against the in-memory engine.

use memlane::{Error, Filter, Query, Record, SearchOptions};
use memlane_core::MemoryStore;
use rand::prelude::*;

use crate::run::{Folder, corpus, note, recalled};

#[test]
fn handles_that_come_and_go_answer_as_one_engine_in_memory_does() {
    let (folder, model) = (Folder::new(), MemoryStore::builder().build().unwrap());
    let (mut rng, mut records) =
        (rand_pcg::Pcg64::seed_from_u64(1), corpus().records(0..30_000).into_iter());
    let (queries, options) = (corpus().queries(50, 5_000), SearchOptions::new().exact(true));
    let mut handles = [folder.open(), folder.open()];
    for _ in 0..400 {
        let (memory, some_id) = (&mut handles[rng.random_range(0..2)], rng.random_range(0..4_000));
        let ids = (some_id..some_id + rng.random_range(1..150)).map(|id: usize| id.to_string());
        match rng.random_range(0..100) {
            0..50 => {
                let batch =
                    Vec::from_iter(ids.zip(&mut records).map(|(id, record)| record.with_id(id)));
                assert_eq!(
                    memory.remember_all(batch.clone()).unwrap(),
                    model.add_batch(&batch).unwrap()
                );
                assert_eq!(memory.get(&batch[0].id).unwrap().as_ref(), Some(&batch[0]));
            }
            50..70 => assert_eq!(
                memory.forget_all(ids.clone()).unwrap(),
                ids.filter(|id| model.delete(id)).count()
            ),
            70..80 => *memory = folder.open(),
            80 => memory.compact().unwrap(),
            _ => {}
        }
        let query = queries.choose(&mut rng).unwrap();
        let hits = handles[rng.random_range(0..2)].search(query, &options).unwrap().hits;
        assert!(hits == model.search(query, &options).unwrap().hits);
    }
    let check = handles[0].check().unwrap();
    assert!(
        check.records == model.stats().records && check.records > 2_500 && !check.rebuilt_index
    );
}

#[test]
fn a_forgotten_best_match_gives_way_in_every_layout_and_after_reopening() {
    for (fillers, rounds) in [(0, 0), (300, 1), (300, 9)] {
        let folder = Folder::any();
        folder.open().remember_all([note("a", "kiwi kiwi"), note("b", "kiwi tart")]).unwrap();
        let fill = |round: usize| {
            folder.open().remember_all(corpus().records(round * fillers..(round + 1) * fillers))
        };
        (0..rounds).for_each(|round| drop(fill(round).unwrap()));
        let memory = folder.open();
        assert!(memory.forget("a").unwrap() && !memory.forget("a").unwrap());
        let best = |memory: &memlane::Memory| {
            memory.search(&Query::new("kiwi"), &SearchOptions::new().top_k(1)).unwrap().hits[0]
                .record
                .id
                .clone()
        };
        assert_eq!([best(&memory), best(&folder.open())], ["b", "b"]);
        fill(rounds).unwrap();
        assert_eq!([best(&memory), best(&folder.open())], ["b", "b"]);
    }
}

#[test]
fn a_refused_batch_stores_nothing() {
    let folder = Folder::any();
    let memory = folder.open();
    let good = || note("good", "kiwi").with_embedding([1.0, 0.0]);
    for (bad, cause) in [
        (Record::new("x").with_embedding([1.0]), "1 dimensions"),
        (Record::new("x").with_importance(2.0), "item 1"),
        (Record::new("x").with_session(" "), "session must not be blank"),
    ] {
        assert!(memory.remember_all([good(), bad]).unwrap_err().to_string().contains(cause));
    }
    assert_eq!((memory.stats().unwrap().model, recalled(&memory, "kiwi").len()), (None, 0));
}

#[test]
fn compacting_leaves_no_trace_of_what_was_forgotten_or_replaced() {
    let folder = Folder::new();
    let (memory, other) = (folder.open(), folder.open());
    let secrets = [
        note("secret-id", "secret-text")
            .with_session("secret-session")
            .with_metadata("k", "secret-value"),
        note("b", "secret-old"),
    ];
    folder.open().remember_all(secrets.into_iter().chain(corpus().records(0..600))).unwrap();
    assert_eq!(recalled(&other, "secret").len(), 2);
    assert_eq!(memory.forget_matching(&Filter::new().session("secret-session")).unwrap(), 1);
    memory.remember(note("b", "new")).unwrap();
    assert!(folder.holds("secret-"));
    memory.compact().unwrap();
    assert!(!folder.holds("secret-") && !recalled(&other, "secret").contains(&"b".into()));
    assert_eq!(other.stats().unwrap().records, 601);
}

#[test]
fn a_session_is_listed_by_time_and_an_undated_record_follows_the_latest() {
    let folder = Folder::any();
    let lines = [r#""a""#, r#""c","timestamp_ms":9"#, r#""b","timestamp_ms":5"#, r#""d""#];
    folder.write("in", &lines.map(|line| format!(r#"{{"session":"s","text":{line}}}"#)).join("\n"));
    folder.run("--embedder none import in");
    let list = |filter, limit| {
        String::from_iter(
            folder.open().list(&filter, limit).unwrap().into_iter().map(|r| r.content),
        )
    };
    assert_eq!(
        [list(Filter::new().session("s"), 9), list(Filter::new(), 3), list(Filter::new(), 0)],
        ["abcd", "cbd", ""]
    );
}

#[test]
#[cfg(unix)]
fn only_the_owner_can_read_a_store() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    std::fs::create_dir(folder.path("store")).unwrap();
    let _keeps_the_log = folder.open();
    folder.open().remember_all(corpus().records(0..300)).unwrap();
    let paths = Vec::from_iter(folder.contents().into_keys().chain([folder.path("store")]));
    assert!(paths.len() >= 7, "{paths:?}");
    assert!(paths.iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
}

#[test]
fn a_missing_store_is_not_made_unless_asked_for() {
    let folder = Folder::any();
    let opened = memlane::Memory::builder().create(false).open(folder.path("typo"));
    assert!(matches!(opened, Err(Error::NoStore(_))) && !folder.path("typo").exists());
}
