//! Reads what ranking and hits need of a record in scope, be it in a segment or staged.

use std::ops::Range;

use super::scope::Scope;
use crate::dense::Scaled;
use crate::dense::kernel::prefetch;
use crate::segment::{Direction, Segment, Signals, Turn};
use crate::store::Staged;
use crate::text::Term;
use crate::top_k::Candidate;
use crate::{Metric, Record};

enum Place<'a> {
    Row(&'a Segment, u32),
    Staged(&'a Staged),
}

impl<'a> Scope<'a> {
    #[inline(always)]
    fn place_of(&self, position: u32) -> Place<'a> {
        let slot = position.checked_sub(self.staging_base);
        match slot.and_then(|slot| self.state.staging.get(slot)) {
            Some(staged) => Place::Staged(staged),
            None => {
                let after = self.parts.partition_point(|part| part.selection.base <= position);
                let part = &self.parts[after - 1];
                Place::Row(part.segment, position - part.selection.base)
            }
        }
    }

    #[inline(always)]
    pub fn signals_at(&self, position: u32) -> Signals {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.signals[row as usize],
            Place::Staged(staged) => Signals::of(&staged.record),
        }
    }

    #[inline(always)]
    pub fn turn_at(&self, position: u32) -> Turn {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.turns[row as usize],
            Place::Staged(staged) => staged.turn,
        }
    }

    /// Starts loading its signals and its turn.
    #[inline(always)]
    pub fn prefetch_signals_at(&self, position: u32) {
        if let Place::Row(segment, row) = self.place_of(position) {
            prefetch(&segment.documents.signals[row as usize..][..1]);
            prefetch(&segment.turns[row as usize..][..1]);
        }
    }

    /// The positions of the session's live records from beside this one on, in scope or not.
    #[inline(always)]
    pub fn turns_from(
        &self,
        mut position: u32,
        session: u64,
        direction: Direction,
    ) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || {
            position = self.state.adjacent_turn(position, session, direction)?;
            Some(position)
        })
    }

    pub fn has_term_at(&self, position: u32, term: Term) -> bool {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.sparse.row_has(row, term),
            Place::Staged(staged) => staged.frequency(term).is_some(),
        }
    }

    /// Its vector, scaled for the cosine, if it has exactly one.
    pub fn direction_at(&self, position: u32) -> Option<Scaled<'a>> {
        let values = match self.place_of(position) {
            Place::Row(segment, row) => {
                let vectors = &segment.dense.as_ref()?.vectors;
                let &[node] = vectors.nodes_of_row.get(row) else { return None };
                if vectors.metric == Metric::Cosine {
                    return Some(vectors.get(node));
                }
                vectors.get(node).values
            }
            Place::Staged(staged) => match &staged.record.embeddings[..] {
                [only] => only,
                _ => return None,
            },
        };
        Some(Scaled::new(values, Metric::Cosine))
    }

    pub fn nearest_chunk_at(&self, position: u32, query: &[f32]) -> Option<Range<usize>> {
        let metric = self.state.config.metric;
        match self.place_of(position) {
            Place::Row(segment, row) => {
                let chunks = segment.documents.get(row).chunks();
                nearest_chunk(chunks.zip(segment.vectors_of(row)), query, metric)
            }
            Place::Staged(Staged { record, .. }) => {
                let vectors = record.embeddings.iter().map(Vec::as_slice);
                nearest_chunk(record.chunks.iter().cloned().zip(vectors), query, metric)
            }
        }
    }

    pub fn content_at(&self, position: u32) -> &'a str {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.get(row).content(),
            Place::Staged(staged) => &staged.record.content,
        }
    }

    pub fn id_at(&self, position: u32) -> &'a str {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.get(row).id_text(),
            Place::Staged(staged) => &staged.record.id,
        }
    }

    /// Starts loading its first bytes, which begin with its id.
    pub fn prefetch_record_at(&self, position: u32, bytes: usize) {
        if let Place::Row(segment, row) = self.place_of(position) {
            segment.documents.prefetch(row, bytes);
        }
    }

    /// The record, without its vectors and chunks.
    pub fn record_at(&self, position: u32) -> Record {
        match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.record(row),
            Place::Staged(Staged { record, .. }) => {
                Record { embeddings: Vec::new(), chunks: Vec::new(), ..record.clone() }
            }
        }
    }
}

fn nearest_chunk<'a>(
    chunks: impl Iterator<Item = (Range<usize>, &'a [f32])>,
    query: &[f32],
    metric: Metric,
) -> Option<Range<usize>> {
    let score = |vector| Scaled::new(query, metric).score(Scaled::new(vector, metric), metric);
    let scored =
        chunks.zip(0..).map(|((chunk, vector), n)| (Candidate::new(score(vector), n), chunk));
    scored.max_by_key(|(candidate, _)| *candidate).map(|(_, chunk)| chunk)
}
