//! A collection's own row, which every transaction reads first, and its locks.

use xxhash_rust::xxh3::xxh3_64;

use super::client::{Server, Session, values};
use super::keys::BUCKETS;
use super::rows::text;
use super::schema::check_format;
use crate::error::{Error, Result};
use crate::space::Space;

/// The tables that a spread collection has its own of. Each is then named with its number.
pub(super) const SPREAD_TABLES: [&str; 5] =
    ["records", "vectors", "postings", "term_counts", "totals"];

/// What an advisory lock on a collection is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Writing,
    Sweeping,
    /// This one is for the whole store, and so names no collection.
    ChangingGraphs,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Head {
    /// The collection's number; 0 if it does not exist, which no row matches.
    pub collection: i32,
    /// The number of its shards; 0 if it is not spread.
    pub shards: i32,
    pub space: Space,
    /// The number of the space in use; 0 if there is none.
    pub space_number: i32,
    /// Whether that space has a finished HNSW index.
    pub has_graph: bool,
    /// Whether any record may be superseded or expire.
    pub has_endings: bool,
}

impl Head {
    pub fn read(server: &Server, session: &Session, name: &str) -> Result<Self> {
        let sql = "SELECT * FROM head($1)";
        let row = session.row(sql, &values![name.as_bytes().to_vec()])?;
        check_format(row.try_get(0)?, &server.pools)?;
        let number = |column| row.try_get::<_, Option<i32>>(column);
        let model = row.try_get::<_, Option<Vec<u8>>>(4)?.map(text).transpose()?;
        Ok(Self {
            collection: number(1)?.unwrap_or(0),
            shards: number(2)?.unwrap_or(0),
            space_number: number(3)?.unwrap_or(0),
            space: Space { model, dimensions: number(5)?.map(|count| count as usize) },
            has_graph: row.try_get::<_, Option<bool>>(6)?.unwrap_or(false),
            has_endings: row.try_get::<_, Option<bool>>(7)?.unwrap_or(false),
        })
    }

    /// Reads the head once no writer is at work on the collection, and keeps them all waiting until
    /// the transaction ends. That must see the [latest](super::client::Sight::Latest).
    pub fn read_alone(server: &Server, session: &Session, name: &str) -> Result<Self> {
        session.lift_time_limit();
        let head = Self::read(server, session, name)?;
        session.defer(&format!(
            "SELECT pg_advisory_xact_lock({})",
            head.lock(server, Purpose::Writing)
        ));
        // The update makes each writer whose moment is older start again.
        session.defer(&format!(
            "UPDATE collections SET shards = shards WHERE number = {}",
            head.collection
        ));
        let locked = Self::read(server, session, name)?;
        if locked.collection == head.collection { Ok(locked) } else { Err(Error::Busy) }
    }

    /// The two arguments of an advisory lock. Such locks belong to a database, so they name the schema.
    pub fn lock(&self, server: &Server, purpose: Purpose) -> String {
        let class = xxh3_64(server.pools.settings.schema.as_bytes()) as u32 >> 3;
        format!("{}, {}", 4 * class + purpose as u32, self.collection)
    }

    pub fn is_spread(&self) -> bool {
        self.shards > 0
    }

    /// The collection's version of one of the [`SPREAD_TABLES`].
    pub fn table(&self, name: &str) -> String {
        if self.is_spread() { format!("{name}_{}", self.collection) } else { name.into() }
    }

    /// What groups rows by their record. With the partitions' key in it, shards can do that.
    pub fn by_record(&self) -> String {
        if self.is_spread() { format!("place, place % {BUCKETS}") } else { "place".into() }
    }

    /// The number of the collection's records or of a space's vectors, and of the records' words.
    pub fn totals(&self, session: &Session, owner: i32) -> Result<(i64, i64)> {
        let sql =
            format!("SELECT count, words FROM {} WHERE owner = {owner}", self.table("totals"));
        session.rows(&sql, &values![])?.iter().try_fold((0, 0), |(count, words), slot| {
            Ok((count + slot.try_get::<_, i64>(0)?, words + slot.try_get::<_, i64>(1)?))
        })
    }
}

/// The names of the collections, in order. One that was only spread so far is among them.
pub(super) fn names(session: &Session) -> Result<Vec<String>> {
    session
        .column("SELECT name FROM collections ORDER BY name", &values![])?
        .into_iter()
        .map(text)
        .collect()
}
