//! What a store should hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A word of every text.
pub const COMMON_WORD: &str = "kiwi";

/// One version of a record.
#[derive(Debug, PartialEq)]
pub struct Note {
    pub id: String,
    pub agent: String,
    /// Its first word is in no other note, so that it can be looked for in files.
    pub text: String,
}

impl Note {
    pub fn new(id: String, agent: String, serial: usize, padding: usize) -> Arc<Self> {
        let text = format!("zq{serial:05}x {COMMON_WORD} {} end{serial}", ".".repeat(padding));
        Arc::new(Self { id, agent, text })
    }

    pub fn marker(&self) -> Marker {
        markers_in(self.text.as_bytes()).next().unwrap()
    }
}

pub type Marker = [u8; 8];

pub fn markers_in(bytes: &[u8]) -> impl Iterator<Item = Marker> {
    bytes.array_windows::<8>().filter(|word| matches!(word, [b'z', b'q', .., b'x'])).copied()
}

#[derive(Clone)]
pub struct Model {
    pub notes: BTreeMap<String, Arc<Note>>,
    /// Of the vectors. It also names the embedder.
    pub dimensions: usize,
    /// Notes that were forgotten or replaced.
    dropped: BTreeSet<Marker>,
    /// Those of them that a compaction has followed.
    pub erased: BTreeSet<Marker>,
}

impl Model {
    pub fn empty() -> Self {
        let (dropped, erased) = Default::default();
        Self { notes: BTreeMap::new(), dimensions: 8, dropped, erased }
    }

    pub fn embedder(&self) -> String {
        format!("openai:test-{}", self.dimensions)
    }

    pub fn put(&mut self, notes: &[Arc<Note>]) {
        for note in notes {
            let replaced = self.notes.insert(note.id.clone(), note.clone());
            self.dropped.extend(replaced.map(|old| old.marker()));
        }
    }

    pub fn forget(&mut self, agent: &str) {
        let forgotten = self.notes.extract_if(.., |_, note| note.agent == agent);
        self.dropped.extend(forgotten.map(|(_, note)| note.marker()));
    }

    pub fn compact(&mut self) {
        self.erased.append(&mut self.dropped);
    }
}
