//! The in-memory hybrid retrieval engine of memlane.
#![allow(dead_code)]

mod error;
pub mod limits;
mod metric;
mod query;
mod record;

pub use error::{Error, Result};
pub use metric::Metric;
pub use query::{Filter, Query};
pub use record::{Metadata, Record, Role, Scalar};
