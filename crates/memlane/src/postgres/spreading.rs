//! Spreads a collection over several servers.

use memlane_core::plumbing::generate_id;

use super::client::{Pools, Role, Server, Session, Sight};
use super::head::{Head, SPREAD_TABLES};
use super::maintenance::clear_records;
use super::writing::Write;
use super::{graphs, schema, shards, spaces};
use crate::error::{Error, Result};

/// The most shards of one collection. Every search asks each of them.
const MOST_SHARDS: usize = 64;

fn clear(shard: &Pools, schema: &str) -> Result<()> {
    let sql = format!("DROP SCHEMA IF EXISTS \"{schema}\" CASCADE");
    shard.with(Role::Primary, |session| session.script(&sql))
}

/// Gives a shard empty tables.
fn prepare(shard: &Pools, schema: &str) -> Result<()> {
    shard.with(Role::Primary, |session| {
        schema::begin_setup(session)?;
        schema::create(session, shard, schema, schema::SHARD)?;
        session.commit()
    })
}

/// Until autovacuum has done this, a shard would plan as if its tables were empty.
fn vacuum(shard: &Pools, schema: &str) -> Result<()> {
    let tables = SPREAD_TABLES.map(|table| format!("\"{schema}\".{table}")).join(", ");
    shard.with(Role::Primary, |session| {
        session.lift_time_limit();
        session.script(&format!("VACUUM (ANALYZE) {tables}"))
    })
}

/// Moves the records of `before` to the shards. Returns the spaces that have left the coordinator.
fn move_records(
    server: &Server,
    session: &Session,
    before: &Head,
    schemas: &[String],
) -> Result<Vec<i32>> {
    let Head { collection, space_number: space, .. } = *before;
    let after = Head { shards: schemas.len() as i32, ..before.clone() };
    shards::attach(server, session, &after, schemas)?;
    let mut spaces = spaces::delete(
        session,
        before,
        &format!("collection IN ({collection}, -{collection}) AND number <> {space}"),
    )?;
    session.script(&format!(
        "INSERT INTO {} SELECT * FROM records WHERE collection = {collection};
         INSERT INTO {} SELECT * FROM vectors WHERE space = {space};
         DELETE FROM vectors WHERE space = {space};
         DELETE FROM totals WHERE owner = {space};
         UPDATE collections SET shards = {} WHERE number = {collection}",
        after.table("records"),
        after.table("vectors"),
        after.shards
    ))?;
    spaces.push(space);
    clear_records(session, before).map(|()| spaces)
}

/// As [`Memory::spread`](crate::Memory::spread).
pub(super) fn spread(server: &Server, name: &str, urls: &[&str]) -> Result<()> {
    if !(1..=MOST_SHARDS).contains(&urls.len()) {
        return Err(Error::Url(format!("name from 1 to {MOST_SHARDS} shards, not {}", urls.len())));
    }
    let pools =
        urls.iter().map(|url| Pools::new(url, server.patience.0)).collect::<Result<Vec<_>>>()?;
    // Inside a transaction, a mistyped shard would be waited for like a lost one.
    pools.iter().try_for_each(|shard| shard.with(Role::Primary, |_| Ok(())))?;
    // The links are committed first, so that an administrator can add to them what a login needs.
    let is_spread = server.write(Sight::Latest, |session| {
        let mut write = Write::alone(server, session, name)?;
        if write.head.is_spread() {
            return match write.head.shards as usize == urls.len() {
                true => Ok(true),
                false => Err(Error::Setup(format!(
                    "the collection is spread over {} shards already; to change that, spread a new store's collection, and `memlane copy` into it",
                    write.head.shards
                ))),
            };
        }
        write.create()?;
        for (shard, number) in pools.iter().zip(0..) {
            shards::link(session, &shards::link_name(server, write.head.collection, number), &shard.settings)?;
        }
        Ok(false)
    })?;
    if is_spread {
        log::warn!("the collection is spread already, and stays on the shards that it has");
        return graphs::build(server, name, graphs::Turn::Awaited).map(drop);
    }
    // The names are new, so they cannot be those of another store, not even of this one's clone.
    let named = |shard: &Pools| format!("{}_{}", shard.settings.schema, generate_id());
    let schemas = Vec::from_iter(pools.iter().map(named));
    let on_each = |work: fn(&Pools, &str) -> Result<()>| {
        pools.iter().zip(&schemas).try_for_each(|(shard, schema)| work(shard, schema))
    };
    let moved = on_each(prepare).and_then(|()| {
        server.write(Sight::Latest, |session| {
            let head = Head::read_alone(server, session, name)?;
            if head.is_spread() || head.collection == 0 {
                return Err(Error::Setup(
                    "another client has spread or dropped the collection meanwhile".into(),
                ));
            }
            session.spans_servers.set(true);
            move_records(server, session, &head, &schemas)
        })
    });
    let spaces = moved.inspect_err(|failure| {
        if matches!(failure, Error::Unconfirmed(_)) || on_each(clear).is_err() {
            log::warn!(
                "if the collection is not spread, drop these schemas on its shards: {}",
                schemas.join(", ")
            );
        }
    })?;
    graphs::build(server, name, graphs::Turn::Awaited)?;
    on_each(vacuum)?;
    graphs::remove(server, &spaces)
}
