//! Keeping a collection in step with a folder.

use std::fs;

use serde_json::json;

use crate::run::{Folder, assert_says};

fn turn(uuid: usize, text: &str) -> String {
    let message = json!({"role": "user", "content": text});
    format!("{}\n", json!({"type": "user", "uuid": uuid, "sessionId": "s", "message": message}))
}

fn with_files(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::any();
    for (name, text) in files {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

fn texts(folder: &Folder) -> Vec<String> {
    let mut all = Vec::from_iter(
        folder.json("list").iter().map(|own| own["content"].as_str().unwrap().to_owned()),
    );
    all.sort();
    all
}

/// Its stdout and stderr.
#[track_caller]
fn import(folder: &Folder, rest: &str) -> String {
    folder.fail(0, &format!("--embedder none import {rest}"))
}

#[test]
fn a_folder_gives_its_logs_and_notes_and_counts_the_rest() {
    let folder = with_files(&[
        ("in/p/s.jsonl", &turn(1, "logged")),
        ("in/MEMORY.md", "- noted"),
        ("in/rows.csv", "text\ntabled"),
        ("in/package.json", "{\"name\": \"app\"}"),
        ("in/tsconfig.json", "{ // no JSON\n}"),
        ("in/main.py", "text\nprint(1)"),
        ("in/a.wasm", "\0asm"),
        ("in/a.png", "PNG\0\0\0"),
        ("in/.git/notes.md", "- hidden"),
        ("outside.md", "- linked"),
    ]);
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path("outside.md"), folder.path("in/link.md")).unwrap();
    let skipped = format!("{} skipped", 6 + usize::from(cfg!(unix)));
    assert_says(
        &import(&folder, "in"),
        &["3 added", "3 files read", &skipped, "skipped in/.git: it is hidden"],
    );
    assert_eq!(texts(&folder), ["logged", "noted", "tabled"]);
    assert_says(&import(&folder, "./in/"), &["0 added", "0 files read, 3 unchanged", &skipped]);
    // The store itself is below this folder.
    assert_says(&import(&folder, "."), &["1 added", "0 faulty"]);
    assert_says(&folder.run("check"), &["ok: 4 records"]);
}

#[test]
fn a_growing_log_gives_only_what_is_new_and_what_was_forgotten_stays_so() {
    let (log, folder) =
        (turn(1, "one") + &turn(2, "two") + &turn(3, "thrée"), with_files(&[("in/a.jsonl", "")]));
    for (len, tally) in [
        (9, "0 added"),
        (log.find("two").unwrap(), "1 added"),
        (log.find('é').unwrap() + 1, "1 added"),
    ] {
        fs::write(folder.path("in/a.jsonl"), &log.as_bytes()[..len]).unwrap();
        assert_says(&import(&folder, "in"), &[tally, "0 faulty", "not finished yet"]);
    }
    folder.run("forget s:1");
    folder.write("in/a.jsonl", &log);
    assert_says(
        &import(&folder, "in"),
        &["1 added, 0 replaced, 1 already there", "was forgotten since its import (1"],
    );
    fs::remove_file(folder.path("in/a.jsonl")).unwrap();
    import(&folder, "in --prune");
    assert_eq!(texts(&folder), ["thrée", "two"]);

    folder.write("in/a.jsonl", &log);
    for start_afresh in ["forget --all", "drop default"] {
        import(&folder, "in");
        folder.run(start_afresh);
        folder.run("compact");
        assert!(!folder.holds("a.jsonl"));
        assert_says(&import(&folder, "in"), &["3 added"]);
    }
}

#[cfg(unix)]
#[test]
fn what_was_forgotten_stays_so_when_its_log_is_moved() {
    let folder = with_files(&[("in/a.jsonl", &(turn(1, "one") + &turn(2, "two")))]);
    let rename = |from, to| fs::rename(folder.path(from), folder.path(to)).unwrap();
    import(&folder, "in");
    folder.run("forget s:1");
    rename("in/a.jsonl", "in/b.jsonl");
    assert_says(&import(&folder, "in --prune"), &["0 added", "was forgotten"]);
    // The log is rotated, and enough files come between for its old path to be saved first.
    rename("in/b.jsonl", "in/z.jsonl");
    folder.write("in/b.jsonl", &turn(3, "three"));
    (0..300).for_each(|number| folder.write(&format!("in/m{number}.txt"), "no log"));
    assert_says(&import(&folder, "in"), &["1 added", "was forgotten"]);
    rename("in", "moved");
    assert_says(&import(&folder, "moved"), &["0 added", "was forgotten"]);
    assert_eq!(texts(&folder), ["three", "two"]);
}

#[test]
fn an_edited_note_replaces_its_old_text_and_no_other() {
    let folder =
        with_files(&[("in/a/n.md", "- port 1\n- shared\n- stays"), ("in/b/n.md", "- shared")]);
    import(&folder, "in");
    import(&folder, "in --meta user_id=ada");
    folder.write("in/a/n.md", "- port 2\n- stays");
    assert_says(
        &import(&folder, "in --meta user_id=ada"),
        &["1 added, 0 replaced, 1 already there, 0 faulty, 1 removed"],
    );
    assert_eq!(texts(&folder), ["port 1", "port 2", "shared", "shared", "stays", "stays"]);
    folder.run("forget --meta user_id=ada");
    assert_says(&import(&folder, "in/a/n.md"), &["1 added", "1 removed"]);

    // What cannot be read takes nothing away.
    fs::write(folder.path("in/a/n.md"), b"- caf\xe9").unwrap();
    assert_says(&folder.fail(1, "import in"), &["n.md, line 1", "UTF-8"]);
    fs::remove_dir_all(folder.path("in/b")).unwrap();
    folder.write("in/a/n.md", "- stays");
    assert_says(&import(&folder, "in"), &["1 removed", "kept the records of 1 note", "--prune"]);
    assert_says(&import(&folder, "in --prune --dry-run"), &["1 removed"]);
    assert_eq!(texts(&folder), ["shared", "stays"]);
    import(&folder, "in --prune");
    assert_eq!(texts(&folder), ["stays"]);
    folder.write("in/a/n.md", "");
    assert_says(&import(&folder, "in"), &["1 removed"]);
}

#[test]
fn a_faulty_file_costs_no_other_and_a_failing_embedder_stops_the_walk() {
    let folder = with_files(&[
        ("in/a.jsonl", &format!("{}{{cut\n", turn(1, "one"))),
        ("in/b.jsonl", &turn(2, "two")),
    ]);
    folder
        .endpoint
        .log
        .lock()
        .unwrap()
        .script
        .extend([("", String::new()), ("404 Gone", String::new())]);
    assert_says(
        &folder.fail(1, "--embedder openai:a-8 import in"),
        &["a.jsonl, line 2", "the rest of in/b.jsonl", "404"],
    );
    assert_says(
        &folder.fail(1, "import in"),
        &["a.jsonl, line 2", "1 added, 0 replaced, 1 already there, 1 faulty"],
    );
}

#[test]
fn a_dry_run_shows_what_would_happen_and_touches_nothing() {
    let folder = with_files(&[("in/a.jsonl", &turn(1, "one"))]);
    let said = folder.run("--embedder openai:a-8 import in --dry-run");
    assert_says(
        &said,
        &["claude-code (1)", "user  session=s", "    one", "1 added", "nothing was stored"],
    );
    assert!(
        !folder.path("store").exists() && folder.endpoint.log.lock().unwrap().requests.is_empty()
    );
    import(&folder, "in");
    folder.write("in/a.jsonl", &(turn(1, "one") + &turn(2, "two")));
    assert_says(&import(&folder, "in --dry-run"), &["1 added, 0 replaced, 1 already there"]);
    assert_eq!(texts(&folder), ["one"]);
    assert_says(&import(&folder, "in"), &["1 added"]);
}

#[test]
fn a_dry_run_counts_as_removed_only_what_the_import_then_removes() {
    let folder = with_files(&[("in/n.md", "- moved\n- shared\n- gone"), ("in/a/n.md", "- shared")]);
    import(&folder, "in");
    fs::remove_file(folder.path("in/n.md")).unwrap();
    fs::create_dir(folder.path("in/b")).unwrap();
    folder.write("in/b/n.md", "- moved");
    for flags in ["in --prune --dry-run", "in --prune"] {
        assert_says(&import(&folder, flags), &["0 added", ", 1 removed"]);
    }
    assert_eq!(texts(&folder), ["moved", "shared"]);
}

#[test]
fn a_secret_is_counted_and_with_redact_reaches_neither_the_model_nor_the_store() {
    let token = format!("ghp_{}", "aB3".repeat(12));
    let chat = json!({"key": token, "messages": [{"role": "user", "content": "hi"}]}).to_string();
    let files = [("in/a.jsonl", &*turn(1, &format!("use {token} now"))), ("in/b.json", &chat)];
    let folder = with_files(&files);
    assert_says(
        &folder.fail(0, "--embedder openai:a-8 import in --redact"),
        &["masked 2 secrets: GitHub token (2)"],
    );
    assert!(
        !folder.holds(&token)
            && !format!("{:?}", folder.endpoint.log.lock().unwrap().requests).contains(&token)
    );
    assert_says(&folder.run("import in/b.json --redact"), &["0 added, 0 replaced"]);

    let folder = with_files(&files);
    assert_says(&import(&folder, "in"), &["saw 2 secrets", "--redact"]);
    assert_says(&import(&folder, "in --redact"), &["0 added, 2 replaced"]);
    folder.run("compact");
    assert!(!folder.holds(&token));
    assert_eq!(texts(&folder), ["hi", "use [redacted GitHub token] now"]);
}
