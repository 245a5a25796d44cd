//! Stores of each released format. Never change a fixture: it is what users have on disk.

use std::fs;
use std::path::{Path, PathBuf};

use crate::run::{Folder, assert_says};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn store_of_format_1() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("store")).unwrap();
    fs::copy(fixture("format-1/memlane.db"), folder.path("store/memlane.db")).unwrap();
    folder
}

#[test]
fn a_store_of_format_1_opens_whole_and_takes_writes() {
    let folder = store_of_format_1();
    let lines = |text: String| {
        Vec::<serde_json::Value>::from_iter(text.lines().map(|l| l.parse().unwrap()))
    };
    assert_eq!(
        lines(folder.run("export")),
        lines(fs::read_to_string(fixture("format-1.jsonl")).unwrap())
    );
    assert_eq!(folder.json("search staging+port --meta count=7")[0]["id"], "full");
    folder.run("add more");
    assert_says(&folder.run("check"), &["ok: 5 records"]);
}

#[test]
fn a_newer_format_and_a_strangers_database_are_refused_untouched() {
    for (change, message) in [
        ("PRAGMA user_version = 3", "has format 3, but this memlane reads only up to 2"),
        ("PRAGMA application_id = 5", "is not a memlane store"),
    ] {
        let folder = store_of_format_1();
        rusqlite::Connection::open(folder.path("store/memlane.db"))
            .unwrap()
            .execute_batch(change)
            .unwrap();
        let before = folder.contents();
        for line in ["add x", "search x", "compact"] {
            assert_says(&folder.fail(1, line), &[message]);
        }
        assert!(folder.contents() == before);
    }
}
