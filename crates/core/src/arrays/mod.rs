//! The flat arrays that a segment is made of.

#[allow(unsafe_code)]
mod blocks;
#[allow(unsafe_code)]
mod flat;
mod hash_index;
mod jagged;
mod layout;
mod lazy;
mod mostly_single;
mod retain;
mod row_lists;
mod row_set;
mod saved;
mod selection;

pub(crate) use blocks::{BlockFile, BlockWriter};
pub(crate) use flat::Flat;
pub(crate) use hash_index::HashIndex;
pub(crate) use jagged::{Jagged, JaggedBuilder, LazyJagged, partition_point};
pub use layout::{Layout, LoadError};
pub(crate) use lazy::Lazy;
pub(crate) use mostly_single::MostlySingle;
pub(crate) use retain::keep_in_front;
pub(crate) use row_lists::RowLists;
pub(crate) use row_set::{RowSet, WINDOW, WindowBits, set_bits};
pub(crate) use saved::{Loader, Saved, saved_fields};
pub(crate) use selection::Selection;
