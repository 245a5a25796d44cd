//! Eight writing processes and two readers, while clients and the server are killed, and at last a
//! synchronous standby takes over. `MEMLANE_KILLS` sets the number of kills.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use memlane::{Filter, Query, SearchOptions};
use rand::prelude::*;

use super::servers::{Server, eventually};
use crate::run::Folder;

const WRITERS: usize = 8;
const LINES: usize = 20;

#[derive(Default)]
struct Campaign {
    /// The name of each write that was acknowledged. Its records have it as their session.
    acknowledged: Mutex<Vec<String>>,
    /// The number of writing processes that are yet to be killed.
    doomed: AtomicUsize,
    reads: AtomicUsize,
    is_over: AtomicBool,
}

/// Ends the campaign even if its leader fails.
struct Ending<'a>(&'a Campaign);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, SeqCst);
    }
}

impl Campaign {
    fn write(&self, folder: &Folder, writer: usize) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(writer as u64);
        for number in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
            let imports = rng.random_bool(0.3);
            let name = format!("{}{writer}x{number}", if imports { "file" } else { "text" });
            let line = |n| {
                format!(r#"{{"text":"kiwi {name} {n}","session":"{name}","embedding":[1,{n}]}}"#)
                    + "\n"
            };
            folder.write(&format!("{writer}.jsonl"), &String::from_iter((0..LINES).map(line)));
            let words = if imports {
                format!("import {writer}.jsonl")
            } else {
                format!("add kiwi+{name} --session {name}")
            };
            let mut command = folder.command(&format!("--embedder none {words}"));
            let mut process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            while process.try_wait().unwrap().is_none() {
                if rng.random_bool(0.1)
                    && self.doomed.fetch_update(SeqCst, SeqCst, |own| own.checked_sub(1)).is_ok()
                {
                    process.kill().unwrap();
                }
                thread::sleep(Duration::from_millis(5));
            }
            match process.wait().unwrap().success() {
                true => self.acknowledged.lock().unwrap().push(name),
                false => thread::sleep(Duration::from_millis(50)),
            }
        }
    }

    /// One handle outlasts every crash, and always finds the write that was acknowledged last.
    fn read(&self, folder: &Folder) {
        let memory = folder.open();
        while !self.is_over.load(SeqCst) {
            let Some(name) = self.acknowledged.lock().unwrap().last().cloned() else { continue };
            let query = Query::new("kiwi").with_filter(Filter::new().session(&name));
            assert!(
                !memory.search(&query, &SearchOptions::new()).unwrap().hits.is_empty(),
                "{name}"
            );
            self.reads.fetch_add(1, SeqCst);
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn wait_for_writes(&self, more: usize) {
        let count = || self.acknowledged.lock().unwrap().len();
        let goal = count() + more;
        eventually("writes go on", || count() >= goal);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn no_acknowledged_write_is_lost_or_stored_twice_through_kills_and_a_failover() {
    let kills = std::env::var("MEMLANE_KILLS").map_or(8, |own| own.parse().unwrap());
    // Left to these settings, the server would lose the last seconds of commits.
    let primary = Server::start(&[
        "synchronous_commit = off",
        "wal_writer_delay = 10s",
        "wal_retrieve_retry_interval = 50ms",
    ]);
    let standby = primary.standby();
    primary.restart(&["synchronous_standby_names = '*'"]);
    let (folder, campaign) = (Folder::on(&standby.before(&primary)), Campaign::default());
    drop(folder.open());
    thread::scope(|scope| {
        let (folder, campaign, _ending) = (&folder, &campaign, Ending(&campaign));
        (0..WRITERS).for_each(|writer| drop(scope.spawn(move || campaign.write(folder, writer))));
        campaign.wait_for_writes(1);
        (0..2).for_each(|_| drop(scope.spawn(move || campaign.read(folder))));
        for _ in 0..kills {
            campaign.doomed.fetch_add(1, SeqCst);
            campaign.wait_for_writes(WRITERS);
            eventually("a client is killed", || campaign.doomed.load(SeqCst) == 0);
            primary.order("kill", &[]);
            primary.order("start", &[]);
        }
        campaign.wait_for_writes(2 * WRITERS);
        primary.order("kill", &[]);
        standby.order("promote", &[]);
        campaign.wait_for_writes(2 * WRITERS);
    });

    let (memory, mut stored, mut texts) =
        (folder.open(), BTreeMap::<String, usize>::new(), BTreeSet::new());
    for record in memory.list(&Filter::new(), usize::MAX).unwrap() {
        *stored.entry(record.session_id.unwrap()).or_default() += 1;
        assert!(texts.insert(record.content), "a text is stored twice");
    }
    let acknowledged = campaign.acknowledged.into_inner().unwrap();
    for name in &acknowledged {
        assert_eq!(
            stored.get(name),
            Some(&if name.starts_with("file") { LINES } else { 1 }),
            "{name}"
        );
    }
    let (check, reads) = (memory.check().unwrap(), campaign.reads.into_inner());
    assert!(check.records == texts.len() && reads > 0);
    println!(
        "{kills} kills of a client and {kills} of the server: {} writes acknowledged, {} more stored, {} records, {reads} reads",
        acknowledged.len(),
        stored.len() - acknowledged.len(),
        check.records
    );
    // Only a graph that was cut short may have needed mending.
    assert!(!check.rebuilt_index || check.records >= 5_000);
}
