//! Numbers the places at which a segment's rows have values.
//!
//! A path in the metadata is kept as its object's path and one name, so a long key is stored once
//! however much lies inside it.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use crate::arrays::{Flat, JaggedBuilder, LazyJagged, partition_point};
use crate::filter::{Field, splits};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Path(pub u32);

impl Path {
    pub const ROLE: Self = Self(0);
    pub const TOOL: Self = Self(1);
    pub const SESSION: Self = Self(2);
    pub const AGENT: Self = Self(3);
    pub const TIME: Self = Self(4);
    pub const IMPORTANCE: Self = Self(5);
    pub const EXPIRES: Self = Self(6);
    pub const SUPERSEDED: Self = Self(7);
    /// The outermost object of the metadata. The paths inside it have the numbers that follow.
    pub const METADATA: Self = Self(8);

    /// The paths that every segment has, and their fields.
    pub(super) const OWN: [(Self, Field); 8] = [
        (Self::ROLE, Field::Role),
        (Self::TOOL, Field::Tool),
        (Self::SESSION, Field::SessionId),
        (Self::AGENT, Field::AgentId),
        (Self::TIME, Field::Time),
        (Self::IMPORTANCE, Field::Importance),
        (Self::EXPIRES, Field::Expires),
        (Self::SUPERSEDED, Field::Superseded),
    ];
}

/// The members of all objects, in the order of their objects' paths and then of their names.
pub(super) struct Paths {
    objects: Flat<Path>,
    names: LazyJagged<u8>,
    members: Flat<Path>,
}

crate::arrays::saved_fields!(Paths { objects, names, members });

impl Paths {
    pub fn member(&self, object: Path, name: &str) -> Option<Path> {
        self.last_up_to(object, name)
            .filter(|found| found.0 == name.as_bytes())
            .map(|found| found.1)
    }

    /// The paths that `key` can mean. Of those that a row has, the last one counts.
    pub fn spelt(&self, key: &str) -> Vec<Path> {
        let mut found = Vec::new();
        self.push_spelt(Path::METADATA, key, &mut found);
        found
    }

    fn push_spelt(&self, object: Path, key: &str, found: &mut Vec<Path>) {
        for (inner, rest) in splits(key, |probe| self.last_up_to(object, probe)) {
            self.push_spelt(inner, rest, found);
        }
        found.extend(self.member(object, key));
    }

    fn last_up_to(&self, object: Path, name: &str) -> Option<(&[u8], Path)> {
        let is_up_to =
            |at: usize| (self.objects[at], self.names.get(at)) <= (object, name.as_bytes());
        let at = partition_point(0..self.objects.len(), is_up_to).checked_sub(1)?;
        (self.objects[at] == object).then(|| (self.names.get(at), self.members[at]))
    }
}

#[derive(Default)]
pub(super) struct PathsBuilder(HashMap<(Path, String), Path>);

impl PathsBuilder {
    pub fn count(&self) -> usize {
        Path::METADATA.0 as usize + 1 + self.0.len()
    }

    pub fn member(&mut self, object: Path, name: String) -> Path {
        let next = Path(self.count() as u32);
        *self.0.entry((object, name)).or_insert(next)
    }

    pub fn finish(self) -> Paths {
        let mut sorted = Vec::from_iter(self.0);
        sorted.sort_unstable();
        let mut names = JaggedBuilder::new();
        sorted.iter().for_each(|((_, name), _)| names.push(name.as_bytes()));
        Paths {
            objects: sorted.iter().map(|&((object, _), _)| object).collect(),
            names: LazyJagged::new(names.finish()),
            members: sorted.iter().map(|&(_, member)| member).collect(),
        }
    }
}
