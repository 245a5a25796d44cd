//! Reports of slow work.

use std::sync::Arc;

use memlane_embed::DownloadProgress;

/// How far some slow work has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Progress {
    /// A file of a model is arriving.
    Downloading { done_bytes: u64, total_bytes: u64 },
    /// [`Memory::reembed`](crate::Memory::reembed) has done this many records.
    Embedding { done: usize, total: usize },
    /// A call is building this share, from 0 to 1, of a graph.
    Indexing { share: f64 },
    /// [`Memory::copy_to`](crate::Memory::copy_to) has done this many records.
    Copying { done: usize },
}

pub(crate) type Reporter = Arc<dyn Fn(Progress) + Send + Sync>;

/// Passes the reports of a model's download on to `progress`.
pub(crate) fn of_download(progress: &dyn Fn(Progress)) -> impl Fn(DownloadProgress) {
    move |DownloadProgress { done_bytes, total_bytes, .. }| {
        progress(Progress::Downloading { done_bytes, total_bytes });
    }
}
