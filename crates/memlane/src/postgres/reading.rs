//! One collection at one moment, and the ways in which its rows are read.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use memlane_core::plumbing::{Condition, clock_ms};
use tokio_postgres::Row;

use super::client::{Server, Session, Values, values};
use super::filter::sql_of;
use super::head::Head;
use super::rows::{Chunk, Entry, VECTOR_COLUMNS, decode_vector};
use crate::error::Result;
use crate::interruption;

/// The most rows that one statement fetches or stores, which bounds a client's memory.
pub(super) const PAGE: usize = 1_000;
/// A page has fewer rows if, going by the last one, it would have more bytes than this.
const PAGE_BYTES: usize = 8 << 20;
/// A listing's first page is short, as it often wants only a few records.
const FIRST_PAGE: usize = 16;

/// The entries that a transaction has asked for, as it has left them.
#[derive(Default)]
pub(super) struct Known {
    pub entries: HashMap<String, Option<Entry>>,
    /// For an id, that of the record which supersedes it.
    pub successors: HashMap<String, Option<String>>,
}

pub(super) struct Moment<'a> {
    pub session: &'a Session<'a>,
    pub head: Head,
    /// The time that says which records have expired.
    pub now_ms: i64,
    pub known: RefCell<Known>,
    /// Whether entries are fetched with their vectors.
    pub with_vectors: bool,
    /// Whether entries that a chain leads to are locked, so that no two writers close it to a ring.
    pub locks_chains: bool,
    /// If set, an expired entry sets this flag and fails the transaction, as it should be gone first.
    pub wants_sweep: Option<&'a Cell<bool>>,
    /// Whether the collection has an expired record, once that has been asked.
    pub has_expired_records: Cell<Option<bool>>,
    cursors: Cell<usize>,
}

impl<'a> Moment<'a> {
    pub fn new(session: &'a Session<'a>, head: Head) -> Self {
        Self {
            session,
            head,
            now_ms: clock_ms(),
            known: RefCell::default(),
            with_vectors: true,
            locks_chains: false,
            wants_sweep: None,
            has_expired_records: Cell::default(),
            cursors: Cell::default(),
        }
    }

    pub fn of(server: &Server, session: &'a Session<'a>, name: &str) -> Result<Self> {
        Ok(Self::new(session, Head::read(server, session, name)?))
    }

    /// The vectors of the records at `places`, record by record, each in its order.
    pub fn chunks_at(&self, places: Vec<i64>) -> Result<Vec<Chunk>> {
        if places.is_empty() || self.head.space.dimensions.is_none() {
            return Ok(Vec::new());
        }
        let (table, space) = (self.head.table("vectors"), self.head.space_number);
        let sql = format!(
            "SELECT {VECTOR_COLUMNS} FROM {table} WHERE space = {space} AND place = ANY ($1)"
        );
        let rows = self.session.rows(&sql, &values![places])?;
        let mut chunks = rows.iter().map(decode_vector).collect::<Result<Vec<_>>>()?;
        chunks.sort_unstable_by_key(|chunk| (chunk.place, chunk.number));
        Ok(chunks)
    }

    pub fn add_vectors(&self, entries: &mut [Entry]) -> Result<()> {
        let indexes = HashMap::<_, _>::from_iter(entries.iter().map(|entry| entry.place).zip(0..));
        for chunk in self.chunks_at(indexes.keys().copied().collect())? {
            let record = Rc::make_mut(&mut entries[indexes[&chunk.place]].record);
            record.embeddings.push(chunk.vector);
            record.chunks.extend(chunk.bytes);
        }
        Ok(())
    }

    /// Hands `visit` the rows of a query, a page at a time. They are as they were when it began.
    pub fn each_page(
        &self,
        sql: &str,
        values: &Values,
        mut visit: impl FnMut(Vec<Row>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let cursor = format!("pages_{}", self.cursors.replace(self.cursors.get() + 1));
        self.session.run(&format!("DECLARE {cursor} NO SCROLL CURSOR FOR {sql}"), values)?;
        let mut size = FIRST_PAGE;
        loop {
            interruption::check()?;
            let rows = self.session.rows(&format!("FETCH {size} FROM {cursor}"), &values![])?;
            let (is_last, bytes) =
                (rows.len() < size, rows.iter().map(Row::raw_size_bytes).sum::<usize>());
            if visit(rows)?.is_break() || is_last {
                self.session.defer(&format!("CLOSE {cursor}"));
                return Ok(());
            }
            size = (size * PAGE_BYTES / bytes.max(1)).clamp(1, PAGE.min(8 * size));
        }
    }

    /// The SQL that picks the collection's records that pass `condition`, from `FROM` on.
    pub fn source_of(&self, condition: &Condition, values: &mut Values) -> String {
        let (table, collection) = (self.head.table("records"), self.head.collection);
        format!(
            "FROM {table} WHERE collection = {collection} AND {}",
            sql_of(condition, collection, values)
        )
    }
}
