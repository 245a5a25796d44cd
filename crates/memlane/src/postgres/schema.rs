//! Finds a store's schema, or sets it up.

use memlane_core::plumbing::Layout;

use super::client::{Pools, Role, Session, values};
use crate::error::{Error, Result};

/// The version of the tables.
pub(super) const FORMAT: i32 = 1;
// The tables hold terms, so another analyser needs another format.
const _: () = assert!(Layout::CURRENT.analyser == 2);

/// Iterative scans came with this version of pgvector.
const LEAST_PGVECTOR: [u32; 2] = [0, 8];
/// One lock for a whole database, as its stores share the extension. The bytes spell our name.
const SETUP_LOCK: i64 = i64::from_be_bytes(*b"memlane!");

/// The scripts that make a store's tables, and a shard's.
pub(super) const STORE: &[&str] =
    &[include_str!("store.sql"), include_str!("records.sql"), include_str!("head.sql")];
pub(super) const SHARD: &[&str] = &[include_str!("records.sql"), include_str!("shard.sql")];

pub(super) fn check_format(found: i32, pools: &Pools) -> Result<()> {
    let (folder, supported) = (pools.settings.shown.clone().into(), FORMAT.into());
    match found {
        FORMAT => Ok(()),
        ..FORMAT => Err(Error::NotAStore(folder)),
        _ => Err(Error::NewerFormat { folder, found: found.into(), supported }),
    }
}

/// What a schema holds: `None` if it does not exist, or else whether it has a store, and anything at all.
fn contents(session: &Session, schema: &str) -> Result<Option<(bool, bool)>> {
    let sql = "SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = own.oid AND relname = 'memlane_format'),
                      EXISTS (SELECT FROM pg_class WHERE relnamespace = own.oid)
               FROM pg_namespace AS own WHERE nspname = $1";
    let row = session.rows(sql, &values![schema.to_owned()])?.pop();
    row.map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).transpose()
}

/// The schema that has pgvector, as SQL, if the database has it.
pub(super) fn pgvector_schema(session: &Session) -> Result<Option<String>> {
    let sql = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'";
    let Some(row) = session.rows(sql, &values![])?.pop() else { return Ok(None) };
    let version: String = row.try_get(1)?;
    if version.split('.').map(|part| part.parse().unwrap_or(0)).lt(LEAST_PGVECTOR) {
        return Err(Error::Setup(format!(
            "the database has pgvector {version}, but memlane needs 0.8 or later; install that on the server, and run `ALTER EXTENSION vector UPDATE`"
        )));
    }
    Ok(Some(row.try_get(0)?))
}

/// Runs `sql`. If the role may not, the error has this `remedy`.
pub(super) fn run_or_advise(session: &Session, sql: &str, remedy: &str) -> Result<()> {
    session.script(sql).map_err(|failure| match failure {
        Error::Setup(cause) => {
            Error::Setup(format!("{}; {remedy}", cause.split(';').next().unwrap_or(&cause)))
        }
        other => other,
    })
}

/// Makes sure that the database has `extension`, which comes with `package`.
pub(super) fn need_extension(session: &Session, extension: &str, package: &str) -> Result<()> {
    let sql = "SELECT installed_version IS NOT NULL FROM pg_available_extensions WHERE name = $1";
    let create = format!("CREATE EXTENSION {extension}");
    match session.column(sql, &values![extension.to_owned()])?.pop() {
        Some(true) => Ok(()),
        Some(false) => run_or_advise(
            session,
            &create,
            &format!("have an administrator run `{create}` in this database"),
        ),
        None => Err(Error::Setup(format!(
            "the server lacks the extension {extension}; install {package} there, and try again"
        ))),
    }
}

/// Starts a transaction in which no other client sets anything up.
pub(super) fn begin_setup(session: &Session) -> Result<()> {
    session.begin("ISOLATION LEVEL READ COMMITTED");
    session.script(&format!("SELECT pg_advisory_xact_lock({SETUP_LOCK})"))
}

/// Runs `scripts` in `schema`, which is made if it does not exist.
pub(super) fn create(
    session: &Session,
    pools: &Pools,
    schema: &str,
    scripts: &[&str],
) -> Result<()> {
    need_extension(session, "vector", "pgvector 0.8 or later")?;
    let extension = pgvector_schema(session)?.unwrap_or_default();
    let remedy = format!(
        "have an administrator run `CREATE SCHEMA {schema} AUTHORIZATION {:?}`, or make that role its owner",
        pools.settings.user
    );
    if contents(session, schema)?.is_none() {
        run_or_advise(session, &format!("CREATE SCHEMA \"{schema}\""), &remedy)?;
    }
    // A schema that the role may not use would drop out of the path, and the tables would land in the next.
    let probe = format!("CREATE TABLE \"{schema}\".probe (); DROP TABLE \"{schema}\".probe");
    let path = format!("SET LOCAL search_path = \"{schema}\", {extension}, pg_temp");
    run_or_advise(session, &format!("{probe}; {path}; {}", scripts.concat()), &remedy)
}

/// Checks the store, which is made if it is missing and `may_create`. Returns its search path.
pub(super) fn open(pools: &Pools, may_create: bool) -> Result<String> {
    let (schema, shown) = (&pools.settings.schema, &pools.settings.shown);
    let exists = |session: &Session| match contents(session, schema)? {
        Some((false, true)) => Err(Error::Setup(format!(
            "the schema {schema} in {shown} has tables that are not memlane's; name another with ?schema=NAME"
        ))),
        found => Ok(found.is_some_and(|(has_store, _)| has_store)),
    };
    pools.with(Role::Primary, |session| {
        if !exists(session)? {
            if !may_create {
                return Err(Error::NoStore(shown.into()));
            }
            begin_setup(session)?;
            if !exists(session)? {
                create(session, pools, schema, STORE)?;
                session.defer(&format!("INSERT INTO memlane_format VALUES ({FORMAT})"));
            }
            session.commit()?;
        }
        let sql = format!("SELECT coalesce(max(version), 0) FROM \"{schema}\".memlane_format");
        check_format(session.value(&sql, &values![])?, pools)?;
        let missing = || Error::Damaged("the extension vector was dropped".into());
        Ok(format!("\"{schema}\", {}, pg_temp", pgvector_schema(session)?.ok_or_else(missing)?))
    })
}
