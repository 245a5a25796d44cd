//! What the `memlane` crate builds on. It is no part of the stable interface.

pub use crate::arrays::{Layout, LoadError};
pub use crate::dense::{RoundedVector, ScaledVector};
use crate::error::Result;
pub use crate::features::{Direction, TimeAndImportance, Turn};
pub use crate::ids::Position;
use crate::options::{Branch, SearchOptions};
pub use crate::ranking::{Candidates, Facts, Findings};
pub use crate::sparse::Keywords;
pub use crate::store::{IndexView, SavedIndex, Stamp};
pub use crate::system::{clock_ms, generate_id};
pub use crate::text::{Term, TermCounts};
pub use crate::top_k::Candidate;

/// The retrievers that `options` asks for.
pub fn branch_of(options: &SearchOptions) -> Branch {
    options.branch
}

/// Checks that each setting of `options` is in its range.
pub fn validate_options(options: &SearchOptions) -> Result<()> {
    options.validate()
}
