//! Counts the work of naming the sessions of conversations, as a reader gives them.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use memlane_core::Record;

use crate::sessions::derived::Sessions;
use crate::sessions::{ChatTurn, StoredTurns, Turn};
use crate::{Entry, FileRecord, ReadOptions, RecordReader};

const CHATS: usize = 1_000;

#[derive(Default)]
struct Store {
    records: HashMap<String, Record>,
    sessions: BTreeMap<String, Vec<String>>,
    rows_read: Cell<usize>,
}

impl StoredTurns for Store {
    type Error = ();

    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>, ()> {
        let sessions = self.sessions.range(name.to_owned()..format!("{name}."));
        let rows = sessions.flat_map(|(name, ids)| ids.iter().map(|id| (name.clone(), id.clone())));
        Ok(rows.inspect(|_| self.rows_read.update(|count| count + 1)).collect())
    }

    fn record(&self, id: &str) -> Result<Option<Record>, ()> {
        self.rows_read.update(|count| count + 1);
        Ok(self.records.get(id).cloned())
    }
}

/// Imports conversations as one file or as a file each, and counts the tries and the rows read.
fn cost_of(store: &mut Store, log: &str, are_files: bool) -> usize {
    let (file, mut sessions) = (tempfile::NamedTempFile::new().unwrap(), Sessions::default());
    std::fs::write(&file, log).unwrap();
    for entry in RecordReader::open(file.path(), &ReadOptions::default()).unwrap() {
        let Ok(Entry::Record(FileRecord { mut record, turn, .. })) = entry else { panic!() };
        let Some(ChatTurn(Turn::Derived(turn))) = turn else { panic!() };
        if are_files && record.content == "hi" {
            sessions.end_file();
        }
        sessions.name(&mut record, &turn, store).unwrap();
        let (session, id) = (record.session_id.clone().unwrap(), record.id.clone());
        if store.records.insert(id.clone(), record).is_none() {
            store.sessions.entry(session).or_default().push(id);
        }
    }
    store.rows_read.take() + sessions.tries()
}

#[test]
fn conversations_that_open_alike_cost_a_few_tries_and_reads_each() {
    let replies: [fn(usize) -> String; 3] = [
        |number| format!(r#""content":"{number}""#),
        |number| format!(r#""content":"ok","timestamp":{}"#, 1_700_000_000 + number),
        |number| format!(r#""content":"ok","latency_ms":{number}"#),
    ];
    for (reply, are_files) in replies.into_iter().flat_map(|own| [(own, false), (own, true)]) {
        let mut store = Store::default();
        let chat = |number| {
            let reply = format!(r#"{{"role":"ai",{}}}"#, reply(number));
            format!(r#"{{"messages":[{{"role":"user","content":"hi"}},{reply}]}}"#)
        };
        let logs = [0..CHATS, CHATS..2 * CHATS].map(|own| String::from_iter(own.map(chat)));
        for log in [&logs[0], &logs[1], &logs[1]] {
            let cost = cost_of(&mut store, log, are_files);
            assert!(cost < 100 * CHATS, "{cost} for {}, {are_files}", reply(0));
        }
        assert_eq!((store.sessions.len(), store.records.len()), (2 * CHATS, 4 * CHATS));
    }
}
