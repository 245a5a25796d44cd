//! Finds the values of a hash in constant time.

use std::ops::Range;

use bytemuck::Pod;

use super::flat::Flat;

pub(crate) struct HashIndex<T> {
    /// The hashes, in order.
    pub hashes: Flat<u64>,
    /// Where each equal slice of the hash range starts in `hashes`.
    buckets: Flat<u32>,
    /// The value for each of `hashes`.
    pub values: Flat<T>,
}

crate::arrays::saved_fields!(HashIndex<T> { hashes, buckets, values });

fn bucket_of(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

impl<T: Pod> HashIndex<T> {
    /// Indexes pairs of a hash and a value, which must be in the order of their hashes.
    pub fn new(sorted: &[(u64, T)]) -> Self {
        let count = sorted.len() / 2 + 1;
        let mut buckets = vec![0u32; count + 1];
        for &(hash, _) in sorted {
            buckets[bucket_of(hash, count) + 1] += 1;
        }
        for bucket in 0..count {
            buckets[bucket + 1] += buckets[bucket];
        }
        let (hashes, values): (Vec<_>, Vec<_>) = sorted.iter().copied().unzip();
        Self { hashes: hashes.into(), buckets: buckets.into(), values: values.into() }
    }

    /// The indexes at which `hashes` holds `hash`.
    pub fn find(&self, hash: u64) -> Range<usize> {
        let bucket = bucket_of(hash, self.buckets.len() - 1);
        let start = self.buckets[bucket] as usize;
        let hashes = &self.hashes[start..self.buckets[bucket + 1] as usize];
        start + hashes.partition_point(|&other| other < hash)
            ..start + hashes.partition_point(|&other| other <= hash)
    }

    /// The values that have `hash`.
    pub fn get(&self, hash: u64) -> impl Iterator<Item = T> {
        self.values[self.find(hash)].iter().copied()
    }
}
