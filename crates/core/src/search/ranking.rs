//! Fuses the two branches' candidates and weighs them by recency and importance.

use std::f64::consts::LN_2;
use std::time::Duration;

use super::hit::BranchHit;
use crate::Result;
use crate::error::require;
use crate::segment::Signals;
use crate::top_k::Candidate;

/// Below this a score loses precision, so records are ordered by its logarithm instead.
const SMALLEST_PLAIN_SCORE: f64 = 1e-290;

/// How a hybrid search orders its candidates.
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct Ranking {
    rrf_k: f64,
    half_life: Duration,
    recency_weight: f64,
}

impl Ranking {
    /// `RRF * (1 - w + w * decay) * (1 + 0.5 * importance)`.
    ///
    /// `RRF` adds `1 / (k + rank)` over the branches that found the record, and `decay` halves with
    /// every half-life of age. A record from the future has age 0, and an undated one counts as
    /// one half-life old.
    pub fn classic() -> Self {
        Self { rrf_k: 60.0, half_life: Duration::from_secs(30 * 86_400), recency_weight: 0.3 }
    }

    /// The k of reciprocal rank fusion; 60 unless set.
    pub fn rrf_k(self, rrf_k: f64) -> Self {
        Self { rrf_k, ..self }
    }

    /// The age at which `decay` is a half; 30 days unless set.
    pub fn half_life(self, half_life: Duration) -> Self {
        Self { half_life, ..self }
    }

    /// The w of the formula, from 0 (age is ignored) to 1 (plain decay); 0.3 unless set.
    pub fn recency_weight(self, recency_weight: f64) -> Self {
        Self { recency_weight, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let weight = self.recency_weight;
        require((0.0..=1e9).contains(&self.rrf_k), "the RRF k", self.rrf_k, "from 0 to 1e9")?;
        require(!self.half_life.is_zero(), "the half-life", 0, "above 0")?;
        require((0.0..=1.0).contains(&weight), "the recency weight", weight, "from 0 to 1")
    }

    /// The best `top_k` of both lists, best first.
    pub(super) fn fuse(
        &self,
        branches: [&[Candidate]; 2],
        signals_of: impl Fn(u32) -> Signals,
        now_ms: i64,
        top_k: usize,
    ) -> Vec<Ranked> {
        let joined = join(branches);
        // A loop of nothing but loads keeps many cache misses in flight.
        let signals: Vec<Signals> = joined.iter().map(|entry| signals_of(entry.position)).collect();
        let per_ms = 1e-3 / self.half_life.as_secs_f64();
        let weigh = |index: usize| {
            let (ranks, signals) = (joined[index].ranks, signals[index]);
            let share =
                |rank: u16| if rank > 0 { 1.0 / (self.rrf_k + f64::from(rank)) } else { 0.0 };
            let age = signals.timestamp_ms().map(|time| now_ms.saturating_sub(time).max(0));
            let half_lives = age.map_or(1.0, |age| age as f64 * per_ms);
            let weight = self.recency_weight;
            let factors = Factors {
                relevance: share(ranks[0]) + share(ranks[1]),
                recency: 1.0 - weight + weight * (-half_lives).exp2(),
                importance: 1.0 + 0.5 * f64::from(signals.importance),
            };
            (factors, half_lives)
        };
        let order_of = |index: usize| {
            let (factors, half_lives) = weigh(index);
            let key = match factors.score() {
                score if score >= SMALLEST_PLAIN_SCORE => score,
                // Only plain decay gets this small. The logarithm is negative, so it sorts last.
                _ => (factors.relevance * factors.importance).ln() - LN_2 * half_lives,
            };
            (key, joined[index].position, index as u32)
        };
        let mut order: Vec<(f64, u32, u32)> = (0..joined.len()).map(order_of).collect();
        let best_first =
            |a: &(f64, u32, u32), b: &(f64, u32, u32)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if order.len() > top_k {
            order.select_nth_unstable_by(top_k, best_first);
            order.truncate(top_k);
        }
        order.sort_unstable_by(best_first);
        let explain = |(_, position, index): (f64, u32, u32)| {
            let ranks = joined[index as usize].ranks.map(usize::from);
            let place = |branch: usize| {
                let candidate = branches[branch].get(ranks[branch].checked_sub(1)?)?;
                Some(BranchHit { rank: ranks[branch], score: candidate.score() })
            };
            Ranked { position, factors: weigh(index as usize).0, places: [place(0), place(1)] }
        };
        order.into_iter().map(explain).collect()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Factors {
    pub relevance: f64,
    pub recency: f64,
    pub importance: f64,
}

impl Factors {
    pub fn score(self) -> f64 {
        self.relevance * self.recency * self.importance
    }
}

pub(super) struct Ranked {
    pub position: u32,
    pub factors: Factors,
    /// In the sparse branch and in the dense one.
    pub places: [Option<BranchHit>; 2],
}

/// One branch's best `top_k`, as it scored them.
pub(super) fn unfused(branch: usize, candidates: &[Candidate], top_k: usize) -> Vec<Ranked> {
    let ranked = candidates.iter().zip(1..).take(top_k).map(|(candidate, rank)| {
        let mut places = [None; 2];
        places[branch] = Some(BranchHit { rank, score: candidate.score() });
        let factors =
            Factors { relevance: candidate.score().into(), recency: 1.0, importance: 1.0 };
        Ranked { position: candidate.position(), factors, places }
    });
    ranked.collect()
}

struct Joined {
    position: u32,
    /// From 1; 0 where the branch did not find it.
    ranks: [u16; 2],
}

/// Each record of either list once, through a small open-addressed table of indexes.
fn join(branches: [&[Candidate]; 2]) -> Vec<Joined> {
    const FREE: u16 = u16::MAX;
    let mut joined = Vec::<Joined>::with_capacity(branches[0].len() + branches[1].len());
    let mut table = vec![FREE; (8 * joined.capacity()).next_power_of_two()];
    let mask = table.len() - 1;
    for (branch, candidates) in branches.into_iter().enumerate() {
        for (position, rank) in candidates.iter().map(|candidate| candidate.position()).zip(1..) {
            let mut slot = (position.wrapping_mul(0x9e37_79b1) >> 12) as usize & mask;
            while table[slot] != FREE && joined[usize::from(table[slot])].position != position {
                slot = (slot + 1) & mask;
            }
            if table[slot] == FREE {
                table[slot] = joined.len() as u16;
                joined.push(Joined { position, ranks: [0; 2] });
            }
            joined[usize::from(table[slot])].ranks[branch] = rank;
        }
    }
    joined
}
