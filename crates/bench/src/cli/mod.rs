//! What both programs' command lines share.

mod input;
mod search;
pub mod values;

use std::fmt;
use std::process::ExitCode;

use anyhow::Result;
pub use input::InputFlags;
pub use search::SearchFlags;

use crate::terminal;

/// Flags that are each valid, but not together or not with this input.
#[derive(Debug)]
pub struct UsageError(pub String);

impl fmt::Display for UsageError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for UsageError {}

/// Reports a failure in one line. The status is 2 for usage and 1 for anything else.
pub fn exit_status(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::error(&format!("{error:#}"));
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

/// The values of a list flag, each once and in rising order; `default` if there are none.
pub fn rising(values: &[usize], default: &[usize]) -> Vec<usize> {
    let mut values = if values.is_empty() { default } else { values }.to_vec();
    values.sort_unstable();
    values.dedup();
    values
}
