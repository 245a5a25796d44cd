//! What the `memlane` crate builds on. It is no part of the stable interface.

pub use crate::arrays::{Layout, LoadError};
pub use crate::dense::{RoundedVector, ScaledVector, VectorSum};
use crate::error::Result;
pub use crate::features::{Direction, Fingerprint, TimeAndImportance, Turn};
use crate::filter::Filter;
pub use crate::filter::{Condition, Field, Test, value_at};
pub use crate::ids::Position;
use crate::options::{Branch, SearchOptions};
pub use crate::parallel::{select_top_k, top_k_by_sorting};
pub use crate::ranking::{Candidates, Facts, Findings, Need, matched_part};
pub use crate::search::{NewestWanted, RECORDS_WORTH_SPLITTING, Remote, Wanted, find_in_remote};
pub use crate::sparse::Keywords;
pub use crate::store::{IndexView, SavedIndex, Stamp};
pub use crate::system::{clock_ms, generate_id};
pub use crate::text::{QueryTerm, QueryTerms, Term, TermCounts, Vocabulary};
pub use crate::time::{Order, Period, When, start_of_period};
pub use crate::top_k::Candidate;
use crate::value::Scalar;

/// Bytes that are equal exactly if the values are, and that sort as numbers and as texts do. The
/// first is the same for all values of a kind.
pub fn sort_key_of(value: &Scalar) -> Vec<u8> {
    let mut key = Vec::new();
    value.push_key(&mut key);
    key
}

/// The retrievers that `options` asks for.
pub fn branch_of(options: &SearchOptions) -> Branch {
    options.branch
}

/// The relevance below which `options` leaves hits out.
pub fn min_relevance_of(options: &SearchOptions) -> f64 {
    options.min_relevance
}

/// Runs `work` so that any model in it uses the threads that `options` allow.
pub fn run_model<T>(options: &SearchOptions, work: impl FnOnce() -> T) -> T {
    options.run_model(work)
}

/// Checks that each setting of `options` is in its range.
pub fn validate_options(options: &SearchOptions) -> Result<()> {
    options.validate()
}

/// Exactly what [`Filter::matches`] tests.
pub fn condition_of(filter: &Filter) -> Condition {
    Condition::all(filter.plan(None).parts().cloned())
}

/// What a search tests when the system clock shows `now_ms`: that a record passes `filter` and has
/// not expired, and, unless the filter is as of some time, that it is not superseded.
pub fn current_condition_of(filter: &Filter, now_ms: i64) -> Condition {
    Condition::all(filter.plan(Some(now_ms)).parts().cloned())
}

/// Checks that `filter` is within the limits, and that its numbers are finite.
pub fn validate_filter(filter: &Filter) -> Result<()> {
    filter.validate()
}

/// `options` for a caller that reads only the hits' records, which saves judging their relevance.
pub fn for_records_alone(mut options: SearchOptions) -> SearchOptions {
    options.skips_evidence = true;
    options
}
