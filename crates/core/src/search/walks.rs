//! Shares one query's effort among the segments' graphs.
//!
//! A small segment usually holds few of the nearest records, so it gets a short walk. If all that
//! this finds is among the best, as when the query is about recent work, it gets a full one.

use super::scope::Part;
use crate::dense::{DenseIndex, Estimate, ScaledVector};
use crate::parallel::ThreadPool;

/// A short walk allows for this many standard deviations above a segment's expected share.
const DEVIATIONS: f64 = 3.0;
/// The least ef of a short walk. A narrower beam would lose its way too often.
const LEAST_EF: usize = 24;

/// For each graph, estimates that together cover the `k` nearest; `None` where a scan must do.
/// They depend on neither the threads nor the order of the walks.
pub(super) fn walk_all(
    graphs: &[(&Part, &DenseIndex)],
    query: ScaledVector,
    (k, ef): (usize, usize),
    pool: &ThreadPool,
) -> Vec<Option<Vec<Estimate>>> {
    let walk = |item: usize, (k, ef)| graphs[item].1.walk(query, &graphs[item].0.selection, k, ef);
    if graphs.len() == 1 {
        return vec![walk(0, (k, ef))];
    }
    let rows: usize = graphs.iter().map(|(part, _)| part.selection.count).sum();
    let effort = |item: usize| {
        let share = graphs[item].0.selection.count as f64 / rows as f64;
        (quota(k, share), quota(ef, share).max(ef.min(LEAST_EF)))
    };
    let mut found = pool.map(graphs.len(), |item| walk(item, effort(item)));

    let mut all = Vec::from_iter(found.iter().flatten().flatten().copied());
    let kth = (all.len() >= k).then(|| *all.select_nth_unstable(k - 1).1);
    let may_hold_more = |&item: &usize| {
        let best = found[item].iter().flatten().filter(|&&own| kth.is_none_or(|kth| own <= kth));
        effort(item) != (k, ef) && best.count() >= effort(item).0
    };
    let again = Vec::from_iter((0..graphs.len()).filter(may_hold_more));
    let full = pool.map(again.len(), |index| walk(again[index], (k, ef)));
    again.into_iter().zip(full).for_each(|(item, estimates)| found[item] = estimates);
    found
}

/// How many of the `nearest` a segment with this share of the records seldom reaches.
fn quota(nearest: usize, share: f64) -> usize {
    let expected = nearest as f64 * share;
    match share < 0.5 {
        true => nearest.min(2 + (expected + DEVIATIONS * expected.sqrt()) as usize),
        false => nearest,
    }
}
