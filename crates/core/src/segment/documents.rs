//! A segment's records apart from their vectors, by row and by id.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::encoding::{Encoded, encode_record};
use crate::Record;
use crate::arrays::{Flat, HashIndex, Jagged, JaggedBuilder, LazyJagged, WINDOW};

/// What ranking reads of every candidate, together so that it costs one cache miss.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Signals {
    timestamp_ms: i64,
    is_dated: u32,
    pub importance: f32,
}

impl Signals {
    pub fn of(record: &Record) -> Self {
        Self {
            timestamp_ms: record.timestamp_ms.unwrap_or(0),
            is_dated: record.timestamp_ms.is_some().into(),
            importance: record.importance,
        }
    }

    #[inline(always)]
    pub fn timestamp_ms(self) -> Option<i64> {
        (self.is_dated != 0).then_some(self.timestamp_ms)
    }
}

/// The times in one window, which let a time filter take or skip it whole.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TimeSpan {
    earliest: i64,
    latest: i64,
    undated: u64,
}

impl TimeSpan {
    fn of(rows: &[Signals]) -> Self {
        let times = || rows.iter().filter_map(|row| row.timestamp_ms());
        Self {
            earliest: times().min().unwrap_or(i64::MAX),
            latest: times().max().unwrap_or(i64::MIN),
            undated: (rows.len() - times().count()) as u64,
        }
    }

    pub fn overlaps(&self, range: &RangeInclusive<i64>) -> bool {
        self.earliest <= *range.end() && self.latest >= *range.start()
    }

    pub fn lies_within(&self, range: &RangeInclusive<i64>) -> bool {
        self.undated == 0 && range.contains(&self.earliest) && range.contains(&self.latest)
    }
}

pub(crate) struct Documents {
    encoded: LazyJagged<u8>,
    pub signals: Flat<Signals>,
    pub spans: Flat<TimeSpan>,
    id_hashes: HashIndex,
    id_rows: Flat<u32>,
}

crate::arrays::saved_fields!(Documents { encoded, signals, spans, id_hashes, id_rows });

impl Documents {
    pub fn from_records(records: &[&Record]) -> Self {
        let (mut encoded, mut buffer) = (JaggedBuilder::new(), Vec::new());
        for record in records {
            buffer.clear();
            encode_record(record, &mut buffer);
            encoded.push(&buffer);
        }
        Self::new(encoded.finish(), records.iter().map(|record| Signals::of(record)).collect())
    }

    pub fn from_rows<'a>(rows: impl Iterator<Item = (&'a Self, u32)>) -> Self {
        let (mut encoded, mut signals) = (JaggedBuilder::new(), Vec::new());
        for (documents, row) in rows {
            encoded.push(documents.encoded.get(row));
            signals.push(documents.signals[row as usize]);
        }
        Self::new(encoded.finish(), signals.into())
    }

    fn new(encoded: Jagged<u8>, signals: Flat<Signals>) -> Self {
        let id_of = |row| (xxh3_64(Encoded(encoded.get(row)).id()), row);
        let mut ids: Vec<(u64, u32)> = (0..encoded.len() as u32).map(id_of).collect();
        ids.sort_unstable();
        Self {
            spans: signals.chunks(WINDOW).map(TimeSpan::of).collect(),
            id_hashes: HashIndex::new(ids.iter().map(|id| id.0).collect()),
            id_rows: ids.iter().map(|id| id.1).collect(),
            encoded: LazyJagged::new(encoded),
            signals,
        }
    }

    pub fn len(&self) -> usize {
        self.signals.len()
    }

    pub fn get(&self, row: u32) -> Encoded<'_> {
        Encoded(self.encoded.get(row))
    }

    /// The record in `row`, without its vectors.
    pub fn record(&self, row: u32) -> Record {
        let signals = self.signals[row as usize];
        let mut record = self.get(row).decode();
        (record.timestamp_ms, record.importance) = (signals.timestamp_ms(), signals.importance);
        record
    }

    /// Ids are unique within a segment, deleted rows included.
    pub fn row_of(&self, id: &str) -> Option<u32> {
        let mut rows = self.id_rows[self.id_hashes.find(xxh3_64(id.as_bytes()))].iter().copied();
        rows.find(|&row| self.get(row).id() == id.as_bytes())
    }

    pub fn size_bytes(&self) -> usize {
        self.encoded.size_bytes()
            + self.signals.size_bytes()
            + self.spans.size_bytes()
            + self.id_hashes.size_bytes()
            + self.id_rows.size_bytes()
    }
}
