//! Puts the newest of several statements of one thing first.
//!
//! Decay cannot: two statements from last year are about equally faded, and a factor strong enough
//! to part them would bury better matches. So such statements trade places among themselves.

use std::cell::OnceCell;
use std::cmp::Reverse;

use super::{Findings, Ranked};
use crate::dense::Scaled;
use crate::sparse::WeightedTerm;

/// Only this many of the best records are compared.
pub(super) const REACH: usize = 20;
/// The weaker of two rivals has at least this share of the other's own match.
const NEAR_TIE: f64 = 0.75;
/// The cosine from which two records say nearly the same.
const SAME_MEANING: f32 = 0.8;

struct Statement<'a> {
    /// Its index among the ranked.
    place: usize,
    position: u32,
    time: i64,
    own_match: f64,
    /// Its speaker and date factors. A query that names either does not ask for the newest.
    naming: [f64; 2],
    direction: Option<Scaled<'a>>,
    /// A bit for each term of the query that it has.
    terms: OnceCell<u64>,
}

pub(super) fn put_newest_first(ranked: &mut [Ranked], findings: &Findings) {
    let scope = findings.scope;
    let statement = |(place, ranked): (usize, &Ranked)| {
        let own_match = ranked.explanation.keywords + ranked.explanation.meaning;
        let time = scope.signals_at(ranked.position).timestamp_ms()?.min(findings.now_ms);
        (own_match > 0.0 && ranked.score.is_normal()).then(|| Statement {
            place,
            position: ranked.position,
            time,
            own_match,
            naming: [ranked.explanation.speaker_factor, ranked.explanation.date_factor],
            direction: scope.direction_at(ranked.position),
            terms: OnceCell::new(),
        })
    };
    let mut rest = Vec::from_iter(ranked.iter().take(REACH).enumerate().filter_map(statement));
    scope.state.config.kernel.vectorized(
        #[inline(always)]
        || {
            while !rest.is_empty() {
                let leader = rest.remove(0);
                let rivals = rest.extract_if(.., |other| are_rivals(&leader, other, findings));
                let mut group = Vec::from_iter(rivals.map(|rival| (rival.place, rival.time)));
                if !group.is_empty() {
                    group.insert(0, (leader.place, leader.time));
                    trade_scores(&mut group, ranked);
                }
            }
        },
    );
}

/// Rivals match about equally well and by the same words, and say nearly the same. Without vectors
/// to tell the last, they must have all that the store knows of the query's words.
#[inline(always)]
fn are_rivals(a: &Statement, b: &Statement, findings: &Findings) -> bool {
    let known = findings.keywords.map_or(&[][..], |keywords| &keywords.scorer.terms);
    let known = &known[..known.len().min(u64::BITS as usize)];
    let terms = |of: &Statement| {
        let has = |(bit, term): (usize, &WeightedTerm)| {
            u64::from(findings.scope.has_term_at(of.position, term.term)) << bit
        };
        *of.terms.get_or_init(|| known.iter().enumerate().map(has).sum())
    };
    let has_all = |of| !known.is_empty() && terms(of).count_ones() as usize == known.len();
    a.own_match.min(b.own_match) >= NEAR_TIE * a.own_match.max(b.own_match)
        && a.naming == b.naming
        && match a.direction.zip(b.direction) {
            Some((x, y)) => x.cosine(y) >= SAME_MEANING && terms(a) == terms(b),
            None => has_all(a) && has_all(b),
        }
}

/// Gives the group's places and scores to its members by their times. `group` is in place order.
fn trade_scores(group: &mut [(usize, i64)], ranked: &mut [Ranked]) {
    let seats = Vec::from_iter(group.iter().map(|&(place, _)| (place, ranked[place].score)));
    group.sort_by_key(|&(_, time)| Reverse(time));
    let members = Vec::from_iter(group.iter().map(|&(place, _)| ranked[place]));
    for ((place, score), mut member) in seats.into_iter().zip(members) {
        member.explanation.update_factor = score / member.score;
        ranked[place] = Ranked { score, ..member };
    }
}
