//! The replicas that a process keeps. Those of the collections that it has not searched for longest
//! are dropped, so that any number of collections fit into its memory and its open files.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use memlane_core::plumbing::IndexView;

use super::files::{Files, Version};
use super::replica::Replica;

const MOST_FILES: usize = 96;
const MOST_HEAP_BYTES: usize = 128 << 20;
const MOST_COLLECTIONS: usize = 1_024;

/// One collection's index in this process.
pub(super) struct Slot {
    pub files: Files,
    /// The replica, and the manifest that it started from. `None` until the first search.
    pub replica: Mutex<Option<(Replica, Version)>>,
}

struct Kept {
    slot: Arc<Slot>,
    last_use: u64,
    open_files: usize,
    heap_bytes: usize,
}

#[derive(Default)]
pub(super) struct Cache {
    kept: HashMap<String, Kept>,
    uses: u64,
}

impl Cache {
    pub fn slot(&mut self, collection: &str, files: impl FnOnce() -> Files) -> Arc<Slot> {
        self.uses += 1;
        if let Some(kept) = self.kept.get_mut(collection) {
            kept.last_use = self.uses;
            return kept.slot.clone();
        }
        let slot = Arc::new(Slot { files: files(), replica: Mutex::default() });
        let kept = Kept { slot: slot.clone(), last_use: self.uses, open_files: 0, heap_bytes: 0 };
        self.kept.insert(collection.into(), kept);
        slot
    }

    /// Notes what a collection's replica holds by now, and makes room for it. The latest always stays.
    pub fn weigh(&mut self, collection: &str, view: &IndexView) {
        if let Some(kept) = self.kept.get_mut(collection) {
            (kept.open_files, kept.heap_bytes) = (view.open_files(), view.heap_bytes());
        }
        while self.kept.len() > 1 && self.is_over_a_limit() {
            let oldest = self.kept.values().map(|kept| kept.last_use).min();
            self.kept.retain(|_, kept| Some(kept.last_use) != oldest);
        }
    }

    fn is_over_a_limit(&self) -> bool {
        self.kept.len() > MOST_COLLECTIONS
            || self.kept.values().map(|kept| kept.open_files).sum::<usize>() > MOST_FILES
            || self.kept.values().map(|kept| kept.heap_bytes).sum::<usize>() > MOST_HEAP_BYTES
    }

    /// Drops one collection's replica, or else all.
    pub fn unload(&mut self, only: Option<&str>) {
        self.kept.retain(|name, _| only.is_some_and(|only| only != name));
    }
}
