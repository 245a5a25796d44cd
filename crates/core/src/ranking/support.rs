//! What the best matches lend to the turns around them, as an answer often follows its question.

use super::facts::{Facts, Need};
use super::joined::{Joined, best_first};
use crate::features::{Direction, Turn};
use crate::options::{Ranking, Signal};

/// Only this many of the best matches lend support.
const LENDERS: usize = 30;
/// The shares of its match that a record lends to the next turn in a direction, and the one beyond.
const SHARES: [(Direction, [f64; 2]); 2] =
    [(Direction::Later, [0.35, 0.25]), (Direction::Earlier, [0.35, 0.175])];
/// The share that a question lends to the next turn, which is likely its answer.
const ANSWER_SHARE: f64 = 0.75;
/// A longer answer restates its subject, and so matches without that help.
const LONGEST_ANSWER_WORDS: f32 = 60.0;
/// How much of the way up to its session's best match a record is lifted.
const SESSION_SHARE: f64 = 0.3;
/// A turn of this many words takes all the support that it is offered.
const IDEAL_WORDS: f64 = 20.0;

/// The most records that can enter from outside the candidate lists.
pub(super) const MAX_NEWCOMERS: usize = 4 * LENDERS;

pub(super) struct Support {
    /// For each entry, the largest loan. Their sum would let a run of retries pass a better match.
    from_neighbours: Vec<f64>,
    /// Each session that has a lender with its best match, open-addressed. Session 0 is none.
    sessions: [(u64, f64); 4 * LENDERS.next_power_of_two()],
}

impl Support {
    /// Finds each entry's support, and adds to `joined` the supported turns that neither branch
    /// found. `matches` has each entry's own match.
    pub fn gather(
        joined: &mut Joined,
        matches: &[f64],
        facts: &impl Facts,
        ranking: &Ranking,
    ) -> Self {
        let from_neighbours = vec![0.0; matches.len() + MAX_NEWCOMERS];
        let mut support = Self { from_neighbours, sessions: [(0, 0.0); _] };
        let keys = matches.iter().zip(&joined.entries).map(|(&own, entry)| (own, entry.position));
        let lenders = Vec::from_iter(best_first(keys, LENDERS).map(|index| {
            let position = joined.entries[index].position;
            (position, facts.turn(position), matches[index])
        }));
        if ranking.uses(Signal::Neighbours) {
            facts.announce(Need::Neighbours, lenders.iter().map(|lender| lender.0));
        }
        for (position, lender, own) in lenders {
            let session = lender.session;
            if session == 0 || own == 0.0 {
                continue;
            }
            if ranking.uses(Signal::Session) {
                let slot = &mut support.sessions[support.slot_of(session)];
                *slot = (session, slot.1.max(own));
            }
            let asks = ranking.uses(Signal::Questions) && lender.asks();
            for (direction, shares) in SHARES.iter().filter(|_| ranking.uses(Signal::Neighbours)) {
                let mut turn = position;
                // A turn that the filter leaves out still keeps the others at their distance.
                for (distance, &share) in shares.iter().enumerate() {
                    let Some(next) = facts.adjacent_turn(turn, session, *direction) else { break };
                    turn = next;
                    let words = if facts.admits(turn) { facts.turn(turn).words() } else { 0.0 };
                    if words > 0.0 {
                        let follows = matches!((direction, distance), (Direction::Later, 0));
                        let is_answer = asks && follows && words <= LONGEST_ANSWER_WORDS;
                        let share = if is_answer { ANSWER_SHARE } else { share };
                        let loan = &mut support.from_neighbours[joined.enter(turn)];
                        *loan = loan.max(share * own);
                    }
                }
            }
        }
        support
    }

    #[inline(always)]
    fn slot_of(&self, session: u64) -> usize {
        let mut slot = session as usize % self.sessions.len();
        while self.sessions[slot].0 != session && self.sessions[slot].0 != 0 {
            slot = (slot + 1) % self.sessions.len();
        }
        slot
    }

    /// What an entry takes from its neighbours and from its session. A very short turn has little
    /// to tell, and a long one needs no context.
    #[inline(always)]
    pub fn of(&self, index: usize, own_match: f64, turn: Turn) -> [f64; 2] {
        let words = f64::from(turn.words());
        let uptake = 4.0 * words * IDEAL_WORDS / (words + IDEAL_WORDS).powi(2);
        let best_of_session = self.sessions[self.slot_of(turn.session)].1;
        let from_session = SESSION_SHARE * (best_of_session - own_match).max(0.0);
        [uptake * self.from_neighbours[index], uptake * from_session]
    }
}
