//! What both programs' command lines share.

mod input;
mod search;
pub mod values;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
pub use input::InputFlags;
pub use search::SearchFlags;

use crate::terminal;

/// Flags that are each valid, but not together or not with this input.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Reports a failure in one line. The status is 2 for usage and 1 for anything else.
pub fn exit_status(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::error(&one_line(&error));
    ExitCode::from(if error.is::<UsageError>() { 2 } else { 1 })
}

/// The error and its causes, less those that a message before them has already told.
pub fn one_line(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1).map(ToString::to_string);
    causes.fold(error.to_string(), |line, cause| match line.contains(&cause) {
        true => line,
        false => format!("{line}: {cause}"),
    })
}

/// Refuses to write over an input, or two outputs to one file. Each path comes with its flag.
pub fn check_apart(
    inputs: &[(&str, Option<&Path>)],
    outputs: &[(&str, Option<&Path>)],
) -> Result<()> {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    for (index, &(flag, path)) in outputs.iter().enumerate() {
        let Some(path) = path else { continue };
        let mut others = inputs.iter().chain(&outputs[..index]);
        let is_same =
            |other: &Path| resolve(other).is_some_and(|other| Some(other) == resolve(path));
        if let Some((other, _)) = others.find(|other| other.1.is_some_and(is_same)) {
            bail!(UsageError(format!(
                "{flag} would overwrite {}, the file of {other}",
                path.display()
            )));
        }
    }
    Ok(())
}

/// The values of a list flag, each once and in rising order; `default` if there are none.
pub fn rising(values: &[usize], default: &[usize]) -> Vec<usize> {
    let mut values = if values.is_empty() { default } else { values }.to_vec();
    values.sort_unstable();
    values.dedup();
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cause_is_told_once() {
        let error =
            anyhow::anyhow!("disk full").context("cannot write: disk full").context("a.csv");
        assert_eq!(one_line(&error), "a.csv: cannot write: disk full");
    }
}
