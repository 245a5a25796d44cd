//! The flat arrays that a segment is made of.

mod flat;
mod hash_index;
mod jagged;
mod mostly_single;
mod row_set;

pub(crate) use flat::Flat;
pub(crate) use hash_index::HashIndex;
pub(crate) use jagged::{Jagged, JaggedBuilder};
pub(crate) use mostly_single::MostlySingle;
pub(crate) use row_set::{RowSet, WINDOW, WindowBits, set_bits};
