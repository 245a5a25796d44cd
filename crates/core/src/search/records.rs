//! Reads what ranking and hits need of a record in scope, be it in a segment or staged.

use std::ops::Range;

use super::scope::Scope;
use crate::dense::kernel::{fetch, prefetch};
use crate::dense::{Rounded, Scaled};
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

    fn vectors_at(&self, position: u32) -> impl Iterator<Item = Scaled<'a>> {
        let (stored, staged) = match self.place_of(position) {
            Place::Row(segment, row) => {
                (segment.dense.as_ref().map(|d| (&*d.vectors, row)), &[][..])
            }
            Place::Staged(staged) => (None, &staged.vectors[..]),
        };
        let stored = stored.into_iter().flat_map(|(vectors, row)| {
            vectors.nodes_of_row.get(row).iter().map(|&node| vectors.get(node))
        });
        stored.chain(staged.iter().map(Rounded::scaled))
    }

    /// Its vector, scaled for the cosine, if it has exactly one.
    pub fn direction_at(&self, position: u32) -> Option<Scaled<'a>> {
        let mut vectors = self.vectors_at(position);
        let only = vectors.next().filter(|_| vectors.next().is_none())?;
        let is_unit = self.state.config.metric == Metric::Cosine;
        Some(if is_unit { only } else { Scaled::unit(only.values) })
    }

    pub fn nearest_chunk_at(&self, position: u32, query: Scaled) -> Option<Range<usize>> {
        let chunks = match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.get(row).chunks().collect(),
            Place::Staged(staged) => staged.record.chunks.clone(),
        };
        let score = |vector| query.score(vector, self.state.config.metric);
        let vectors = (0..chunks.len() as u32).zip(self.vectors_at(position));
        let best = vectors.map(|(index, vector)| Candidate::new(score(vector), index)).max()?;
        chunks.into_iter().nth(best.position() as usize)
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

    /// Brings the records' first bytes, which begin with their ids, into the cache.
    pub fn fetch_records_at(&self, positions: impl Iterator<Item = u32>, ids_only: bool) {
        let most = if ids_only { 1 } else { 512 };
        // Finding them all first keeps each loop short, and so many of its misses in flight.
        let records = Vec::from_iter(positions.map(|position| match self.place_of(position) {
            Place::Row(segment, row) => segment.documents.get(row).0,
            Place::Staged(_) => &[],
        }));
        fetch(records.iter().map(|bytes| &bytes[..bytes.len().min(most)]));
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
