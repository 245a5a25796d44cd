//! The `balanced` ranking: a record's own match and its support, times its factors.

use super::explanation::Explanation;
use super::facts::{Facts, Findings};
use super::joined::{Joined, Ranked};
use super::matching::Matching;
use super::priors::Priors;
use super::support::{MAX_NEWCOMERS, Support};
use super::updates;
use crate::options::{Ranking, Signal};
use crate::text::{DAY_MS, dates_in, short_term};

const NAMED_SPEAKER_FACTOR: f64 = 1.5;
const NAMED_DATE_FACTOR: f64 = 2.0;
/// A named period starts this much earlier, as the user's time zone is unknown.
const MS_BEFORE_DATE: i64 = DAY_MS;
/// A named period ends this much later, as people tell of a thing in the days after it.
const MS_AFTER_DATE: i64 = 3 * DAY_MS;

/// The best `count` of both lists and of the turns around their best, best first.
pub(super) fn rank(
    findings: &Findings<impl Facts>,
    ranking: &Ranking,
    count: usize,
) -> Vec<Ranked> {
    let facts = &findings.facts;
    let mut joined = Joined::new(&findings.lists, MAX_NEWCOMERS);
    joined.entries.iter().for_each(|entry| facts.prefetch_features(entry.position));
    let matching = Matching::new(findings, ranking);
    let matches = Vec::from_iter(joined.entries.iter().map(|&e| matching.of(e).iter().sum()));
    let support = Support::gather(&mut joined, &matches, facts, ranking);

    let entries = &joined.entries;
    let load = |position| (facts.time_and_importance(position), facts.turn(position));
    let features = Vec::from_iter(entries.iter().map(|entry| load(entry.position)));
    let priors = Priors::new(ranking, findings.now_ms);
    let mentions = Mentions::new(findings, ranking);
    let explain = |index: usize| {
        let (record, turn) = features[index];
        let own = Explanation::of_match(matching.of(entries[index]));
        let [neighbours, session] = support.of(index, own.relevance(), turn);
        Explanation {
            neighbours,
            session,
            speaker_factor: mentions.speaker_factor(turn.speaker),
            date_factor: mentions.date_factor(record.timestamp_ms()),
            recency_factor: priors.recency(record),
            importance_factor: priors.importance(record),
            ..own
        }
    };
    let key = |index| priors.sort_key(&explain(index), features[index].0);
    let mut ranked = joined.best(count.max(updates::COMPARED), key, explain);
    if ranking.uses(Signal::Updates) {
        updates::put_newest_first(&mut ranked, findings);
    }
    ranked.truncate(count);
    ranked
}

/// The speakers and the dates that a query may name.
struct Mentions {
    /// Each of the query's terms, as [`Turn::speaker`](crate::features::Turn::speaker) would have
    /// it; sorted.
    speakers: Vec<u32>,
    periods: Vec<std::ops::Range<i64>>,
}

impl Mentions {
    fn new(findings: &Findings<impl Facts>, ranking: &Ranking) -> Self {
        let keywords = findings.keywords.as_ref().filter(|_| ranking.uses(Signal::Speaker));
        let terms = keywords.iter().flat_map(|keywords| &keywords.all_terms.counts);
        let text = if ranking.uses(Signal::Date) { findings.text } else { "" };
        let mut periods = dates_in(text, findings.now_ms);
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
