//! Why a text could not be embedded, always in one line.

use std::io;
use std::path::{Path, PathBuf};

/// Why a text could not be embedded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum EmbedError {
    #[error(
        "this build has no embedding model; rebuild with the Cargo feature `local`, or supply vectors"
    )]
    NotBuilt,
    #[error("found no cache folder for this user; set MEMLANE_CACHE_DIR")]
    NoCacheFolder,
    #[error(
        "cannot write to the cache at {}: {cause}; set MEMLANE_CACHE_DIR to a folder you can write to",
        printable(path.display())
    )]
    Cache { path: PathBuf, cause: io::Error },
    #[error(
        "could not download {}: {}; try again, set HF_ENDPOINT to a mirror, or put {files} into {} by hand",
        printable(url), printable(cause), printable(folder.display())
    )]
    Download { url: String, cause: String, files: String, folder: PathBuf },
    #[error("cannot use the model in {}: {}", printable(folder.display()), printable(cause))]
    Folder { folder: PathBuf, cause: String },
    #[error("set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs no key")]
    NoKey,
    #[error("{} gave no embeddings: {}", printable(url), printable(cause))]
    Endpoint { url: String, cause: String },
    #[error("the embedding model failed: {}", printable(.0))]
    Model(String),
}

impl EmbedError {
    pub(crate) fn cache(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Cache { path: path.to_owned(), cause }
    }

    pub(crate) fn model(cause: impl ToString) -> Self {
        Self::Model(cause.to_string())
    }
}

/// Paths, addresses and a server's words must not be able to drive the terminal.
fn printable(text: impl ToString) -> String {
    let mut escaped = String::new();
    for c in text.to_string().chars() {
        match c {
            '"' | '\'' | '\\' => escaped.push(c),
            _ => escaped.extend(c.escape_debug()),
        }
    }
    escaped
}
