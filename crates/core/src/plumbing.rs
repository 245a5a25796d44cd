//! What the `memlane` crate builds on. It is no part of the stable interface.

pub use crate::arrays::{Layout, LoadError};
use crate::error::Result;
pub use crate::search::Candidates;
use crate::search::{Branch, SearchOptions};
pub use crate::store::{IndexView, SavedIndex, Stamp};
pub use crate::system::{clock_ms, generate_id};

/// The retrievers that `options` asks for.
pub fn branch_of(options: &SearchOptions) -> Branch {
    options.branch
}

/// Checks that each setting of `options` is in its range.
pub fn validate_options(options: &SearchOptions) -> Result<()> {
    options.validate()
}
