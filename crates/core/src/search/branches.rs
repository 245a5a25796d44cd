//! Runs each branch over the whole scope. `pool` supplies the data level of parallelism.

use super::levels::RECORDS_WORTH_SPLITTING;
use super::scope::{Part, Piece, Scope};
use super::walks::walk_all;
use crate::arrays::WINDOW;
use crate::dense::{ScaledVector, rescore};
use crate::ids::Position;
use crate::options::SearchOptions;
use crate::parallel::{ThreadPool, best_of};
use crate::sparse::Keywords;
use crate::top_k::{Candidate, TopK};

pub(super) fn sparse(
    scope: &Scope,
    keywords: &Keywords,
    k: usize,
    pool: &ThreadPool,
) -> Vec<Candidate> {
    let config = &*scope.state.config;
    if keywords.terms.is_empty() {
        return Vec::new();
    }
    let mut best = TopK::new(k);
    let largest = scope.parts.iter().max_by_key(|part| part.selection.count);
    let reached =
        |part: &Part| part.segment.sparse.score_reached_by(best.k(), keywords, &part.selection);
    if let Some(score) = largest.and_then(reached) {
        best.raise_floor(Candidate::last_with(score));
    }
    let pieces = scope.pieces(&Vec::from_iter(&scope.parts), RECORDS_WORTH_SPLITTING / 2, pool);
    let best = best_of(pool, &pieces, best, |piece, next_window, best| match piece {
        Piece::Part(Part { segment, selection }) => {
            segment.sparse.search(keywords, config.kernel, selection, next_window, best);
        }
        Piece::Staging => {
            for &(position, staged) in &scope.staged {
                if let Some(score) = staged.keyword_score(keywords) {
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
    query: ScaledVector,
    k: usize,
    options: &SearchOptions,
    pool: &ThreadPool,
) -> Vec<Candidate> {
    let config = &*scope.state.config;
    let ef = options.ef.unwrap_or(config.ef);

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
    let locate = |position: Position| {
        let (part, index) =
            walked[walked.partition_point(|(part, _)| part.selection.base <= position) - 1];
        (&*index.vectors, position.row_from(part.selection.base))
    };
    let mut best = TopK::new(k);
    rescore(&mut estimates, query, (config.kernel, config.metric), locate, &mut best);

    let pieces = scope.pieces(&scanned, WINDOW / 2, pool);
    let best = best_of(pool, &pieces, best, |piece, next_window, best| match piece {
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
    });
    best.into_sorted()
}
