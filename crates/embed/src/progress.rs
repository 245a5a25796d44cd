//! What a slow call reports, so that the caller can draw it. This crate prints nothing.

/// How far the download of one of a model's files has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DownloadProgress {
    /// The file's name.
    pub file: &'static str,
    /// Bytes received.
    pub done_bytes: u64,
    /// The file's size.
    pub total_bytes: u64,
}

/// How far a call to a [`CachedEmbedder`](crate::CachedEmbedder) has come. A call that finds every
/// text in the cache reports nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// One of the model's files is arriving.
    Downloading {
        /// The file's name.
        file: &'static str,
        /// Bytes received.
        done_bytes: u64,
        /// The file's size.
        total_bytes: u64,
    },
    /// The model is at work.
    Embedding {
        /// Texts embedded and saved so far.
        done: usize,
        /// Distinct texts that were not in the cache.
        total: usize,
    },
}

impl From<DownloadProgress> for Progress {
    fn from(DownloadProgress { file, done_bytes, total_bytes }: DownloadProgress) -> Self {
        Self::Downloading { file, done_bytes, total_bytes }
    }
}
