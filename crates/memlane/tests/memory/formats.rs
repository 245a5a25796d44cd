//! Stores of each released format. Never change a fixture: it is what users have on disk.

use std::fs;
use std::path::{Path, PathBuf};

use crate::run::{Folder, assert_says};

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn store_of_format(format: usize) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("store")).unwrap();
    fs::copy(fixture(&format!("format-{format}/memlane.db")), folder.path("store/memlane.db"))
        .unwrap();
    folder
}

#[test]
fn a_store_of_each_format_opens_whole_and_takes_writes() {
    for (format, export) in [(1, "export"), (2, "export --all-collections")] {
        let (folder, expected) =
            (store_of_format(format), fixture(&format!("format-{format}.jsonl")));
        let expected = fs::read_to_string(expected).unwrap();
        assert_eq!(folder.run(export), expected);
        for verb in ["search staging+port", "list"] {
            assert_eq!(folder.json(&format!("{verb} --meta count=7"))[0]["id"], "full");
        }
        folder.run("add more");
        assert_eq!(folder.run("check"), format!("ok: {} records\n", expected.lines().count() + 1));
    }
}

#[test]
fn a_newer_format_and_a_strangers_database_are_refused_untouched() {
    for (change, message) in [
        ("PRAGMA user_version = 3", "has format 3, but this memlane reads only up to 2"),
        ("PRAGMA application_id = 5", "is not a memlane store"),
    ] {
        let folder = store_of_format(1);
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
