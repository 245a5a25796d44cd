//! Reads what is left of a damaged database.

use std::collections::{BTreeMap, BTreeSet};

use memlane_core::{Metric, Record};
use rusqlite::Connection;
use rusqlite::TransactionBehavior::Deferred;

use super::connect::Damage;
use super::row::{Entry, decode, rows, select};
use super::{Database, format, lookup_keys};
use crate::backend::Visitor;
use crate::collection_name::DEFAULT_COLLECTION;
use crate::error::{Error, Result};
use crate::reports::Exported;
use crate::space::Space;

/// Tells damage, which a salvage passes over, from the failures that end it.
fn unless_damaged<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Error::Damaged(_)) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Each collection's name and model by its number; from the table, or else from its index of names.
fn collections(moment: &Connection) -> Result<BTreeMap<i64, (String, Space)>> {
    let read = |sql| {
        let named = rows(moment, sql, [], |row| {
            let (number, name, model) = row.try_into()?;
            Ok::<_, Error>((number, (name, Space { model, dimensions: None })))
        });
        named.map(BTreeMap::from_iter)
    };
    if let Some(whole) = unless_damaged(read("SELECT number, name, model FROM collections"))? {
        return Ok(whole);
    }
    log::warn!("the names of the store's models are lost, so the vectors are unnamed");
    let names = unless_damaged(read("SELECT number, name, NULL FROM collections ORDER BY name"))?;
    // A store of format 1 has no index of names, and just this collection.
    let only = || BTreeMap::from([(1, (DEFAULT_COLLECTION.into(), Space::default()))]);
    match names {
        None if format::number(moment)? == 1 => Ok(only()),
        names => names.ok_or_else(|| Error::Damaged("its list of collections is lost".into())),
    }
}

/// Adds the place of each wanted record that the index of ids lists. That index is kept apart from
/// the records, so it tells which of them are missing.
fn list_records(
    moment: &Connection,
    wanted: &BTreeMap<i64, (String, Space)>,
    places: &mut BTreeSet<i64>,
) -> Result<()> {
    let mut statement =
        moment.prepare("SELECT place FROM entries WHERE collection = ? ORDER BY id")?;
    for number in wanted.keys() {
        for place in statement.query_map([number], |row| row.get(0))? {
            places.insert(place?);
        }
    }
    Ok(())
}

/// A lost page in the middle of a long text reads as zeros, which only the text's hash gives away.
fn is_whole(moment: &Connection, collection: i64, place: i64, record: &Record) -> bool {
    let is_listed = || lookup_keys::are_complete(moment, collection, place, record).unwrap_or(true);
    record.validate(Metric::Cosine).is_ok() && (!record.content.contains('\0') || is_listed())
}

impl Database {
    /// Visits every record that can be read: those of the collection `only`, or else of all.
    pub fn salvage(&self, only: Option<&str>, visit: Visitor<'_>) -> Result<Exported> {
        self.for_reading_with(Damage::IsTolerated, |connection| {
            let (moment, mut wanted) = self.begin(connection, Deferred, collections)?;
            wanted.retain(|_, (name, _)| only.is_none_or(|only| only == name));
            let mut unread = BTreeSet::new();
            let knows_all = unless_damaged(list_records(&moment, &wanted, &mut unread))?.is_some();
            let newest = moment.query_row("SELECT max(place) FROM entries", [], |row| row.get(0));
            let newest =
                unless_damaged(newest.map_err(Error::from))?.flatten().or(unread.last().copied());

            let mut statement =
                moment.prepare(&format!("{} WHERE place >= ? ORDER BY place", select(true)))?;
            let (mut last_read, mut met_damage, mut next_start) = (0, false, Some(1));
            while let Some(start) = next_start {
                let keep = |entry: Result<Entry>| {
                    let Entry { place, collection, record, .. } = entry?;
                    // A damaged page may hand out its rows again, and out of order.
                    let is_sound =
                        place > last_read && is_whole(&moment, collection, place, &record);
                    met_damage |= !is_sound;
                    if let Some((name, space)) = wanted.get(&collection).filter(|_| is_sound) {
                        unread.remove(&place);
                        visit(name, space, record)?;
                    }
                    last_read = if is_sound { place } else { last_read };
                    Ok(())
                };
                let scan = statement.query_and_then([start], decode)?.try_for_each(keep);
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
            Ok(Exported {
                records: 0,
                lost: unread.len(),
                may_have_lost_more: met_damage && !knows_all,
            })
        })
    }
}
