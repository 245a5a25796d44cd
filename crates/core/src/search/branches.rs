//! Each branch over the whole scope. `pool` supplies the data level of parallelism.

use super::scope::{Part, Piece, Scope};
use super::walks::walk_all;
use crate::dense::{Scaled, rescore};
use crate::parallel::best_of;
use crate::sparse::Scorer;
use crate::store::State;
use crate::text::TermCounts;
use crate::top_k::{Candidate, TopK};
use crate::{SearchOptions, ThreadPool};

/// A query's words.
pub(super) struct Keywords {
    pub terms: TermCounts,
    pub scorer: Scorer,
}

impl Keywords {
    pub fn new(state: &State, text: &str, options: &SearchOptions) -> Self {
        let terms = state.config.analyzer.count_terms(text);
        let (bm25, totals) = (options.bm25_in_force(), (state.live_count(), state.live_length()));
        let scorer = Scorer::new(&terms, bm25, totals, |term| state.live_records_with(term));
        Self { terms, scorer }
    }
}

pub(super) fn sparse(
    scope: &Scope,
    scorer: &Scorer,
    options: &SearchOptions,
    pool: &ThreadPool,
) -> Vec<Candidate> {
    let config = &*scope.state.config;
    if scorer.terms.is_empty() {
        return Vec::new();
    }
    let mut best = TopK::new(options.list_length());
    let largest = scope.parts.iter().max_by_key(|part| part.selection.count);
    let reached =
        |part: &Part| part.segment.sparse.score_reached_by(best.k(), scorer, &part.selection);
    if let Some(score) = largest.and_then(reached) {
        // The last position loses every tie, so the rows that reach just this score still enter.
        best.raise_floor(Candidate::new(score, u32::MAX));
    }
    let pieces = scope.pieces(&Vec::from_iter(&scope.parts), pool);
    let best = best_of(pool, &pieces, best, |piece, next_window, best| match piece {
        Piece::Part(Part { segment, selection }) => {
            segment.sparse.search(scorer, config.kernel, selection, next_window, best);
        }
        Piece::Staging => {
            for &(position, staged) in &scope.staged {
                if let Some(score) = staged.keyword_score(scorer) {
                    best.push(Candidate::new(score, position));
                }
            }
        }
    });
    best.into_sorted()
}

/// Walks the graphs, rescores all their finds together, and then scans what had no walk. Scans
/// are exact, so the order of work cannot change the answer.
pub(super) fn dense(
    scope: &Scope,
    query: Scaled,
    options: &SearchOptions,
    pool: &ThreadPool,
) -> Vec<Candidate> {
    let config = &*scope.state.config;
    let (k, ef) = (options.list_length(), options.ef.unwrap_or(config.ef));

    let indexed = scope.parts.iter().filter_map(|part| Some((part, part.segment.dense.as_ref()?)));
    let (walked, scanned): (Vec<_>, Vec<_>) =
        indexed.partition(|(_, index)| index.has_graph() && !options.exact);
    let mut scanned: Vec<&Part> = scanned.into_iter().map(|(part, _)| part).collect();
    let found = walk_all(&walked, query, (k, ef), pool);
    let mut estimates = Vec::new();
    for ((part, _), found) in walked.iter().zip(found) {
        match found {
            Some(found) => estimates.extend(found),
            None => scanned.push(part),
        }
    }
    let locate = |position| {
        let (part, index) =
            walked[walked.partition_point(|(part, _)| part.selection.base <= position) - 1];
        (&*index.vectors, position - part.selection.base)
    };
    let mut best = TopK::new(k);
    rescore(&mut estimates, query, (config.kernel, config.metric), locate, &mut best);

    let best =
        best_of(
            pool,
            &scope.pieces(&scanned, pool),
            best,
            |piece, next_window, best| match piece {
                Piece::Part(Part { segment, selection }) => {
                    if let Some(index) = &segment.dense {
                        index.scan(query, selection, next_window, best);
                    }
                }
                Piece::Staging => config.kernel.vectorized(
                    #[inline(always)]
                    || {
                        for &(position, staged) in &scope.staged {
                            if let Some(score) = staged.vector_score(query, config.metric) {
                                best.push(Candidate::new(score, position));
                            }
                        }
                    },
                ),
            },
        );
    best.into_sorted()
}
