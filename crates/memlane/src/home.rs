//! Paths that start with `~`. MCP clients and configuration files pass them on without a shell.

use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// `path`, with the user's home folder in the place of a leading `~`.
pub(crate) fn expand_home(path: &Path) -> Result<PathBuf> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(path.to_owned()) };
    let homeless = || Error::io(path)(io::Error::other("this user has no home folder"));
    Ok(std::env::home_dir().ok_or_else(homeless)?.join(rest))
}
