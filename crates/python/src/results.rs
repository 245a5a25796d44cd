//! What the library returns, as the classes of `memlane._types`. Each is given its fields in order.

use std::ops::Range;

use memlane::{
    BranchHit, Check, Collection, Context, ContextItem, Copied, Explanation, Exported, Hit,
    ImportReport, NearMiss, Record, Remembered, SearchResult, Session, Stats,
};
use numpy::PyArray2;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use crate::values::{json_to_python, object_to_python, time_to_python};

type Made<'py> = PyResult<Bound<'py, PyAny>>;

/// A value of the library's that has a Python form.
pub trait ToPython {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py>;
}

fn types(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static TYPES: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(TYPES.get_or_try_init(py, || py.import("memlane._types").map(Bound::unbind))?.bind(py))
}

/// Calls the class of that name with the fields that follow it.
macro_rules! make {
    ($py:ident, $class:literal, $($field:expr),+ $(,)?) => {{
        let fields = PyTuple::new($py, [$($field.into_bound_py_any($py)?),+])?;
        types($py)?.call_method1(pyo3::intern!($py, $class), fields)
    }};
}

impl<T: ToPython> ToPython for Option<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        self.as_ref().map_or_else(|| Ok(py.None().into_bound(py)), |own| own.to_python(py))
    }
}

impl<T: ToPython> ToPython for Vec<T> {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let all = self.iter().map(|own| own.to_python(py));
        all.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    }
}

/// Ranges of bytes as ranges of characters. Ascending ones take one pass over `text` for each end.
fn in_characters(text: &str, ranges: &[Range<usize>]) -> Vec<(usize, usize)> {
    let (mut byte, mut character) = (0, 0);
    let mut locate = |wanted: usize| {
        let between = text.get(wanted.min(byte)..wanted.max(byte)).unwrap_or_default();
        let steps = between.chars().count();
        character =
            if wanted < byte { character - steps.min(character) } else { character + steps };
        byte = wanted;
        character
    };
    ranges.iter().map(|range| (locate(range.start), locate(range.end))).collect()
}

/// The shortest decimal that is this `f32`, so that 0.9 comes back as 0.9.
fn widened(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

impl ToPython for Record {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let vectors = match &self.embeddings[..] {
            [] => None,
            rows => py.import("numpy").and_then(|_| Ok(Some(PyArray2::from_vec2(py, rows)?)))?,
        };
        let chunks = (!self.chunks.is_empty()).then(|| in_characters(&self.content, &self.chunks));
        make!(
            py,
            "Record",
            &self.content,
            &self.id,
            self.role.map(|role| role.as_str()),
            &self.tool,
            &self.session_id,
            &self.agent_id,
            time_to_python(py, self.timestamp_ms)?,
            widened(self.importance),
            object_to_python(py, &self.metadata)?,
            time_to_python(py, self.expires_ms)?,
            &self.supersedes,
            time_to_python(py, self.superseded_ms)?,
            vectors,
            chunks,
        )
    }
}

impl ToPython for BranchHit {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "BranchHit", self.rank, self.score)
    }
}

impl ToPython for Explanation {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(
            py,
            "Explanation",
            self.keywords,
            self.meaning,
            self.neighbours,
            self.session,
            self.time,
            self.speaker_factor,
            self.date_factor,
            self.recency_factor,
            self.importance_factor,
            self.rerank_factor,
            self.update_factor,
            self.diversity_factor,
        )
    }
}

impl ToPython for Hit {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let nearest = in_characters(&self.record.content, self.nearest_chunk.as_slice()).pop();
        make!(
            py,
            "Hit",
            self.record.to_python(py)?,
            self.score,
            self.relevance,
            self.bm25,
            self.cosine,
            self.copies,
            self.explanation.to_python(py)?,
            self.sparse.to_python(py)?,
            self.dense.to_python(py)?,
            nearest,
        )
    }
}

impl ToPython for SearchResult {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let own = self.timings;
        let [sparse, dense, fusion, total] =
            [own.sparse, own.dense, own.fusion, own.total].map(|time| time.as_secs_f64());
        let timings = make!(py, "Timings", sparse, dense, fusion, total)?;
        let respellings = self.respellings.iter().map(|own| (&own.typed, &own.searched));
        let respellings = Vec::from_iter(respellings);
        make!(py, "Hits", self.hits.to_python(py)?, self.keyword_only, respellings, timings)
    }
}

impl ToPython for ContextItem {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let record = self.record.to_python(py)?;
        make!(py, "ContextItem", record, self.is_excerpt, self.copies, self.relevance)
    }
}

impl ToPython for Context {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(
            py,
            "Context",
            &self.rendered,
            self.tokens,
            self.memories.to_python(py)?,
            self.recent.to_python(py)?,
            self.omitted_turns,
            self.keyword_only,
        )
    }
}

impl ToPython for Remembered {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "Remembered", &self.id, self.was_known, self.replaced.to_python(py)?)
    }
}

impl ToPython for Stats {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(
            py,
            "Stats",
            self.records,
            self.superseded,
            self.sessions,
            self.format,
            &self.model,
            self.dimensions,
            self.database_bytes,
            self.index_bytes,
        )
    }
}

impl ToPython for Check {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "Check", self.records, self.rebuilt_index)
    }
}

impl ToPython for Copied {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "Copied", self.collections, self.added, self.replaced, self.unchanged)
    }
}

impl ToPython for Collection {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "Collection", &self.name, self.records)
    }
}

impl ToPython for Session {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        let (first, last) = (time_to_python(py, self.first_ms)?, time_to_python(py, self.last_ms)?);
        make!(py, "Session", &self.id, self.records, first, last)
    }
}

impl ToPython for NearMiss {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "NearMiss", &self.key, json_to_python(py, &self.value)?, self.records)
    }
}

impl ToPython for Exported {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(py, "Exported", self.records, self.lost, self.may_have_lost_more)
    }
}

impl ToPython for ImportReport {
    fn to_python<'py>(&self, py: Python<'py>) -> Made<'py> {
        make!(
            py,
            "ImportReport",
            self.added,
            self.replaced,
            self.unchanged,
            self.faulty,
            self.repeated,
            self.taken_over,
            &self.new_models,
            &self.omitted,
            &self.omitted_in,
            self.removed,
            &self.secrets,
            &self.formats,
            self.first_records.to_python(py)?,
            self.files_read,
            self.files_unchanged,
            self.files_skipped,
            self.files_gone,
            &self.stopped_in,
        )
    }
}
