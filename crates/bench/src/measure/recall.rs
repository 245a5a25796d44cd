//! The dense branch's recall@10 against exact search.

use anyhow::Result;
use memlane_core::{Branch, MemoryStore, Query, SearchOptions};

use crate::terminal::progress;

const K: usize = 10;

/// The queries that have a vector, and the exact scores of their nearest records.
pub struct ExactNeighbours {
    queries: Vec<Query>,
    scores: Vec<Vec<f64>>,
}

fn scores(
    store: &MemoryStore,
    queries: &[Query],
    options: &SearchOptions,
) -> Result<Vec<Vec<f64>>> {
    let results = store.search_batch(queries, &options.clone().branch(Branch::Dense).top_k(K))?;
    Ok(results.iter().map(|result| result.hits.iter().map(|hit| hit.score).collect()).collect())
}

impl ExactNeighbours {
    pub fn new(store: &MemoryStore, queries: &[Query]) -> Result<Self> {
        let queries: Vec<Query> =
            queries.iter().filter(|q| q.embedding.is_some()).cloned().collect();
        let bar = progress::bar("finding exact neighbours", queries.len());
        let (exact, mut all) = (SearchOptions::new().exact(true).candidates(K), Vec::new());
        for queries in queries.chunks(128) {
            all.extend(scores(store, queries, &exact)?);
            bar.set_position(all.len() as u64);
        }
        Ok(Self { queries, scores: all })
    }

    /// The recall of `store`, which must hold the same records; `None` if no query has a neighbour.
    pub fn recall(&self, store: &MemoryStore, options: &SearchOptions) -> Result<Option<f64>> {
        Ok(share_found(&scores(store, &self.queries, options)?, &self.scores))
    }
}

/// A hit counts if it scores as well as the last exact one, so ties count.
fn share_found(found: &[Vec<f64>], exact: &[Vec<f64>]) -> Option<f64> {
    let good = |(found, exact): (&Vec<f64>, &Vec<f64>)| {
        found.iter().filter(|&score| exact.last().is_some_and(|last| score >= last)).count()
    };
    let wanted: usize = exact.iter().map(Vec::len).sum();
    (wanted > 0).then(|| found.iter().zip(exact).map(good).sum::<usize>() as f64 / wanted as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ties_count_and_worse_or_missing_hits_do_not() {
        let exact = [vec![0.9, 0.5], vec![0.9, 0.5], vec![0.7]];
        assert_eq!(share_found(&[vec![0.5, 0.5], vec![0.9, 0.4], vec![]], &exact), Some(0.6));
        assert_eq!(share_found(&[vec![]], &[vec![]]), None);
    }
}
