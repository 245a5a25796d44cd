//! From format 1 to format 2, when all goes well and when it does not.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, thread};

use rand::prelude::*;
use rusqlite::Connection;
use xxhash_rust::xxh3::Xxh3Default;

use crate::formats::store_of_format;
use crate::rescue::{shell, without_write_bits};
use crate::run::{Folder, assert_says, succeeded};

fn connect(folder: &Folder) -> Connection {
    Connection::open(folder.path("store/memlane.db")).unwrap()
}

/// The fixture of format 1 with `count` more records, and a model that no test can run.
fn large_store(count: usize) -> Folder {
    let folder = store_of_format(1);
    let grow = format!(
        "WITH RECURSIVE numbers(n) AS (SELECT 100 UNION ALL SELECT n + 1 FROM numbers LIMIT {count})
         INSERT INTO records SELECT n, hex(n * 7919), 'user', NULL, 's' || (n / 20), NULL, n, n, 0.5,
             json_object('user', 'u' || (n % 50)), 'note ' || n || ' ' || hex(randomblob(100)), x'', 1, vectors
         FROM numbers, (SELECT vectors FROM records WHERE id = 'full');
         INSERT INTO commits SELECT max(seq), 1 FROM records;
         UPDATE store SET model = 'dir:/gone#0';"
    );
    connect(&folder).execute_batch(&grow).unwrap();
    folder
}

/// The store's format, and a hash of all that its records have, in their order. It migrates nothing.
fn state_of(folder: &Folder) -> (i64, u64) {
    let connection = connect(folder);
    let format = connection.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    let verdict: String =
        connection.pragma_query_value(None, "quick_check", |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
    let sql = format!(
        "SELECT json_array(id, role, tool, session_id, agent_id, timestamp_ms, importance, metadata, content,
             hex(chunks), vector_count, hex(vectors)) FROM {}",
        if format == 1 { "records ORDER BY seq" } else { "entries ORDER BY place" }
    );
    let (mut statement, mut hash) = (connection.prepare(&sql).unwrap(), Xxh3Default::new());
    statement
        .query_map([], |row| row.get(0))
        .unwrap()
        .for_each(|row: Result<String, _>| hash.update(row.unwrap().as_bytes()));
    (format, hash.digest())
}

/// `MEMLANE_KILLS` sets the number of kills, and `MEMLANE_MIGRATED` that of the records.
#[test]
fn a_kill_during_the_migration_leaves_the_store_whole_in_one_format_or_the_other() {
    let setting = |name, default| env::var(name).map_or(default, |value| value.parse().unwrap());
    let (kills, records) = (setting("MEMLANE_KILLS", 8), setting("MEMLANE_MIGRATED", 3_000));
    let (folder, mut rng) = (large_store(records), rand_pcg::Pcg64::seed_from_u64(7));
    let (_, whole) = state_of(&folder);
    shell(&folder, "cp -r store original");
    let begin = || {
        let mut child =
            folder.command("stats").stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let notice = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        assert_says(&notice, &["upgrading the store to format 2"]);
        (child, Instant::now())
    };
    let (mut child, started) = begin();
    assert!(child.wait().unwrap().success());
    let (duration, mut by_format) = (started.elapsed(), [0; 2]);
    assert_eq!(state_of(&folder), (2, whole));

    let mut format = 2;
    for _ in 0..kills {
        // Otherwise the next attempt starts from what the last one left.
        if format == 2 {
            shell(&folder, "rm -r store && cp -r original store");
        }
        let (mut child, _) = begin();
        thread::sleep(duration.mul_f64(rng.random()));
        child.kill().and_then(|()| child.wait()).unwrap();
        let found = state_of(&folder);
        assert_eq!(found.1, whole);
        format = found.0;
        by_format[format as usize - 1] += 1;
        if format == 2 {
            assert_eq!(folder.run("count --meta user=u7"), format!("{}\n", records / 50 + 1));
        }
    }
    assert_eq!(folder.run("check"), format!("ok: {} records\n", records + 4));
    println!("{kills} kills within {duration:.1?}: {by_format:?} left formats 1 and 2, all whole");
}

fn assert_is_read_as_format_1(command: impl Fn(&str) -> Command) {
    let lines = |line| succeeded(command(line).output().unwrap()).lines().count();
    let reads = [
        "--embedder none search staging --json",
        "history full --json",
        "list --meta user=u7",
        "export",
        "export --salvage",
        "collections",
    ];
    assert_eq!(reads.map(lines), [2, 1, 41, 2_004, 2_004, 1]);
    let stats = command("stats --json").output().unwrap();
    assert_says(&String::from_utf8_lossy(&stats.stderr), &["keeps its older format"]);
    assert_says(&succeeded(stats), &[r#""format":1"#, r#""records":2004"#]);
    assert_eq!(command("forget full").output().unwrap().status.code(), Some(1));
}

#[test]
fn a_store_of_format_1_that_cannot_be_written_is_read_as_it_is() {
    let folder = large_store(2_000);
    let (_, whole) = state_of(&folder);
    for blocks in [0, 1_000] {
        assert_is_read_as_format_1(|line| folder.limited(&format!("-f {blocks}"), line));
        assert_eq!(state_of(&folder), (1, whole));
    }
    assert_is_read_as_format_1(without_write_bits(&folder));
    shell(&folder, "chmod -R u+w store");
    assert_eq!(folder.json("stats")[0]["format"], 2);
    assert_eq!(state_of(&folder), (2, whole));
}

#[test]
fn a_process_of_format_1_gets_errors_after_the_migration_and_its_index_is_removed() {
    let folder = store_of_format(1);
    fs::create_dir(folder.path("store/memlane.index")).unwrap();
    folder.write("store/memlane.index/manifest", "old");
    // Each call of that release runs one of these first.
    let old = connect(&folder);
    let statements =
        ["SELECT model FROM store", "SELECT id FROM records", "SELECT seq FROM commits"];
    let works =
        || statements.map(|sql| old.prepare_cached(sql).and_then(|mut own| own.exists([])).is_ok());
    assert_eq!(works(), [true; 3]);
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| folder.run("add more")))));
    assert_eq!(works(), [false; 3]);
    assert!(
        folder.run("check") == "ok: 8 records\n" && !folder.path("store/memlane.index").exists()
    );
}
