//! Gives a collection vectors from another model. They gather in a space of their own, beside the
//! one in use, and one short transaction switches.

use memlane_core::Record;

use super::client::{Server, Session, Sight, values};
use super::head::Head;
use super::reading::Moment;
use super::rows::{COLUMNS, Entry, decode, encode_vectors, text_hash};
use super::spaces;
use super::writing::Write;
use crate::error::{Error, Result};

/// How many records are embedded and saved at once.
const BATCH: usize = 256;

/// The space in which an unfinished `reembed` to `model` gathers its vectors.
fn next_space(session: &Session, head: &Head, model: &str) -> Result<Option<i32>> {
    let sql = "SELECT number FROM spaces WHERE collection = $1 AND model = $2 AND number <> $3";
    Ok(session
        .column(sql, &values![head.collection, model.as_bytes().to_vec(), head.space_number])?
        .pop())
}

/// Up to `limit` entries behind the place `after` whose texts have no vectors in `space` yet.
fn lacking(moment: &Moment, space: i32, after: i64, limit: usize) -> Result<Vec<Entry>> {
    let sql = format!(
        "SELECT {COLUMNS} FROM {} AS own WHERE collection = {} AND place > {after} AND NOT EXISTS (
             SELECT FROM reembedded WHERE space = {space} AND place = own.place AND text_hash = own.text_hash)
         ORDER BY place LIMIT {limit}",
        moment.head.table("records"),
        moment.head.collection
    );
    moment.session.rows(&sql, &values![])?.iter().map(decode).collect()
}

fn save(write: &Write, space: i32, places: &[i64], records: &[Record]) -> Result<()> {
    let (session, vectors) = (write.session, write.head.table("vectors"));
    for length in std::collections::BTreeSet::from_iter(
        records.iter().flat_map(|own| &own.embeddings).map(Vec::len),
    ) {
        let sql = format!(
            "UPDATE spaces SET dimensions = {length} WHERE number = {space} AND coalesce(dimensions, {length}) = {length}"
        );
        if session.run(&sql, &values![])? == 0 {
            return Err(Error::embedding(
                "the model gave vectors of several sizes; compact the store, and try again",
            ));
        }
    }
    for table in [&vectors, "reembedded"] {
        let sql = format!("DELETE FROM {table} WHERE space = {space} AND place = ANY ($1)");
        session.run(&sql, &values![places.to_vec()])?;
    }
    let placed = || places.iter().copied().zip(records);
    session.copy(
        &vectors,
        &Vec::from_iter(placed().flat_map(|(place, own)| encode_vectors(space, place, own))),
    )?;
    session.copy(
        "reembedded",
        &Vec::from_iter(placed().map(|(place, own)| values![space, place, text_hash(own)])),
    )
}

/// Puts `space` to use, and says so; unless a record has no vectors in it yet.
fn switch(moment: &Moment, space: i32) -> Result<bool> {
    if !lacking(moment, space, 0, 1)?.is_empty() {
        return Ok(false);
    }
    let Moment { session, head, .. } = moment;
    let sql = format!(
        "SELECT place FROM reembedded WHERE space = {space}
         AND NOT EXISTS (SELECT FROM {} WHERE collection = {} AND place = reembedded.place)",
        head.table("records"),
        head.collection
    );
    let forgotten: Vec<i64> = session.column(&sql, &values![])?;
    let sql =
        format!("DELETE FROM {} WHERE space = {space} AND place = ANY ($1)", head.table("vectors"));
    session.run(&sql, &values![forgotten])?;
    session.script(&format!(
        "DELETE FROM reembedded WHERE space = {space};
         UPDATE collections SET space = {space} WHERE number = {collection};
         UPDATE spaces SET collection = -collection WHERE collection = {collection} AND number <> {space}",
        collection = head.collection
    ))?;
    Ok(true)
}

/// As [`Backend::reembed`](crate::backend::Backend::reembed), but for the new graph.
pub(super) fn reembed(
    server: &Server,
    name: &str,
    model: &str,
    embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
) -> Result<()> {
    let begin = |session: &Session| {
        let mut write = Write::alone(server, session, name)?;
        write.delete_expired()?;
        write.create()?;
        next_space(session, &write.head, model)?.map_or_else(|| write.add_space(model), Ok)
    };
    let (space, mut after) = (server.write(Sight::Latest, begin)?, 0);
    // Whether another client has finished this `reembed`. One that has ended it otherwise is an error.
    let is_done = |moment: &Moment| match next_space(moment.session, &moment.head, model)? {
        Some(next) if next == space => Ok(false),
        _ if moment.head.space_number == space => Ok(true),
        _ => Err(Error::embedding(
            "another client has compacted, dropped or reembedded the collection; try again",
        )),
    };
    loop {
        let entries = server.read(|session| {
            session.lift_time_limit();
            lacking(&Moment::of(server, session, name)?, space, after, BATCH)
        })?;
        let (places, mut records): (Vec<_>, Vec<Record>) =
            entries.into_iter().map(|own| (own.place, own.into())).unzip();
        after = places.last().copied().unwrap_or(0);
        embed(&mut records)?;
        let has_ended = match records.is_empty() {
            // The switch fails if a record has come in meanwhile, which the next round embeds.
            true => server.write(Sight::Latest, |session| {
                let moment = Moment::new(session, Head::read_alone(server, session, name)?);
                Ok(is_done(&moment)? || switch(&moment, space)?)
            })?,
            false => {
                let wants_sweep = false.into();
                server.write(Sight::OneMoment, |session| {
                    let write = Write::begin(server, session, name, true, &wants_sweep)?;
                    Ok(is_done(&write)?
                        || save(&write, space, &places, &records).map(|()| false)?)
                })?
            }
        };
        if has_ended {
            return spaces::remove_retired(server, name);
        }
    }
}
