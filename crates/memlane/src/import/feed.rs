//! Reads a file on a thread of its own, so that an import can store what it has while a pipe is idle.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use memlane_formats::{Entry, ReadOptions, RecordReader, Stop};

use crate::error::{Error, Result};

/// How many entries the reader may be ahead.
const READ_AHEAD: usize = 32;

#[allow(clippy::large_enum_variant, reason = "nearly all are entries")]
pub(super) enum Next {
    Entry(Result<Entry, Stop>),
    /// The deadline has passed.
    Due,
    End,
}

pub(super) struct Feed {
    entries: Receiver<Result<Entry, Stop>>,
    reader: Option<JoinHandle<()>>,
    /// A file never waits for its writer, so its batches need no deadline.
    is_file: bool,
}

impl Feed {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        let (sender, entries) = mpsc::sync_channel(READ_AHEAD);
        let ((refuse, refusal), file, options) =
            (mpsc::channel(), path.to_owned(), options.clone());
        let read = move || match RecordReader::open(&file, &options) {
            Err(cause) => _ = refuse.send(cause),
            Ok(mut reader) => {
                drop(refuse);
                // The thread ends with its input, or with the first entry that nobody wants.
                reader.try_for_each(|entry| sender.send(entry).ok());
            }
        };
        let reader = thread::Builder::new().name("memlane-import".into()).spawn(read);
        let reader = Some(reader.map_err(Error::io(path))?);
        match refusal.recv() {
            Ok(cause) => Err(Error::File(cause.into())),
            Err(_none_came) => Ok(Self { entries, reader, is_file: path.is_file() }),
        }
    }

    pub fn next(&mut self, deadline: Instant) -> Next {
        let entry = match deadline.checked_duration_since(Instant::now()) {
            _ if self.is_file => self.entries.recv().map_err(Into::into),
            Some(time_left) => self.entries.recv_timeout(time_left),
            None => Err(RecvTimeoutError::Timeout),
        };
        match entry {
            Ok(entry) => Next::Entry(entry),
            Err(RecvTimeoutError::Timeout) => Next::Due,
            Err(RecvTimeoutError::Disconnected) => match self.reader.take().map(JoinHandle::join) {
                // A reader that died must not pass for the end of the file.
                Some(Err(panic)) => std::panic::resume_unwind(panic),
                _ => Next::End,
            },
        }
    }
}
