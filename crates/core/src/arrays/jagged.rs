//! Many lists in two flat arrays.

use bytemuck::Pod;

use super::{Flat, Lazy};

pub(crate) struct Jagged<T> {
    offsets: Flat<u64>,
    values: Flat<T>,
}

crate::arrays::saved_fields!(Jagged<T> { offsets, values });

impl<T: Pod> Jagged<T> {
    /// Groups `(list, value)` pairs, keeping their order within each list.
    pub fn grouped(lists: usize, pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut cursors = vec![0u64; lists + 1];
        pairs.clone().for_each(|(list, _)| cursors[list as usize + 1] += 1);
        for list in 0..lists {
            cursors[list + 1] += cursors[list];
        }
        let offsets = cursors.clone().into();
        let mut values = Flat::zeroed(cursors[lists] as usize);
        for (list, value) in pairs {
            values[cursors[list as usize] as usize] = value;
            cursors[list as usize] += 1;
        }
        Self { offsets, values }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    pub fn get(&self, list: u32) -> &[T] {
        &self.values[range_of(&self.offsets, list)]
    }

    pub fn size_bytes(&self) -> usize {
        self.offsets.size_bytes() + self.values.size_bytes()
    }
}

#[inline(always)]
fn range_of(offsets: &[u64], list: u32) -> std::ops::Range<usize> {
    let bounds = &offsets[list as usize..][..2];
    bounds[0] as usize..bounds[1] as usize
}

/// The same, for lists that are [verified when they are read](Lazy).
pub(crate) struct LazyJagged<T> {
    offsets: Flat<u64>,
    values: Lazy<T>,
}

crate::arrays::saved_fields!(LazyJagged<T> { offsets, values });

impl<T: Pod> LazyJagged<T> {
    pub fn new(Jagged { offsets, values }: Jagged<T>) -> Self {
        Self { offsets, values: values.into() }
    }

    #[inline(always)]
    pub fn get(&self, list: u32) -> &[T] {
        self.values.get(range_of(&self.offsets, list))
    }

    pub fn size_bytes(&self) -> usize {
        self.offsets.size_bytes() + self.values.size_bytes()
    }
}

pub(crate) struct JaggedBuilder<T> {
    offsets: Vec<u64>,
    values: Vec<T>,
}

impl<T: Pod> JaggedBuilder<T> {
    pub fn new() -> Self {
        Self { offsets: vec![0], values: Vec::new() }
    }

    pub fn push(&mut self, list: &[T]) {
        self.values.extend_from_slice(list);
        self.offsets.push(self.values.len() as u64);
    }

    pub fn finish(self) -> Jagged<T> {
        Jagged { offsets: self.offsets.into(), values: self.values.into() }
    }
}
