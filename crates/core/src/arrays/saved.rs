//! Values as a run of arrays in a file, each after its length and on a cache line.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::blocks::{BlockFile, BlockWriter};
use super::flat::{CACHE_LINE, Flat};
use super::layout::LoadError;
use crate::ids::Node;
use crate::kernel::Kernel;
use crate::metric::Metric;

/// A value that can be written to an index file, and mapped from it again.
pub(crate) trait Saved: Sized {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()>;

    /// Reads the value back; `None` if the file is damaged.
    fn load(from: &mut Loader) -> Option<Self>;

    /// The bytes in its arrays. A lone number counts for nothing.
    fn size_bytes(&self) -> usize {
        0
    }
}

/// Saves a struct as all its fields, in the given order. A field after a semicolon is not saved:
/// loading sets it to the file.
macro_rules! saved_fields {
    ($name:ident $(<$param:ident>)? { $($field:ident),* $(; $file:ident)? }) => {
        impl$(<$param: bytemuck::Pod>)? $crate::arrays::Saved for $name$(<$param>)? {
            fn save(&self, out: &mut $crate::arrays::BlockWriter) -> std::io::Result<()> {
                $($crate::arrays::Saved::save(&self.$field, out)?;)*
                Ok(())
            }

            fn load(from: &mut $crate::arrays::Loader) -> Option<Self> {
                Some(Self {
                    $($field: $crate::arrays::Saved::load(from)?,)*
                    $($file: Some(from.file.clone()))?
                })
            }

            fn size_bytes(&self) -> usize {
                0 $(+ $crate::arrays::Saved::size_bytes(&self.$field))*
            }
        }
    };
}
pub(crate) use saved_fields;

/// Reads a file's values in the order in which they were saved.
pub(crate) struct Loader {
    pub file: Arc<BlockFile>,
    at: usize,
    kernel: Kernel,
}

impl Loader {
    pub fn open(file: File, name: u64, kernel: Kernel) -> Result<Self, LoadError> {
        Ok(Self { file: Arc::new(BlockFile::open(file, name)?), at: 0, kernel })
    }

    /// The file's next value.
    pub fn read<T: Saved>(&mut self) -> Result<T, LoadError> {
        T::load(self).ok_or(LoadError::Damaged)
    }

    fn take(&mut self, bytes: usize) -> Option<Range<usize>> {
        let range = self.at..self.at.checked_add(bytes)?;
        self.at = range.end;
        (range.end <= self.file.body().len()).then_some(range)
    }

    pub(super) fn unverified_array<T: Pod>(&mut self) -> Option<(Flat<T>, Range<usize>)> {
        let bytes = usize::load(self)?;
        self.at = self.at.next_multiple_of(CACHE_LINE);
        let range = self.take(bytes)?;
        Some((Flat::in_file(&self.file, range.start, bytes)?, range))
    }
}

impl<T: Pod> Saved for Flat<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        self.size_bytes().save(out)?;
        out.pad_to(CACHE_LINE);
        out.write(bytemuck::cast_slice(self))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        let (values, bytes) = from.unverified_array()?;
        from.file.verify(bytes).then_some(values)
    }

    fn size_bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl<const N: usize, T: Pod> Saved for [T; N] {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        out.write(bytemuck::cast_slice(self))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        let (bytes, mut values) = (from.take(size_of::<Self>())?, [T::zeroed(); N]);
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&from.file.body()[bytes.clone()]);
        from.file.verify(bytes).then_some(values)
    }

    fn size_bytes(&self) -> usize {
        size_of::<Self>()
    }
}

macro_rules! saved_as_number {
    ($($name:ty: $to_number:expr, $from_number:expr;)*) => {$(
        impl Saved for $name {
            fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
                [$to_number(*self)].save(out)
            }

            fn load(from: &mut Loader) -> Option<Self> {
                <[u64; 1]>::load(from).and_then(|[number]| $from_number(number))
            }
        }
    )*};
}
saved_as_number!(
    u64: u64::from, Some;
    u32: u64::from, |number| u32::try_from(number).ok();
    usize: |size| size as u64, |number| usize::try_from(number).ok();
    bool: u64::from, |number| Some(number != 0);
    Node: |node: Node| u64::from(node.0), |number| u32::try_from(number).ok().map(Node);
    Metric: |metric| metric as u64, |n| [Metric::Cosine, Metric::L2].get(n as usize).copied();
);

/// All kernels give the same results, so a file names none, and a loaded value gets the loader's.
impl Saved for Kernel {
    fn save(&self, _: &mut BlockWriter) -> io::Result<()> {
        Ok(())
    }

    fn load(from: &mut Loader) -> Option<Self> {
        Some(from.kernel)
    }
}

impl<T: Saved> Saved for Option<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        self.is_some().save(out)?;
        self.iter().try_for_each(|value| value.save(out))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        if bool::load(from)? { T::load(from).map(Some) } else { Some(None) }
    }

    fn size_bytes(&self) -> usize {
        self.as_ref().map_or(0, T::size_bytes)
    }
}

impl<T: Saved> Saved for Arc<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        T::save(self, out)
    }

    fn load(from: &mut Loader) -> Option<Self> {
        T::load(from).map(Arc::new)
    }

    fn size_bytes(&self) -> usize {
        T::size_bytes(self)
    }
}

impl<T: Saved> Saved for Vec<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        self.len().save(out)?;
        self.iter().try_for_each(|value| value.save(out))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        (0..usize::load(from)?).map(|_| T::load(from)).collect()
    }

    fn size_bytes(&self) -> usize {
        self.iter().map(T::size_bytes).sum()
    }
}
