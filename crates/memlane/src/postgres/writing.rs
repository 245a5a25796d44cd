//! A write to one collection, and how it gets on with the others.
//!
//! Writers lock nothing beforehand. Each works from one moment, and starts again if another has
//! changed or added a record with one of its ids.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::ops::ControlFlow::Continue;
use std::ops::Deref;

use memlane_core::Record;
use memlane_core::plumbing::{Condition, Field, Test};

use super::client::{Server, Session, values};
use super::head::{Head, Purpose};
use super::keys::keys_from;
use super::reading::{Known, Moment, PAGE};
use super::rows::{Entry, fingerprint, text};
use crate::backend::{Listing, Order};
use crate::chains::Chains;
use crate::error::{Error, Result};

/// Two texts share their claim once in so many times. That bounds the rows which claims leave behind.
const TEXT_TOPICS: i64 = 1 << 20;
/// The claim of all writes that change the list of imported files.
pub(super) const FILES_TOPIC: i32 = -1;

/// The changes that the server has not been sent yet, and what they need.
#[derive(Default)]
pub(super) struct Pending {
    /// By their places, the stored entries that are to go, and the entries that are to be stored.
    pub removed: BTreeMap<i64, Entry>,
    pub added: BTreeMap<i64, Entry>,
    /// The entries that are gone for good, by their ids.
    pub forgotten: HashMap<String, Entry>,
    /// Numbers for places that the server has handed out, and how many more this page may need.
    pub numbers: VecDeque<i64>,
    pub numbers_wanted: usize,
    /// The time of the latest turn of each session that was asked for.
    pub latest_turns: HashMap<String, i64>,
}

/// A collection that is being changed.
pub(super) struct Write<'a> {
    name: &'a str,
    pub moment: Moment<'a>,
    pub pending: Pending,
}

impl<'a> Deref for Write<'a> {
    type Target = Moment<'a>;

    fn deref(&self) -> &Moment<'a> {
        &self.moment
    }
}

impl<'a> Write<'a> {
    fn new(session: &'a Session<'a>, name: &'a str, head: Head) -> Self {
        session.spans_servers.update(|spans| spans || head.is_spread());
        Self { name, moment: Moment::new(session, head), pending: Pending::default() }
    }

    /// A write that has the collection [to itself](Head::read_alone).
    pub fn alone(server: &Server, session: &'a Session<'a>, name: &'a str) -> Result<Self> {
        Ok(Self::new(session, name, Head::read_alone(server, session, name)?))
    }

    /// A write beside any others. One of them at a time deletes what has expired; another does so
    /// only once it has met such a record, which `wants_sweep` then says.
    ///
    /// With `gives_way`, it lets one that waits to have the collection to itself go first. That takes
    /// places in the server's small table of locks.
    pub fn begin(
        server: &Server,
        session: &'a Session<'a>,
        name: &'a str,
        gives_way: bool,
        wants_sweep: &'a Cell<bool>,
    ) -> Result<Self> {
        let head = Head::read(server, session, name)?;
        let [writing, sweeping] =
            [Purpose::Writing, Purpose::Sweeping].map(|own| head.lock(server, own));
        let (table, collection) = (head.table("records"), head.collection);
        let mut write = Self::new(session, name, head);
        // The row is shared by all writers, and holds up only `Head::read_alone`.
        let sql = format!(
            "SELECT NOT {gives_way} OR pg_try_advisory_xact_lock_shared({writing}),
                 CASE WHEN EXISTS (SELECT FROM {table} WHERE collection = {collection} AND expires_ms <= {})
                      THEN NOT {gives_way} OR pg_try_advisory_xact_lock({sweeping}) ELSE false END
             FROM collections WHERE number = {collection} FOR SHARE",
            write.now_ms
        );
        let (may_write, sweeps) = match session.rows(&sql, &values![])?.pop() {
            Some(row) => (row.try_get(0)?, row.try_get(1)?),
            None => (true, false),
        };
        if !may_write {
            return Err(Error::Busy);
        }
        match sweeps || wants_sweep.get() {
            true => write.delete_expired()?,
            false => write.moment.wants_sweep = Some(wants_sweep),
        }
        write.moment.locks_chains = true;
        Ok(write)
    }

    /// Makes this write start again if another that overlaps it has claimed one of `topics`.
    pub fn claim(&self, topics: impl IntoIterator<Item = i32>) -> Result<()> {
        let sql = "INSERT INTO claims SELECT $1, unnest($2) ON CONFLICT (collection, topic) DO UPDATE SET topic = excluded.topic";
        let topics = Vec::from_iter(BTreeSet::from_iter(topics));
        self.session.run(sql, &values![self.head.collection, topics]).map(drop)
    }

    /// Claims the texts of `records`, so that no other write adds a twin unseen.
    pub fn claim_texts(&self, records: &[Record]) -> Result<()> {
        let topic =
            |record| fingerprint(self.head.collection, record).rem_euclid(TEXT_TOPICS) as i32;
        self.claim(records.iter().map(topic))
    }

    /// Runs `step` for each item, whose entries are fetched and stored by the page. `ids_of` names those.
    pub fn for_each<'i, T>(
        &mut self,
        items: &'i [T],
        ids_of: impl Fn(&'i T) -> [Option<&'i str>; 2],
        mut step: impl FnMut(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        for page in items.chunks(PAGE) {
            self.fetch(&Vec::from_iter(page.iter().flat_map(&ids_of).flatten()))?;
            for (item, done) in page.iter().zip(0..) {
                self.pending.numbers_wanted = page.len() - done;
                step(self, item)?;
            }
            self.store()?;
            self.moment.known.replace(Known::default());
        }
        Ok(())
    }

    /// Runs `step` for the id of each record that passes `condition`, the newest first. So no record
    /// is relinked only to be deleted next.
    pub fn for_each_passing(
        &mut self,
        condition: Condition,
        mut step: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let reader = Moment::new(self.session, self.head.clone());
        let listing = Listing { order: Order::Backwards, ..Listing::new(condition) };
        let (sql, values) = reader.query_of(&listing, "id")?;
        // Links and labels change, but no vector.
        let with_vectors = std::mem::replace(&mut self.moment.with_vectors, false);
        reader.each_page(&sql, &values, |rows| {
            let ids = rows.iter().map(|row| text(row.try_get(0)?)).collect::<Result<Vec<_>>>()?;
            self.for_each(&ids, |id| [Some(id), None], |write, id| step(write, id)).map(Continue)
        })?;
        self.moment.with_vectors = with_vectors;
        Ok(())
    }

    pub fn delete_expired(&mut self) -> Result<()> {
        let by_now =
            Test::Within(std::ops::Bound::Unbounded, std::ops::Bound::Included(self.now_ms.into()));
        self.for_each_passing(Condition::Test(Field::Expires, by_now), |write, id| write.expire(id))
    }

    /// An emptied collection starts afresh: it keeps no file's name, and imports every file again.
    pub fn forget_files_if_empty(&self) -> Result<()> {
        if self.head.totals(self.session, self.head.collection)?.0 == 0 {
            let (least, greatest) = keys_from(self.head.collection, &[]);
            self.session.run(
                "DELETE FROM imported_files WHERE name_key BETWEEN $1 AND $2",
                &values![least, greatest],
            )?;
        }
        Ok(())
    }

    /// Gives the collection its row, if it has none.
    pub fn create(&mut self) -> Result<()> {
        if self.head.collection == 0 {
            let sql = "INSERT INTO collections (name) VALUES ($1) RETURNING number";
            self.moment.head.collection =
                self.session.value(sql, &values![self.name.as_bytes().to_vec()])?;
        }
        Ok(())
    }

    /// Adds a space to the collection, and returns its number.
    pub fn add_space(&self, model: &str) -> Result<i32> {
        let sql = "INSERT INTO spaces (collection, model) VALUES ($1, $2) RETURNING number";
        self.session.value(sql, &values![self.head.collection, model.as_bytes().to_vec()])
    }
}
