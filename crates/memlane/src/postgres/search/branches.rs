//! Runs a branch under the filter, until it has enough records.
//!
//! Nothing tells beforehand how much a filter passes. So two ways take turns at a growing cost: list
//! all that passes, and score only those; or take the best of the whole collection, and keep those that
//! pass. No statement joins two tables, so each has one good plan, on one server as on shards.

use std::collections::HashSet;
use std::rc::Rc;

use memlane_core::plumbing::{
    Candidate, Condition, Facts, Keywords, NewestWanted, Position, Remote, Term, Vocabulary,
    Wanted, condition_of,
};
use memlane_core::{Filter, Record};

use super::keywords::{Bm25, Weighted};
use super::nearest::{self, LONGEST_WALK};
use super::scope::{Listed, Scope, Vectors};
use super::scored::{Among, Scored};
use super::sightings::COLUMNS;
use crate::error::Result;
use crate::postgres::client::values;
use crate::postgres::filter::sql_of;
use crate::postgres::rows::{self, Chunk};

/// Scoring this many listed records costs about as much as one more of the whole collection's best.
const LISTED_PER_ASKED: usize = 8;
const LEAST_LISTED: usize = 1_000;
const SHORT_LIST: usize = 24;

/// What a branch has found, and whether it would find no more if it were asked for more.
type Found = (Vec<Scored>, bool);

fn all_there_is(found: Vec<Scored>, asked: usize) -> Found {
    let is_all = found.len() < asked;
    (found, is_all)
}

impl Scope<'_> {
    /// The places of all records that pass `condition`, unless they are more than `most`.
    fn list(
        &self,
        condition: &Condition,
        most: usize,
        known: &mut Listed,
    ) -> Result<Option<Rc<[i64]>>> {
        if matches!(known, Listed::MoreThan(tried) if *tried < most) {
            let mut values = values![];
            let passing = format!(
                "SELECT place {} LIMIT {}",
                self.moment.source_of(condition, &mut values),
                most + 1
            );
            let places: Vec<i64> =
                self.moment.session.value(&format!("SELECT ARRAY ({passing})"), &values)?;
            *known = if places.len() > most {
                Listed::MoreThan(most)
            } else {
                Listed::All(places.into())
            };
        }
        Ok(if let Listed::All(places) = known { Some(places.clone()) } else { None })
    }

    /// Those of `found` that pass `condition`, in their order.
    fn admit(&self, found: &[Scored], condition: &Condition) -> Result<Vec<(Position, f32)>> {
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let (head, mut sightings) = (&self.moment.head, self.sightings.borrow_mut());
        let mut values = values![Vec::from_iter(found.iter().map(|own| own.place))];
        let passes = sql_of(condition, head.collection, &mut values);
        // Of a short list, ranking will read nearly every record.
        let is_short = found.len() <= SHORT_LIST;
        let whole = if is_short { rows::COLUMNS } else { "place" };
        // As a column, the filter cannot draw the planner to another index than that of the places.
        let sql = format!(
            "SELECT {whole}, {COLUMNS}, {passes} FROM {} WHERE place = ANY ($1)",
            head.table("records")
        );
        let mut passing = HashSet::new();
        for row in self.moment.session.rows(&sql, &values)? {
            if row.try_get(row.len() - 1)? {
                passing.insert(sightings.add(&row, true)?.0);
                if let Some(entry) = is_short.then(|| rows::decode(&row)).transpose()? {
                    self.records.insert(entry.place, Record::from(entry).into());
                }
            }
        }
        let sighted =
            found.iter().filter_map(|own| Some((sightings.position_of(own.place)?, own.score)));
        Ok(sighted.filter(|(position, _)| passing.contains(&position.0)).collect())
    }

    fn best(
        &self,
        wanted: &Wanted,
        branch: impl Fn(Among<'_>, usize) -> Result<Found>,
    ) -> Result<Vec<Candidate>> {
        let condition = self.condition(wanted.period);
        let (mut of_filter, mut of_period) = (self.listed.borrow_mut(), Listed::MoreThan(0));
        let listed = if wanted.period.is_some() { &mut of_period } else { &mut *of_filter };
        let mut may_be_narrow = wanted.period.is_some() || *self.filter != Filter::new();
        // Spare ones make up for a few that do not pass, or are copies.
        let may_lose = may_be_narrow || wanted.collapses_copies || self.moment.head.has_endings;
        let mut asked = wanted.count + if may_lose { wanted.count / 10 + 2 } else { 0 };
        loop {
            let most = if may_be_narrow { LEAST_LISTED.max(LISTED_PER_ASKED * asked) } else { 0 };
            let (found, is_all) = branch(self.list(&condition, most, listed)?.as_deref(), asked)?;
            let (mut best, mut texts) = (self.admit(&found, &condition)?, HashSet::new());
            best.retain(|own| !wanted.collapses_copies || texts.insert(self.fingerprint(own.0)));
            if is_all || best.len() >= wanted.count {
                best.truncate(wanted.count);
                return Ok(best
                    .into_iter()
                    .map(|(position, score)| Candidate::new(score, position))
                    .collect());
            }
            asked = (asked * wanted.count * 4 / 3 / best.len().max(1)).clamp(2 * asked, 16 * asked);
            may_be_narrow = true;
        }
    }

    fn newest_records(&self, wanted: &NewestWanted) -> Result<Vec<Position>> {
        let (NewestWanted { periods, terms, now_ms, count }, head) = (wanted, &self.moment.head);
        let in_periods = periods.iter().map(|period| condition_of(&Filter::new().within(period)));
        let in_any = (!periods.is_empty()).then(|| Condition::Any(in_periods.collect()));
        let condition = Condition::all([self.condition(None)].into_iter().chain(in_any));
        let mut values =
            values![*now_ms, Vec::from_iter(terms.iter().map(|term| term.cast_signed()))];
        let mut source = self.moment.source_of(&condition, &mut values);
        if !terms.is_empty() {
            source += &format!(
                " AND terms @> $2 AND place = ANY (ARRAY (SELECT place FROM {} WHERE collection = {} AND term = ($2)[1]))",
                head.table("postings"),
                head.collection
            );
        }
        let mut newest = Vec::new();
        for (when, order) in [(">= $1", ""), ("< $1", "timestamp_ms DESC,"), ("IS NULL", "")] {
            let more = count - newest.len();
            let sql = format!(
                "SELECT {COLUMNS} {source} AND timestamp_ms {when} ORDER BY {order} place DESC LIMIT {more}"
            );
            for row in if more > 0 { self.moment.session.rows(&sql, &values)? } else { Vec::new() }
            {
                newest.push(self.sightings.borrow_mut().add(&row, true)?);
            }
        }
        Ok(newest)
    }
}

impl Vocabulary for Scope<'_> {
    fn records_with(&self, terms: &[Term]) -> Vec<usize> {
        let (head, records) = (&self.moment.head, self.sums().records);
        let sql = format!(
            "SELECT term, sum(records)::int8 FROM {} WHERE collection = {} AND term = ANY ($1) GROUP BY term",
            head.table("term_counts"),
            head.collection
        );
        let mut counts = self.term_counts.borrow_mut();
        self.or_blank(|| {
            let values = values![Vec::from_iter(terms.iter().map(|term| term.cast_signed()))];
            for row in self.moment.session.rows(&sql, &values)? {
                // Two shards are read a moment apart, so their sums may not quite agree.
                let count = row.try_get::<_, i64>(1)?.clamp(0, records as i64);
                counts.insert(row.try_get::<_, i64>(0)?.cast_unsigned(), count as usize);
            }
            Ok(())
        });
        terms.iter().map(|term| counts.get(term).copied().unwrap_or(0)).collect()
    }
}

impl Remote for Scope<'_> {
    fn dimensions(&self) -> Option<usize> {
        self.moment.head.space.dimensions
    }

    fn totals(&self) -> (usize, u64) {
        (self.sums().records, self.sums().words)
    }

    fn by_keywords(&self, keywords: &Keywords, wanted: &Wanted) -> Vec<Candidate> {
        let weighted = |(term, weight): (Term, f32)| Weighted {
            term: term.cast_signed(),
            weight,
            records: self.term_counts.borrow().get(&term).copied().unwrap_or(0),
        };
        let bm25 = Bm25 {
            moment: self.moment,
            keywords,
            terms: keywords.weights().map(weighted).collect(),
        };
        if bm25.terms.is_empty() {
            return Vec::new();
        }
        self.or_blank(|| {
            self.best(wanted, |among, asked| Ok(all_there_is(bm25.best(among, asked)?, asked)))
        })
    }

    fn by_vector(&self, vector: &[f32], wanted: &Wanted) -> Vec<Candidate> {
        let keep = |chunk: Chunk| {
            let (place, mut vectors) = (chunk.place, Vectors::default());
            vectors.push(chunk);
            self.vectors.insert(place, vectors.into());
        };
        // A walk that is much longer than the list is one under a filter, and most of its finds will fail.
        let kept_of = |asked| {
            (wanted.reads_vectors && asked < 2 * wanted.count).then_some(&keep as &dyn Fn(Chunk))
        };
        let may_walk = self.moment.head.has_graph && !wanted.is_exact;
        let branch = |among: Among<'_>, asked| match may_walk
            && among.is_none()
            && asked <= LONGEST_WALK
        {
            // A walk may end early, so only a scan shows that there is no more.
            true => Ok((
                nearest::by_graph(self.moment, vector, wanted.ef, asked, kept_of(asked))?,
                false,
            )),
            false => Ok(all_there_is(nearest::by_scan(self.moment, vector, among, asked)?, asked)),
        };
        self.or_blank(|| self.best(wanted, branch))
    }

    fn newest(&self, wanted: &NewestWanted) -> Vec<Position> {
        self.or_blank(|| self.newest_records(wanted))
    }
}
