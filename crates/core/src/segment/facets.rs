//! The rows that have each session, agent, role, tool and metadata value.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use xxhash_rust::xxh3::xxh3_64;

use super::documents::Documents;
use crate::arrays::{Flat, HashIndex, Jagged, RowSet};

/// Turning more rows than this into a bitmap is too slow to do for each query...
const MIN_PREBUILT_ROWS: usize = 1024;
/// ...but a kept bitmap must not be far larger than the list itself.
const MAX_ROWS_PER_MEMBER: usize = 128;

pub(crate) struct Facets {
    hashes: HashIndex,
    /// The facet at each position of `hashes`.
    facet_numbers: Flat<u32>,
    /// In order.
    rows: Jagged<u32>,
    prebuilt: BTreeMap<u32, RowSet>,
}

crate::arrays::saved_fields!(Facets { hashes, facet_numbers, rows, prebuilt });

impl Facets {
    pub fn new(documents: &Documents) -> Self {
        let (mut numbers, mut members) = (HashMap::<&[u8], u32>::new(), Vec::new());
        for row in 0..documents.len() as u32 {
            for facet in documents.get(row).facets() {
                let next = numbers.len() as u32;
                members.push((*numbers.entry(facet).or_insert(next), row));
            }
        }
        let rows = Jagged::grouped(numbers.len(), members.iter().copied());
        let mut hashed: Vec<_> = numbers.iter().map(|(facet, &n)| (xxh3_64(facet), n)).collect();
        hashed.sort_unstable();
        let threshold = MIN_PREBUILT_ROWS.max(documents.len() / MAX_ROWS_PER_MEMBER);
        let common = (0..rows.len() as u32).filter(|&number| rows.get(number).len() >= threshold);
        Self {
            hashes: HashIndex::new(hashed.iter().map(|entry| entry.0).collect()),
            facet_numbers: hashed.iter().map(|entry| entry.1).collect(),
            prebuilt: common
                .map(|number| (number, RowSet::from_sorted(rows.get(number))))
                .collect(),
            rows,
        }
    }

    pub fn rows_with(&self, facet: &[u8], documents: &Documents) -> Option<Cow<'_, RowSet>> {
        // Filters keep users' records apart, so an equal hash is not proof enough.
        let has_facet =
            |&number: &u32| documents.get(self.rows.get(number)[0]).facets().any(|f| f == facet);
        let number =
            self.facet_numbers[self.hashes.find(xxh3_64(facet))].iter().copied().find(has_facet)?;
        let built = || Cow::Owned(RowSet::from_sorted(self.rows.get(number)));
        Some(self.prebuilt.get(&number).map_or_else(built, Cow::Borrowed))
    }

    /// The rows of the facet with this hash. Nothing that keeps records apart may rely on it.
    pub fn rows_by_hash(&self, hash: u64) -> &[u32] {
        self.hashes.find(hash).next().map_or(&[], |at| self.rows.get(self.facet_numbers[at]))
    }

    pub fn size_bytes(&self) -> usize {
        self.hashes.size_bytes()
            + self.facet_numbers.size_bytes()
            + self.rows.size_bytes()
            + self.prebuilt.values().map(RowSet::size_bytes).sum::<usize>()
    }
}
