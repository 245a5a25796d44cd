//! The `balanced` ranking: a record's own match and its support, times its factors.

use super::joined::Joined;
use super::matching::Matching;
use super::priors::Priors;
use super::support::{MAX_NEWCOMERS, Support};
use super::{Findings, Ranked, Signal, best_first, updates};
use crate::text::{DAY_MS, dates_in, short_term};
use crate::{Explanation, SearchOptions};

const NAMED_SPEAKER_FACTOR: f64 = 1.5;
const NAMED_DATE_FACTOR: f64 = 2.0;
/// The user's time zone is unknown...
const MS_BEFORE_DATE: i64 = DAY_MS;
/// ...and people tell of a thing in the days after it.
const MS_AFTER_DATE: i64 = 3 * DAY_MS;

/// The best `count` of both lists and of the turns around their best, best first.
pub(super) fn rank(findings: &Findings, options: &SearchOptions, count: usize) -> Vec<Ranked> {
    let (scope, ranking) = (findings.scope, &options.ranking);
    let mut joined = Joined::new(findings.lists, MAX_NEWCOMERS);
    joined.entries.iter().for_each(|entry| scope.prefetch_signals_at(entry.position));
    let matching = Matching::new(findings, options);
    let matches = Vec::from_iter(joined.entries.iter().map(|&e| matching.of(e).iter().sum()));
    let support = Support::gather(&mut joined, &matches, scope, ranking);

    let entries = &joined.entries;
    let load = |position| (scope.signals_at(position), scope.turn_at(position));
    let facts = Vec::from_iter(entries.iter().map(|entry| load(entry.position)));
    let priors = Priors::new(ranking, findings.now_ms);
    let named = Named::new(findings, options);
    let explain = |index: usize| {
        let (signals, turn) = facts[index];
        let own = Explanation::of_match(matching.of(entries[index]));
        let [neighbours, session] = support.of(index, own.relevance(), turn);
        Explanation {
            neighbours,
            session,
            speaker_factor: named.speaker_factor(turn.speaker),
            date_factor: named.date_factor(signals.timestamp_ms()),
            recency_factor: priors.recency(signals),
            importance_factor: priors.importance(signals),
            ..own
        }
    };
    let key = |index| (priors.sort_key(&explain(index), facts[index].0), entries[index].position);
    let best = best_first((0..entries.len()).map(key), count.max(updates::REACH));
    let mut ranked = Vec::from_iter(best.map(|index| {
        let (position, explanation) = (entries[index].position, explain(index));
        Ranked { position, score: explanation.score(), explanation, places: joined.places(index) }
    }));
    if ranking.uses(Signal::Updates) {
        updates::put_newest_first(&mut ranked, findings);
    }
    ranked.truncate(count);
    ranked
}

/// The speakers and the dates that a query may name.
struct Named {
    /// Each of its terms, as [`Turn::speaker`](crate::segment::Turn::speaker) would have it; sorted.
    speakers: Vec<u32>,
    periods: Vec<std::ops::Range<i64>>,
}

impl Named {
    fn new(findings: &Findings, options: &SearchOptions) -> Self {
        let uses = |signal| options.ranking.uses(signal);
        let keywords = findings.keywords.filter(|_| uses(Signal::Speaker));
        let terms = keywords.iter().flat_map(|keywords| &keywords.terms.counts);
        let mut periods =
            dates_in(if uses(Signal::Date) { findings.text } else { "" }, findings.now_ms);
        for period in &mut periods {
            *period = period.start - MS_BEFORE_DATE..period.end + MS_AFTER_DATE;
        }
        Self { speakers: terms.map(|&(term, _)| short_term(term)).collect(), periods }
    }

    #[inline(always)]
    fn speaker_factor(&self, speaker: u32) -> f64 {
        let is_named = speaker != 0 && self.speakers.binary_search(&speaker).is_ok();
        if is_named { NAMED_SPEAKER_FACTOR } else { 1.0 }
    }

    #[inline(always)]
    fn date_factor(&self, time: Option<i64>) -> f64 {
        let is_named = self.periods.iter().any(|period| time.is_some_and(|t| period.contains(&t)));
        if is_named { NAMED_DATE_FACTOR } else { 1.0 }
    }
}
