//! The rows that have each session, agent, role, tool and metadata value.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use xxhash_rust::xxh3::xxh3_64;

use super::documents::Documents;
use crate::arrays::{HashIndex, Jagged, RowSet};
use crate::ids::Row;

/// A facet with this many rows keeps a bitmap of them, as building one for each query is too slow.
const MIN_PREBUILT_ROWS: usize = 1024;
/// A facet that has less than one row in this many keeps no bitmap, which would dwarf its list.
const MAX_ROWS_PER_MEMBER: usize = 128;

pub(crate) struct Facets {
    /// Each facet's number, by its hash.
    numbers: HashIndex<u32>,
    /// Each facet's rows, in order.
    rows: Jagged<Row>,
    /// The bitmaps of the common facets, by number.
    prebuilt: BTreeMap<u32, RowSet>,
    /// Whether any row expires or is superseded.
    pub has_ends: bool,
}

crate::arrays::saved_fields!(Facets { numbers, rows, prebuilt, has_ends });

impl Facets {
    pub fn new(documents: &Documents) -> Self {
        let (mut numbers, mut members) = (HashMap::<&[u8], usize>::new(), Vec::new());
        for row in Row::first(documents.len()) {
            for facet in documents.get(row).facets() {
                let next = numbers.len();
                members.push((*numbers.entry(facet).or_insert(next), row));
            }
        }
        let rows = Jagged::grouped(numbers.len(), members.iter().copied());
        let mut hashed = Vec::from_iter(numbers.iter().map(|(f, &n)| (xxh3_64(f), n as u32)));
        hashed.sort_unstable();
        let threshold = MIN_PREBUILT_ROWS.max(documents.len() / MAX_ROWS_PER_MEMBER);
        let common = (0..rows.len()).filter(|&number| rows.get(number).len() >= threshold);
        let prebuild = |number| (number as u32, RowSet::from_sorted(rows.get(number)));
        Self {
            numbers: HashIndex::new(&hashed),
            prebuilt: common.map(prebuild).collect(),
            rows,
            has_ends: Row::first(documents.len()).any(|row| documents.get(row).has_end()),
        }
    }

    pub fn rows_with(&self, facet: &[u8], documents: &Documents) -> Option<Cow<'_, RowSet>> {
        // Filters keep users' records apart, so an equal hash is not proof enough.
        let has_facet =
            |&number: &u32| documents.get(self.rows_of(number)[0]).facets().any(|f| f == facet);
        let number = self.numbers.get(xxh3_64(facet)).find(has_facet)?;
        let built = || Cow::Owned(RowSet::from_sorted(self.rows_of(number)));
        Some(self.prebuilt.get(&number).map_or_else(built, Cow::Borrowed))
    }

    /// The rows of the facet with this hash. Hashes can collide, so no filter may use this.
    pub fn rows_by_hash(&self, hash: u64) -> &[Row] {
        self.numbers.get(hash).next().map_or(&[], |number| self.rows_of(number))
    }

    fn rows_of(&self, number: u32) -> &[Row] {
        self.rows.get(number as usize)
    }
}
