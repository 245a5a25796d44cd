//! An array of plain values over owned or mapped bytes.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::MmapMut;

use super::blocks::BlockFile;

pub(super) const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// An array that starts on a cache line. Large arrays sit on huge pages where the system offers
/// them, because a graph walk otherwise misses the TLB on nearly every node.
pub(crate) struct Flat<T> {
    /// A pointer into `owner`, whose bytes never move. So reading need not ask what kind of owner
    /// it is.
    values: NonNull<[T]>,
    owner: Owner<T>,
}

enum Owner<T> {
    Heap { _values: Vec<T> },
    Pages { _map: MmapMut },
    File { _file: Arc<BlockFile> },
}

// SAFETY: the pointer acts as a reference to what `owner` holds, and each owner is `Send`.
unsafe impl<T: Send + Sync> Send for Flat<T> {}
// SAFETY: likewise; a shared `Flat` gives out only shared slices.
unsafe impl<T: Send + Sync> Sync for Flat<T> {}

impl<T: Pod> Flat<T> {
    pub fn zeroed(len: usize) -> Self {
        Self::on_pages(len).unwrap_or_else(|| {
            let slack = CACHE_LINE / size_of::<T>();
            let mut values = vec![T::zeroed(); len + slack];
            let start = values.as_ptr().align_offset(CACHE_LINE).min(slack);
            Self {
                values: (&mut values[start..][..len]).into(),
                owner: Owner::Heap { _values: values },
            }
        })
    }

    fn on_pages(len: usize) -> Option<Self> {
        let bytes = len * size_of::<T>();
        if bytes < HUGE_PAGE / 2 {
            return None;
        }
        // Linux aligns a mapping to huge pages only if it is a whole number of them.
        let mut map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE)).ok()?;
        #[cfg(target_os = "linux")]
        let _only_a_hint = map.advise(memmap2::Advice::HugePage);
        let values = bytemuck::cast_slice_mut(&mut map[..bytes]).into();
        Some(Self { values, owner: Owner::Pages { _map: map } })
    }

    /// Some bytes of a file, whether or not they have been verified.
    pub(super) fn in_file(file: &Arc<BlockFile>, start: usize, bytes: usize) -> Option<Self> {
        let values = bytemuck::try_cast_slice(file.body().get(start..)?.get(..bytes)?).ok()?;
        Some(Self { values: values.into(), owner: Owner::File { _file: file.clone() } })
    }

    /// Keeps the first `len` values. A mapping is not copied: its untouched rest takes no memory.
    pub fn truncated(mut self, len: usize) -> Self {
        if matches!(self.owner, Owner::Heap { .. }) && len < self.len() {
            return self[..len].to_vec().into();
        }
        self.values = (&mut self[..len]).into();
        self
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
        // SAFETY: it came from a slice of `owner`, which lives as long as `self` and is not used.
        unsafe { self.values.as_ref() }
    }
}

impl<T: Pod> DerefMut for Flat<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        assert!(!matches!(self.owner, Owner::File { .. }), "a saved array is never changed");
        // SAFETY: as in `deref`; the other owners gave a mutable slice, and share it with nobody.
        unsafe { self.values.as_mut() }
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
