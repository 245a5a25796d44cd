//! An array of plain values over owned or mapped bytes.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use memmap2::MmapMut;

const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Starts on a cache line. Large arrays sit on huge pages where the system offers them, because
/// a graph walk otherwise misses the TLB on nearly every node.
pub(crate) struct Flat<T> {
    storage: Storage<T>,
    /// In values on the heap, in bytes in a mapping.
    range: Range<usize>,
}

enum Storage<T> {
    Heap(Vec<T>),
    Mapped(MmapMut),
}

impl<T: Pod> Flat<T> {
    pub fn zeroed(len: usize) -> Self {
        Self::mapped(len).unwrap_or_else(|| {
            let slack = CACHE_LINE / size_of::<T>();
            let values = vec![T::zeroed(); len + slack];
            let start = values.as_ptr().align_offset(CACHE_LINE).min(slack);
            Self { storage: Storage::Heap(values), range: start..start + len }
        })
    }

    fn mapped(len: usize) -> Option<Self> {
        let bytes = len * size_of::<T>();
        if bytes < HUGE_PAGE / 2 {
            return None;
        }
        // Linux aligns a mapping to huge pages only if it is a whole number of them.
        let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)).ok()?;
        #[cfg(target_os = "linux")]
        let _only_a_hint = map.advise(memmap2::Advice::HugePage);
        Some(Self { storage: Storage::Mapped(map), range: 0..bytes })
    }

    /// The rest of a mapping was never touched, so it takes no memory.
    pub fn truncated(mut self, len: usize) -> Self {
        match self.storage {
            Storage::Heap(_) if len < self.len() => self[..len].to_vec().into(),
            Storage::Heap(_) => self,
            Storage::Mapped(_) => {
                self.range.end = len * size_of::<T>();
                self
            }
        }
    }

    pub fn size_bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl<T: Pod> From<Vec<T>> for Flat<T> {
    fn from(values: Vec<T>) -> Self {
        let mut flat = Self::zeroed(values.len());
        flat.copy_from_slice(&values);
        flat
    }
}

impl<T: Pod> FromIterator<T> for Flat<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Pod> Deref for Flat<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match &self.storage {
            Storage::Heap(values) => &values[self.range.clone()],
            Storage::Mapped(bytes) => bytemuck::cast_slice(&bytes[self.range.clone()]),
        }
    }
}

impl<T: Pod> DerefMut for Flat<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.storage {
            Storage::Heap(values) => &mut values[self.range.clone()],
            Storage::Mapped(bytes) => bytemuck::cast_slice_mut(&mut bytes[self.range.clone()]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_and_large_arrays_are_aligned_and_keep_their_values() {
        for len in [1, 7, 1000, HUGE_PAGE] {
            let flat: Flat<u32> = (0..len as u32).collect();
            assert_eq!(flat.as_ptr().addr() % CACHE_LINE, 0);
            assert!(flat.iter().copied().eq(0..len as u32));
        }
    }
}
