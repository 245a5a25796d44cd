//! The three numbers by which the engine knows a record or a vector.

use std::ops::Add;

use bytemuck::{Pod, Zeroable};

/// A record's number within one segment, or within the staging buffer, in the order of adding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Row(pub u32);

/// A record's number within one snapshot. Of two records, the one added first has the lower one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Position(pub u32);

/// A distinct vector's number within one segment, and so within that segment's graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Node(pub u32);

macro_rules! array_index {
    ($($name:ident),*) => {$(
        impl $name {
            #[inline(always)]
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The first `count`, in order.
            pub fn first(count: usize) -> impl Iterator<Item = Self> + Clone {
                (0..count as u32).map(Self)
            }
        }
    )*};
}
array_index!(Row, Node);

/// The position of a segment's first row, plus a row, is that row's position.
impl Add<Row> for Position {
    type Output = Self;

    #[inline(always)]
    fn add(self, row: Row) -> Self {
        Self(self.0 + row.0)
    }
}

impl Position {
    /// The row that this is in a segment whose first row is at `base`.
    #[inline(always)]
    pub(crate) fn row_from(self, base: Self) -> Row {
        Row(self.0 - base.0)
    }
}
