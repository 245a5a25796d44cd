//! Recency and importance: the factors that a record has whatever is asked.

use crate::segment::Signals;
use crate::{Explanation, Ranking};

pub(super) struct Priors {
    now_ms: i64,
    half_lives_per_ms: f64,
    recency_weight: f64,
    importance_weight: f64,
}

impl Priors {
    /// Below this a score loses precision.
    const SMALLEST_PLAIN_SCORE: f64 = 1e-290;

    pub fn new(ranking: &Ranking, now_ms: i64) -> Self {
        Self {
            now_ms,
            half_lives_per_ms: 1e-3 / ranking.half_life.as_secs_f64(),
            recency_weight: ranking.recency_weight,
            importance_weight: ranking.importance_weight,
        }
    }

    #[inline(always)]
    fn half_lives(&self, signals: Signals) -> f64 {
        let age = signals.timestamp_ms().map(|time| self.now_ms.saturating_sub(time).max(0));
        age.map_or(1.0, |age| age as f64 * self.half_lives_per_ms)
    }

    #[inline(always)]
    pub fn recency(&self, signals: Signals) -> f64 {
        1.0 - self.recency_weight + self.recency_weight * (-self.half_lives(signals)).exp2()
    }

    #[inline(always)]
    pub fn importance(&self, signals: Signals) -> f64 {
        1.0 + self.importance_weight * f64::from(signals.importance)
    }

    /// What orders a record: its score, unless plain decay has made that too small to tell.
    #[inline(always)]
    pub fn sort_key(&self, explanation: &Explanation, signals: Signals) -> f64 {
        match explanation.score() {
            score if score >= Self::SMALLEST_PLAIN_SCORE => score,
            // The logarithm is negative, so it sorts last.
            _ => {
                let ageless = Explanation { recency_factor: 1.0, ..*explanation }.score();
                ageless.ln() - std::f64::consts::LN_2 * self.half_lives(signals)
            }
        }
    }
}
