//! `memlane copy` and `backup`, between a folder and a database.

use memlane::Record;

use super::servers::shared;
use crate::run::{Folder, assert_says, corpus, note};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_goes_to_the_database_and_back_whole_and_a_copy_resumes() {
    let (local, database) = (Folder::new(), shared());
    let memory = local.open();
    memory.remember_all(corpus().records(0..4_500)).unwrap();
    let ada = memory.collection("ada").unwrap();
    let long = note("old", "kiwi plum").with_chunk(0..4, [1.0, 0.1]).with_chunk(5..9, [0.3, 1.0]);
    ada.remember_all([long, Record::new("melon").with_supersedes("old").with_expires_ms(i64::MAX)])
        .unwrap();
    std::fs::create_dir(local.path("notes")).unwrap();
    local.write("notes/a.md", "A note about limes");
    local.run("--embedder none --collection notes import notes");

    drop(database.open());
    database.sql("ALTER TABLE records ADD CONSTRAINT small CHECK (place < 1024 * 3000)");
    let copy = format!("copy store {}", database.url());
    assert_says(&local.fail(1, &copy), &["run again"]);
    database.sql("ALTER TABLE records DROP CONSTRAINT small");
    assert_says(
        &local.run(&copy),
        &["copied 3 collections", "2503 added, 0 replaced, 2000 already there"],
    );
    local.run("update d7 --meta n=1");
    assert_says(&local.run(&copy), &["0 added, 1 replaced"]);
    let expected = local.run("export --all-collections");
    assert!(database.run("export --all-collections") == expected);
    local.write("notes/a.md", "A note about dates");
    local.run(&format!("--store {} --collection notes import notes", database.url()));
    assert_eq!(database.run("--collection notes count"), "1\n");

    let expected = database.run("export --all-collections");
    database.run(&format!("copy {} back", database.url()));
    database.run("backup saved");
    assert_says(&database.fail(1, "backup saved"), &["holds a store already"]);
    for store in ["back", "saved"] {
        assert!(database.run(&format!("--store {store} export --all-collections")) == expected);
    }
    assert_says(
        &database.run("--collection ada copy back ada"),
        &["copied 1 collection", "2 added"],
    );
    assert_says(&database.fail(1, "copy back ./back"), &["onto itself"]);
}
