//! Collects a segment's facets, and sorts them.

use std::collections::HashMap;

use super::paths::{Path, PathsBuilder};
use super::{Column, Facets};
use crate::arrays::{Jagged, JaggedBuilder, LazyJagged, RowLists};
use crate::ids::Row;
use crate::segment::documents::Documents;
use crate::value::{Kind, Metadata, Scalar};

/// The bytes of a column's number, which start a facet's name. Its key follows.
const COLUMN_BYTES: usize = size_of::<u32>();

#[derive(Default)]
struct Builder {
    paths: PathsBuilder,
    /// By name, each facet's number in the order of appearing, and its latest row.
    facets: HashMap<Vec<u8>, (u32, Row)>,
    members: Vec<(u32, Row)>,
    name: Vec<u8>,
}

impl Facets {
    pub fn new(documents: &Documents) -> Self {
        let mut builder = Builder::default();
        for row in Row::first(documents.len()) {
            let record = documents.attributes(row);
            for (path, field) in &Path::OWN {
                if let Some(value) = field.of(&record) {
                    builder.add(*path, Column::Value, &value, row);
                }
            }
            builder.add_members(Path::METADATA, record.metadata, row);
        }
        builder.finish(documents.len())
    }
}

impl Builder {
    fn add_members(&mut self, object: Path, members: Metadata, row: Row) {
        for (name, value) in members {
            let path = self.paths.member(object, name);
            self.add(path, Column::Value, &value, row);
            match value {
                Scalar::Object(inner) => self.add_members(path, inner, row),
                Scalar::List(elements) => self.add_elements(path, &elements, row),
                _ => {}
            }
        }
    }

    fn add_elements(&mut self, path: Path, elements: &[Scalar], row: Row) {
        elements.iter().for_each(|element| self.add(path, Column::Element, element, row));
        for kind in [Kind::Number, Kind::Text] {
            let own = || elements.iter().filter(|element| element.kind() == kind);
            let ends =
                own().min_by(|a, b| a.total_order(b)).zip(own().max_by(|a, b| a.total_order(b)));
            if let Some((least, greatest)) = ends {
                self.add(path, Column::Least, least, row);
                self.add(path, Column::Greatest, greatest, row);
            }
        }
    }

    fn add(&mut self, path: Path, column: Column, value: &Scalar, row: Row) {
        self.name.clear();
        self.name.extend((column.number(path) as u32).to_be_bytes());
        column.push_key(value, &mut self.name);
        let next = self.facets.len() as u32;
        match self.facets.get_mut(&self.name) {
            // A list may repeat an element.
            Some((_, latest)) if *latest == row => {}
            Some((number, latest)) => {
                *latest = row;
                self.members.push((*number, row));
            }
            None => {
                self.facets.insert(self.name.clone(), (next, row));
                self.members.push((next, row));
            }
        }
    }

    fn finish(self, segment_rows: usize) -> Facets {
        // A name's first bytes, held beside it, settle most comparisons without a cache miss.
        let head = |name: &[u8]| {
            u128::from_be_bytes(std::array::from_fn(|at| *name.get(at).unwrap_or(&0)))
        };
        let facets = self.facets.into_iter().map(|(name, (number, _))| (head(&name), name, number));
        let mut sorted = Vec::from_iter(facets);
        sorted.sort_unstable();

        let (mut keys, mut places) = (JaggedBuilder::new(), vec![0; sorted.len()]);
        let mut columns = Vec::new();
        for (place, (head, name, number)) in (0..).zip(sorted) {
            let column = (head >> (u128::BITS - u32::BITS)) as usize;
            columns.resize(column + 1, place);
            keys.push(&name[COLUMN_BYTES..]);
            places[number as usize] = place;
        }
        columns.resize(self.paths.count() * Column::COUNT + 1, places.len() as u32);
        let members =
            self.members.iter().map(|&(number, row)| (places[number as usize] as usize, row));
        Facets {
            paths: self.paths.finish(),
            columns: columns.into(),
            keys: LazyJagged::new(keys.finish()),
            rows: RowLists::new(Jagged::grouped(places.len(), members), segment_rows),
        }
    }
}
