//! Finds the rows of a segment that pass a filter.

use std::borrow::Cow;
use std::ops::Range;

use super::documents::Documents;
use super::encoding::Encoded;
use super::facets::{Facets, Path};
use super::view::SegmentView;
use crate::arrays::{RowSet, Selection, WINDOW};
use crate::filter::{Condition, Field, Plan, Test, text_passes};
use crate::ids::{Position, Row};
use crate::kernel::Kernel;
use crate::record::Record;
use crate::value::Scalar;

impl SegmentView {
    /// The live rows that pass, if there are any. The segment's first row is at `base`.
    pub fn select(&self, plan: &Plan, base: Position, kernel: Kernel) -> Option<Selection<'_>> {
        let (mut rows, mut count) = (self.live_set().map(Cow::Borrowed), self.live_count());
        let mut is_filtered = false;
        let sieve = Sieve { documents: &self.segment.documents, facets: &self.segment.facets };
        if let Some(passing) = sieve.narrowed(plan.parts(), self.live_set()) {
            let passing_count = kernel.vectorized(
                #[inline(always)]
                || passing.count(),
            );
            if passing_count < count {
                (rows, count, is_filtered) = (Some(Cow::Owned(passing)), passing_count, true);
            }
        }
        let segment_rows = self.rows();
        (count > 0).then_some(Selection { rows, count, segment_rows, is_filtered, base })
    }
}

/// Indexes `records` for one plan, and returns the places in the slice of those that pass.
pub(crate) fn passing_records(records: &[&Record], plan: &Plan) -> RowSet {
    let documents = Documents::from_records(records);
    let sieve = Sieve { facets: &Facets::new(&documents), documents: &documents };
    sieve.narrowed(plan.parts(), None).unwrap_or_else(|| RowSet::full(records.len()))
}

/// Answers conditions with sets of rows. Each method looks only `among` some rows, where `None`
/// stands for all.
struct Sieve<'a> {
    documents: &'a Documents,
    facets: &'a Facets,
}

impl Sieve<'_> {
    fn passing(&self, condition: &Condition, among: Option<&RowSet>) -> RowSet {
        match condition {
            Condition::All(parts) => {
                self.narrowed(parts.iter(), among).unwrap_or_else(|| self.copy(among))
            }
            Condition::Any(parts) => {
                let mut passing = RowSet::default();
                for part in parts.iter().filter(|part| !reads_rows(part)) {
                    passing.unite(self.passing(part, among));
                }
                for part in parts.iter().filter(|part| reads_rows(part)) {
                    let undecided = self.without(among, &passing);
                    passing.unite(self.passing(part, Some(&undecided)));
                }
                passing
            }
            Condition::Not(inner) => self.without(among, &self.passing(inner, among)),
            Condition::Test(field, test) => {
                let mut passing = self.tested(field, test, among);
                among.inspect(|among| passing.intersect(among));
                passing
            }
        }
    }

    /// The rows that pass all of `parts`; `None` if the parts plainly leave none out.
    fn narrowed<'c>(
        &self,
        parts: impl Iterator<Item = &'c Condition> + Clone,
        among: Option<&RowSet>,
    ) -> Option<RowSet> {
        let indexed = parts.clone().filter(|part| !reads_rows(part));
        let mut left: Option<RowSet> = None;
        for part in indexed.chain(parts.filter(|part| reads_rows(part))) {
            let among = left.as_ref().or(among);
            if among.is_some_and(RowSet::is_empty) {
                break;
            }
            if let Condition::Not(inner) = part {
                let failing = self.passing(inner, among);
                if !failing.is_empty() {
                    left = Some(self.without(among, &failing));
                }
            } else {
                left = Some(self.passing(part, among));
            }
        }
        left
    }

    /// The rows that pass one test, with perhaps any others that are not `among`.
    fn tested(&self, field: &Field, test: &Test, among: Option<&RowSet>) -> RowSet {
        let path = match (field, test) {
            (Field::Id, Test::AnyOf(ids)) => return self.with_ids(ids),
            (Field::Id | Field::Content, Test::Exists) => return self.copy(among),
            (Field::Id, _) => return self.read(among, |row| text_passes(test, row.id_text())),
            (Field::Content, _) => return self.read(among, |row| text_passes(test, row.content())),
            (Field::Key(key), _) => {
                return self.facets.passing_key(key, test, &self.windows(among));
            }
            (Field::Role, _) => Path::ROLE,
            (Field::Tool, _) => Path::TOOL,
            (Field::SessionId, _) => Path::SESSION,
            (Field::AgentId, _) => Path::AGENT,
            (Field::Time, _) => Path::TIME,
            (Field::Importance, _) => Path::IMPORTANCE,
            (Field::Expires, _) => Path::EXPIRES,
            (Field::Superseded, _) => Path::SUPERSEDED,
        };
        self.facets.passing(path, test, &self.windows(among))
    }

    fn with_ids(&self, ids: &[Scalar]) -> RowSet {
        let mut rows = Vec::from_iter(ids.iter().filter_map(|id| match id {
            Scalar::Text(id) => self.documents.row_of(id),
            _ => None,
        }));
        rows.sort_unstable();
        RowSet::from_sorted(&rows)
    }

    fn read(&self, among: Option<&RowSet>, passes: impl Fn(Encoded) -> bool) -> RowSet {
        let among = self.copy(among);
        let rows = among.windows().flat_map(|window| among.rows_in(window));
        let passing: Vec<Row> = rows.filter(|&row| passes(self.documents.get(row))).collect();
        RowSet::from_sorted(&passing)
    }

    fn windows(&self, among: Option<&RowSet>) -> Range<usize> {
        among.map_or(0..self.documents.len().div_ceil(WINDOW), RowSet::windows)
    }

    fn copy(&self, among: Option<&RowSet>) -> RowSet {
        among.cloned().unwrap_or_else(|| RowSet::full(self.documents.len()))
    }

    fn without(&self, among: Option<&RowSet>, unwanted: &RowSet) -> RowSet {
        let mut left = self.copy(among);
        left.subtract(unwanted);
        left
    }
}

/// Whether a condition needs the bytes of each row, so that it should see as few rows as possible.
fn reads_rows(condition: &Condition) -> bool {
    match condition {
        Condition::All(parts) | Condition::Any(parts) => parts.iter().any(reads_rows),
        Condition::Not(inner) => reads_rows(inner),
        Condition::Test(_, Test::Exists) | Condition::Test(Field::Id, Test::AnyOf(_)) => false,
        Condition::Test(field, _) => matches!(field, Field::Id | Field::Content),
    }
}
