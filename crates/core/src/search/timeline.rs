//! Finds the records that a query asks for by their time, which its words alone would miss.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use crate::ids::Position;
use crate::options::{SearchOptions, Signal};
use crate::query::Query;
use crate::ranking::{Facts, Need};
use crate::sparse::Keywords;
use crate::text::{Analyzer, Term};
use crate::time::{Order, Period, When};
use crate::top_k::Candidate;

/// A named period gets at least one in this many places of each branch's list.
const PERIOD_SHARE: usize = 4;
/// How many of the newest matches a question for the latest puts first.
const LATEST_MATCHES: usize = 3;
/// The share of the weight of the query's known words that a record needs to be such a match.
const MOST_WORDS: f32 = 0.5;

/// Asks for the newest records that pass a query's filter. One without a date is the oldest, and
/// one from the future is of the present. Of equal times, the one that was added last is newer.
pub struct NewestWanted<'a> {
    /// They lie in one of these periods, if there are any.
    pub periods: &'a [&'a Range<i64>],
    /// They have all these terms, of which the first is the rarest.
    pub terms: &'a [Term],
    /// The present.
    pub now_ms: i64,
    /// The most records.
    pub count: usize,
}

/// One search, as far as it is about time.
pub(super) struct Timeline<'a, F, N> {
    pub facts: &'a F,
    /// Finds what a [`NewestWanted`] asks for, newest first.
    pub newest: N,
    pub analyzer: Analyzer,
    pub options: &'a SearchOptions,
    pub now_ms: i64,
}

impl<F: Facts, N: Fn(&NewestWanted) -> Vec<Position>> Timeline<'_, F, N> {
    /// What the query says about time; and that time's newest records, if it asks for nothing else.
    pub fn read(&self, query: &Query) -> (When, Vec<Position>) {
        let text = query.text.as_deref().filter(|_| self.options.heeds(Signal::Date));
        let read = |text| When::read(text, self.now_ms, query.time_zone.as_ref());
        let when = text.map(read).unwrap_or_default();
        if !when.is_only_time {
            return (when, Vec::new());
        }
        let newest = self.newest_with(&when, &[], self.options.list_length());
        // If the time has no records, others may tell of it. Its words are then the subject.
        let when = match (when.keywords.as_deref(), when.is_bare) {
            _ if !newest.is_empty() => when,
            (Some(""), true) => When::default(),
            // "Five days ago" has no date by which another record could name it.
            (Some(""), false) => when,
            _ => When { is_only_time: false, framing_words: String::new(), ..when },
        };
        (when, newest)
    }

    /// The candidates of `branch`, which can keep to a period. Where matches from other times have
    /// crowded out those of the named periods, the best of these take the last places.
    pub fn candidates(
        &self,
        when: &When,
        branch: impl Fn(Option<&Range<i64>>) -> Vec<Candidate>,
    ) -> Vec<Candidate> {
        let (mut list, periods) = (branch(None), &when.periods);
        let length = self.options.list_length();
        if periods.is_empty() || when.is_only_time || list.len() < length {
            return list;
        }
        let is_inside = |candidate: &Candidate| {
            let time = self.facts.time_and_importance(candidate.position()).timestamp_ms();
            time.is_some_and(|time| periods.iter().any(|period| period.loosely.contains(&time)))
        };
        let inside = list.iter().filter(|own| is_inside(own)).count();
        let wanted = (length / PERIOD_SHARE).saturating_sub(inside);
        if wanted == 0 {
            return list;
        }
        let mut more = Vec::from_iter(periods.iter().flat_map(|own| branch(Some(&own.loosely))));
        more.sort_unstable_by_key(|&candidate| Reverse(candidate));
        let mut is_new = self.first_sightings();
        list.iter().for_each(|candidate| _ = is_new(candidate.position()));
        more.retain(|candidate| is_new(candidate.position()));
        more.truncate(wanted);

        let mut kept_outside = length - inside - more.len();
        list.retain(|own| {
            is_inside(own) || kept_outside.checked_sub(1).map(|rest| kept_outside = rest).is_some()
        });
        list.extend(more);
        list.sort_unstable_by_key(|&candidate| Reverse(candidate));
        list
    }

    /// Takes from the keyword candidates what words like "yesterday" have earned those that are from
    /// another time.
    pub fn discount_passing_words(
        &self,
        when: &When,
        keywords: &Keywords,
        list: &mut Vec<Candidate>,
    ) {
        if when.passing_words.is_empty() {
            return;
        }
        let passing = self.analyzer.count_terms(&when.passing_words);
        self.facts.announce(Need::Record, list.iter().map(|candidate| candidate.position()));
        list.retain_mut(|candidate| {
            let position = candidate.position();
            let time = self.facts.time_and_importance(position).timestamp_ms();
            if time.is_none_or(|time| when.periods.iter().any(|own| own.roughly.contains(&time))) {
                return true;
            }
            let length = self.facts.turn(position).words();
            let kept = keywords.terms.iter().filter(|own| passing.frequency(own.term).is_none());
            let score = kept.fold(0.0, |sum, own| {
                let frequency = self.facts.frequency(position, own.term).into();
                sum + keywords.saturation.score(own.weight, frequency, length)
            });
            *candidate = Candidate::new(score, position);
            score > 0.0
        });
        list.sort_unstable_by_key(|&candidate| Reverse(candidate));
    }

    /// A test that each record passes once, or each text if the search collapses copies.
    fn first_sightings(&self) -> impl FnMut(Position) -> bool {
        let (mut positions, mut texts) = (HashSet::new(), HashSet::new());
        move |position| match self.options.collapse_copies {
            true => texts.insert(self.facts.fingerprint(position)),
            false => positions.insert(position.0),
        }
    }

    /// If the query asks for the latest, the newest records that have all its words that the best
    /// of the keyword `candidates` has.
    pub fn latest_matches(
        &self,
        when: &When,
        keywords: Option<&Keywords>,
        candidates: &[Candidate],
    ) -> Vec<Position> {
        let (Some(Order::Latest), false, Some(keywords), Some(best)) =
            (when.order, when.is_only_time, keywords, candidates.first())
        else {
            return Vec::new();
        };
        let best = best.position();
        let own = || keywords.terms.iter().filter(|term| self.facts.has_term(best, term.term));
        let all: f32 = keywords.terms.iter().map(|term| term.weight).sum();
        match own().map(|term| term.weight).sum::<f32>() >= MOST_WORDS * all {
            true => {
                self.newest_with(when, &Vec::from_iter(own().map(|term| term.term)), LATEST_MATCHES)
            }
            false => Vec::new(),
        }
    }

    /// The newest `count` records that have all `terms`, of the named periods if there are any.
    fn newest_with(&self, when: &When, terms: &[Term], count: usize) -> Vec<Position> {
        let within = |periods: &[&Range<i64>]| {
            let mut asked = count;
            loop {
                let wanted = NewestWanted { periods, terms, now_ms: self.now_ms, count: asked };
                let mut found = (self.newest)(&wanted);
                let (has_all, mut is_new) = (found.len() < asked, self.first_sightings());
                found.retain(|&position| is_new(position));
                if has_all || found.len() >= count {
                    found.truncate(count);
                    return found;
                }
                asked *= 8;
            }
        };
        let of_periods = |range: fn(&Period) -> &Range<i64>| {
            let periods = Vec::from_iter(when.periods.iter().map(range));
            Some(within(&periods)).filter(|found| !found.is_empty())
        };
        if when.periods.is_empty() {
            return within(&[]);
        }
        of_periods(|own| &own.exactly)
            .or_else(|| of_periods(|own| &own.loosely))
            .unwrap_or_default()
    }
}
