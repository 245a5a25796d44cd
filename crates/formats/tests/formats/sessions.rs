//! Chat logs beside what a store already has.

use memlane_core::Record;
use memlane_formats::{Entry, FileRecord, ReadOptions, RecordReader, SessionNames, StoredTurns};

use crate::{records, with_file};

/// The session and the id of each record.
type Names = Vec<(String, String)>;

/// A collection whose records have no owner.
struct Stored<'a>(&'a Names);

impl StoredTurns for Stored<'_> {
    type Error = ();

    fn turns_of_sessions(&self, _: &str) -> Result<Names, ()> {
        Ok(self.0.clone())
    }

    fn record(&self, id: &str) -> Result<Option<Record>, ()> {
        Ok(Some(Record::new("").with_id(id)))
    }
}

fn chat(reply: &str, time: &str) -> String {
    let turns = format!(r#"{{"role":"user","content":"hi"}},{{"role":"ai","content":"{reply}"}}"#);
    format!("{{\"timestamp\":\"{time}\",\"messages\":[{turns}]}}\n")
}

fn named_beside(stored: &Names, log: &str) -> Names {
    let (mut names, mut named) = (SessionNames::default(), Names::new());
    with_file(log, |path| {
        for entry in RecordReader::open(path, &ReadOptions::default()).unwrap() {
            if let Ok(Entry::Record(FileRecord { mut record, turn, .. })) = entry {
                names.name(&mut record, &turn.unwrap(), &Stored(stored)).unwrap();
                named.push((record.session_id.unwrap(), record.id));
            }
        }
    });
    named
}

#[test]
fn a_conversation_continues_its_own_session_and_no_other() {
    let [a, b, c] = ["a", "b", "c"].map(|reply| chat(reply, "2026-03-01"));
    let stored = named_beside(&Names::new(), &format!("{a}{b}"));
    let alone = records(format!("{a}{b}")).unwrap().into_iter();
    assert_eq!(stored, Names::from_iter(alone.map(|own| (own.session_id.unwrap(), own.id))));

    let again = named_beside(&stored, &format!("{c}{b}{a}"));
    assert_eq!(again[0].0, format!("{}-3", stored[0].0));
    assert_eq!((&again[2..4], &again[4..]), (&stored[2..], &stored[..2]));
}

#[test]
fn mending_a_conversation_renames_no_other() {
    let log = |time| chat("a", time) + &chat("b", "2026-03-01");
    let mended = named_beside(&Names::new(), &log("2026-03-01"));
    assert_eq!(named_beside(&Names::new(), &log("never")), mended[2..]);
}
