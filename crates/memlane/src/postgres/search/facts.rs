//! Gives ranking its facts. Each kind is fetched in one query, for the records that ranking announces.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use memlane_core::plumbing::{
    Direction, Facts, Fingerprint, Need, Position, RoundedVector, ScaledVector, Term, TermCounts,
    TimeAndImportance, Turn, VectorSum,
};
use memlane_core::{Analyzer, Record};

use super::scope::{Scope, Totals, Vectors, Whole};
use super::sightings::COLUMNS;
use crate::error::Result;
use crate::postgres::client::values;
use crate::postgres::filter::sql_of;
use crate::postgres::rows;

impl Scope<'_> {
    fn place(&self, position: Position) -> i64 {
        self.sightings.borrow()[position].place
    }

    fn places(&self, positions: &[Position]) -> Vec<i64> {
        positions.iter().map(|&position| self.place(position)).collect()
    }

    fn fetch_records(&self, positions: &[Position]) {
        let (table, places) = (self.moment.head.table("records"), self.places(positions));
        let sql = format!("SELECT {} FROM {table} WHERE place = ANY ($1)", rows::COLUMNS);
        let mut found: HashMap<i64, Record> = self.or_blank(|| {
            let rows = self.moment.session.rows(&sql, &values![places.clone()])?;
            rows.iter()
                .map(|row| rows::decode(row).map(|entry| (entry.place, entry.into())))
                .collect()
        });
        for place in places {
            self.records
                .insert(place, found.remove(&place).unwrap_or_else(|| Record::new("")).into());
        }
    }

    fn fetch_vectors(&self, positions: &[Position]) {
        let (places, mut found) = (self.places(positions), HashMap::<i64, Vectors>::new());
        for chunk in self.or_blank(|| self.moment.chunks_at(places.clone())) {
            found.entry(chunk.place).or_default().push(chunk);
        }
        for place in places {
            self.vectors.insert(place, found.remove(&place).unwrap_or_default().into());
        }
    }

    fn fetch_copies(&self, positions: &[Position]) -> Result<()> {
        let (head, mut sightings) = (&self.moment.head, self.sightings.borrow_mut());
        let mut values = values![Vec::from_iter(
            positions.iter().map(|&own| sightings[own].fingerprint.0.cast_signed())
        )];
        let passes = sql_of(&self.condition(None), head.collection, &mut values);
        // The sum keeps the planner to the index of fingerprints.
        let sql = format!(
            "SELECT {COLUMNS} FROM {} WHERE fingerprint = ANY ($1) AND collection + 0 = {} AND {passes}",
            head.table("records"),
            head.collection
        );
        for row in self.moment.session.rows(&sql, &values)? {
            let position = sightings.add(&row, true)?;
            self.copies
                .borrow_mut()
                .entry(sightings[position].fingerprint.0)
                .or_default()
                .push(position);
        }
        Ok(())
    }

    fn whole(&self, position: Position) -> &Whole {
        self.announce(Need::Record, [position].into_iter());
        &self.records[&self.place(position)]
    }

    fn vectors_of(&self, position: Position) -> &Vectors {
        self.announce(Need::Vectors, [position].into_iter());
        &self.vectors[&self.place(position)]
    }

    fn counted_terms(&self, position: Position) -> &TermCounts {
        let Whole { record, terms } = self.whole(position);
        terms.get_or_init(|| Analyzer::default().count_terms(&record.content))
    }

    fn lacks(&self, need: Need, position: Position) -> bool {
        match need {
            Need::Record => self.records.get(&self.place(position)).is_none(),
            Need::Vectors => self.vectors.get(&self.place(position)).is_none(),
            Need::Neighbours => self.turn(position).session != 0,
            Need::Copies => !self.copies.borrow().contains_key(&self.fingerprint(position).0),
        }
    }

    pub fn sums(&self) -> &Totals {
        let (head, mut totals) = (&self.moment.head, Totals::default());
        let fetch = || {
            let (table, collection, space) =
                (head.table("totals"), head.collection, head.space_number);
            let sql = format!(
                "SELECT owner, count, words, vector_sum FROM {table} WHERE owner IN ({collection}, {space})"
            );
            let (mut records, mut words) = (0, 0);
            for slot in self.moment.session.rows(&sql, &values![])? {
                let counted = if slot.try_get::<_, i32>(0)? == collection {
                    &mut records
                } else {
                    &mut totals.vectors
                };
                *counted += slot.try_get::<_, i64>(1)?;
                words += slot.try_get::<_, i64>(2)?;
                let more = slot.try_get::<_, Option<Vec<f64>>>(3)?.unwrap_or_default();
                totals.vector_sum.resize(more.len().max(totals.vector_sum.len()), 0.0);
                totals.vector_sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
            }
            Ok(Totals { records: records.max(0) as usize, words: words.max(0) as u64, ..totals })
        };
        self.totals.get_or_init(|| self.or_blank(fetch))
    }
}

impl Facts for Scope<'_> {
    fn announce(&self, need: Need, positions: impl Iterator<Item = Position>) {
        let lacking = BTreeSet::from_iter(positions.filter(|&own| self.lacks(need, own)));
        match (need, &Vec::from_iter(lacking)[..]) {
            (_, []) => {}
            (Need::Record, lacking) => self.fetch_records(lacking),
            (Need::Vectors, lacking) => self.fetch_vectors(lacking),
            (Need::Neighbours, lacking) => self.or_blank(|| self.fetch_neighbours(lacking)),
            (Need::Copies, lacking) => self.or_blank(|| self.fetch_copies(lacking)),
        }
    }

    fn admits(&self, position: Position) -> bool {
        self.sightings.borrow()[position].is_admitted
    }

    fn time_and_importance(&self, position: Position) -> TimeAndImportance {
        self.sightings.borrow()[position].time_and_importance
    }

    fn turn(&self, position: Position) -> Turn {
        self.sightings.borrow()[position].turn
    }

    fn adjacent_turn(&self, from: Position, _: u64, direction: Direction) -> Option<Position> {
        let known = || self.adjacent.borrow().get(&(from.0, direction as usize)).copied();
        known().or_else(|| {
            self.announce(Need::Neighbours, [from].into_iter());
            known()
        })?
    }

    fn frequency(&self, position: Position, term: Term) -> u16 {
        self.counted_terms(position).frequency(term).unwrap_or(0)
    }

    fn text(&self, position: Position) -> &str {
        &self.whole(position).record.content
    }

    fn fingerprint(&self, position: Position) -> Fingerprint {
        self.sightings.borrow()[position].fingerprint
    }

    fn copies(&self, position: Position) -> impl Iterator<Item = Position> {
        self.announce(Need::Copies, [position].into_iter());
        self.copies
            .borrow()
            .get(&self.fingerprint(position).0)
            .cloned()
            .unwrap_or_default()
            .into_iter()
    }

    fn vector_sum(&self) -> VectorSum {
        let Totals { vectors, vector_sum, .. } = self.sums();
        let mut sum = vector_sum.clone();
        sum.resize(self.moment.head.space.dimensions.unwrap_or(0), 0.0);
        VectorSum::of_floats(&sum, *vectors)
    }

    fn terms(&self, position: Position) -> TermCounts {
        self.counted_terms(position).clone()
    }

    fn vectors(&self, position: Position) -> impl Iterator<Item = ScaledVector<'_>> {
        self.vectors_of(position).rounded.iter().map(RoundedVector::scaled)
    }

    fn chunks(&self, position: Position) -> Vec<Range<usize>> {
        self.vectors_of(position).chunks.clone()
    }

    fn id(&self, position: Position) -> &str {
        &self.whole(position).record.id
    }

    fn record(&self, position: Position) -> Record {
        self.whole(position).record.clone()
    }
}
