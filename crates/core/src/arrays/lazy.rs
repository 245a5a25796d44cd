//! A large array of which a search reads little, so that a saved one is verified piece by piece.
//!
//! A damaged piece is still handed out, and marks its file. So no value in such an array may
//! serve as an index, and whoever searched must look for that mark before using the result.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::blocks::{BlockFile, BlockWriter};
use super::{Flat, Loader, Saved};

pub(crate) struct Lazy<T> {
    values: Flat<T>,
    /// With the byte at which the values start in it.
    file: Option<(Arc<BlockFile>, usize)>,
}

impl<T: Pod> Lazy<T> {
    #[inline(always)]
    pub fn get(&self, range: Range<usize>) -> &[T] {
        if let Some((file, start)) = &self.file {
            file.verify(start + range.start * size_of::<T>()..start + range.end * size_of::<T>());
        }
        &self.values[range]
    }

    /// All values, of which only the given rows may be relied on.
    #[inline(always)]
    pub fn with_rows(&self, rows: &[u32], stride: usize) -> &[T] {
        if self.file.is_some() {
            rows.iter()
                .for_each(|&row| _ = self.get(row as usize * stride..(row as usize + 1) * stride));
        }
        &self.values
    }

    /// For bringing a row into the cache, and nothing else.
    #[inline(always)]
    pub fn unverified_row(&self, row: u32, stride: usize) -> &[T] {
        &self.values[row as usize * stride..][..stride]
    }

    pub fn size_bytes(&self) -> usize {
        self.values.size_bytes()
    }
}

impl<T> From<Flat<T>> for Lazy<T> {
    fn from(values: Flat<T>) -> Self {
        Self { values, file: None }
    }
}

impl<T: Pod> Saved for Lazy<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        self.values.save(out)
    }

    fn load(from: &mut Loader) -> Option<Self> {
        let (values, bytes) = from.unverified_array()?;
        Some(Self { values, file: Some((from.file.clone(), bytes.start)) })
    }
}
