//! The coordinator's links to a spread collection's shards: a foreign server for each, and tables
//! whose hash partitions lie on them. PostgreSQL routes every row and query.

use super::client::{Server, Session, Settings, values};
use super::head::{Head, SPREAD_TABLES};
use super::keys::BUCKETS;
use super::schema::{need_extension, run_or_advise};
use crate::error::{Error, Result};

/// A shard gets no `LIMIT` and no `SET` from the coordinator, so its sessions start with these.
const SHARD_SETTINGS: &str = "-c hnsw.ef_search=112 -c hnsw.iterative_scan=strict_order -c cursor_tuple_fraction=0.001 -c jit=off";

fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}

/// The name of a shard's foreign server on the coordinator.
pub(super) fn link_name(server: &Server, collection: i32, shard: i32) -> String {
    format!("{}_{collection}_{shard}", server.pools.settings.schema)
}

/// Tells the coordinator where a shard is. It gets no password, which its catalogue would keep.
pub(super) fn link(session: &Session, name: &str, shard: &Settings) -> Result<()> {
    need_extension(session, "postgres_fdw", "PostgreSQL's contrib package")?;
    let hosts = Vec::from_iter(shard.hosts.iter().map(|host| host.name.clone())).join(",");
    let ports = Vec::from_iter(shard.hosts.iter().map(|host| host.port.to_string())).join(",");
    let address = [
        ("host", &*hosts),
        ("port", &ports),
        ("dbname", &shard.database),
        ("sslmode", shard.tls.mode),
    ];
    let options = |verb: &str| {
        address.map(|(key, value)| format!("{verb} {key} {}", literal(value))).join(", ")
    };
    let sql = format!(
        "CREATE SERVER IF NOT EXISTS \"{name}\" FOREIGN DATA WRAPPER postgres_fdw OPTIONS ({},
             target_session_attrs 'read-write', connect_timeout '10', options '{SHARD_SETTINGS}', extensions 'vector',
             use_remote_estimate 'true', fdw_tuple_cost '1', async_capable 'true', batch_size '500', fetch_size '2000');
         ALTER SERVER \"{name}\" OPTIONS ({});
         CREATE USER MAPPING IF NOT EXISTS FOR CURRENT_USER SERVER \"{name}\" OPTIONS (user {user});
         ALTER USER MAPPING FOR CURRENT_USER SERVER \"{name}\" OPTIONS (SET user {user})",
        options(""),
        options("SET"),
        user = literal(&shard.user)
    );
    run_or_advise(
        session,
        &sql,
        "have an administrator run `GRANT USAGE ON FOREIGN DATA WRAPPER postgres_fdw TO YOUR_ROLE`",
    )
}

/// Makes the tables of `head`, whose shards have theirs in the `schemas`.
pub(super) fn attach(
    server: &Server,
    session: &Session,
    head: &Head,
    schemas: &[String],
) -> Result<()> {
    for table in SPREAD_TABLES {
        // Each shard keeps its own statistics. They are only ever summed, so any key will do for them.
        let key = if ["term_counts", "totals"].contains(&table) {
            "slot".into()
        } else {
            format!("(place % {BUCKETS})")
        };
        session.defer(&format!(
            "CREATE TABLE {} (LIKE {table}) PARTITION BY HASH ({key})",
            head.table(table)
        ));
    }
    for (schema, shard) in schemas.iter().zip(0..) {
        let name = link_name(server, head.collection, shard);
        let on_shard = |table| {
            let more = match table {
                // A walk goes on until it has filled a fetch.
                "vectors" => ", fetch_size '128'",
                // These have one plan, so asking a shard what it would cost only takes time.
                "term_counts" | "totals" => ", use_remote_estimate 'false'",
                // A listing or a session's next turns often need only the first few.
                "records" => ", fetch_size '256'",
                _ => "",
            };
            format!(
                "SERVER \"{name}\" OPTIONS (schema_name '{schema}', table_name '{table}'{more})"
            )
        };
        for (table, own) in SPREAD_TABLES.map(|table| (table, head.table(table))) {
            session.defer(&format!(
                "CREATE FOREIGN TABLE {own}_{shard} PARTITION OF {own} FOR VALUES WITH (MODULUS {}, REMAINDER {shard}) {}",
                head.shards,
                on_shard(table)
            ));
        }
        let graphs = format!("{}_{shard}", head.table("graphs"));
        session.script(&format!(
            "CREATE FOREIGN TABLE {graphs} (space int4, dimensions int4) {}",
            on_shard("graphs")
        ))?;
        session.rows(&format!("SELECT FROM {graphs}"), &values![]).map_err(|cause| {
            Error::Setup(format!(
                "the coordinator cannot use shard {} ({cause}); let it log in there, such as by \
                 `ALTER USER MAPPING FOR CURRENT_USER SERVER {name} OPTIONS (ADD password '...')`, and spread again",
                shard + 1
            ))
        })?;
    }
    Ok(())
}

/// Removes the tables and links of a collection that has been emptied.
pub(super) fn detach(server: &Server, session: &Session, head: &Head) -> Result<()> {
    let tables = SPREAD_TABLES.map(|table| head.table(table)).join(", ");
    let links = Vec::from_iter(
        (0..head.shards).map(|shard| format!("\"{}\"", link_name(server, head.collection, shard))),
    );
    session.script(&format!("DROP TABLE {tables}; DROP SERVER {} CASCADE", links.join(", ")))
}
