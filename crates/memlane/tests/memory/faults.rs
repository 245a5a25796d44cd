//! Damaged files, restored backups and full disks.

use std::fs;

use memlane::{Hit, Memory, SearchOptions};
use rand::prelude::*;

use crate::run::{Folder, assert_says, corpus, note, recalled};

fn answers(memory: &Memory) -> Vec<Vec<Hit>> {
    let search = |query| memory.search(query, &SearchOptions::new().exact(true)).unwrap().hits;
    corpus().queries(5, 2_500).iter().map(search).collect()
}

#[test]
fn a_halved_changed_or_removed_index_file_changes_no_answer() {
    let (folder, mut rng) = (Folder::new(), rand_pcg::Pcg64::seed_from_u64(3));
    folder.open().remember_all(corpus().records(0..2_500)).unwrap();
    let running = folder.open();
    let expected = answers(&running);
    for round in 0..24 {
        let files = folder.index_files();
        let path = &files[round % 2 * (files.len() - 1)];
        let mut bytes = fs::read(path).unwrap();
        match round / 2 % 4 {
            0 => bytes.truncate(bytes.len() / 2),
            1 => rng.fill(&mut bytes[..]),
            _ => *bytes.choose_mut(&mut rng).unwrap() ^= 0x10,
        }
        if round >= 22 { fs::remove_file(path) } else { fs::write(path, bytes) }.unwrap();

        match round % 3 {
            0 => assert!(answers(&running) == expected),
            1 => assert!(answers(&folder.open()) == expected),
            _ => assert!(folder.open().check().unwrap().rebuilt_index),
        }
        running.check().unwrap();
        assert!(!folder.open().check().unwrap().rebuilt_index && answers(&running) == expected);
    }
}

#[test]
fn a_search_alone_rebuilds_a_damaged_index() {
    let folder = Folder::new();
    folder
        .open()
        .remember_all(corpus().records(0..600).into_iter().chain([note("k", "kiwi")]))
        .unwrap();
    let segment = folder.index_files().pop().unwrap();
    let mut bytes = fs::read(&segment).unwrap();
    let at = bytes.windows(4).position(|own| own == b"kiwi").unwrap();
    bytes[at] = b'x';
    fs::write(segment, bytes).unwrap();
    assert_eq!(folder.json("search kiwi")[0]["content"], "kiwi");
    assert_eq!(folder.run("check"), "ok: 601 records\n");
}

#[test]
fn an_index_from_another_history_is_rejected_whether_it_is_ahead_or_not() {
    for later_writes in [0, 400] {
        let (folder, other) = (Folder::new(), Folder::new());
        let notes = |text, count| (0..count).map(move |n| note(&format!("{text}{n}"), text));
        folder.open().remember(note("both", "kiwi")).unwrap();
        fs::create_dir(other.path("store")).unwrap();
        fs::copy(folder.path("store/memlane.db"), other.path("store/memlane.db")).unwrap();
        folder.open().remember_all(notes("lost", 300)).unwrap();
        other.open().remember_all(notes("kept", later_writes)).unwrap();
        fs::copy(other.path("store/memlane.db"), folder.path("store/memlane.db")).unwrap();
        let found = ["kiwi", "lost", "kept"].map(|text| recalled(&folder.open(), text).len());
        assert_eq!(found, [1, 0, later_writes.min(10)]);
    }
}

#[test]
fn a_damaged_database_is_reported_without_a_panic() {
    let (folder, mut rng) = (Folder::new(), rand_pcg::Pcg64::seed_from_u64(4));
    folder.open().remember_all(corpus().records(0..100)).unwrap();
    let (path, mut refusals) = (folder.path("store/memlane.db"), 0);
    let whole = fs::read(&path).unwrap();
    for _ in 0..150 {
        let (mut bytes, at) = (whole.clone(), rng.random_range(0..whole.len() - 300));
        rng.fill(&mut bytes[at..at + 300]);
        fs::remove_dir_all(folder.path("store"))
            .and_then(|()| fs::create_dir(folder.path("store")))
            .unwrap();
        fs::write(&path, bytes).unwrap();
        let outcome = Memory::open(folder.path("store"))
            .and_then(|memory| memory.recall("x").and(memory.check()));
        refusals += usize::from(outcome.is_err());
    }
    assert!(refusals > 30, "{refusals}");
}

/// A limit on the size of files fails a write as a full disk does.
#[test]
#[cfg(unix)]
fn a_full_disk_gives_an_error_and_leaves_a_sound_store() {
    let folder = Folder::new();
    let limited = |blocks: u32, line| {
        let output = folder.limited(&format!("-f {blocks}"), line).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    folder.write(
        "in",
        &String::from_iter((0..20_000).map(|n| format!("{{\"text\":\"line {n}\"}}\n"))),
    );
    let (status, text) = limited(1_200, "--embedder none import in");
    let stored = folder.open().check().unwrap().records;
    assert!(status == Some(1) && (1..20_000).contains(&stored), "{text}");
    assert_says(
        &text,
        &["disk", &format!("in: {stored} added"), &format!("from line {}", stored + 1)],
    );
    assert_eq!(limited(100, "compact").0, Some(1));
    assert_says(&folder.run("import in"), &[&format!("{stored} already there")]);

    fs::remove_dir_all(folder.index()).unwrap();
    let (status, text) = limited(400, "add kiwi");
    assert!(status == Some(0) && text.contains("the index could not be saved"), "{text}");
    assert_says(&limited(400, "search kiwi").1, &["    kiwi"]);
    assert_eq!(folder.run("check"), "ok: 20001 records\n");
}

#[test]
#[cfg(unix)]
fn a_store_that_was_replaced_or_emptied_is_not_used_as_if_nothing_had_happened() {
    let folder = Folder::new();
    let stale = folder.open();
    fs::remove_dir_all(folder.path("store")).unwrap();
    folder.open().remember_all(corpus().records(0..300)).unwrap();
    assert!(matches!(stale.remember(note("a", "lost")), Err(memlane::Error::Replaced(_))));
    drop(stale);
    assert_eq!(folder.run("check"), "ok: 300 records\n");

    folder.write("store/memlane.db", "");
    let before = folder.contents();
    assert_says(&folder.fail(1, "check"), &["damaged", "it is empty"]);
    assert!(folder.contents() == before);
}
