//! Errors in the text files that `--encoding` does not apply to.

use anyhow::{Error, anyhow};
use memlane_formats::{Cause, FormatError};

/// `error`, less any advice to name the file's encoding.
pub fn without_flag_advice(error: FormatError) -> Error {
    let Cause::Encoding(name) = error.cause() else { return error.into() };
    let cause = format!("the text is not valid {name}; save the file as UTF-8");
    anyhow!(error.to_string().replace(&error.cause().to_string(), &cause))
}
