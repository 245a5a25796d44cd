//! Compares a store with the model, through the library.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::path::Path;

use memlane::{Branch, Embedder, Error, Filter, Memory, Query, Record, SearchOptions};
use memlane_corpus::TextVectorizer;

use crate::model::{COMMON_WORD, Model, Note, markers_in};
use crate::script::Step;
use crate::tree::Tree;

/// A broken promise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Breach {
    /// The records are not those of any state that the history allows.
    WrongRecords,
    WrongSearch,
    /// The store cannot be opened, read, checked or written.
    Unusable,
    /// A command crashed, or failed without a reason.
    BadFailure,
    ErasedTextRemains,
}

pub type Verdict<T = ()> = Result<T, (Breach, String)>;

pub fn require(holds: bool, breach: Breach, detail: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err((breach, detail())) }
}

fn unusable(error: impl Debug) -> (Breach, String) {
    (Breach::Unusable, format!("{error:?}"))
}

/// How much of its work a step has reported as done.
#[derive(Clone, Copy, PartialEq)]
pub enum Acknowledged {
    /// So many of its `batched` notes.
    Notes(usize),
    All,
}

type Records = BTreeMap<String, Record>;

/// Returns the state that the store is in, of those that `step` may have left.
pub fn inspect(store: &Path, step: &Step, acknowledged: Acknowledged) -> Verdict<Model> {
    let memory = match Memory::builder().embedder(Embedder::None).create(false).open(store) {
        Err(Error::NoStore(_)) => return identify(&Records::new(), step, acknowledged),
        opened => opened.map_err(unusable)?,
    };
    let mut records = Records::new();
    for Record { id, .. } in memory.list(&Filter::new(), usize::MAX).map_err(unusable)? {
        records.extend(memory.get(&id).map_err(unusable)?.map(|record| (id, record)));
    }
    let model = identify(&records, step, acknowledged)?;
    // Before `check`, which would mend the index.
    compare_searches(&memory, &model, &records)?;
    let checked = memory.check().map_err(unusable)?.records;
    require(checked == records.len(), Breach::WrongRecords, || format!("check counts {checked}"))?;
    memory.close().map_err(unusable).map(|()| model)
}

fn identify(records: &Records, step: &Step, acknowledged: Acknowledged) -> Verdict<Model> {
    let Acknowledged::Notes(least) = acknowledged else {
        return compare_records(records, &step.after).map(|()| step.after.clone());
    };
    let is_stored = |note: &Note| records.get(&note.id).is_some_and(|own| is_note(own, note));
    let stored = step.batched.iter().take_while(|note| is_stored(note)).count();
    let mut unfinished = step.before.clone();
    unfinished.put(&step.batched[..stored.max(least)]);
    match compare_records(records, &unfinished) {
        Ok(()) => Ok(unfinished),
        Err((breach, from_before)) => {
            identify(records, step, Acknowledged::All).map_err(|(_, detail)| {
                (breach, format!("if undone, {from_before}; if done, {detail}"))
            })
        }
    }
}

fn is_note(record: &Record, note: &Note) -> bool {
    record.content == note.text && record.agent_id.as_ref() == Some(&note.agent)
}

fn compare_records(records: &Records, model: &Model) -> Verdict {
    let wrong = |id: &str, how: &str| Err((Breach::WrongRecords, format!("{id} {how}")));
    let vectorizer = TextVectorizer::new(model.dimensions);
    for (id, note) in &model.notes {
        match records.get(id) {
            None => return wrong(id, "is lost"),
            Some(record) if !is_note(record, note) => return wrong(id, "has another text"),
            Some(record) if !has_vectors(record, vectorizer) => {
                return wrong(id, "has other vectors");
            }
            Some(_) => {}
        }
    }
    let extra = records.keys().find(|&id| !model.notes.contains_key(id));
    extra.map_or(Ok(()), |id| wrong(id, "should not be there"))
}

fn has_vectors(record: &Record, vectorizer: TextVectorizer) -> bool {
    let (text, mut chunks) = (&record.content, record.chunks.clone());
    if chunks.is_empty() {
        chunks.push(0..text.len());
    }
    let is_close = |(actual, right): (&Vec<f32>, Vec<f32>)| {
        actual.len() == right.len() && actual.iter().zip(right).all(|(a, b)| (a - b).abs() < 1e-5)
    };
    let right = chunks.iter().map(|chunk| vectorizer.embed(&text[chunk.clone()]));
    chunks.len() == record.embeddings.len() && record.embeddings.iter().zip(right).all(is_close)
}

/// Each branch of the index must hold exactly the model's notes.
fn compare_searches(memory: &Memory, model: &Model, records: &Records) -> Verdict {
    let vector = records.values().next().map(|record| record.embeddings[0].clone());
    let by_meaning = vector.map(|vector| (Branch::Dense, Query::from_embedding(vector)));
    for (branch, query) in by_meaning.into_iter().chain([(Branch::Sparse, COMMON_WORD.into())]) {
        let options = SearchOptions::new().branch(branch).exact(true);
        let hits = memory.search(&query, &options.top_k(records.len() + 1)).map_err(unusable)?.hits;
        let is_right =
            |own: &Record| model.notes.get(&own.id).is_some_and(|note| is_note(own, note));
        let right = hits.iter().filter(|hit| is_right(&hit.record)).map(|hit| &hit.record.id);
        let (right, all) = (BTreeSet::from_iter(right).len(), model.notes.len());
        require(right == all && hits.len() == all, Breach::WrongSearch, || {
            format!("{branch:?} gives {} hits, with {right} of the {all} notes", hits.len())
        })?;
    }
    Ok(())
}

pub fn require_erased(tree: &Tree, model: &Model) -> Verdict {
    if model.erased.is_empty() {
        return Ok(());
    }
    let mut readable = BTreeSet::new();
    for (path, bytes) in tree {
        let markers = BTreeSet::from_iter(markers_in(bytes.as_deref().unwrap_or_default()));
        let count = markers.intersection(&model.erased).count();
        require(count == 0, Breach::ErasedTextRemains, || format!("{count} texts in {path:?}"))?;
        readable.extend(markers);
    }
    let sees_texts = model.notes.values().any(|note| readable.contains(&note.marker()));
    assert!(sees_texts, "texts are no longer stored plainly, so looking for them proves nothing");
    Ok(())
}
