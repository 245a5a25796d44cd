//! A collection under one query's filter, and what that query has fetched so far.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use elsa::FrozenMap;
use memlane_core::plumbing::{
    Condition, Position, RoundedVector, Term, TermCounts, current_condition_of,
};
use memlane_core::{Filter, Metric, Record};

use super::sightings::Sightings;
use crate::error::{Error, Result};
use crate::postgres::reading::Moment;
use crate::postgres::rows::Chunk;

pub(super) struct Whole {
    pub record: Record,
    pub terms: OnceCell<TermCounts>,
}

#[derive(Default)]
pub(super) struct Vectors {
    pub rounded: Vec<RoundedVector>,
    pub chunks: Vec<Range<usize>>,
}

impl Vectors {
    pub fn push(&mut self, chunk: Chunk) {
        self.rounded.push(RoundedVector::new(&chunk.vector, Metric::Cosine));
        self.chunks.extend(chunk.bytes);
    }
}

impl From<Record> for Box<Whole> {
    fn from(record: Record) -> Self {
        Self::new(Whole { record, terms: OnceCell::new() })
    }
}

/// One collection's sums over its slots.
#[derive(Default)]
pub(super) struct Totals {
    pub records: usize,
    pub words: u64,
    pub vectors: i64,
    pub vector_sum: Vec<f64>,
}

/// The last try at listing all that passes the filter.
pub(super) enum Listed {
    All(std::rc::Rc<[i64]>),
    MoreThan(usize),
}

pub(super) struct Scope<'a> {
    pub moment: &'a Moment<'a>,
    pub filter: &'a Filter,
    pub sightings: RefCell<Sightings>,
    /// By place. These two lend what they hold, so nothing in them may move.
    pub records: FrozenMap<i64, Box<Whole>>,
    pub vectors: FrozenMap<i64, Box<Vectors>>,
    /// By position and direction, the next turn of its session.
    pub adjacent: RefCell<HashMap<(u32, usize), Option<Position>>>,
    /// By fingerprint, the admitted records.
    pub copies: RefCell<HashMap<u64, Vec<Position>>>,
    /// By term, the number of records that have it.
    pub term_counts: RefCell<HashMap<Term, usize>>,
    pub totals: OnceCell<Totals>,
    pub listed: RefCell<Listed>,
    /// Ranking cannot fail, so the first failure waits here, and ranking goes on with blanks.
    failure: RefCell<Option<Error>>,
}

impl<'a> Scope<'a> {
    pub fn new(moment: &'a Moment<'a>, filter: &'a Filter) -> Self {
        Self {
            moment,
            filter,
            sightings: RefCell::default(),
            records: FrozenMap::new(),
            vectors: FrozenMap::new(),
            adjacent: RefCell::default(),
            copies: RefCell::default(),
            term_counts: RefCell::default(),
            totals: OnceCell::new(),
            listed: Listed::MoreThan(0).into(),
            failure: RefCell::default(),
        }
    }

    /// What a record must pass to be found, within a `period` or at any time.
    pub fn condition(&self, period: Option<&Range<i64>>) -> Condition {
        let narrowed = period.map(|period| self.filter.within(period));
        current_condition_of(narrowed.as_ref().unwrap_or(self.filter), self.moment.now_ms)
    }

    /// What `query` gives; or a blank, if it or an earlier one has failed.
    pub fn or_blank<T: Default>(&self, query: impl FnOnce() -> Result<T>) -> T {
        if self.failure.borrow().is_some() {
            return T::default();
        }
        query().unwrap_or_else(|failure| {
            self.failure.borrow_mut().get_or_insert(failure);
            T::default()
        })
    }

    /// Fails if any query has.
    pub fn check(&self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
