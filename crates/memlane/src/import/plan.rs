//! Compares a file's records with a collection's, so that what it has is not embedded or written again.

use std::collections::{HashMap, HashSet};

use memlane_core::{Record, Scalar};
use memlane_formats::{FileRecord, Format, other_owner};

use super::ledger::{Given, hash_of};
use super::options::ImportOptions;
use crate::backend::{Backend, ImportStep};
use crate::error::Result;
use crate::life::is_same_metadata;

/// A stored record that the file takes from its owner.
pub(super) struct Takeover {
    pub line: usize,
    pub id: String,
    /// The key and the value that named the owner.
    pub owner: (String, Scalar),
}

/// What a batch does to one collection.
#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<ImportStep>,
    /// The line of each step.
    pub lines: Vec<usize>,
    pub takeovers: Vec<Takeover>,
    /// How many steps store a record with a new id, and how many one with a known id.
    pub added: usize,
    pub replaced: usize,
    /// The lines of the records that stay forgotten.
    pub forgotten: Vec<usize>,
    pub given: Given,
}

/// Plans the batches of one file for one collection.
#[derive(Default)]
pub(super) struct Planner {
    /// The sessions that have had a record written. Their later records must move behind it again.
    changed_sessions: HashSet<String>,
}

impl Planner {
    /// `seen` has the hashes of the ids that an earlier import of the file stored.
    pub fn plan(
        &mut self,
        backend: &dyn Backend,
        mut records: Vec<FileRecord>,
        options: &ImportOptions,
        seen: &HashSet<u64>,
    ) -> Result<Plan> {
        keep_former_ids(backend, &mut records, options, seen)?;
        let stored = backend.get(&Vec::from_iter(records.iter().map(|own| &*own.record.id)))?;
        // Of the lines that share an id, the last decides whether the collection must change.
        let mut is_known = HashMap::new();
        for (found, stored) in records.iter_mut().zip(&stored) {
            fill_time(&mut found.record, stored.as_ref(), options.time_ms);
            let is_same = stored.as_ref().is_some_and(|stored| is_same(stored, found));
            is_known.insert(found.record.id.clone(), is_same);
        }
        let mut plan = Plan::default();
        for (found, stored) in records.into_iter().zip(&stored) {
            plan.given.add(&found);
            let FileRecord { record, line, .. } = found;
            if stored.is_none() && seen.contains(&hash_of(&record.id)) {
                plan.forgotten.push(line);
                continue;
            }
            let step = if !is_known[&record.id] {
                let labels = &options.read.labels.metadata;
                if let Some((key, value)) =
                    stored.as_ref().and_then(|own| other_owner(own, &record, labels))
                {
                    let (id, owner) = (record.id.clone(), (key.clone(), value.clone()));
                    plan.takeovers.push(Takeover { line, id, owner });
                }
                self.changed_sessions.extend(record.session_id.clone());
                *(if stored.is_some() { &mut plan.replaced } else { &mut plan.added }) += 1;
                ImportStep::Put(record)
            } else if record.session_id.is_some_and(|own| self.changed_sessions.contains(&own)) {
                ImportStep::Move(record.id)
            } else {
                continue;
            };
            plan.steps.push(step);
            plan.lines.push(line);
        }
        Ok(plan)
    }
}

/// Lets a record take the place of what memlane 0.1 made of it under another id.
fn keep_former_ids(
    backend: &dyn Backend,
    records: &mut [FileRecord],
    options: &ImportOptions,
    seen: &HashSet<u64>,
) -> Result<()> {
    let ids = Vec::from_iter(records.iter().filter_map(|own| own.former_id.as_deref()));
    let stored = if ids.is_empty() { Vec::new() } else { backend.get(&ids)? };
    for (found, stored) in records.iter_mut().filter(|own| own.former_id.is_some()).zip(stored) {
        // An id as short as `1` may be any other record's.
        let is_it = |own: &Record| {
            own.session_id.is_some() && own.session_id == found.record.session_id
                || own.role.is_none()
                    && (own.content.is_empty() || own.content == found.record.content)
                // The items of a rollout had no session of their own.
                || found.format == Format::Codex && own.session_id == options.read.session
        };
        let was_forgotten = |id: &String| stored.is_none() && seen.contains(&hash_of(id));
        let is_kept = |id: &String| stored.as_ref().is_some_and(is_it) || was_forgotten(id);
        if let Some(id) = found.former_id.clone().filter(is_kept) {
            found.record.id = id;
        }
    }
    Ok(())
}

/// Dates an undated record. One that is stored keeps its time, as `time_ms` may be the present.
fn fill_time(record: &mut Record, stored: Option<&Record>, time_ms: Option<i64>) {
    if record.timestamp_ms.is_none() && time_ms.is_some() {
        let earlier = stored.filter(|own| own.content == record.content);
        record.timestamp_ms = earlier.and_then(|own| own.timestamp_ms).or(time_ms);
    }
}

/// Whether `stored` is what became of the file's record, apart from what a store adds: its vectors,
/// and the links of its history. A record imported in format 1 has the flat metadata instead.
fn is_same(stored: &Record, FileRecord { record: new, flat, .. }: &FileRecord) -> bool {
    fn fields(of: &Record) -> impl PartialEq + '_ {
        (
            &of.content,
            of.role,
            &of.tool,
            &of.session_id,
            &of.agent_id,
            of.timestamp_ms,
            of.importance,
        )
    }
    let has = |metadata| is_same_metadata(&stored.metadata, metadata);
    let has_life = stored.expires_ms == new.expires_ms
        && (new.supersedes.is_none() || stored.supersedes == new.supersedes)
        && (new.superseded_ms.is_none() || stored.superseded_ms == new.superseded_ms);
    let has_vectors = new.embeddings.is_empty()
        || stored.embeddings == new.embeddings && stored.chunks == new.chunks;
    fields(stored) == fields(new)
        && has_vectors
        && (has_life && has(&new.metadata) || stored.expires_ms.is_none() && has(flat))
}
