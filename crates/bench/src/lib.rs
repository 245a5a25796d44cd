//! The demo and benchmark programs of memlane.

pub mod model;
pub mod tables;
