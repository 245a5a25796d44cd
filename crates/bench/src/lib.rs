//! The demo and benchmark programs of memlane.

pub mod charts;
pub mod model;
pub mod tables;
