//! Finds a hash in a sorted array in constant time.

use std::ops::Range;

use super::Flat;

pub(crate) struct HashIndex {
    hashes: Flat<u64>,
    /// Where each equal slice of the hash range starts in `hashes`.
    buckets: Flat<u32>,
}

crate::arrays::saved_fields!(HashIndex { hashes, buckets });

fn bucket_of(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

impl HashIndex {
    pub fn new(sorted_hashes: Flat<u64>) -> Self {
        let count = sorted_hashes.len() / 2 + 1;
        let mut buckets = vec![0u32; count + 1];
        for &hash in sorted_hashes.iter() {
            buckets[bucket_of(hash, count) + 1] += 1;
        }
        for bucket in 0..count {
            buckets[bucket + 1] += buckets[bucket];
        }
        Self { hashes: sorted_hashes, buckets: buckets.into() }
    }

    /// The positions that hold `hash`.
    pub fn find(&self, hash: u64) -> Range<usize> {
        let bucket = bucket_of(hash, self.buckets.len() - 1);
        let start = self.buckets[bucket] as usize;
        let hashes = &self.hashes[start..self.buckets[bucket + 1] as usize];
        start + hashes.partition_point(|&other| other < hash)
            ..start + hashes.partition_point(|&other| other <= hash)
    }

    pub fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    pub fn size_bytes(&self) -> usize {
        self.hashes.size_bytes() + self.buckets.size_bytes()
    }
}
