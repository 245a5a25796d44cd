//! Looks after whole collections: dropping, checking and compacting.

use std::ops::ControlFlow::Continue;

use memlane_core::plumbing::Condition;

use super::client::{Server, Session, Sight, values};
use super::graphs::Turn;
use super::head::{Head, SPREAD_TABLES, names};
use super::keys::keys_from;
use super::reading::Moment;
use super::rows::{COLUMNS, Derived, decode};
use super::writing::Write;
use super::{graphs, shards, spaces};
use crate::backend::Listing;
use crate::chains::Chains;
use crate::entries::Entries;
use crate::error::Result;
use crate::life::has_expired;
use crate::reports::Check;
use crate::space::check_stored;

fn clear_keys(session: &Session, head: &Head, table: &str, column: &str) -> Result<()> {
    let (least, greatest) = keys_from(head.collection, &[]);
    session
        .run(
            &format!("DELETE FROM {table} WHERE {column} BETWEEN $1 AND $2"),
            &values![least, greatest],
        )
        .map(drop)
}

/// Deletes a collection's records, and all that is derived from them.
pub(super) fn clear_records(session: &Session, head: &Head) -> Result<()> {
    // The postings go first and in one sweep, which leaves the records' trigger less to do.
    for (table, column) in [
        ("postings", "collection"),
        ("records", "collection"),
        ("term_counts", "collection"),
        ("totals", "owner"),
    ] {
        session.script(&format!(
            "DELETE FROM {} WHERE {column} = {}",
            head.table(table),
            head.collection
        ))?;
    }
    Ok(())
}

pub(super) fn drop_collection(server: &Server, name: &str) -> Result<Option<usize>> {
    let (records, spaces) = server.write(Sight::Latest, |session| {
        let moment = Moment::new(session, Head::read_alone(server, session, name)?);
        let (head, (records, _)) = (&moment.head, moment.count_current_and_superseded()?);
        let collection = head.collection;
        let spaces = spaces::delete(session, head, &format!("collection IN ({collection}, -{collection})"))?;
        clear_records(session, head)?;
        clear_keys(session, head, "forgotten", "id_key")?;
        clear_keys(session, head, "imported_files", "name_key")?;
        session.defer(&format!(
            "DELETE FROM claims WHERE collection = {collection}; DELETE FROM collections WHERE number = {collection}"
        ));
        if head.is_spread() {
            shards::detach(server, session, head)?;
        }
        Ok(((collection != 0).then_some(records), spaces))
    })?;
    if let Err(cause) = graphs::remove(server, &spaces) {
        log::warn!("the collection is gone, but its empty index stays until a compaction: {cause}");
    }
    Ok(records)
}

/// What reading a collection's records has shown.
#[derive(Default)]
struct Survey {
    unexpired: usize,
    /// The records whose terms or facets are not those of their text and metadata.
    misfiled: Vec<String>,
    is_index_sound: bool,
}

/// A sum over terms, which changes if one is missing or another. It fits 64 bits in any store.
fn weight(term: i64) -> i64 {
    term & 0xffff
}

fn survey(moment: &Moment) -> Result<Survey> {
    let (Moment { session, head, now_ms, .. }, mut survey) = (moment, Survey::default());
    let (collection, everything) = (head.collection, Listing::new(Condition::All(Vec::new())));
    let (mut records, mut words, mut vectors, mut by_terms, mut by_postings) = (0, 0, 0, 0, 0);
    let (sql, values) =
        moment.query_of(&everything, &format!("{COLUMNS}, {}", Derived::COLUMNS))?;
    moment.each_page(&sql, &values, |rows| {
        let mut entries = rows.iter().map(decode).collect::<Result<Vec<_>>>()?;
        moment.add_vectors(&mut entries)?;
        for (entry, row) in entries.iter().zip(&rows) {
            check_stored(entry, &head.space)?;
            let derived = Derived::of(collection, entry);
            survey.misfiled.extend((Derived::decode(row)? != derived).then(|| entry.id.clone()));
            survey.unexpired += usize::from(!has_expired(entry, *now_ms));
            (records, words) = (records + 1, words + i64::from(derived.words));
            vectors += entry.embeddings.len() as i64;
            for (&term, &frequency) in derived.terms.iter().zip(&derived.frequencies) {
                by_terms += weight(term);
                by_postings +=
                    weight(term ^ entry.place) + i64::from(frequency) + i64::from(derived.words);
            }
        }
        Ok(Continue(()))
    })?;
    let sum = |table, what| {
        let sql = format!(
            "SELECT coalesce(sum({what}), 0)::int8 FROM {} WHERE collection = {collection}",
            head.table(table)
        );
        session.value::<i64>(&sql, &values![])
    };
    survey.is_index_sound = survey.misfiled.is_empty()
        && head.totals(session, collection)? == (records, words)
        && head.totals(session, head.space_number)?.0 == vectors
        && sum("term_counts", "(term & 65535) * records")? == by_terms
        && sum("postings", "((term # place) & 65535) + frequency::int8 + words::int8")?
            == by_postings;
    Ok(survey)
}

/// Derives all of a collection's postings and statistics anew, and the terms of the `misfiled`.
fn rebuild(mut write: Write, misfiled: &[String]) -> Result<()> {
    let refile = |write: &mut Write, id: &String| {
        write.entry(id)?.map_or(Ok(()), |own| write.overwrite(&own, &own))
    };
    let [records, vectors, postings, term_counts, totals] =
        SPREAD_TABLES.map(|own| write.head.table(own));
    let Head { collection, space_number: space, .. } = write.head;
    // Refiling adds postings, which must not meet those that damage has left.
    let clear_postings = format!("DELETE FROM {postings} WHERE collection = {collection}");
    write.session.script(&clear_postings)?;
    write.for_each(misfiled, |id| [Some(id), None], refile)?;
    write.session.script(&format!(
        "{clear_postings};
         DELETE FROM {term_counts} WHERE collection = {collection};
         DELETE FROM {vectors} AS own WHERE space = {space} AND NOT EXISTS (SELECT FROM {records} WHERE place = own.place);
         DELETE FROM {totals} WHERE owner IN ({collection}, {space});
         INSERT INTO {postings} SELECT term, place, collection, frequency, words
             FROM {records}, unnest(terms, frequencies) AS each (term, frequency) WHERE collection = {collection};
         INSERT INTO {term_counts} SELECT term, count(*), {collection}, 0
             FROM {postings} WHERE collection = {collection} GROUP BY term;
         INSERT INTO {totals} SELECT {collection}, 0, count(*), coalesce(sum(words), 0), NULL
             FROM {records} WHERE collection = {collection};
         INSERT INTO {totals} SELECT {space}, 0, count(*), 0, sum(l2_normalize(embedding))::float4[]
             FROM {vectors} WHERE space = {space} HAVING count(*) > 0"
    ))
}

/// As [`Memory::check`](crate::Memory::check). Only a mending holds up a collection's writers.
pub(super) fn check(server: &Server) -> Result<Check> {
    let mut check = Check { records: 0, rebuilt_index: false };
    for name in server.read(names)? {
        let Survey { unexpired, misfiled, is_index_sound } = server.read(|session| {
            session.lift_time_limit();
            survey(&Moment::of(server, session, &name)?)
        })?;
        if !is_index_sound {
            server.write(Sight::Latest, |session| {
                rebuild(Write::alone(server, session, &name)?, &misfiled)
            })?;
        }
        check.records += unexpired;
        check.rebuilt_index |= graphs::build(server, &name, Turn::Awaited)? || !is_index_sound;
    }
    Ok(check)
}

/// Deletes what has expired, the ids of what was forgotten and any unfinished `reembed`, and folds each
/// term's counts into one row.
fn tidy(mut write: Write) -> Result<()> {
    write.delete_expired()?;
    write.forget_files_if_empty()?;
    clear_keys(write.session, &write.head, "forgotten", "id_key")?;
    let (table, Head { collection, space_number, .. }) =
        (write.head.table("term_counts"), &write.head);
    write.session.script(&format!(
        "UPDATE spaces SET collection = -collection WHERE collection = {collection} AND number <> {space_number};
         DELETE FROM claims WHERE collection = {collection};
         WITH old AS (DELETE FROM {table} WHERE collection = {collection} RETURNING term, records)
         INSERT INTO {table} SELECT term, sum(records), {collection}, 0 FROM old GROUP BY term
         HAVING sum(records) <> 0 ORDER BY term"
    ))
}

pub(super) fn compact(server: &Server) -> Result<()> {
    let names = server.read(names)?;
    for name in &names {
        server.write(Sight::Latest, |session| tidy(Write::alone(server, session, name)?))?;
        spaces::remove_retired(server, name)?;
    }
    let ours =
        "relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'collections'::regclass)";
    let sql = format!(
        "SELECT substr(relname, 7)::int4 FROM pg_class WHERE {ours} AND relname ~ '^graph_[0-9]+$'
         EXCEPT SELECT spaces.number FROM spaces JOIN collections ON collections.number = collection WHERE shards = 0"
    );
    let unused: Vec<i32> = server.read(|session| session.column(&sql, &values![]))?;
    graphs::remove(server, &unused)?;
    let sql = format!(
        "SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM pg_class WHERE {ours} AND relkind = 'r'"
    );
    let tables: Vec<String> = server.read(|session| session.column(&sql, &values![]))?;
    graphs::in_turn(server, Turn::Awaited, |session| {
        session.script(&format!("VACUUM (ANALYZE) {}", tables.join(", ")))
    })?;
    names.iter().try_for_each(|name| graphs::build(server, name, Turn::Awaited).map(drop))
}

/// The bytes of the store's tables, and of their indexes. Shards are not counted.
pub(super) fn sizes(session: &Session) -> Result<(u64, u64)> {
    let sql = "SELECT sum(pg_table_size(oid))::int8, sum(pg_indexes_size(oid))::int8 FROM pg_class WHERE relkind = 'r'
               AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'collections'::regclass)";
    let row = session.row(sql, &values![])?;
    Ok((row.try_get::<_, i64>(0)? as u64, row.try_get::<_, i64>(1)? as u64))
}
