//! [`Memory`], and how one is opened. Its other methods are grouped by what they do.

mod collections;
mod embedding;
mod exporting;
mod listing;
mod maintenance;
mod moving;
mod near_misses;
mod reranking;
mod searching;
mod updating;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use memlane_core::TimeZone;

pub use exporting::ExportOptions;
pub use reranking::DEFAULT_RERANKER;
pub use updating::Update;

use crate::address::is_url;
use crate::backend::Backend;
use crate::collection_name::{DEFAULT_COLLECTION, check_collection_name};
use crate::embedder::Embedder;
use crate::error::{Error, Result};
use crate::local::Local;
use crate::patience::Patience;
use crate::progress::{Progress, Reporter};
use crate::vectors::Vectors;

/// One collection of a store in a folder or a database. Share it between threads by reference or in an `Arc`.
///
/// No call sees or changes a record of another collection, unless it says that it is about the whole
/// store. [`Self::collection`] leads to the others. Dropping the last of them waits for any work on
/// the index that they have begun.
pub struct Memory {
    folder: PathBuf,
    collection: String,
    pub(crate) backend: Box<dyn Backend>,
    pub(crate) vectors: Vectors,
    time_zone: Option<TimeZone>,
    progress: Reporter,
}

/// Opens a [`Memory`].
#[derive(Clone)]
#[must_use]
pub struct MemoryBuilder {
    collection: String,
    embedder: Option<Embedder>,
    create: bool,
    /// Whether a store of an older format is upgraded on opening, and not only by the first write.
    pub(crate) upgrades: bool,
    max_wait: Duration,
    time_zone: Option<TimeZone>,
    progress: Reporter,
}

impl MemoryBuilder {
    /// The collection to open, by any name of 1 to 255 bytes; `default` unless set.
    pub fn collection(self, name: impl Into<String>) -> Self {
        Self { collection: name.into(), ..self }
    }

    /// Unless set, a collection uses the embedder that it remembers, and a new one [`Embedder::MiniLm`].
    ///
    /// One with another is refused, except that [`Embedder::None`] can search any collection by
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

    /// The zone in which "yesterday" and "8 May" begin and end, for each query that has
    /// [none of its own](crate::Query::time_zone). It is not stored.
    pub fn time_zone(self, time_zone: TimeZone) -> Self {
        Self { time_zone: Some(time_zone), ..self }
    }

    /// Sets a function that is told of slow work, on any thread.
    pub fn progress(self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Like [`Self::open`], but does not hold the embedder against this collection's model until it
    /// is used. That suits a memory which only leads to [other collections](Memory::collection).
    pub fn open_unchecked(self, folder: impl AsRef<Path>) -> Result<Memory> {
        let Self { collection, embedder, create, upgrades, max_wait, time_zone, progress } = self;
        check_collection_name(&collection)?;
        let vectors = Vectors::new(embedder.as_ref(), progress.clone())?;
        let (store, patience) = (folder.as_ref(), Patience(max_wait));
        let (folder, backend): (_, Box<dyn Backend>) = if is_url(store) {
            connect(store, &collection, create, patience)?
        } else {
            let local =
                Local::open(store, &collection, create, upgrades, patience, progress.clone())?;
            (local.folder().into(), Box::new(local))
        };
        Ok(Memory { folder, collection, backend, vectors, time_zone, progress })
    }

    /// Opens the store. A leading `~` in `folder` is the home folder. The index and the model load
    /// when they are first needed.
    pub fn open(self, folder: impl AsRef<Path>) -> Result<Memory> {
        self.open_unchecked(folder)?.with_model_checked()
    }
}

/// The URL without its password, and the back end.
#[cfg(feature = "postgres")]
fn connect(
    url: &Path,
    name: &str,
    create: bool,
    patience: Patience,
) -> Result<(PathBuf, Box<dyn Backend>)> {
    let url = url.to_str().ok_or_else(|| Error::Url("the database's URL is not UTF-8".into()))?;
    let postgres = crate::postgres::Postgres::open(url, name, create, patience)?;
    Ok((postgres.shown().into(), Box::new(postgres)))
}

#[cfg(not(feature = "postgres"))]
fn connect(_: &Path, _: &str, _: bool, _: Patience) -> Result<(PathBuf, Box<dyn Backend>)> {
    Err(Error::Url("this memlane was built without its Cargo feature `postgres`".into()))
}

impl Memory {
    /// Opens the store in `folder`, or makes one. A `postgres://` URL opens one in that database.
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
        MemoryBuilder {
            collection: DEFAULT_COLLECTION.into(),
            embedder: None,
            create: true,
            upgrades: true,
            max_wait: Duration::from_secs(120),
            time_zone: None,
            progress: Arc::new(|_| ()),
        }
    }

    /// A collection of the same store.
    fn sharing_store(&self, collection: &str, vectors: Vectors) -> Result<Self> {
        let (folder, progress) = (self.folder.clone(), self.progress.clone());
        let backend = self.backend.collection(collection);
        let time_zone = self.time_zone.clone();
        Self { folder, collection: collection.into(), backend, vectors, time_zone, progress }
            .with_model_checked()
    }

    /// Refuses a named embedder that is not the collection's.
    fn with_model_checked(self) -> Result<Self> {
        if self.vectors.names_a_model() {
            self.vectors.model_for_reading(&self.backend.space()?)?;
        }
        Ok(self)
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

    /// The store's folder, as an absolute path; or its URL, without any password.
    ///
    #[doc = example!()]
    /// assert!(memory.folder().join("memlane.db").exists());
    #[doc = example!(end)]
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The zone that it was [opened with](MemoryBuilder::time_zone), if any.
    ///
    #[doc = example!()]
    /// let filter = Filter::new().since_ms(parse_time("yesterday", memory.time_zone())?);
    /// assert_eq!(memory.count(&filter)?, 0);
    #[doc = example!(end)]
    pub fn time_zone(&self) -> Option<&TimeZone> {
        self.time_zone.as_ref()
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
        f.debug_tuple("Memory").field(&self.folder).field(&self.collection).finish()
    }
}
