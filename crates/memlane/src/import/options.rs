//! What an import is told, and what it tells.

use std::collections::BTreeMap;

use memlane_formats::ReadOptions;

use crate::error::{Error, Result};

/// How a file is read.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ImportOptions {
    pub(super) read: ReadOptions,
    pub(super) drop_vectors: bool,
}

impl ImportOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which column of a table holds a field, as in `content=Body`.
    pub fn column(mut self, field_and_name: &str) -> Result<Self> {
        self.read
            .columns
            .push(field_and_name.parse().map_err(|cause: String| Error::File(cause.into()))?);
        Ok(self)
    }

    /// The encoding of a file that has no byte-order mark, by a label such as `windows-1252`;
    /// UTF-8 unless set.
    pub fn encoding(mut self, label: &str) -> Result<Self> {
        self.read.encoding =
            Some(label.parse().map_err(|cause: String| Error::File(cause.into()))?);
        Ok(self)
    }

    /// The session of records that name none.
    pub fn session(mut self, session_id: impl Into<String>) -> Self {
        self.read.session = Some(session_id.into()).filter(|id| !id.trim().is_empty());
        self
    }

    /// Whether the file's vectors are ignored, so that the store embeds the texts itself.
    pub fn drop_vectors(self, drop_vectors: bool) -> Self {
        Self { drop_vectors, ..self }
    }
}

/// What an import has done.
#[derive(Debug, Default)]
#[non_exhaustive]
#[must_use = "`faulty` and `stopped` say whether all of the file is stored"]
pub struct ImportReport {
    /// Records with a new id.
    pub added: usize,
    /// Records that took the place of a different one with their id.
    pub replaced: usize,
    /// Records that the store had already.
    pub unchanged: usize,
    /// Faulty lines, each of which was reported and left out.
    pub faulty: usize,
    /// Each kind of thing that has no text to keep, with its count and its first line.
    pub omitted: BTreeMap<&'static str, (usize, usize)>,
    /// If the import ended early: the line from which on the file is not stored, and why.
    pub stopped: Option<(usize, Error)>,
}

/// What an import tells its caller as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum ImportEvent<'a> {
    /// A batch is on disk.
    Stored(&'a ImportReport),
    /// Something was left out. The message names the file, the line and the cause.
    Faulty(&'a str),
}
