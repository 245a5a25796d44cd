//! Values as a run of arrays in a file, each after its length and on a cache line.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::Flat;
use super::blocks::{BlockFile, BlockWriter};
use super::flat::CACHE_LINE;
use super::layout::LoadError;
use crate::{Kernel, Metric};

pub(crate) trait Saved: Sized {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()>;

    /// `None` if the file is damaged.
    fn load(from: &mut Loader) -> Option<Self>;
}

/// Saves a struct as all its fields, in the given order.
macro_rules! saved_fields {
    ($name:ident $(<$param:ident>)? { $($field:ident),* }) => {
        impl$(<$param: bytemuck::Pod>)? $crate::arrays::Saved for $name$(<$param>)? {
            fn save(&self, out: &mut $crate::arrays::BlockWriter) -> std::io::Result<()> {
                $($crate::arrays::Saved::save(&self.$field, out)?;)*
                Ok(())
            }

            fn load(from: &mut $crate::arrays::Loader) -> Option<Self> {
                Some(Self { $($field: $crate::arrays::Saved::load(from)?),* })
            }
        }
    };
}
pub(crate) use saved_fields;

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
}

macro_rules! saved_as_number {
    ($($name:ty: $from_number:expr),*) => {$(
        impl Saved for $name {
            fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
                [*self as u64].save(out)
            }

            fn load(from: &mut Loader) -> Option<Self> {
                <[u64; 1]>::load(from).and_then(|[number]| $from_number(number))
            }
        }
    )*};
}
saved_as_number!(
    u64: Some,
    u32: |number| u32::try_from(number).ok(),
    usize: |number| usize::try_from(number).ok(),
    bool: |number| Some(number != 0),
    Metric: |number| [Metric::Cosine, Metric::L2].into_iter().find(|&own| own as u64 == number)
);

/// All kernels give the same results, so a file has none.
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
}

impl<T: Saved> Saved for Arc<T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        T::save(self, out)
    }

    fn load(from: &mut Loader) -> Option<Self> {
        T::load(from).map(Arc::new)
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
}

impl<T: Saved> Saved for BTreeMap<u32, T> {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        self.len().save(out)?;
        self.iter().try_for_each(|(key, value)| key.save(out).and_then(|()| value.save(out)))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        (0..usize::load(from)?).map(|_| Some((u32::load(from)?, T::load(from)?))).collect()
    }
}
