//! Ids for records that came without one.
//!
//! They end up in users' stores and relevance judgements, so the recipe must never change.

use std::collections::HashMap;

use memlane_core::{Metric, Record, Role};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// Gives each record without an id one that follows from what it says, not from where it stands,
/// so it survives edits to the rest of the file. Equal records are told apart by counting.
#[derive(Default)]
pub(crate) struct DerivedIds {
    seen_before: HashMap<u128, u64>,
    /// The scope in which each given id came first, both as hashes.
    scopes: HashMap<u64, u64>,
}

impl DerivedIds {
    /// An id that another `scope` has used gets this one's name before it.
    pub fn name(&mut self, record: &mut Record, scope: Option<&str>) {
        if record.id.is_empty() {
            record.id = id_from(self.next_for(fingerprint(record)));
        } else if let Some(scope) = scope {
            let [id, own] = [&record.id, scope].map(|text| xxh3_64_with_seed(text.as_bytes(), 0));
            if *self.scopes.entry(id).or_insert(own) != own {
                record.id = format!("{scope}:{}", record.id);
            }
        }
    }

    pub fn next_for(&mut self, fingerprint: u128) -> u64 {
        let count = self.seen_before.entry(fingerprint).or_default();
        *count += 1;
        xxh3_64_with_seed(&fingerprint.to_le_bytes(), *count - 1)
    }
}

/// Checks a record as it will be once it has an id, which counts towards its size.
pub(crate) fn validate_as_named(record: &mut Record, metric: Metric) -> memlane_core::Result<()> {
    if !record.id.is_empty() {
        return record.validate(metric);
    }
    record.id = id_from(0);
    let verdict = record.validate(metric);
    record.id.clear();
    verdict
}

fn id_from(hash: u64) -> String {
    format!("r{hash:016x}")
}

/// Leaves out importance and vectors: rating or embedding a record again does not make it another.
pub(crate) fn fingerprint(record: &Record) -> u128 {
    let mut hasher = Xxh3Default::new();
    let mut add = |part: &str| {
        hasher.update(&(part.len() as u64).to_le_bytes());
        hasher.update(part.as_bytes());
    };
    add(&record.content);
    add(record.role.map_or("", Role::as_str));
    for label in [&record.tool, &record.session_id, &record.agent_id] {
        add(label.as_deref().unwrap_or_default());
    }
    add(&record.timestamp_ms.map(|time| time.to_string()).unwrap_or_default());
    for (key, value) in &record.metadata {
        add(key);
        add(&value.to_string());
    }
    hasher.digest128()
}
