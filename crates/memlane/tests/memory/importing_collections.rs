//! One file for many collections.

use memlane::{ImportEvent, ImportOptions};

use crate::run::{Folder, assert_says};

/// Each collection's name and size.
fn collections(folder: &Folder) -> Vec<String> {
    let all = folder.open().collections().unwrap();
    all.iter().map(|own| format!("{} {}", own.name, own.records)).collect()
}

#[test]
fn a_key_names_each_records_collection_and_a_record_without_one_is_faulty() {
    let folder = Folder::any();
    let long = format!("{:?}", "x".repeat(256));
    let values = [
        "1007",
        r#""1007""#,
        "1007.0",
        "9223372036854775818",
        "null",
        r#"" ""#,
        "[1]",
        "1e19",
        &long,
    ];
    let line = |(at, value)| format!("{{\"id\":{at},\"text\":\"a\",\"user_id\":{value}}}\n");
    folder.write("in", &String::from_iter(values.iter().enumerate().map(line)));
    folder.write("table", "text,User Id\nb,1007.0\n");
    let said = folder.fail(1, "--embedder none import in table --collection-from user_id");
    assert_says(
        &said,
        &["5 faulty", r#"line 5: the record has no "user_id""#, "line 9: a collection's name"],
    );
    assert_eq!(collections(&folder), ["1007 4", "9223372036854775818 1"]);
    assert_says(&folder.fail(2, "import in --collection-from @role"), &["@session_id"]);
}

#[test]
fn ids_and_sessions_are_each_collections_own() {
    let folder = Folder::any();
    folder.write("table", "id,text,session,agent\n1,a,s1,ada\n1,b,s2,bob\n");
    folder.run("--embedder none import table --collection-from @agent_id");
    assert_eq!(folder.json("--collection bob get 1")[0]["content"], "b");

    let log = |keys| format!(r#"{{{keys},"messages":[{{"role":"user","content":"hi"}}]}}"#);
    let logs = [r#""org":"c""#, r#""org":"d""#, r#""org":"c","id":"s""#, r#""org":"d","id":"s""#];
    folder.write("logs", &logs.map(log).join("\n"));
    folder.run("--embedder none import logs --collection-from org");
    let names = |name| {
        let records = folder.json(&format!("--collection {name} list"));
        Vec::from_iter(records.iter().map(|own| (own["id"].clone(), own["session_id"].clone())))
    };
    assert_eq!((names("c").len(), names("c")), (2, names("d")));
    let said = folder.fail(1, "--embedder none import logs --collection-from @session_id");
    assert_says(&said, &["2 added", "2 faulty"]);
}

#[test]
fn interleaved_collections_share_a_batch_and_its_embedding() {
    let folder = Folder::any();
    let row = |number| format!("note {number},u{}\n", number % 10);
    folder.write("in", &format!("text,user\n{}", String::from_iter((0..20).map(row))));
    folder.run("--embedder openai:a-4 import in --collection-from user");
    assert_eq!(folder.endpoint.log.lock().unwrap().requests.len(), 1);

    let line = |number: usize| {
        let (user, vector) = (number % 50, ["[1,2]", "[1,2,3]"][number % 2]);
        let model = format!("m{}", number % 2);
        format!(
            r#"{{"text":"{number}","user":{user},"embedding":{vector},"embedding_model":"{model}"}}"#
        )
    };
    folder.write("in", &String::from_iter((0..200).map(line)));
    let (options, mut batches) = (ImportOptions::new().collection_from("user"), 0);
    let count =
        |event: ImportEvent<'_>| batches += usize::from(matches!(event, ImportEvent::Stored(_)));
    let report = folder.open().import(folder.path("in"), &options, count).unwrap();
    assert_eq!((report.added, batches, collections(&folder).len()), (200, 1, 60), "{report:?}");
}

#[test]
fn a_whole_stores_export_gives_the_same_store_but_only_when_that_is_asked_for() {
    let (from, to) = (Folder::any(), Folder::any());
    for (name, embedder) in [("default", "openai:a-4"), ("a/b", "openai:b-8"), ("+", "none")] {
        let add = |rest| from.run(&format!("--collection {name} --embedder {embedder} add {rest}"));
        add(r#"old --id 1 --metadata {"n":[1.0,null,123456789012345678901],"expires_ms":1}"#);
        add("other --id 2 --expires 7d --session s");
        add("new --id 3 --supersedes 1");
    }
    let export = from.run("export --all-collections");
    to.write("dump", &export);
    for flags in ["", " --collection-from n"] {
        let said = to.fail(1, &format!("import dump{flags}"));
        assert_eq!(said.matches("--all-collections").count(), 1, "{said}");
        assert_eq!(collections(&to), [""; 0]);
    }
    assert_says(&to.fail(0, "import dump --all-collections"), &["9 added", "openai:b-8, so texts"]);
    assert_eq!(to.run("export --all-collections"), export);
    assert_says(&to.run("import dump --all-collections"), &["9 already there"]);
    assert!(to.endpoint.log.lock().unwrap().requests.is_empty());

    to.write("plain", r#"{"text":"a"}"#);
    assert_says(
        &to.fail(1, "import plain --all-collections"),
        &["line 1: the line names no collection"],
    );
}
