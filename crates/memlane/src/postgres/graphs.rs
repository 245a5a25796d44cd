//! A large collection's HNSW index. It is built once the vectors are there, which is many times
//! faster than adding each to it. Until then, searches compare every vector.

use std::time::Duration;

use super::client::{Role, Server, Session, Sight, values};
use super::head::{Head, Purpose};
use super::schema::pgvector_schema;
use crate::error::{Error, Result};
use crate::patience::Patience;

/// Below this many vectors a scan takes a few milliseconds. Each index slows the planning of all
/// the store's searches a little, so the many small collections get none.
const LEAST_VECTORS: i64 = 5_000;
/// pgvector's limit for an index of `halfvec`.
const MOST_DIMENSIONS: usize = 4_000;
/// Another collection's graph may take hours.
const LONGEST_WAIT: Duration = Duration::from_secs(86_400);

/// What a client does while another is building or dropping one of the store's graphs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    Awaited,
    IfFree,
}

/// What the index holds of a vector: unit length, so that the inner product is the cosine, in 16 bits.
pub(super) fn indexed_form(vector: &str, dimensions: usize) -> String {
    format!("(l2_normalize({vector})::halfvec({dimensions}))")
}

/// Whether the collection should have a graph, and has none.
pub(super) fn is_due(session: &Session, head: &Head) -> Result<bool> {
    let may_have_one =
        !head.has_graph && head.space.dimensions.is_some_and(|own| own <= MOST_DIMENSIONS);
    Ok(may_have_one && head.totals(session, head.space_number)?.0 >= LEAST_VECTORS)
}

/// Runs statements that change the indexes of `vectors` outside a transaction, one client at a time.
/// Left to the table's own lock, a concurrent build and the next in line would wait for each other.
pub(super) fn in_turn<T>(
    server: &Server,
    turn: Turn,
    mut work: impl FnMut(&Session) -> Result<T>,
) -> Result<T> {
    // The server goes on with the build of a client that has left, and whose lock is gone.
    let sql = format!(
        "SELECT pg_try_advisory_xact_lock({})
             AND NOT EXISTS (SELECT FROM pg_stat_progress_create_index
                             WHERE relid = 'vectors'::regclass AND datname = current_database())",
        Head::default().lock(server, Purpose::ChangingGraphs)
    );
    let mut attempt = |lock: &Session| {
        server.begin(lock, "ISOLATION LEVEL READ COMMITTED");
        lock.defer("SET LOCAL idle_in_transaction_session_timeout = 0");
        if !lock.value::<bool>(&sql, &values![])? {
            return Err(Error::Busy);
        }
        // The last statement's snapshot lasts until the next, and a build would wait for it.
        lock.script("SELECT")?;
        server.outside_transaction(&mut work)
    };
    let patience = Patience(if turn == Turn::Awaited { LONGEST_WAIT } else { Duration::ZERO });
    patience.wait_for("other work on a graph", || server.pools.with(Role::Primary, &mut attempt))
}

fn owns_tables(session: &Session) -> Result<bool> {
    session.value(
        "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = 'vectors'::regclass",
        &values![],
    )
}

fn drop_statement(server: &Server, space: i32) -> String {
    format!("DROP INDEX CONCURRENTLY IF EXISTS \"{}\".graph_{space}", server.pools.settings.schema)
}

/// Builds the collection's graph if it is due, and says whether it did. Writers go on meanwhile.
pub(super) fn build(server: &Server, name: &str, turn: Turn) -> Result<bool> {
    let head_if_due = |session: &Session| {
        let head = Head::read(server, session, name)?;
        Ok(is_due(session, &head)?.then_some(head))
    };
    let build = |session: &Session| {
        server.begin(session, "READ ONLY");
        let (due, extension) =
            (head_if_due(session)?, pgvector_schema(session)?.unwrap_or_default());
        session.commit()?;
        let Some(Head { space, space_number, shards: 0, .. }) = due else { return Ok(false) };
        let (schema, dimensions) = (&server.pools.settings.schema, space.dimensions.unwrap_or(0));
        // An interrupted build leaves an index that is not valid.
        session.script(&drop_statement(server, space_number))?;
        session.script(&format!(
            "CREATE INDEX CONCURRENTLY graph_{space_number} ON \"{schema}\".vectors USING hnsw (
                 ({extension}.l2_normalize(embedding)::{extension}.halfvec({dimensions})) {extension}.halfvec_ip_ops
             ) WHERE space = {space_number}"
        ))?;
        // Autovacuum would come to this in time. Until then, BM25 reads the table beside its index.
        let tables =
            ["records", "postings", "term_counts"].map(|own| format!("\"{schema}\".{own}"));
        let vacuum =
            format!("VACUUM (ANALYZE, SKIP_LOCKED, INDEX_CLEANUP OFF) {}", tables.join(", "));
        session.script(&vacuum).map(|()| true)
    };
    match server.read(head_if_due)? {
        None => Ok(false),
        Some(head) if head.is_spread() => build_on_shards(server, name),
        Some(_) if !server.read(owns_tables)? => {
            log::warn!(
                "searches compare every vector until the owner of the store's tables runs `memlane check`"
            );
            Ok(false)
        }
        Some(_) => match in_turn(server, turn, build) {
            Err(Error::Busy) if turn == Turn::IfFree => Ok(false),
            outcome => outcome,
        },
    }
}

/// The collection's writers wait meanwhile.
fn build_on_shards(server: &Server, name: &str) -> Result<bool> {
    server.write(Sight::Latest, |session| {
        let head = Head::read_alone(server, session, name)?;
        let (true, Some(dimensions)) = (is_due(session, &head)?, head.space.dimensions) else {
            return Ok(false);
        };
        let space = head.space_number;
        for shard in 0..head.shards {
            let graphs = head.table("graphs");
            session.defer(&format!(
                "INSERT INTO {graphs}_{shard} VALUES ({space}, {dimensions}) ON CONFLICT DO NOTHING"
            ));
        }
        let sql = format!("UPDATE spaces SET has_graphs_on_shards = true WHERE number = {space}");
        session.script(&sql).map(|()| true)
    })
}

/// Drops any graphs of `spaces` from the store's own table.
pub(super) fn remove(server: &Server, spaces: &[i32]) -> Result<()> {
    for &space in spaces {
        let sql = format!("SELECT to_regclass('graph_{space}') IS NOT NULL");
        if server.read(|session| session.value(&sql, &values![]))? {
            in_turn(server, Turn::Awaited, |session| {
                session.script(&drop_statement(server, space))
            })?;
        }
    }
    Ok(())
}
