//! The command's flags and output.

use std::fs::File;

use serde_json::json;

use crate::run::{Folder, assert_says, succeeded};

fn filled() -> Folder {
    let folder = Folder::any();
    let labels = "--role tool_output --tool db --session s --agent a --meta n=7 --meta t=\"7\"";
    let added = folder.run(&format!(
        "--embedder none add kiwi+old --id one --time 2020-01-01 --importance 0.9 {labels}"
    ));
    assert_eq!(added, "one\n");
    folder.run("add kiwi+new --id two --role user");
    folder
}

#[test]
fn every_field_is_stored_and_every_filter_applies() {
    let folder = filled();
    let mut hit = folder.json("search old").remove(0);
    for measure in ["score", "relevance", "bm25", "copies"] {
        assert!(hit.as_object_mut().unwrap().remove(measure).unwrap().as_f64() > Some(0.0));
    }
    let expected = json!({ "id": "one", "content": "kiwi old", "role": "tool_output", "tool": "db", "session_id": "s",
        "agent_id": "a", "timestamp_ms": 1_577_836_800_000_i64, "importance": 0.9, "metadata": { "n": 7, "t": "7" } });
    assert_eq!([&hit, &folder.json("get one")[0]], [&expected; 2]);
    let of_one =
        ["--role tool", "--tool db", "--session s", "--agent a", "--meta n=7", "--until 7d"];
    for (filter, id) in
        of_one.map(|filter| (filter, "one")).into_iter().chain([("--since 2021-01-01", "two")])
    {
        for verb in ["search kiwi --ranking classic", "list"] {
            assert_eq!(
                Vec::from_iter(folder.json(&format!("{verb} {filter}")).iter().map(|r| &r["id"])),
                [id]
            );
        }
    }
    assert_says(&folder.run("search kiwi -k 1 --explain"), &["keywords", "recency", "#"]);
    assert_says(&folder.run("context old --session s"), &["## Latest turns", "> kiwi old"]);
    assert!(folder.run("context kiwi --budget 90 --json").len() <= 3 * 90);
}

#[test]
fn records_are_replaced_by_id_and_forgotten_by_id_or_filter() {
    let folder = filled();
    folder.write("text", "from\nstdin\n");
    succeeded(
        folder
            .command("add --id two")
            .stdin(File::open(folder.path("text")).unwrap())
            .output()
            .unwrap(),
    );
    assert_eq!(folder.json("list -n 1")[0]["content"], "from\nstdin");
    let missed = folder.command("forget --meta t=7").output().unwrap();
    assert_says(&String::from_utf8_lossy(&missed.stderr), &[r#"--meta 't="7"'"#]);
    assert_eq!(folder.run("forget --session s"), "forgot 1 record\n");
    assert_says(
        &folder.fail(1, "forget two one"),
        &["forgot 1 record", r#"no record has the id "one""#],
    );
    assert_eq!(folder.json("stats")[0]["records"], 0);
}

#[test]
fn misuse_is_explained_and_changes_nothing() {
    let folder = filled();
    let before = folder.run("export");
    for (status, line, cause) in [
        (2, "forget", "say what to forget"),
        (2, "forget one --all", "--all alone"),
        (2, "forget --where {}", "say what to forget"),
        (2, "add +", "blank"),
        (2, "add x --importance 2", "from 0 to 1"),
        (2, "add x --meta a=1 --meta a=2", "two values"),
        (2, "add x --time 03/04/2026", "ambiguous"),
        (2, "search x -k 10001", "10000"),
        (2, "list --since 1d --until 2d", "before --since"),
        (2, "--embedder big add x", "unknown embedder"),
        (2, "reembed", "--embedder"),
        (1, "get three", "no record has the id"),
        (1, "--store typo search x", "there is no store in typo"),
    ] {
        assert_says(&folder.fail(status, line), &[cause]);
    }
    assert_eq!(folder.run("export"), before);
}

#[test]
fn four_spellings_of_a_time_are_one_instant_in_any_zone() {
    let folder = Folder::any();
    let times =
        ["1772323200", "1772323200000", "2026-03-01T00:00:00Z", "2026-03-01T09:00:00+09:00"];
    for (time, zone) in times.into_iter().zip(["UTC0", "JST-9", "PST8", "NZST-12"]) {
        folder.write("in", &format!(r#"{{"text":"{zone}","timestamp":"{time}"}}"#));
        succeeded(
            folder
                .command("--embedder none add x --time")
                .arg(time)
                .env("TZ", zone)
                .output()
                .unwrap(),
        );
        succeeded(folder.command("import in").env("TZ", zone).output().unwrap());
    }
    let stored =
        Vec::from_iter(folder.json("list").iter().map(|record| record["timestamp_ms"].as_i64()));
    assert_eq!(stored, [Some(1_772_323_200_000); 8]);
}

#[test]
fn stored_text_cannot_drive_a_terminal_or_the_database() {
    let folder = Folder::any();
    let nasty = "kiwi'); DROP TABLE records; --\x1b[2J\u{9b}1m\u{202e}".replace(' ', "+");
    folder.run(&format!(
        "--embedder none add {nasty} --id {nasty} --session {nasty} --meta {nasty}={nasty}"
    ));
    for line in ["search kiwi", "list", "context kiwi", &format!("get {nasty}")] {
        for output in [folder.run(line), folder.run(&format!("{line} --json"))] {
            assert!(
                output.contains("DROP") && !output.contains(['\x1b', '\u{9b}', '\u{202e}']),
                "{line}"
            );
        }
    }
    assert_eq!(folder.json(&format!("list --session {nasty}"))[0]["id"], nasty.replace('+', " "));
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_store_is_in_the_users_data_folder() {
    let folder = Folder::new();
    let mut add = folder.command("add x");
    add.env("MEMLANE_STORE", "")
        .env("MEMLANE_EMBEDDER", "none")
        .env("XDG_DATA_HOME", folder.path("data"));
    succeeded(add.output().unwrap());
    assert_eq!(folder.json("--store data/memlane/store list").len(), 1);
}

#[test]
#[cfg(unix)]
fn a_tilde_is_the_home_folder_unless_a_store_is_under_a_folder_of_that_name() {
    let folder = Folder::any();
    let run = |line| folder.command(line).env("HOME", folder.path("home")).output().unwrap();
    succeeded(run("--store ~/mem --embedder none add at+home"));
    succeeded(run("--store ~/mem backup ~/copy"));
    assert!(!folder.path("~").exists());
    assert_eq!(folder.json("--store home/copy list")[0]["content"], "at home");

    folder.run("--store ./~/old --embedder none add astray");
    let old = run("--store ~/old list");
    assert_says(&String::from_utf8_lossy(&old.stderr), &["using the store in ./~/old"]);
    assert_says(&succeeded(old), &["astray"]);
}

#[test]
fn a_long_hit_is_cut_only_at_its_ends_and_each_cut_is_marked() {
    for embedder in ["none", "openai:a-8"] {
        let folder = Folder::any();
        for (before, after) in [(48, 48), (0, 400), (400, 0), (3, 3), (29, 29), (900, 900)] {
            let words =
                |letter, count| String::from_iter((0..count).map(|n| format!(" {letter}{n:03}")));
            let text = format!("{} 1234567890{}", words('a', before), words('b', after));
            let text = text.trim();
            folder.run(&format!("--embedder {embedder} add {} --id one", text.replace(' ', "+")));
            let screen = folder.run("search 1234567890");
            let shown = screen.lines().nth(1).unwrap().trim();
            let inner = shown.trim_matches('…');
            assert!(inner.contains("1234567890") && inner.len() <= 360, "{shown}");
            assert!(format!(" {text} ").contains(&format!(" {inner} ")), "{shown}");
            let marks = [shown.starts_with('…'), shown.ends_with('…')];
            assert_eq!(marks, [!text.starts_with(inner), !text.ends_with(inner)], "{shown}");
        }
    }
}
