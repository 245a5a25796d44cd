//! Writers that run side by side.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use memlane::{Embedder, Error, Filter, Memory, Record, RememberOptions};

use super::servers::{eventually, psql, shared};
use crate::run::note;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_writer_that_is_stuck_before_its_commit_holds_up_no_other() {
    let folder = shared();
    let record = |id| note(id, "the same words").with_session("s").with_embedding([1.0, 2.0]);
    let (memory, lock) = (folder.open(), std::process::id());
    memory
        .remember_all([record("old"), record("older"), record("expired").with_expires_ms(1)])
        .unwrap();
    folder.sql(&format!(
        "CREATE FUNCTION stick() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock({lock}); RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER stick AFTER INSERT ON records INITIALLY DEFERRED
         FOR EACH ROW WHEN (NEW.id = 'stuck') EXECUTE FUNCTION stick()"
    ));
    let mut holder =
        psql(folder.url()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    writeln!(holder.stdin.as_ref().unwrap(), "SELECT pg_advisory_lock({lock});").unwrap();
    BufReader::new(holder.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();

    thread::scope(|scope| {
        scope.spawn(|| memory.remember(record("stuck").with_supersedes("old")).unwrap());
        let waiting = format!("SELECT count(*) FROM pg_locks WHERE objid = {lock} AND NOT granted");
        eventually("the writer waits", || folder.sql(&waiting) == "1");
        let builder =
            Memory::builder().embedder(Embedder::None).max_wait(Duration::from_millis(300));
        let other = builder.open(folder.store()).unwrap();
        let outcomes = (other.remember(record("new")), other.forget("older"), other.forget("old"));
        drop(holder.stdin.take());
        assert!(matches!(outcomes, (Ok(_), Ok(true), Err(Error::Busy))), "{outcomes:?}");
    });
    holder.wait().unwrap();
    let check = memory.check().unwrap();
    assert!(check.records == 3 && !check.rebuilt_index);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn racing_writers_keep_ids_and_twins_unique_and_a_history_a_line() {
    let folder = shared();
    let (memory, once) = (folder.open(), RememberOptions::new().unique(true));
    for round in 0..8 {
        let (own, first) = (memory.collection(&format!("{round}")).unwrap(), note("first", "kiwi"));
        let race = |number: usize| {
            own.remember_with(Record::new("plum"), &once).unwrap();
            own.remember_with(first.clone(), &once).unwrap();
            own.remember_all((0..6).map(|n| note(&format!("{}", (n + number) % 6), "melon")))
                .unwrap();
            match own.remember(Record::new(format!("lime {number}")).with_supersedes("first")) {
                Err(Error::CannotSupersede { .. }) => 0,
                outcome => outcome.map(|_| 1).unwrap(),
            }
        };
        let successors: usize = thread::scope(|scope| {
            let racers = Vec::from_iter((0..6).map(|number| scope.spawn(move || race(number))));
            racers.into_iter().map(|racer| racer.join().unwrap()).sum()
        });
        assert_eq!((successors, own.history("first").unwrap().len()), (1, 2));
        assert_eq!(own.count(&Filter::new()).unwrap(), 8);
    }
    assert!(!memory.check().unwrap().rebuilt_index);
}
