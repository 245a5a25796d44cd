//! What can go wrong. A write that fails stores nothing.

use std::io;
use std::path::{Path, PathBuf};

use memlane_formats::printable;

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// Why a call failed, in one line.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    #[error("there is no store in {}; the first add or import makes one", shown(.0))]
    NoStore(PathBuf),
    #[error("{} was removed or replaced while in use; open the store again, or restart the server", shown(.0))]
    Replaced(PathBuf),
    #[error("{} is not a memlane store", shown(.0))]
    NotAStore(PathBuf),
    #[error(
        "the store in {} has format {found}, but this memlane reads only up to {supported}; upgrade memlane",
        shown(folder)
    )]
    NewerFormat { folder: PathBuf, found: i64, supported: i64 },
    #[error(
        "the store's vectors come from {}, not from {}; leave the embedder out, or change the store with `memlane --embedder {} reembed`",
        printable(stored),
        printable(wanted),
        printable(embedder)
    )]
    ModelMismatch { stored: String, wanted: String, embedder: String },
    #[error(
        "the supplied vectors come from {}, but the store's from {}; {remedy}",
        printable(supplied),
        printable(stored)
    )]
    ForeignVectors { supplied: String, stored: String, remedy: &'static str },
    #[error("unknown embedder {0:?}; use minilm, dir:PATH, openai:MODEL or none")]
    UnknownEmbedder(String),
    #[error("could not embed: {0}")]
    Embedding(Cause),
    #[error("a record's {0} must not be blank")]
    Blank(&'static str),
    #[error("a budget of {budget} tokens cannot hold even an empty context, which takes {least}")]
    BudgetTooSmall { budget: usize, least: usize },
    #[error(transparent)]
    Invalid(#[from] memlane_core::Error),
    #[error("{0}")]
    File(Cause),
    #[error("another process has kept the store locked for too long; try again")]
    Busy,
    #[error("the disk is full, or a quota is used up")]
    DiskFull,
    #[error("the store's database is damaged ({0}); restore it from a backup or an export")]
    Damaged(String),
    #[error("the store's database failed: {0}")]
    Database(Cause),
    #[error("cannot use {}: {cause}", shown(path))]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn embedding(cause: impl Into<Cause>) -> Self {
        Self::Embedding(cause.into())
    }
}
