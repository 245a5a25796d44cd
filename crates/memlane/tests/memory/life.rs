//! Updating, superseding, expiring and paging, and embedders that the caller supplies.

use std::sync::{Arc, Mutex};

use memlane::{
    Embed, EmbedFailure, Embedder, Error, Filter, Memory, Metadata, Query, Record, Scalar,
    SearchOptions, Update,
};
use serde_json::json;

use crate::run::{Folder, Server, assert_says, corpus, note, recalled};

fn ids(folder: &Folder, line: &str) -> String {
    Vec::from_iter(folder.json(line).iter().map(|own| own["id"].as_str().unwrap())).join(" ")
}

#[test]
fn an_update_changes_what_it_names_and_embeds_only_a_changed_text() {
    let folder = Folder::any();
    let labels =
        r#"--role user --session s --time 2020-01-01 --metadata {"a":{"b":1,"c":2},"n":7}"#;
    folder.run(&format!("--embedder openai:a-8 add kiwi --id one {labels}"));
    folder.run("add plum --id two");
    let embedded = || folder.endpoint.log.lock().unwrap().requests.len();
    folder.run("update one kiwi --agent ada --meta n=8 --unset a.b --unset @role");
    assert_eq!(embedded(), 2);
    folder.run("update one melon");
    assert_eq!(embedded(), 3);
    let expected = json!({ "id": "one", "content": "melon", "session_id": "s", "agent_id": "ada", "importance": 0.5,
        "timestamp_ms": 1_577_836_800_000_i64, "metadata": { "a": { "c": 2 }, "n": 8 } });
    assert_eq!(folder.json("list")[0], expected);
    assert_says(
        &folder.run("search melon -k 1 --explain"),
        &["one", "#1 by keywords", "#1 by meaning"],
    );
    for (status, line, cause) in [
        (2, "update one", "say what"),
        (1, "update three x", "no record"),
        (1, "update one x --unset role", "@role"),
    ] {
        assert_says(&folder.fail(status, line), &[cause]);
    }
    assert_eq!(folder.json("get one")[0], expected);
}

#[test]
fn updates_of_one_record_from_many_threads_all_count() {
    let folder = Folder::any();
    let memory = folder.open();
    memory.remember(note("one", "kiwi")).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let update = move |n| Update::new().metadata(format!("{thread}-{n}"), true);
            let memory = &memory;
            scope.spawn(move || {
                (0..10).for_each(|n| drop(memory.update("one", &update(n)).unwrap()))
            });
        }
    });
    assert_eq!(memory.get("one").unwrap().unwrap().metadata.len(), 40);
}

#[test]
fn a_superseded_record_is_only_in_history_and_goes_with_its_successor() {
    let folder = Folder::any();
    folder.run(
        "--embedder none add I+live+in+Berlin --id a --time 2020-01-01 --session s --meta u=1",
    );
    folder
        .run("add I+live+in+Lisbon --id b --time 2022-01-01 --session s --meta u=1 --supersedes a");
    folder.run("add I+live+in+Oslo --id c --time 2024-01-01 --session s --meta u=1 --supersedes b");
    assert_eq!(
        ["search live", "list", "history b", "get a"].map(|line| ids(&folder, line)),
        ["c", "c", "a b c", "a"]
    );
    assert!(!folder.run("context Berlin --session s").contains("Berlin"));
    assert_eq!(folder.run("export").lines().count(), 3);
    let then = |time| ids(&folder, &format!("search live --as-of {time}"));
    assert_eq!(["2019-01-01", "2021-12-31", "2022-01-01", "now"].map(then), ["", "a", "b", "c"]);

    assert_says(&folder.fail(1, "add x --supersedes a"), &[r#""b" has superseded it"#]);
    assert_says(&folder.fail(1, "add x --supersedes z"), &["no record"]);
    assert_says(
        &folder.fail(1, "--collection other --embedder none add x --supersedes c"),
        &["no record"],
    );
    assert_eq!(folder.run("add I+live+in+Oslo --session s --meta u=1 --unique"), "c\n");
    assert_says(
        &folder.fail(1, "forget c --meta u=2"),
        &["forgot 0 records", "passes the filters"],
    );
    assert_eq!(folder.run("forget c --meta u=1"), "forgot 3 records\n");
    assert_eq!(folder.json("collections").len(), 1);
}

#[test]
fn an_expired_record_is_in_no_answer_without_any_write_and_compact_erases_it() {
    for fillers in [0, 300] {
        let folder = Folder::new();
        let expired = note("secret-id", "kiwi secret-text").with_session("s").with_expires_ms(1);
        let expired = expired.with_metadata("key", "secret-value");
        let records = [note("old", "kiwi"), expired.with_supersedes("old"), note("stays", "kiwi")];
        folder
            .open()
            .remember_all(corpus().records(0..fillers).into_iter().chain(records))
            .unwrap();
        for line in [
            "search kiwi",
            "search kiwi --as-of now",
            "list",
            "context kiwi --session s",
            "export",
            "export --salvage",
            "history old",
        ] {
            assert!(!folder.run(line).contains("secret-text"), "{line}");
        }
        for line in ["get secret-id", "history secret-id", "update secret-id x"] {
            folder.fail(1, line);
        }
        assert_eq!(folder.run("count"), format!("{}\n", fillers + 1));
        assert!(folder.holds("secret-text"));
        folder.run("compact");
        assert!(!folder.holds("secret-"));
        assert_eq!(["search kiwi", "history old"].map(|line| ids(&folder, line)), ["stays", "old"]);
    }
    let folder = Folder::new();
    assert_says(&folder.fail(2, "add x --expires 2020-01-01"), &["has passed"]);
    folder.run("--embedder none add x --expires 7d");
    let record = &folder.json("list")[0];
    let lifetime =
        record["expires_ms"].as_i64().unwrap() - record["timestamp_ms"].as_i64().unwrap();
    assert_eq!((lifetime as f64 / 86_400_000.0).round(), 7.0);
}

#[test]
fn pages_go_on_after_updates_and_after_their_last_record_is_forgotten() {
    let folder = Folder::any();
    let times = [("a", 5), ("b", 3), ("c", 3), ("d", 9), ("e", 1)];
    folder
        .open()
        .remember_all(
            times.map(|(id, time)| note(id, "x").with_session("s").with_timestamp_ms(time)),
        )
        .unwrap();
    assert_eq!(ids(&folder, "list --first 2"), "a b");
    folder.run("update a changed");
    folder.run("forget b");
    assert_eq!(
        ["list --after b -n 2", "list --after d -n 2", "list --after e"]
            .map(|line| ids(&folder, line)),
        ["c d", "e", ""]
    );
    assert_eq!(ids(&folder, "list --session s --after b -n 2"), "c a");
    assert_says(&folder.fail(1, "list --after z"), &["no record"]);
    assert_eq!(
        folder.json("sessions"),
        [json!({ "session_id": "s", "records": 4, "first_ms": 1, "last_ms": 9 })]
    );
}

#[test]
fn similar_records_are_current_and_of_the_same_owner() {
    let folder = Folder::any();
    let seat = |id, user| {
        note(id, &format!("I prefer {id} seats")).with_metadata("user_id", user).with_session("s")
    };
    let records = [
        seat("stale", 1),
        seat("window", 1).with_supersedes("stale"),
        seat("middle", 2),
        seat("aisle", 1),
    ];
    let memory = folder.open();
    memory
        .remember_all(
            records
                .into_iter()
                .chain([note("next", "Thanks").with_metadata("user_id", 1).with_session("s")]),
        )
        .unwrap();
    assert_eq!(
        Vec::from_iter(memory.similar("aisle", 3).unwrap().iter().map(|hit| &*hit.record.id)),
        ["window"]
    );
}

/// Logs each call, and knows only the synthetic corpus' words.
struct Logged(Arc<Mutex<Vec<(&'static str, usize)>>>);

impl Logged {
    fn embed(&self, kind: &'static str, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        self.0.lock().unwrap().push((kind, texts.len()));
        Ok(texts.iter().map(|text| memlane_corpus::TextVectorizer::new(16).embed(text)).collect())
    }
}

impl Embed for Logged {
    fn embed_records(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        self.embed("records", texts)
    }

    fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        self.embed("queries", texts)
    }
}

#[test]
fn a_supplied_embedder_serves_a_batch_in_one_call_and_is_remembered_by_name() {
    let (folder, calls) = (Folder::any(), Arc::default());
    let open = |embedder| Memory::builder().embedder(embedder).open(folder.store());
    let memory = open(Embedder::custom("mine", Logged(Arc::clone(&calls)))).unwrap();
    let bare = corpus().records(0..300).into_iter().map(|own| Record::new(own.content));
    memory.remember_all(bare.chain([note("k", "kiwi")])).unwrap();
    let query = |own: Query| Query::new(own.text.unwrap()).with_now_ms(0);
    let (queries, options) =
        (Vec::from_iter(corpus().queries(20, 300).into_iter().map(query)), SearchOptions::new());
    let batch = memory.search_batch(&queries, &options).unwrap();
    assert_eq!(*calls.lock().unwrap(), [("records", 301), ("queries", 20)]);
    for (query, found) in queries.iter().zip(batch) {
        assert!(!found.keyword_only && found.hits == memory.search(query, &options).unwrap().hits);
    }
    assert_says(
        &memory
            .search_batch(&[Query::new("x"), Query::default()], &options)
            .unwrap_err()
            .to_string(),
        &["item 1"],
    );

    assert_eq!(recalled(&Memory::open(folder.store()).unwrap(), "kiwi"), ["k"]);
    assert_says(&folder.fail(1, "add x"), &["caller:mine", "that a program supplies"]);
    let nothing = |_: &[&str]| Ok(Vec::new());
    let Err(other @ Error::ModelMismatch { .. }) = open(Embedder::custom("other", nothing)) else {
        panic!("another embedder is not refused as a mismatch");
    };
    assert_says(&other.to_string(), &["Memory::reembed"]);
    assert!(!other.to_string().contains("--embedder"), "{other}");
    let refused = open(Embedder::custom("mine", nothing)).unwrap().remember(Record::new("x"));
    assert_says(&refused.unwrap_err().to_string(), &["0 vectors for 1 texts"]);
    assert_eq!(memory.count(&Filter::new()).unwrap(), 301);
}

#[test]
fn a_history_stays_with_its_owner_and_closes_over_what_has_expired() {
    let (folder, copy) = (Folder::any(), Folder::any());
    let of = |id, user| {
        note(id, "kiwi")
            .with_metadata("customer", Metadata::from([("id".into(), Scalar::Int(user))]))
    };
    let memory = folder.open();
    let chain = [
        of("v1", 1),
        of("v2", 1).with_supersedes("v1").with_expires_ms(1),
        of("v3", 1).with_supersedes("v2"),
    ];
    memory.remember_all(chain).unwrap();
    copy.write(
        "in",
        &(folder.run("export") + r#"{"id":"orphan","text":"x","supersedes":"absent"}"#),
    );
    copy.run("import in");
    assert_eq!(ids(&copy, "history v3"), "v1 v3");
    copy.run("add new --id absent");
    assert_eq!(ids(&copy, "list"), "v3 orphan absent");

    let refused = memory.remember(of("theirs", 2).with_supersedes("v3")).unwrap_err();
    assert_says(&refused.to_string(), &["another owner's", "customer.id"]);
    assert!(memory.similar(&memory.remember(of("theirs", 2)).unwrap(), 3).unwrap().is_empty());
    assert_says(&folder.fail(0, "add x --id v1"), &["is superseded", "v3"]);
}

#[test]
fn the_mcp_server_lists_sessions_and_looks_back_in_time() {
    let folder = Folder::any();
    folder.run("--embedder none add Berlin --id a --time 2020-01-01 --session s1");
    folder.run("add Lisbon --time 2022-01-01 --session s2 --supersedes a");
    let (mut server, then) = (Server::start(&folder), json!({ "as_of": "2021-01-01" }));
    let day = "2022-01-01 00:00 UTC";
    let expected = json!([{ "session_id": "s2", "records": 1, "first": day, "last": day }]);
    assert_eq!(server.call("sessions", json!({}))["sessions"], expected);
    assert_eq!(server.call("sessions", then.clone())["sessions"][0]["session_id"], "s1");
    assert_eq!(server.call("list", then)["records"][0]["id"], "a");
    server.end();
}
