//! What can go wrong. A write that fails stores nothing, unless it is [`Error::Unconfirmed`].

use std::io;
use std::path::{Path, PathBuf};

use memlane_formats::printable;

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(crate) fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// `text` as one argument of a command that a message advises.
pub(crate) fn shell_word(text: &str) -> String {
    let text = printable(text);
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

/// Reembedding with `none` would drop the vectors, and the command has no program's embedder.
fn way_to_reembed(embedder: &str) -> String {
    match embedder {
        "none" => String::new(),
        _ if embedder.starts_with("caller:") => {
            ", or have the program change them with `Memory::reembed`".into()
        }
        _ => format!(
            ", or change them with `memlane --collection ITS_NAME --embedder {} reembed`",
            shell_word(embedder)
        ),
    }
}

/// Why a call failed, in one line that includes the cause. `source()` gives that cause as a value.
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
        "this collection's vectors come from {}, not from {}; leave the embedder out{}",
        printable(stored),
        printable(wanted),
        way_to_reembed(embedder)
    )]
    ModelMismatch { stored: String, wanted: String, embedder: String },
    #[error(
        "the supplied vectors come from {}, but the collection's from {}; {remedy}",
        printable(supplied),
        printable(stored)
    )]
    ForeignVectors { supplied: String, stored: String, remedy: &'static str },
    #[error("unknown embedder {0:?}; use minilm, hf:OWNER/NAME, dir:PATH, openai:MODEL or none")]
    UnknownEmbedder(String),
    #[error("could not embed: {0}")]
    Embedding(#[source] Cause),
    #[error("could not load the reranker: {0}")]
    LoadingReranker(#[source] Cause),
    #[error("{0}")]
    InvalidTime(String),
    #[error("a record's {0} must not be blank")]
    Blank(&'static str),
    #[error("a budget of {budget} tokens cannot hold even an empty context, which takes {least}")]
    BudgetTooSmall { budget: usize, least: usize },
    #[error(transparent)]
    Invalid(#[from] memlane_core::Error),
    #[error("{0}")]
    File(#[source] Cause),
    #[error("another process has kept the store locked for too long; try again")]
    Busy,
    #[error("the disk is full, or a quota is used up")]
    DiskFull,
    #[error(
        "the store's database is damaged ({0}); restore a backup, or save what is left with `memlane export --salvage`"
    )]
    Damaged(String),
    #[error("the store's database failed: {0}")]
    Database(#[source] Cause),
    #[error("cannot use {}: {cause}", shown(path))]
    Io {
        path: PathBuf,
        #[source]
        cause: io::Error,
    },
    #[error("cannot write the output: {0}")]
    Output(#[source] io::Error),
    #[error(
        "{} is part of a memlane store; to copy a store's records, import what `memlane export` writes",
        shown(.0)
    )]
    StoreFile(PathBuf),
    #[error("{} holds a store already; name a new folder for the backup", shown(.0))]
    BackupExists(PathBuf),
    #[error(
        "a reader, such as an unfinished export, still uses the store as it was, so forgotten text may remain in its files; end that reader, and compact again"
    )]
    StillRead,
    #[error("a collection's name must have 1 to {limit} bytes, but this one has {bytes}")]
    CollectionName { bytes: usize, limit: usize },
    #[error("no record has the id {0:?}")]
    NoRecord(String),
    #[error("cannot supersede {id:?}: {reason}")]
    CannotSupersede { id: String, reason: String },
    #[error("the database is compacted, but forgotten text may remain in an index: {0}")]
    IndexNotErased(#[source] Box<Error>),
    #[error("cannot unset {key:?}: {reason}")]
    CannotUnset { key: String, reason: &'static str },
    #[error(
        "the collection's vectors come from {}, an embedder that a program supplies; give that embedder or the vectors, or `reembed`",
        printable(.0)
    )]
    NeedsEmbedder(String),
    #[error("the call was interrupted")]
    Interrupted,
    #[error("{0}")]
    Url(String),
    #[error("cannot reach the database: {0}")]
    Connection(String),
    #[error("{0}")]
    Setup(String),
    #[error(
        "the database has not confirmed the write, so it may or may not be stored; a repeat with the same ids is safe ({0})"
    )]
    Unconfirmed(#[source] Box<Error>),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(crate) fn embedding(cause: impl Into<Cause>) -> Self {
        Self::Embedding(cause.into())
    }

    /// Adds the record's id to an endpoint's refusal of one text. `id_at` takes that text's index.
    pub(crate) fn naming_record<'a>(self, id_at: impl Fn(usize) -> &'a str) -> Self {
        if let Self::Embedding(cause) = &self
            && let Some(&memlane_embed::EmbedError::TextRefused { index, .. }) =
                cause.downcast_ref()
            && !id_at(index).is_empty()
        {
            return Self::embedding(format!("record {:?}: {cause}", id_at(index)));
        }
        self
    }
}
