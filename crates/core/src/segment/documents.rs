//! A segment's records apart from their vectors, by row and by id.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use super::encoding::{Encoded, encode_record};
use crate::arrays::{Flat, HashIndex, Jagged, JaggedBuilder, LazyJagged, WINDOW};
use crate::features::TimeAndImportance;
use crate::ids::Row;
use crate::record::Record;

/// The times in one window, which let a time filter take or skip it whole.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TimeSpan {
    earliest: i64,
    latest: i64,
    undated: u64,
}

impl TimeSpan {
    fn of(rows: &[TimeAndImportance]) -> Self {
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
    pub features: Flat<TimeAndImportance>,
    pub spans: Flat<TimeSpan>,
    rows_by_id: HashIndex<Row>,
}

crate::arrays::saved_fields!(Documents { encoded, features, spans, rows_by_id });

impl Documents {
    pub fn from_records(records: &[&Record]) -> Self {
        let (mut encoded, mut buffer) = (JaggedBuilder::new(), Vec::new());
        for record in records {
            buffer.clear();
            encode_record(record, &mut buffer);
            encoded.push(&buffer);
        }
        Self::new(
            encoded.finish(),
            records.iter().map(|record| TimeAndImportance::of(record)).collect(),
        )
    }

    pub fn from_rows<'a>(rows: impl Iterator<Item = (&'a Self, Row)>) -> Self {
        let (mut encoded, mut features) = (JaggedBuilder::new(), Vec::new());
        for (documents, row) in rows {
            encoded.push(documents.encoded.get(row.index()));
            features.push(documents.features[row.index()]);
        }
        Self::new(encoded.finish(), features.into())
    }

    fn new(encoded: Jagged<u8>, features: Flat<TimeAndImportance>) -> Self {
        let id_of = |row: Row| (xxh3_64(Encoded(encoded.get(row.index())).id()), row);
        let mut ids: Vec<(u64, Row)> = Row::first(encoded.len()).map(id_of).collect();
        ids.sort_unstable();
        Self {
            spans: features.chunks(WINDOW).map(TimeSpan::of).collect(),
            rows_by_id: HashIndex::new(&ids),
            encoded: LazyJagged::new(encoded),
            features,
        }
    }

    pub fn len(&self) -> usize {
        self.features.len()
    }

    pub fn get(&self, row: Row) -> Encoded<'_> {
        Encoded(self.encoded.get(row.index()))
    }

    /// The record in `row`, without its vectors.
    pub fn record(&self, row: Row) -> Record {
        let features = self.features[row.index()];
        let mut record = self.get(row).decode();
        (record.timestamp_ms, record.importance) = (features.timestamp_ms(), features.importance);
        record
    }

    /// The row with this id, be it live or not. No two rows of a segment share an id.
    pub fn row_of(&self, id: &str) -> Option<Row> {
        self.rows_by_id.get(xxh3_64(id.as_bytes())).find(|&row| self.get(row).id() == id.as_bytes())
    }
}
