//! Making a store, refusing one, and looking after one.

use std::process::Stdio;

use memlane::{Embedder, Error, Filter, Memory, Record};

use super::servers::{Server, psql, shared};
use crate::formats::fixture;
use crate::run::{Folder, assert_says, corpus, note, recalled, succeeded};

#[test]
#[ignore = "needs PostgreSQL"]
fn many_clients_that_start_at_once_make_one_store_and_one_collection() {
    let server = Server::start(&[]);
    let folder = Folder::on(&server.url);
    assert_says(&folder.fail(1, "count"), &["there is no store in postgres://"]);
    let start = |n| {
        folder
            .command(&format!("--embedder none add kiwi{n}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    Vec::from_iter((0..12).map(start))
        .into_iter()
        .for_each(|own| drop(succeeded(own.wait_with_output().unwrap())));
    assert_eq!(folder.run("collections"), "default  12 records\n");
    assert_eq!(folder.run("check"), "ok: 12 records\n");
    assert_eq!(server.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"), "0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_restored_dump_of_format_1_opens_whole_and_takes_writes() {
    let server = Server::start(&[]);
    server.sql("CREATE EXTENSION vector");
    succeeded(psql(&server.url).arg("-f").arg(fixture("postgres-1.sql")).output().unwrap());
    let folder = Folder { url: Some(server.url.clone()), ..Folder::new() };
    let expected = std::fs::read_to_string(fixture("format-2.jsonl")).unwrap();
    assert_eq!(folder.run("export --all-collections"), expected);
    for line in
        ["get full", "list --session s1 --meta count=7", "search staging+port --meta count=7"]
    {
        assert_eq!(folder.json(line)[0]["id"], "full");
    }
    assert_eq!(folder.run("add bare --unique"), "r3c9431423316b397\n");
    folder.run("add more");
    assert_eq!(folder.run("check"), format!("ok: {} records\n", expected.lines().count() + 1));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_newer_format_and_anothers_tables_are_refused_untouched() {
    let folder = shared();
    let running = folder.open();
    running.remember(note("one", "kiwi")).unwrap();
    folder.sql("UPDATE memlane_format SET version = 2");
    assert_says(&folder.fail(1, "add plum"), &["has format 2", "upgrade memlane"]);
    assert!(matches!(running.forget("one"), Err(Error::NewerFormat { found: 2, .. })));
    assert_eq!(folder.sql("SELECT count(*), (SELECT count(*) FROM receipts) FROM records"), "1|1");
    folder.sql("DROP TABLE memlane_format");
    assert_says(&folder.fail(1, "add plum"), &["not memlane's", "?schema="]);
    assert_eq!(folder.sql("SELECT count(*) FROM records"), "1");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_missing_privilege_is_named_with_a_remedy_that_works() {
    let server = Server::start(&[]);
    server.sql("CREATE ROLE app LOGIN; CREATE ROLE guest LOGIN");
    let as_role = |role: &str| Folder {
        url: Some(server.url.replace("postgres@", &format!("{role}@"))),
        ..Folder::new()
    };
    let (app, guest) = (as_role("app"), as_role("guest"));
    let remedy = |folder: &Folder| {
        folder.fail(1, "--embedder none add kiwi").split('`').nth(1).unwrap().to_owned()
    };
    for expected in ["CREATE EXTENSION vector", "CREATE SCHEMA memlane AUTHORIZATION \"app\""] {
        assert_eq!(remedy(&app), expected);
        server.sql(expected);
    }
    app.run("--embedder none add kiwi");
    server.sql(&remedy(&guest).replace("ITS_ROLE", "app").replace("YOUR_ROLE", "guest"));
    guest.run("add plum");
    assert_eq!(guest.run("check"), "ok: 2 records\n");
    server.sql(
        "REVOKE app FROM guest; GRANT USAGE ON SCHEMA memlane TO guest; GRANT USAGE ON ALL SEQUENCES IN SCHEMA memlane TO guest;
         GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA memlane TO guest",
    );
    let memory = guest.open();
    memory
        .remember_all((0..5_000).map(|n| Record::new("").with_embedding([1.0, n as f32])))
        .unwrap();
    memory.close().unwrap();
    assert_says(&app.run("check"), &["5002 records", "rebuilt"]);
    let elsewhere = Folder::on(&format!("{}_typo", server.url));
    assert_says(&elsewhere.fail(1, "add kiwi"), &["does not exist", "createdb"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn check_mends_all_that_is_derived_and_names_a_damaged_record() {
    let folder = shared();
    let memory = folder.open();
    memory.remember_all(corpus().records(0..50)).unwrap();
    memory.remember(note("one", "kiwi").with_metadata("n", 1)).unwrap();
    for damage in [
        "DELETE FROM postings WHERE place = (SELECT max(place) FROM records)",
        "UPDATE term_counts SET records = 0",
        "UPDATE totals SET count = count + 1 WHERE vector_sum IS NOT NULL",
        "UPDATE records SET equals = '{}', terms = '{1}' WHERE id = 'one'",
    ] {
        folder.sql(damage);
        assert!(
            memory.check().unwrap().rebuilt_index && !memory.check().unwrap().rebuilt_index,
            "{damage}"
        );
        assert_eq!(recalled(&memory, "kiwi"), ["one"]);
        assert_eq!(memory.count(&Filter::new().metadata("n", 1)).unwrap(), 1);
    }
    folder.sql("UPDATE records SET role = 'spoilt' WHERE id = 'one'");
    assert_says(&folder.fail(1, "check"), &["damaged", "\"one\""]);
    assert_says(&folder.fail(1, "export --salvage"), &["salvaged 50 records; 1 could not be read"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_is_forgotten_expired_or_dropped_leaves_no_row() {
    let folder = shared();
    let (memory, tables) =
        (folder.open(), ["records", "vectors", "postings", "term_counts", "forgotten"]);
    let rows =
        || tables.map(|table| folder.sql(&format!("SELECT count(*) FROM {table}"))).join(" ");
    memory.collection("ada").unwrap().remember_all(corpus().records(0..20)).unwrap();
    memory
        .remember_all([
            note("one", "kiwi").with_embedding([1.0]),
            note("two", "plum").with_expires_ms(1),
        ])
        .unwrap();
    assert_eq!(memory.drop_collection("ada").unwrap(), Some(20));
    assert_eq!(rows(), "2 1 2 2 0");
    memory.forget("one").unwrap();
    memory.compact().unwrap();
    assert_eq!(rows(), "0 0 0 0 0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_reembed_resumes_takes_in_concurrent_writes_and_builds_a_graph_of_the_new_size() {
    let folder = shared();
    let mut memory = folder.open();
    memory
        .remember_all(
            (0..5_100).map(|n| {
                note(&format!("r{n}"), &format!("kiwi {n}")).with_embedding([1.0, n as f32])
            }),
        )
        .unwrap();
    let (other, calls) =
        (folder.open(), std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0)));
    let embedded = calls.clone();
    let sized = Embedder::custom("sized", move |texts: &[&str]| {
        let before = embedded.fetch_add(texts.len(), std::sync::atomic::Ordering::SeqCst);
        if (1_000..1_000 + texts.len()).contains(&before) {
            other.forget("r0")?;
            other.remember_all([Record::new("a new plum"), note("r1", "a changed plum")])?;
            return Err("the model is busy".into());
        }
        Ok(texts
            .iter()
            .map(|text| vec![1.0, text.len() as f32, text.bytes().map(f32::from).sum()])
            .collect())
    });
    assert!(matches!(memory.reembed(&sized), Err(Error::Embedding(_))));
    assert_eq!(memory.stats().unwrap().dimensions, Some(2));
    memory.reembed(&sized).unwrap();
    assert!(calls.load(std::sync::atomic::Ordering::SeqCst) < 5_500);
    assert_eq!(memory.get("r1").unwrap().unwrap().embeddings[0][1], 14.0);
    assert_eq!(folder.sql("SELECT count(*), count(DISTINCT space) FROM vectors"), "5100|1");
    let graphs = folder.sql(
        "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema AND indexdef ~ 'hnsw'",
    );
    assert!(graphs.lines().count() == 1 && graphs.contains("halfvec(3)"), "{graphs}");
    assert!(!Memory::open(folder.store()).unwrap().check().unwrap().rebuilt_index);
}
