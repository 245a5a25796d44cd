//! Trouble with the index loses no record, but its cause must reach the user.
#![cfg(unix)]

use std::error::Error as _;
use std::fs;
use std::process::Output;

use serde_json::json;

use crate::run::{Folder, Server, assert_says, corpus, note};

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn an_index_that_cannot_be_opened_or_mapped_is_named_and_is_not_taken_for_damage() {
    for cause in ["symbolic links", "No such device"] {
        let folder = Folder::new();
        let records = corpus().records(0..600).into_iter().chain([note("k", "kiwi")]);
        folder.open().remember_all(records).unwrap();
        let segment = folder.index_files().pop().unwrap();
        fs::rename(&segment, folder.path("aside")).unwrap();
        // A link to itself cannot be opened, and a folder cannot be mapped, not even by root.
        match cause {
            "symbolic links" => std::os::unix::fs::symlink(&segment, &segment).unwrap(),
            _ => fs::create_dir(&segment).unwrap(),
        }
        let before = folder.contents();
        let search = folder.command("search kiwi").output().unwrap();
        assert_says(&String::from_utf8_lossy(&search.stdout), &["    kiwi"]);
        for said in [stderr(&search), folder.fail(1, "check")] {
            assert!(said.matches(cause).count() == 1 && !said.contains("damage"), "{said}");
        }
        let error = folder.open().check().unwrap_err();
        assert!(error.source().is_some_and(|source| source.is::<std::io::Error>()));
        assert!(folder.contents() == before);

        fs::remove_dir(&segment).or_else(|_| fs::remove_file(&segment)).unwrap();
        fs::rename(folder.path("aside"), &segment).unwrap();
        assert_eq!(folder.run("check"), "ok: 601 records\n");
    }
}

#[test]
fn a_server_tells_each_failure_of_its_upkeep_and_the_last_before_it_ends() {
    let folder = Folder::new();
    folder.open().remember_all(corpus().records(0..255)).unwrap();
    fs::create_dir(folder.index().parent().unwrap()).unwrap();
    std::os::unix::fs::symlink("nowhere", folder.index()).unwrap();
    let mut server = Server::start(&folder);
    server.call("remember", json!({ "content": "first" }));
    assert_says(&server.next_warning(), &["index could not be saved", "File exists"]);

    fs::remove_file(folder.index()).unwrap();
    fs::create_dir_all(folder.index().join("manifest.new")).unwrap();
    // The first upkeep's thread may outlive its warning, and a write then leaves the work to it.
    for _ in 0..20 {
        server.call("remember", json!({ "content": "more" }));
    }
    assert_says(&server.end(), &["index could not be saved", "Is a directory"]);
    assert_eq!(folder.json("list").len(), 276);
}

#[test]
fn a_server_whose_input_fails_says_why_it_ends() {
    let folder = Folder::new();
    let input = fs::File::open(folder.path("")).unwrap();
    let output = folder.command("mcp").stdin(input).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(&stderr(&output), &["Is a directory"]);
}
