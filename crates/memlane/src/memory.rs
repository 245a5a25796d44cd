//! Opening a store, and reading it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memlane_core::{Filter, Hit, Metric, Query, Record, SearchOptions, SearchResult};

use crate::database::Database;
use crate::embedder::NO_MODEL;
use crate::index::Index;
use crate::vectors::Vectors;
use crate::{Embedder, Error, Result};

/// A store in a folder. Share it between threads by reference or in an `Arc`.
///
/// Dropping it waits for any work on the index that it has begun.
pub struct Memory {
    pub(crate) folder: PathBuf,
    pub(crate) database: Arc<Database>,
    pub(crate) index: Index,
    pub(crate) vectors: Vectors,
    pub(crate) progress: Reporter,
}

/// How far some slow work has come.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub enum Progress {
    /// A file of the default model is arriving.
    Downloading { done_bytes: u64, total_bytes: u64 },
    /// [`Memory::reembed`] has done this many records.
    Embedding { done: usize, total: usize },
    /// A call is building this share, from 0 to 1, of a graph.
    Indexing { share: f64 },
}

pub(crate) type Reporter = Arc<dyn Fn(Progress) + Send + Sync>;

/// Opens a [`Memory`].
#[derive(Clone)]
#[must_use]
pub struct MemoryBuilder {
    embedder: Option<Embedder>,
    create: bool,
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

    /// Is told of slow work, on any thread.
    pub fn progress(self, progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Opens the store. The index and the model load when they are first needed.
    pub fn open(self, folder: impl AsRef<Path>) -> Result<Memory> {
        let vectors = Vectors::new(self.embedder.as_ref(), self.progress.clone())?;
        let database = Arc::new(Database::open(folder.as_ref(), self.create)?);
        vectors.model_for_reading(&database.head()?.space)?;
        let folder = std::path::absolute(&folder).map_err(Error::io(folder.as_ref()))?;
        let index = Index::new(&folder, database.clone());
        Ok(Memory { folder, database, index, vectors, progress: self.progress })
    }
}

impl Memory {
    /// Opens the store in `folder`, or makes one.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::builder().open(folder)
    }

    /// For other settings than those of [`Self::open`].
    pub fn builder() -> MemoryBuilder {
        MemoryBuilder { embedder: None, create: true, progress: Arc::new(|_| ()) }
    }

    /// The store that the `memlane` command uses unless told otherwise, in the user's data folder.
    pub fn default_folder() -> Option<PathBuf> {
        Some(memlane_embed::user_data_dir()?.join("memlane").join("store"))
    }

    /// The store's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The ten records that matter most for `text`, best first.
    pub fn recall(&self, text: &str) -> Result<Vec<Hit>> {
        Ok(self.search(&Query::new(text), &SearchOptions::new())?.hits)
    }

    /// [`Self::recall`] with a filter and settings. The store embeds a query that has no vector.
    pub fn search(&self, query: &Query, options: &SearchOptions) -> Result<SearchResult> {
        query.validate(Metric::Cosine)?;
        self.index.read(|snapshot, head| {
            let model = self.vectors.model_for_reading(&head.space)?;
            let text = query.text.as_deref().filter(|text| !text.trim().is_empty());
            let vector = match (&query.embedding, text, head.space.dimensions) {
                (Some(_), ..) => self.vectors.check_source(None, &model).map(|()| None)?,
                (None, Some(text), Some(_)) => self.vectors.of_query(&model, text)?,
                _ => None,
            };
            let embedded = vector.map(|vector| query.clone().with_embedding(vector));
            Ok(snapshot.search(embedded.as_ref().unwrap_or(query), options)?)
        })
    }

    /// The record with this id, and its vectors.
    pub fn get(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.database.get_all([id].into_iter())?.pop().flatten())
    }

    /// The last `limit` records that pass `filter`, oldest first and without their vectors.
    ///
    /// They are in the order of adding; but a session's are in the order of their times, where an
    /// undated record follows all that the session had when it was added.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.database.latest(filter, limit)
    }

    /// Writes the whole store, as of one moment, as JSON lines that [`Self::import`] reads.
    pub fn export(&self, mut out: impl Write) -> Result<()> {
        self.database.scan(|space, record| {
            let model = space.model.as_deref().unwrap_or(NO_MODEL);
            memlane_formats::write_export(&mut out, &record, model).map_err(Error::Output)
        })?;
        out.flush().map_err(Error::Output)
    }

    /// Like dropping it, but says if the index could not be saved. No record is lost by that.
    pub fn close(self) -> Result<()> {
        self.index.finish()
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Memory").field(&self.folder).finish()
    }
}
