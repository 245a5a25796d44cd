//! Reads what is left of a damaged database.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use memlane_core::{Metric, Record};
use rusqlite::Connection;
use rusqlite::TransactionBehavior::Deferred;

use super::Database;
use super::reading::{each_record, head};
use crate::backend::Visitor;
use crate::error::{Error, Result};
use crate::reports::Salvage;
use crate::space::Space;

/// Tells damage, which a salvage passes over, from the failures that end it.
fn unless_damaged<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Damaged(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Adds the sequence number of each record that the index of ids lists. That index is kept apart
/// from the records, so it tells which of them are missing.
fn list_records(moment: &Connection, seqs: &mut BTreeSet<i64>) -> Result<()> {
    let mut statement = moment.prepare("SELECT seq FROM records ORDER BY id")?;
    for seq in statement.query_map([], |row| row.get(0))? {
        seqs.insert(seq?);
    }
    Ok(())
}

impl Database {
    pub fn salvage(&self, visit: Visitor<'_>) -> Result<Salvage> {
        self.for_reading(|connection| {
            let (moment, head) =
                self.begin(connection, Deferred, |own| unless_damaged(head(own)))?;
            let mut unread = BTreeSet::new();
            let knows_all = unless_damaged(list_records(&moment, &mut unread))?.is_some();
            let newest = head.as_ref().map(|head| head.commit.seq).or(unread.last().copied());
            let space = head.map(|head| head.space).unwrap_or_else(|| {
                log::warn!("the name of the store's model is lost, so the vectors are unnamed");
                Space::default()
            });

            let (mut last_read, mut records, mut met_damage) = (0, 0, false);
            let mut next_start = Some(1);
            while let Some(start) = next_start {
                let keep = |seq, record: Record| {
                    // A damaged page may hand out its rows again, and out of order.
                    if seq > last_read && record.validate(Metric::Cosine).is_ok() {
                        visit(&space, record)?;
                        unread.remove(&seq);
                        (last_read, records) = (seq, records + 1);
                    } else {
                        met_damage = true;
                    }
                    Ok(ControlFlow::Continue(()))
                };
                let scan =
                    each_record(&moment, (true, "WHERE seq >= ? ORDER BY seq"), [start], keep);
                if unless_damaged(scan)?.is_some() {
                    break;
                }
                met_damage = true;
                // A scan that starts beyond a bad page never touches it.
                let beyond = start.max(last_read).saturating_add(1);
                next_start = match knows_all {
                    true => unread.range(beyond..).next().copied(),
                    false => Some(beyond).filter(|_| Some(beyond) <= newest),
                };
            }
            Ok(Salvage {
                records,
                lost: unread.len(),
                may_have_lost_more: met_damage && !knows_all,
            })
        })
    }
}
