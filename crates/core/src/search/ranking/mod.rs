//! Orders the two branches' candidates.

mod balanced;
mod classic;
mod diversity;
mod joined;
mod matching;
mod priors;
mod settings;
mod support;
mod updates;

use settings::Formula;
pub use settings::{Ranking, Signal};

use super::branches::Keywords;
use super::scope::Scope;
use super::{Branch, BranchHit, Explanation};
use crate::SearchOptions;
use crate::top_k::Candidate;

/// What the branches found for a query.
pub(super) struct Findings<'a> {
    pub scope: &'a Scope<'a>,
    pub text: &'a str,
    pub keywords: Option<&'a Keywords>,
    /// The sparse branch's candidates and the dense one's, best first.
    pub lists: [&'a [Candidate]; 2],
    pub list_length: usize,
    pub now_ms: i64,
}

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub position: u32,
    pub score: f64,
    pub explanation: Explanation,
    /// In the sparse branch and in the dense one.
    pub places: [Option<BranchHit>; 2],
}

/// The hits, best first.
pub(super) fn rank(findings: &Findings, options: &SearchOptions) -> Vec<Ranked> {
    let fuse = |count| match options.ranking.formula {
        Formula::Classic => classic::rank(findings, &options.ranking, count),
        Formula::Balanced => balanced::rank(findings, options, count),
    };
    match options.branch {
        Branch::Sparse => unfused(0, findings.lists[0], options.top_k),
        Branch::Dense => unfused(1, findings.lists[1], options.top_k),
        Branch::Hybrid if options.diversity > 0.0 => {
            diversity::select(fuse(usize::MAX), findings.scope, options.diversity, options.top_k)
        }
        Branch::Hybrid => fuse(options.top_k),
    }
}

/// One branch's best `top_k`, as it scored them.
fn unfused(branch: usize, candidates: &[Candidate], top_k: usize) -> Vec<Ranked> {
    let ranked = candidates.iter().zip(1..).take(top_k).map(|(candidate, rank)| {
        let (mut places, mut shares) = ([None; 2], [0.0; 2]);
        places[branch] = Some(BranchHit { rank, score: candidate.score() });
        shares[branch] = candidate.score().into();
        let (position, explanation) = (candidate.position(), Explanation::of_match(shares));
        Ranked { position, score: shares[branch], explanation, places }
    });
    ranked.collect()
}

/// The indexes of the `count` greatest keys, greatest first. Each key comes with its record's
/// position, which settles ties.
fn best_first(keys: impl Iterator<Item = (f64, u32)>, count: usize) -> impl Iterator<Item = usize> {
    // Integers compare without branches, which halves the time of the selection.
    let pack = |((key, position), index): ((f64, u32), u32)| {
        let bits = key.to_bits();
        let falling = if key.is_sign_negative() { bits } else { !bits & u64::MAX >> 1 };
        u128::from(falling) << 64 | u128::from(position) << 32 | u128::from(index)
    };
    let mut order: Vec<u128> = keys.zip(0..).map(pack).collect();
    if order.len() > count {
        order.select_nth_unstable(count);
        order.truncate(count);
    }
    order.sort_unstable();
    order.into_iter().map(|packed| packed as u32 as usize)
}
