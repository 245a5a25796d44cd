//! Getting records out: of a store in use, one that cannot be written, and one that is damaged.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use memlane::{ExportOptions, Memory, Record};

use crate::run::{Folder, assert_says, corpus, note, recalled, succeeded};

/// Runs a program in the folder. Files that another process opens cost this one no locks.
pub fn shell(folder: &Folder, script: &str) {
    succeeded(
        Command::new("sh").args(["-c", script]).current_dir(folder.path("")).output().unwrap(),
    );
}

/// A store with an index and unsaved changes, whose last record is in the files that `keeps` names.
fn store_left_with(keeps: &str) -> Folder {
    let folder = Folder::new();
    folder.open().remember_all(corpus().records(0..300)).unwrap();
    let memory = folder.open();
    memory.remember(note("last", "kiwi")).unwrap();
    let running = (!keeps.is_empty()).then_some(memory);
    shell(
        &folder,
        &format!("mkdir left; cd store; cp -r memlane.db memlane.index* {keeps} ../left"),
    );
    drop(running);
    shell(&folder, "rm -r store; mv left store");
    folder
}

const LEFT_BEHIND: [&str; 3] = ["", "memlane.db-wal", "memlane.db-wal memlane.db-shm"];

fn assert_can_be_read(command: impl Fn(&str) -> Command) {
    let lines = |line| succeeded(command(line).output().unwrap()).lines().count();
    let reads = ["search kiwi --json", "get last --json", "list", "export", "export --salvage"];
    assert_eq!(reads.map(lines), [1, 1, 301, 301, 301]);
    assert_eq!(command("add more").output().unwrap().status.code(), Some(1));
}

/// Takes the store's write bits away, and gives a way to run commands that are bound by that.
pub fn without_write_bits(folder: &Folder) -> impl Fn(&str) -> Command {
    // Root ignores the bits, and another user may not reach the program where it was built.
    shell(folder, &format!("cp '{}' memlane", env!("CARGO_BIN_EXE_memlane")));
    shell(folder, "chmod -R a+rX . && chmod -R a-w store");
    |line| {
        let mut command = folder.set_up(Command::new(folder.path("memlane")), line);
        if folder.path("memlane").metadata().unwrap().uid() == 0 {
            command.uid(65_534);
        }
        command
    }
}

#[test]
fn a_store_without_write_bits_can_be_read() {
    for keeps in LEFT_BEHIND {
        let folder = store_left_with(keeps);
        let as_reader = without_write_bits(&folder);
        let before = folder.contents();
        assert_can_be_read(as_reader);
        assert!(folder.contents() == before);
        shell(&folder, "chmod -R u+w store");
    }
}

#[test]
fn a_store_on_a_disk_with_no_byte_free_can_be_read() {
    for keeps in LEFT_BEHIND {
        let folder = store_left_with(keeps);
        assert_can_be_read(|line| folder.limited("-f 0", line));
        assert_eq!(folder.run("check"), "ok: 301 records\n");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn compact_makes_its_copy_in_the_stores_folder() {
    let folder = Folder::new();
    // More than SQLite would keep in memory.
    folder.open().remember_all((0..60).map(|_| Record::new("x".repeat(100_000)))).unwrap();
    fs::create_dir(folder.path("temporary")).unwrap();
    let long_ago = std::time::SystemTime::UNIX_EPOCH;
    fs::File::open(folder.path("temporary")).unwrap().set_modified(long_ago).unwrap();
    succeeded(folder.command("compact").env("SQLITE_TMPDIR", "temporary").output().unwrap());
    assert_eq!(folder.path("temporary").metadata().unwrap().modified().unwrap(), long_ago);
}

#[test]
fn a_salvage_gives_all_but_the_records_on_a_zeroed_page_and_counts_those() {
    const PAGE: usize = 8_192;
    let folder = Folder::new();
    let memory = folder.open();
    memory.remember_all((0..3_100).map(|n| note(&format!("n{n}"), &format!("note {n}")))).unwrap();
    memory.forget_all((0..100).map(|n| format!("n{}", 31 * n))).unwrap();
    drop(memory);
    let export = folder.run("export");
    assert_eq!(folder.run("export --salvage"), export);
    let (whole, mut losses) = (fs::read(folder.path("store/memlane.db")).unwrap(), Vec::new());
    // The first page says what the others are.
    for start in (PAGE..whole.len()).step_by(PAGE) {
        let mut bytes = whole.clone();
        bytes[start..start + PAGE].fill(0);
        fs::write(folder.path("store/memlane.db"), bytes).unwrap();
        let mut out = Vec::new();
        let salvage = Memory::open(folder.path("store"))
            .unwrap()
            .export_with(&mut out, &ExportOptions::new().salvage(true))
            .unwrap();
        let lines = BTreeSet::from_iter(str::from_utf8(&out).unwrap().lines());
        assert!(lines.is_subset(&export.lines().collect()) && !salvage.may_have_lost_more);
        assert_eq!((lines.len(), salvage.records + salvage.lost), (salvage.records, 3_000));

        let (page, is_table_root) = (&whole[start..start + PAGE], whole[start] == 0x05);
        let on_page = page.windows(5).filter(|own| own == b"note ").count();
        assert!(salvage.lost <= on_page || is_table_root, "{salvage:?}, {on_page}");
        if salvage.lost > 0 && !is_table_root {
            losses.push(salvage.lost);
            if losses.len() == 1 {
                assert_says(&folder.fail(1, "export"), &["damaged", "export --salvage"]);
                let tally = format!("{} records; {} could not", salvage.records, salvage.lost);
                assert_says(&folder.fail(1, "export --salvage"), &[&tally]);
            }
        }
    }
    assert_eq!(losses.iter().sum::<usize>(), 3_000);
}

#[test]
fn a_backup_of_a_store_in_use_is_whole_and_survives_the_log_of_a_killed_server() {
    let folder = Folder::new();
    let server = folder.open();
    server.remember_all(corpus().records(0..300)).unwrap();
    server.remember(note("kept", "kiwi")).unwrap();
    server.remember(note("secret-id", "x").with_metadata("email", "secret-value")).unwrap();
    server.forget("secret-id").unwrap();
    folder.run("backup backups/monday");
    shell(&folder, "! grep -r secret- backups");
    let export = folder.run("export");
    for taken in ["backups/monday", "store"] {
        assert_says(&folder.fail(1, &format!("backup {taken}")), &["holds a store already"]);
    }
    server.remember_all(corpus().records(300..900).into_iter().chain([note("b", "kiwi")])).unwrap();
    folder.run("check");
    // A copy of the folder in use is what a kill leaves.
    shell(&folder, "cp -r store killed && cp -r backups/monday/. killed");
    for store in ["killed", "backups/monday"] {
        assert_eq!(folder.run(&format!("--store {store} export")), export);
        assert_eq!(recalled(&Memory::open(folder.path(store)).unwrap(), "kiwi"), ["kept"]);
        assert_eq!(folder.run(&format!("--store {store} check")), "ok: 301 records\n");
    }
    let copy = folder.path("backups/monday/memlane.db");
    assert_eq!(copy.metadata().unwrap().mode() & 0o077, 0);
    let mode = |row: &rusqlite::Row| row.get::<_, String>(0);
    let copy = rusqlite::Connection::open(copy).unwrap();
    assert_eq!(copy.pragma_query_value(None, "journal_mode", mode).unwrap(), "wal");
}

#[test]
fn a_salvage_reads_a_file_that_is_cut_short_and_counts_a_text_that_has_lost_a_page() {
    let folder = Folder::new();
    let long = note("long", &"x".repeat(12_000));
    folder
        .open()
        .remember_all([long].into_iter().chain((0..1_000).map(|_| Record::new("y".repeat(200)))))
        .unwrap();
    let whole = fs::read(folder.path("store/memlane.db")).unwrap();
    let mut holed = whole.clone();
    holed
        .chunks_mut(8_192)
        .find(|page| page[4..8_000].iter().all(|&byte| byte == b'x'))
        .unwrap()
        .fill(0);
    for (bytes, least) in [(&holed[..], 1_000), (&whole[..whole.len() - 8_192], 900)] {
        fs::write(folder.path("store/memlane.db"), bytes).unwrap();
        folder.fail(1, "check");
        let output = folder.command("export --salvage").output().unwrap();
        let lines = String::from_utf8(output.stdout).unwrap();
        assert!(
            lines.lines().count() >= least && !lines.contains("u0000"),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}

#[test]
fn readers_on_a_full_disk_do_not_trip_each_other_up() {
    for keeps in LEFT_BEHIND {
        let folder = store_left_with(keeps);
        let read = || {
            (0..12)
                .for_each(|_| drop(succeeded(folder.limited("-f 0", "get last").output().unwrap())))
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(read))));
    }
}
