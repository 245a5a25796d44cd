//! Scores one ranking against a question's labels, as trec_eval does.

use std::collections::BTreeMap;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Metrics {
    pub recall_5: f64,
    pub recall_10: f64,
    pub hit_10: f64,
    pub reciprocal_rank_10: f64,
    pub ndcg_10: f64,
    /// 1 if a relevant item ranks above all the outdated ones, for a question that has such.
    pub newer_first: Option<f64>,
}

impl Metrics {
    /// Scores a ranking. `ranked` has no repeats, and `relevant` at least one grade.
    pub fn of(ranked: &[&str], relevant: &BTreeMap<String, u32>, outdated: &[String]) -> Self {
        let grades = Vec::from_iter(ranked.iter().map(|&id| relevant.get(id).map_or(0, |g| *g)));
        let found = |depth| grades.iter().take(depth).filter(|&&grade| grade > 0).count() as f64;
        let first = grades.iter().position(|&grade| grade > 0);
        let is_outdated = |id: &&str| outdated.iter().any(|old| old == id);
        let is_ahead = first.is_some_and(|first| !ranked[..first].iter().any(is_outdated));
        let mut ideal = Vec::from_iter(relevant.values().copied());
        ideal.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            recall_5: found(5) / relevant.len() as f64,
            recall_10: found(10) / relevant.len() as f64,
            hit_10: found(10).min(1.0),
            reciprocal_rank_10: first.filter(|&at| at < 10).map_or(0.0, |at| 1.0 / (at + 1) as f64),
            ndcg_10: gain_of_top_10(&grades) / gain_of_top_10(&ideal),
            newer_first: (!outdated.is_empty()).then_some(f64::from(is_ahead)),
        }
    }
}

fn gain_of_top_10(grades: &[u32]) -> f64 {
    let discounted = |(&grade, rank): (&u32, u32)| f64::from(grade) / f64::from(rank + 1).log2();
    grades.iter().zip(1..=10).map(discounted).fold(0.0, |sum, gain| sum + gain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worked_example() {
        let ranked = Vec::from_iter("a b c d e f g h i j k".split(' '));
        let labels = |ids: &[(&str, u32)]| ids.iter().map(|&(id, g)| (id.to_owned(), g)).collect();
        let relevant = labels(&[("c", 1), ("g", 3), ("k", 1), ("z", 1)]);
        let metrics = Metrics::of(&ranked, &relevant, &["d".into()]);
        let ideal = 3.0 + 1.0 / 3f64.log2() + 0.5 + 1.0 / 5f64.log2();
        let expected = Metrics {
            recall_5: 0.25,
            recall_10: 0.5,
            hit_10: 1.0,
            reciprocal_rank_10: 1.0 / 3.0,
            ndcg_10: (0.5 + 1.0) / ideal,
            newer_first: Some(1.0),
        };
        assert_eq!(metrics, expected);

        let late = Metrics::of(&ranked, &labels(&[("k", 1)]), &["b".into()]);
        assert_eq!([late.hit_10, late.reciprocal_rank_10, late.ndcg_10], [0.0; 3]);
        assert_eq!(late.newer_first, Some(0.0));
    }
}
