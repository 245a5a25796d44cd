//! Finds the newest records of a snapshot.

use std::cmp::Reverse;

use super::scope::{Part, Scope};
use crate::ids::{Position, Row};
use crate::ranking::Facts;
use crate::text::Term;

/// The newest `count` records of `scopes` that have all `terms`, newest first.
pub(super) fn newest_of(
    scopes: &[&Scope],
    terms: &[Term],
    count: usize,
    now_ms: i64,
) -> Vec<Position> {
    let mut newest = Newest { count, now_ms, floor: None, kept: Vec::new() };
    scopes.iter().for_each(|scope| newest.offer_all(scope, terms));
    newest.keep_newest();
    newest.kept.into_iter().map(|(_, position)| position).collect()
}

/// The newest so many of some records.
struct Newest {
    count: usize,
    now_ms: i64,
    /// What a record must be newer than, once there are enough.
    floor: Option<(i64, Position)>,
    kept: Vec<(i64, Position)>,
}

impl Newest {
    /// Offers the scope's records that have all `terms`, of which the first should be the rarest.
    /// It goes backwards, as records are mostly added in the order of their times.
    fn offer_all(&mut self, scope: &Scope, terms: &[Term]) {
        let mut offer = |position, time: Option<i64>| {
            let key = (time.map_or(i64::MIN, |time| time.min(self.now_ms)), position);
            if Some(key) > self.floor && terms.iter().all(|&term| scope.has_term(position, term)) {
                self.kept.push(key);
                if self.kept.len() == 2 * self.count {
                    self.keep_newest();
                    self.floor = self.kept.last().copied();
                }
            }
        };
        for &(position, staged) in scope.staged.iter().rev() {
            offer(position, staged.record.timestamp_ms);
        }
        for Part { segment, selection } in scope.parts.iter().rev() {
            let mut offer_rows = |rows: &[Row]| {
                for &row in rows.iter().rev().filter(|&&row| selection.contains(row)) {
                    offer(
                        selection.base + row,
                        segment.documents.features[row.index()].timestamp_ms(),
                    );
                }
            };
            if let Some(&rarest) = terms.first() {
                offer_rows(&segment.sparse.rows_of(rarest));
                continue;
            }
            let mut rows = Vec::new();
            for window in selection.windows().rev() {
                rows.clear();
                selection.for_each_in(window, |row| rows.push(row));
                offer_rows(&rows);
            }
        }
    }

    fn keep_newest(&mut self) {
        self.kept.sort_unstable_by_key(|&key| Reverse(key));
        self.kept.truncate(self.count);
    }
}
