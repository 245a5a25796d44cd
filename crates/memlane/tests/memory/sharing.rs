//! Users of one store who get in each other's way: by opening its files, by stalling, or by being
//! another release.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use memlane::{Embedder, Error, ImportOptions, Memory};

use crate::run::{Folder, assert_says, corpus, note, recalled};

#[test]
fn importing_a_stores_own_files_is_refused_and_costs_no_later_write() {
    let (folder, other) = (Folder::new(), Folder::new());
    let (memory, importer) = (folder.open(), other.open());
    memory.remember(note("first", "kiwi")).unwrap();
    std::os::unix::fs::symlink(folder.path("store/memlane.db-shm"), folder.path("soft")).unwrap();
    fs::hard_link(folder.path("store/memlane.db"), folder.path("hard")).unwrap();
    let names = ["store/memlane.db", "store/memlane.db-shm", "store/memlane.db-wal", "soft"];
    let attempts = names.iter().flat_map(|name| [(&memory, name), (&importer, name)]);
    for (into, name) in attempts.chain([(&memory, &"hard")]) {
        let outcome = into.import(folder.path(name), &ImportOptions::new(), |_| ());
        assert!(matches!(outcome, Err(Error::StoreFile(_))), "{name}: {outcome:?}");
        assert_says(&folder.fail(1, &format!("import {name}")), &["part of a memlane store"]);
    }
    // With its locks gone, this process would write to a log that those commands have removed.
    memory.remember(note("second", "kiwi")).unwrap();
    assert_eq!(folder.json("list").len(), 2);
}

#[test]
fn the_index_of_another_layout_is_left_alone_until_a_compaction_erases_it() {
    let folder = Folder::new();
    folder.open().remember(note("secret", "secret-text")).unwrap();
    fs::create_dir_all(folder.path("store/memlane.index-99-7/part")).unwrap();
    for name in ["manifest", "part/0.segment"] {
        folder.write(&format!("store/memlane.index-99-7/{name}"), "secret-text");
    }
    let theirs = || {
        let is_theirs = |path: &std::path::Path| path.to_string_lossy().contains("index-99-7");
        Vec::from_iter(folder.contents().into_iter().filter(|(path, _)| is_theirs(path)))
    };
    let before = theirs();
    folder.open().remember_all(corpus().records(0..600)).unwrap();
    folder.run("forget secret");
    assert_eq!(folder.run("check"), "ok: 600 records\n");
    assert!(before.len() == 2 && theirs() == before);

    let their_lock = File::create(folder.path("store/memlane.index-99-7/lock")).unwrap();
    their_lock.lock().unwrap();
    assert!(matches!(impatient(&folder).compact(), Err(Error::IndexNotErased(_))));
    their_lock.unlock().unwrap();
    folder.run("compact");
    assert!(!folder.holds("secret-text"));
}

fn impatient(folder: &Folder) -> Memory {
    let builder = Memory::builder().embedder(Embedder::None);
    builder.max_wait(Duration::from_millis(100)).open(folder.path("store")).unwrap()
}

fn start(folder: &Folder, line: &str) -> Child {
    let mut command = folder.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn first_warning(child: &mut Child) -> String {
    BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap()
}

#[test]
fn a_stalled_export_holds_up_only_the_end_of_a_compaction() {
    let folder = Folder::new();
    let records = corpus().records(0..600).into_iter().chain([note("secret", "secret-text")]);
    folder.open().remember_all(records).unwrap();
    let mut export = start(&folder, "export");
    export.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    folder.run("forget secret");
    assert!(matches!(impatient(&folder).compact(), Err(Error::StillRead)));

    let mut compact = start(&folder, "compact");
    assert_says(&first_warning(&mut compact), &["waiting up to 120s", "export"]);
    folder.run("add meanwhile");
    assert!(compact.try_wait().unwrap().is_none());
    let exported = export.wait_with_output().unwrap().stdout;
    assert_eq!(exported.iter().filter(|&&byte| byte == b'\n').count(), 601);
    assert!(compact.wait().unwrap().success() && !folder.holds("secret-text"));
}

#[test]
fn an_idle_pipe_has_its_records_stored_and_holds_up_nobody() {
    for (header, line) in [("", "{\"text\":\"kiwi N\"}\n"), ("text\n", "kiwi N\n")] {
        let folder = Folder::new();
        let memory = folder.open();
        let mut import = start(&folder, "--embedder none import -");
        let mut pipe = import.stdin.take().unwrap();
        pipe.write_all(header.as_bytes()).unwrap();
        for sent in [0..1, 1..3_000] {
            let lines = sent.clone().map(|number| line.replace('N', &number.to_string()));
            pipe.write_all(String::from_iter(lines).as_bytes()).unwrap();
            while memory.stats().unwrap().records < sent.end {
                assert!(import.try_wait().unwrap().is_none());
                std::thread::sleep(Duration::from_millis(10));
            }
            folder.run("compact");
            assert_eq!(folder.run("check").split(' ').nth(1), Some(&*sent.end.to_string()));
        }
        drop(pipe);
        assert!(import.wait().unwrap().success());
    }
}

#[test]
fn a_wait_for_a_writer_or_for_the_index_is_announced_and_has_a_limit() {
    let folder = Folder::new();
    folder.open().remember_all(corpus().records(0..300)).unwrap();
    let writer = rusqlite::Connection::open(folder.path("store/memlane.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let lock = File::open(folder.index().join("lock")).unwrap();
    lock.lock().unwrap();
    let memory = impatient(&folder);
    assert!(matches!(memory.remember(note("a", "kiwi")), Err(Error::Busy)));
    assert!(matches!(memory.check(), Err(Error::Busy)));

    let mut waiting = ["add kiwi", "check"].map(|line| start(&folder, line));
    assert_says(&first_warning(&mut waiting[0]), &["waiting up to 120s for another writer"]);
    assert_says(&first_warning(&mut waiting[1]), &["waiting up to 120s for an import or a merge"]);
    drop((writer, lock));
    assert!(waiting.iter_mut().all(|child| child.wait().unwrap().success()));
    assert_eq!(recalled(&memory, "kiwi").len(), 1);
}
