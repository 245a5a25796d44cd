//! Ids for records that came without one.
//!
//! They end up in users' stores and relevance judgements, so the recipe must never change.

use std::collections::HashMap;

use memlane_core::{Metric, Record, Role};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

/// Gives each record without an id one that follows from what it says, not from where it stands,
/// so it survives edits to the rest of the file. Equal records are told apart by counting.
pub(crate) fn derive_missing_ids(records: &mut [Record]) {
    let mut seen_before = HashMap::<u128, u64>::new();
    for record in records.iter_mut().filter(|record| record.id.is_empty()) {
        let fingerprint = fingerprint(record);
        let count = seen_before.entry(fingerprint).or_default();
        record.id = id_from(xxh3_64_with_seed(&fingerprint.to_le_bytes(), *count));
        *count += 1;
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
fn fingerprint(record: &Record) -> u128 {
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
