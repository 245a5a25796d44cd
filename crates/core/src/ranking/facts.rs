//! What ranking starts from: the branches' findings, and the facts about those records.

use std::ops::Range;

use super::hit::StageTimings;
use crate::dense::{RoundedVector, ScaledVector, VectorSum};
use crate::features::{Direction, Fingerprint, TimeAndImportance, Turn};
use crate::ids::Position;
use crate::kernel::Kernel;
use crate::metric::Metric;
use crate::record::Record;
use crate::sparse::Keywords;
use crate::text::{Term, TermCounts};
use crate::time::When;
use crate::top_k::Candidate;

/// Facts that cost a database another query.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The vectors and their chunks.
    Vectors,
    /// The whole record, and so its text and terms.
    Record,
    /// The two turns before, and the two after.
    Neighbours,
    /// The records with the same fingerprint.
    Copies,
}

/// The facts about one query's candidates, and about the turns around them. Each back end
/// implements it over its own way of keeping records.
///
/// Ranking asks only about positions that a branch found, or that [`Self::copies`] or
/// [`Self::adjacent_turn`] gave, and about the last only [`Self::admits`] and `adjacent_turn` until
/// they are admitted.
pub trait Facts {
    /// Whether the record passes the query's filter.
    fn admits(&self, position: Position) -> bool;

    /// The record's time and importance.
    fn time_and_importance(&self, position: Position) -> TimeAndImportance;

    /// The record's session, speaker and length.
    fn turn(&self, position: Position) -> Turn;

    /// The nearest live record of the same `session` in a direction, be it admitted or not.
    fn adjacent_turn(&self, from: Position, session: u64, direction: Direction)
    -> Option<Position>;

    /// How often the record's text has one of the query's terms.
    fn frequency(&self, position: Position, term: Term) -> u16;

    /// Whether the record's text has one of the query's terms.
    fn has_term(&self, position: Position, term: Term) -> bool {
        self.frequency(position, term) > 0
    }

    /// The record's text.
    fn text(&self, position: Position) -> &str;

    /// The fingerprint of the record's text and agent.
    fn fingerprint(&self, position: Position) -> Fingerprint {
        Fingerprint::of(self.text(position), self.record(position).agent_id.as_deref())
    }

    /// The admitted records that have this one's fingerprint, itself among them. Only a search that
    /// collapses copies asks.
    fn copies(&self, position: Position) -> impl Iterator<Item = Position>;

    /// The sum of the vectors of all the store's live records, be they admitted or not.
    fn vector_sum(&self) -> VectorSum;

    /// All terms of the record's text.
    fn terms(&self, position: Position) -> TermCounts;

    /// The record's vectors, in the order of its chunks.
    fn vectors(&self, position: Position) -> impl Iterator<Item = ScaledVector<'_>>;

    /// The bytes of the record's text that each vector stands for; empty if that is not known.
    fn chunks(&self, position: Position) -> Vec<Range<usize>>;

    /// The record's id.
    fn id(&self, position: Position) -> &str;

    /// The record, without its vectors and chunks.
    fn record(&self, position: Position) -> Record;

    /// Says that these records' `need` will be read, so that a database can be asked once for all.
    fn announce(&self, _need: Need, _positions: impl Iterator<Item = Position>) {}

    /// Hints that the record's turn will be read soon.
    fn prefetch_turn(&self, _position: Position) {}

    /// Hints that these records' vectors will be read next.
    fn prefetch_vectors(&self, _positions: impl Iterator<Item = Position>) {}

    /// Hints that these records, or only their ids, will be read next.
    fn prefetch_records(&self, _positions: impl Iterator<Item = Position>, _ids_only: bool) {}
}

/// What the two branches found for a query, with the facts about those records.
pub struct Findings<'a, F> {
    /// The source of all that ranking reads about a record.
    pub facts: F,
    /// The metric by which the vectors were compared.
    pub metric: Metric,
    /// The instruction set for comparing the candidates' vectors with each other.
    pub kernel: Kernel,
    /// The query's text; empty if the sparse branch did not run.
    pub text: &'a str,
    /// The query's weighted words, if the sparse branch ran.
    pub keywords: Option<Keywords>,
    /// The query's vector, if the dense branch ran.
    pub vector: Option<RoundedVector>,
    /// The sparse branch's candidates and the dense one's, best first. If the search collapses
    /// copies, neither list has a text twice.
    pub lists: [Vec<Candidate>; 2],
    /// The number of candidates that each branch was asked for, at most
    /// [`limits::MAX_TOP_K`](crate::limits::MAX_TOP_K).
    pub list_length: usize,
    /// What the query says about time; nothing, unless the search is ranked by `balanced`.
    pub when: When,
    /// The records that the query asks for by their time, newest first: those of its period if it
    /// [names only that](When::is_only_time), or the newest matches if it asks for the latest.
    pub newest: Vec<Position>,
    /// The time from which ages are counted.
    pub now_ms: i64,
    /// The time that the search has taken so far.
    pub timings: StageTimings,
}

impl<F: Facts> Findings<'_, F> {
    /// The record's vector, scaled for the cosine, if it has exactly one.
    pub(super) fn unit_vector(&self, position: Position) -> Option<ScaledVector<'_>> {
        let mut vectors = self.facts.vectors(position);
        let only = vectors.next().filter(|_| vectors.next().is_none())?;
        Some(only.at_unit_length(self.metric))
    }

    #[inline(always)]
    pub(super) fn unit_query(&self) -> Option<ScaledVector<'_>> {
        Some(self.vector.as_ref()?.scaled().at_unit_length(self.metric))
    }

    /// The cosine of the query's vector with each of the record's.
    pub(super) fn cosines(&self, position: Position) -> impl Iterator<Item = f32> {
        self.unit_query().into_iter().flat_map(move |query| {
            let vectors = self.facts.vectors(position);
            vectors.map(move |vector| query.cosine(vector.at_unit_length(self.metric)))
        })
    }

    /// The record's chunk that is nearest to the query's vector; of equals, the first.
    pub(super) fn nearest_chunk(&self, position: Position) -> Option<Range<usize>> {
        let query = self.vector.as_ref()?.scaled();
        let scores = self.facts.vectors(position).map(|vector| query.score(vector, self.metric));
        let scored = self.facts.chunks(position).into_iter().zip(scores);
        scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).map(|best| best.0)
    }
}
