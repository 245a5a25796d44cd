//! Import and export.

use std::collections::BTreeSet;

use crate::run::{Folder, assert_says};

#[test]
fn a_dry_run_leaves_a_store_of_format_1_as_it_is() {
    let folder = crate::formats::store_of_format(1);
    std::fs::create_dir(folder.path("in")).unwrap();
    folder
        .write("in/a.jsonl", r#"{"id":"full","content":"other"} [{"role":"user","content":"hi"}]"#);
    folder.write("in/b.md", "- noted");
    let before = folder.contents();
    assert_says(&folder.run("import in --dry-run --prune"), &["2 added, 1 replaced"]);
    assert!(folder.contents() == before);
}

#[test]
fn bad_lines_are_named_the_rest_is_stored_and_a_mended_file_adds_only_them() {
    let folder = Folder::any();
    let file =
        "{\"text\":\"a\"}\n{\"text\":\"b\n{\"text\":\"a\"}\n{\"text\":\"c\",\"role\":\"boss\"}\n";
    folder.write("in", file);
    let said = folder.fail(1, "--embedder none import absent in");
    assert_says(
        &said,
        &["absent: no such file", "in, line 2:", "in, line 4:", "2 added", "2 faulty", "2 files"],
    );
    folder.write("in", &file.replace("b\n", "b\"}\n").replace("boss", "user"));
    assert_eq!(folder.run("import in"), "in: 2 added, 0 replaced, 2 already there, 0 faulty\n");
    assert_says(&folder.run("import in"), &["0 added, 0 replaced, 4 already there"]);
}

#[test]
fn an_import_that_the_embedder_interrupts_is_finished_without_duplicates_or_repeated_work() {
    let folder = Folder::any();
    let line = |n| {
        format!(
            "{{\"messages\":[{{\"role\":\"user\",\"content\":\"{n} {}\"}}]}}\n",
            "word ".repeat(300)
        )
    };
    folder.write("in", &String::from_iter((0..200).map(line)));
    folder
        .endpoint
        .log
        .lock()
        .unwrap()
        .script
        .extend([("", String::new()), ("404 Gone", String::new())]);
    let said = folder.fail(1, "--embedder openai:a-8 import in");
    let stored = folder.json("list").len();
    assert!((1..200).contains(&stored));
    assert_says(
        &said,
        &[&format!("{stored} added"), &format!("from line {}:", stored + 1), "status 404"],
    );

    folder.endpoint.log.lock().unwrap().requests.clear();
    folder.run("import in in");
    let embedded: usize =
        folder.endpoint.log.lock().unwrap().requests.iter().map(|own| own.1.len()).sum();
    assert_eq!((folder.json("list").len(), embedded), (200, 200 - stored));
}

#[test]
fn an_export_gives_the_same_store_with_its_vectors_and_their_model() {
    for embedder in ["openai:a-16", "none"] {
        let (from, to) = (Folder::any(), Folder::any());
        let long = "many+words+".repeat(500);
        from.run(&format!(
            "--embedder {embedder} add {long} --meta f=0.1 --meta b=true --importance 0.3"
        ));
        from.write("in", r#"{"text":"undated"} {"text":"1970","timestamp_ms":1500000000} {"text":"","timestamp_ms":-1}"#);
        from.run("import in");
        let export = from.run("export");
        assert_eq!(export.contains("embedding_chunks"), embedder != "none");
        to.write("dump", &export);
        to.run("import dump");
        assert!(to.endpoint.log.lock().unwrap().requests.is_empty());
        assert_eq!((to.run("export"), &to.json("stats")[0]["model"]), (export, &embedder.into()));
        assert_says(&to.run("import dump"), &["4 already there"]);
    }
}

#[test]
fn supplied_vectors_join_an_embedders_only_if_it_is_named_as_their_source() {
    let folder = Folder::any();
    folder.write("own", r#"{"text":"a","embedding":[1,2]}"#);
    folder.write("other", r#"{"text":"b","embedding":[1,2],"embedding_model":"big"}"#);
    assert_says(&folder.fail(1, "--embedder openai:a-4 import own"), &["has 2 dimensions"]);
    assert_says(&folder.fail(1, "--embedder minilm import own"), &["have 384"]);
    folder.run("--embedder openai:a-2 add x");
    assert_says(&folder.fail(1, "import own"), &["an unnamed model", "openai:a-2"]);
    assert_says(
        &folder.fail(1, "--embedder openai:a-2 import other"),
        &["from big", "--drop-vectors"],
    );
    folder.run("--embedder openai:a-2 import own");
    folder.run("import other --drop-vectors");
    assert_eq!(folder.run("export").matches("[1.0,2.0]").count(), 1);

    folder.write("remote", r#"{"text":"b","embedding":[1,2],"embedding_model":"openai:a-2"}"#);
    assert_says(&folder.fail(1, "--store new --embedder none import remote"), &["openai:a-2"]);
    folder.run("--store new import own");
    let search = folder.command("--store new search a").output().unwrap();
    assert_says(&String::from_utf8_lossy(&search.stderr), &["keywords only"]);
}

fn chat(texts: &str) -> String {
    let message = |text: &str| {
        let role = if text.ends_with('!') { "asistant" } else { "user" };
        format!(r#"{{"role":"{role}","content":"{}"}}"#, text.trim_end_matches('!'))
    };
    format!("[{}]", Vec::from_iter(texts.split(' ').map(message)).join(","))
}

/// Each session's texts, in its order.
fn sessions(folder: &Folder) -> Vec<String> {
    let names = BTreeSet::from_iter(
        folder.json("list").iter().map(|own| own["session_id"].as_str().unwrap().to_owned()),
    );
    let texts = |name| {
        folder
            .json(&format!("list --session {name}"))
            .into_iter()
            .map(|own| own["content"].as_str().unwrap().to_owned())
    };
    names.into_iter().map(|name| Vec::from_iter(texts(name)).join(" ")).collect()
}

#[test]
fn a_log_that_comes_again_continues_its_own_session_and_no_other() {
    let folder = Folder::any();
    let import = |texts| {
        folder.write("in", &chat(texts));
        folder.command("--embedder none import in").output().unwrap().status.success()
    };
    assert!(import("hi") && import("hi yes yes ada ok") && import("hi yes yes bob ok"));
    assert!(!import("hi yes yes! eve ok") && import("hi yes yes eve ok") && import("hi yes"));
    assert_eq!(sessions(&folder), ["hi yes yes ada ok", "hi yes yes bob ok", "hi yes yes eve ok"]);

    let first = folder.json("list")[0]["session_id"].as_str().unwrap().to_owned();
    folder.run(&format!("forget --session {first}"));
    assert!(import("hi yes yes bob ok bye"));
    assert_eq!(sessions(&folder), ["hi yes yes bob ok bye", "hi yes yes eve ok"]);
}

#[test]
fn values_around_a_conversation_may_change_but_its_owner_may_not() {
    let folder = Folder::any();
    for (user, count, texts) in [("u1", 2, "a b"), ("u1", 3, "a b c"), ("u2", 2, "a b")] {
        folder.write(
            "in",
            &format!(r#"{{"user_id":"{user}","count":{count},"messages":{}}}"#, chat(texts)),
        );
        folder.run("--embedder none import in");
    }
    assert_eq!(BTreeSet::from_iter(sessions(&folder)), ["a b".into(), "a b c".into()].into());
}

#[test]
fn a_file_in_another_encoding_is_read_once_that_is_named() {
    let folder = Folder::any();
    std::fs::write(folder.path("in"), b"text\nM\xfcnchen\n").unwrap();
    assert_says(&folder.fail(1, "--embedder none import in"), &["line 2", "--encoding"]);
    assert_says(&folder.fail(2, "import in --encoding runes"), &["--encoding", "windows-1252"]);
    folder.run("--embedder none import in --encoding windows-1252");
    assert_eq!(folder.json("list")[0]["content"], "München");
}

#[test]
fn a_record_in_the_flat_form_of_the_first_release_is_already_there() {
    let file = r#"
{"text":"nested","tags":["a", 1.0],"place":{"row":123456789012345678901,"a":null}}
{"text":"long","metadata":{"n":123456789012345678901,"none":null,"f":1.0}}
{"text":"life","expires_ms":99999999999999,"supersedes":"x","superseded_ms":"soon"}
{"email":"a","session_id":"1","user":{"id":1},"metadata":{"k":null},"messages":[{"role":"user","content":"hi","tags":["a"]}]}
{"email":"b","session_id":"1","messages":[{"role":"user","content":"hi","tags":["a"]}]}
{"user_id":123456789012345678901,"expires_ms":99999999999999,"messages":[{"id":1,"role":"user","content":"hi"}]}"#;
    // What memlane 0.1.0 exports once it has imported that file.
    let export = r#"
{"content":"nested","id":"r977093fe82b41b14","importance":0.5,"metadata":{"place":"{\"a\":null,\"row\":1.2345678901234568e+20}","tags":"[\"a\",1.0]"},"embedding_model":"none"}
{"content":"long","id":"rea86a0000061c592","importance":0.5,"metadata":{"f":1.0,"n":"123456789012345678901"},"embedding_model":"none"}
{"content":"life","id":"rce8e6c883290261b","importance":0.5,"metadata":{"expires_ms":99999999999999,"superseded_ms":"soon","supersedes":"x"},"embedding_model":"none"}
{"content":"hi","id":"tc94a49f109dc29df","importance":0.5,"metadata":{"email":"a","tags":"[\"a\"]"},"role":"user","session_id":"1","embedding_model":"none"}
{"content":"hi","id":"t92541662430c7e7e","importance":0.5,"metadata":{"email":"b","tags":"[\"a\"]"},"role":"user","session_id":"1","embedding_model":"none"}
{"content":"hi","id":"tf68f9b14e4bbf559","importance":0.5,"metadata":{"expires_ms":99999999999999,"message_id":"1","user_id":"123456789012345678901"},"role":"user","session_id":"chat-ad967ebba883","embedding_model":"none"}"#;
    let folder = Folder::any();
    folder.write("in", file);
    folder.write("export", export);
    folder.run("import export");
    assert_says(&folder.run("import in"), &["0 added, 0 replaced, 6 already there"]);
}

#[test]
fn a_number_that_is_spelt_otherwise_replaces_its_record() {
    let folder = Folder::any();
    for (number, tally) in [("[1]", "1 added"), ("[1.0]", "1 replaced"), ("[1.0]", "1 already")] {
        folder.write("in", &format!(r#"{{"id":"a","text":"a","metadata":{{"n":{number}}}}}"#));
        assert_says(&folder.run("--embedder none import in"), &[tally]);
        assert_says(&folder.run("export"), &[number]);
    }
}

#[test]
fn labels_and_a_time_fill_gaps_and_a_rerun_changes_nothing() {
    let folder = Folder::any();
    let own = r#"{"text":"own","role":"ai","tool":"t","agent":"a","timestamp_ms":5,"k":"own"}"#;
    folder.write("in", &format!("{{\"text\":\"bare\"}}\n{own}\n{}", chat("hi")));
    let import = r#"--embedder none import in --role system --tool grep --agent bot --meta k=1 --metadata {"tags":["x"]} --time 7d"#;
    assert_says(&folder.run(import), &["3 added"]);
    let records = folder.json("list");
    let labels = |at: usize| {
        Vec::from_iter(
            ["role", "tool", "agent_id", "metadata"].map(|key| records[at][key].to_string()),
        )
        .join(" ")
    };
    assert_eq!(labels(0), r#""system" "grep" "bot" {"k":1,"tags":["x"]}"#);
    assert_eq!(labels(1), r#""assistant" "t" "a" {"k":"own","tags":["x"]}"#);
    assert_eq!(labels(2), r#""user" "grep" "bot" {"k":1,"tags":["x"]}"#);
    assert_eq!(folder.json("list --since 8d --until 6d").len(), 2);
    assert_says(&folder.run(import), &["0 added, 0 replaced"]);
    assert_eq!(folder.json("list"), records);
}

#[test]
fn a_history_is_linked_over_expired_records_and_a_fork_or_ring_is_a_faulty_line() {
    let folder = Folder::any();
    let rows = "a,x,,\nb,x,a,5\nc,x,b,\nfork,x,a,\np,x,q,\nq,x,p,\nz,x,,\n";
    folder.write("in", &format!("id,text,supersedes,expires_ms\n{rows}"));
    for tally in ["4 added, 0 replaced, 0 already", "0 added, 0 replaced, 4 already"] {
        let said = folder.fail(1, "--embedder none import in");
        let faults = ["in, line 5: cannot supersede \"a\"", "in, line 7: cannot supersede \"p\""];
        assert_says(&said, &faults);
        assert_says(
            &said,
            &[tally, "2 faulty", "line 3: passed over a record that has expired (1"],
        );
    }
    let ids = |line| Vec::from_iter(folder.json(line).iter().map(|own| own["id"].clone()));
    assert_eq!(ids("history c"), ["a", "c"]);
    assert_eq!(ids("list"), ["c", "p", "z"]);
}

#[test]
fn broken_utf16_is_never_stored_on_the_strength_of_a_real_replacement_character() {
    let folder = Folder::any();
    let units = "\u{feff}text\nsound\ncut "
        .encode_utf16()
        .chain([0xd83d])
        .chain("\nreal \u{fffd}\n".encode_utf16());
    std::fs::write(folder.path("in"), Vec::from_iter(units.flat_map(u16::to_le_bytes))).unwrap();
    assert_says(&folder.fail(1, "--embedder none import in"), &["line 3", "UTF-16"]);
    assert!(folder.run("list").contains("sound") && !folder.run("list").contains("cut"));
}
