//! The records that an import stores in one transaction, by their collections.

use std::collections::HashMap;

use memlane_formats::{Correction, FileRecord};

use crate::space::Space;

const MAX_RECORDS: usize = 2_048;
const MAX_BYTES: usize = 32 << 20;
/// The text that a batch may leave to a model: some seconds' work.
const MAX_BYTES_TO_EMBED: usize = 128 << 10;

/// A batch's records for one collection. Their lines all name the same model, or none.
pub(super) struct Group {
    pub collection: String,
    pub space: Space,
    /// Whether the collection has a model that embeds the records without vectors.
    pub embeds: bool,
    pub records: Vec<FileRecord>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub groups: Vec<Group>,
    /// Each collection's place among the groups.
    places: HashMap<String, usize>,
    pub records: usize,
    bytes: usize,
    bytes_to_embed: usize,
}

impl Batch {
    pub fn has_group(&self, collection: &str) -> bool {
        self.places.contains_key(collection)
    }

    pub fn add_group(&mut self, group: Group) {
        self.places.insert(group.collection.clone(), self.groups.len());
        self.groups.push(group);
    }

    /// Whether a record of this collection, whose line names `model`, can still join.
    pub fn takes(&self, collection: &str, model: Option<&str>) -> bool {
        let first = self.places.get(collection).and_then(|&at| self.groups[at].records.first());
        self.records < MAX_RECORDS
            && self.bytes < MAX_BYTES
            && self.bytes_to_embed < MAX_BYTES_TO_EMBED
            && first.is_none_or(|first| first.model.as_deref() == model)
    }

    /// Gives a recent record its right id, unless an earlier batch has stored it.
    pub fn correct(&mut self, collection: &str, Correction { given_id, stored_id }: Correction) {
        let Some(&place) = self.places.get(collection) else { return };
        let mut records = self.groups[place].records.iter_mut().map(|found| &mut found.record);
        records
            .rfind(|own| own.id == given_id)
            .into_iter()
            .for_each(|own| own.id.clone_from(&stored_id));
    }

    /// Adds a record to its collection's group, which must have been added.
    pub fn push(&mut self, collection: &str, found: FileRecord) {
        let group = &mut self.groups[self.places[collection]];
        self.records += 1;
        self.bytes += found.record.size_bytes();
        if group.embeds && found.record.embeddings.is_empty() {
            self.bytes_to_embed += found.record.content.len();
        }
        group.records.push(found);
    }
}
