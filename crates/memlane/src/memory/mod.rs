//! [`Memory`], and how one is opened. Its other methods are grouped by what they do.

mod maintenance;
mod reading;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::backend::Backend;
use crate::embedder::Embedder;
use crate::error::Result;
use crate::local::Local;
use crate::patience::Patience;
use crate::progress::{Progress, Reporter};
use crate::vectors::Vectors;

/// A store in a folder. Share it between threads by reference or in an `Arc`.
///
/// Dropping it waits for any work on the index that it has begun.
pub struct Memory {
    folder: PathBuf,
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) vectors: Vectors,
    progress: Reporter,
}

/// Opens a [`Memory`].
#[derive(Clone)]
#[must_use]
pub struct MemoryBuilder {
    embedder: Option<Embedder>,
    create: bool,
    max_wait: Duration,
    progress: Reporter,
}

impl MemoryBuilder {
    /// Unless set, a store uses the embedder that it remembers, and a new one [`Embedder::MiniLm`].
    ///
    /// A store with another is refused, except that [`Embedder::None`] can search any store by
    /// keywords. Setting it also declares that any vectors which you supply come from it.
    pub fn embedder(self, embedder: Embedder) -> Self {
        Self { embedder: Some(embedder), ..self }
    }

    /// Whether a store is made if the folder has none; true unless set.
    pub fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// How long a call waits for another user of the store before it fails; two minutes unless set.
    pub fn max_wait(self, max_wait: Duration) -> Self {
        Self { max_wait, ..self }
    }

    /// Sets a function that is told of slow work, on any thread.
    pub fn progress(self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Opens the store. A leading `~` in `folder` is the home folder. The index and the model load
    /// when they are first needed.
    pub fn open(self, folder: impl AsRef<Path>) -> Result<Memory> {
        let Self { embedder, create, max_wait, progress } = self;
        let vectors = Vectors::new(embedder.as_ref(), progress.clone())?;
        let local = Local::open(folder.as_ref(), create, Patience(max_wait), progress.clone())?;
        if embedder.is_some_and(|embedder| embedder != Embedder::None) {
            vectors.model_for_reading(&local.space()?)?;
        }
        Ok(Memory { folder: local.folder().into(), backend: Box::new(local), vectors, progress })
    }
}

impl Memory {
    /// Opens the store in `folder`, or makes one.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let memory = memlane::Memory::open(folder.path().join("agent-memory"))?;
    /// assert_eq!(memory.stats()?.records, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::builder().open(folder)
    }

    /// Starts from the settings of [`Self::open`], to change some.
    ///
    /// ```
    /// use memlane::{Embedder, Error, Memory};
    ///
    /// let opened = Memory::builder().embedder(Embedder::None).create(false).open("no/such/store");
    /// assert!(matches!(opened, Err(Error::NoStore(_))));
    /// ```
    pub fn builder() -> MemoryBuilder {
        let max_wait = Duration::from_secs(120);
        MemoryBuilder { embedder: None, create: true, max_wait, progress: Arc::new(|_| ()) }
    }

    /// The store that the `memlane` command uses unless told otherwise, in the user's data folder.
    ///
    /// ```
    /// if let Some(folder) = memlane::Memory::default_folder() {
    ///     assert!(folder.ends_with("memlane/store"));
    /// }
    /// ```
    pub fn default_folder() -> Option<PathBuf> {
        Some(memlane_embed::user_data_dir()?.join("memlane").join("store"))
    }

    /// The store's folder, as an absolute path.
    ///
    #[doc = example!()]
    /// assert!(memory.folder().join("memlane.db").exists());
    #[doc = example!(end)]
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Like dropping the memory, but says if the index could not be saved. No record is lost by that.
    ///
    #[doc = example!()]
    /// memory.remember(Record::new("The deploy finished"))?;
    /// memory.close()?;
    #[doc = example!(end)]
    pub fn close(self) -> Result<()> {
        self.backend.finish()
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Memory").field(&self.folder).finish()
    }
}
