//! Long-term memory for AI agents, in a folder, which needs no server and no API key; or on
//! PostgreSQL, by a `postgres://` URL in the folder's place.
//!
//! ```
//! use memlane::{ContextOptions, Embedder, Memory, Record, Role};
//!
//! # let temporary = tempfile::tempdir()?;
//! # let folder = temporary.path();
//! // `Memory::open(folder)` also searches by meaning, with a model that it downloads once.
//! let memory = Memory::builder().embedder(Embedder::None).open(folder)?;
//! let id = memory.remember(Record::new("The staging database listens on port 6543"))?;
//! memory.remember(Record::new("Which port is it?").with_role(Role::User).with_session("s1"))?;
//!
//! assert_eq!(memory.recall("staging port")?[0].record.id, id);
//! let context = memory.context("staging port", &ContextOptions::new().session("s1").budget(500))?;
//! assert!(context.rendered.contains("> Which port is it?"));
//! assert!(memory.forget(&id)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A write is on disk when its call returns. Any number of threads and processes may use one store
//! at once, and each call sees every write that returned before it began.
//!
//! Whatever loses no record but deserves notice, such as a long wait or an index that cannot be
//! saved, is a warning through the [`log`] crate.

/// The first lines of a method's example, which open an empty `memory` in `folder`; or its last.
macro_rules! example {
    () => {
        "```\n\
         # use memlane::*;\n\
         # let folder = tempfile::tempdir()?;\n\
         # let memory = Memory::builder().embedder(Embedder::None).open(folder.path().join(\"store\"))?;"
    };
    (end) => {
        "# Ok::<(), Box<dyn std::error::Error>>(())\n```"
    };
}

// Imports run one way: no group uses one that stands below it.
mod address;
mod collection_name;
mod error;
mod forking;
mod home;
mod interruption;
mod life;
mod locking;
mod patience;
mod progress;
mod remember_options;
mod reports;
mod spelling;
mod time;

mod custom;
mod embedder;
mod loaded;
mod named_model;
#[cfg(feature = "local")]
mod onnx;
mod space;
mod vectors;

mod backend;
mod chains;
mod copying;
mod entries;
mod mirrors;

mod local;
#[cfg(feature = "postgres")]
mod postgres;

mod memory;

mod context;
mod import;

#[cfg(feature = "cli")]
mod command;
#[doc(hidden)]
pub mod plumbing;

pub use collection_name::{DEFAULT_COLLECTION, check_collection_name};
pub use context::{Context, ContextFormat, ContextItem, ContextOptions, estimate_tokens};
pub use custom::{CustomEmbedder, Embed, EmbedFailure};
pub use embedder::Embedder;
pub use error::{Error, Result};
pub use import::{ImportEvent, ImportOptions, ImportReport};
pub use memlane_core::{
    BigInt, Bm25, Branch, BranchHit, Explanation, Filter, Hit, Metadata, ParallelMode, Query,
    Ranking, Record, RerankFailure, Reranker, Respelling, Role, Scalar, SearchOptions,
    SearchResult, Signal, Where, limits,
};
pub use memlane_core::{Error as EngineError, StageTimings, ThreadPool, TimeZone};
pub use memlane_embed::{ModelName, ModelSource, Prompts};
pub use memory::{DEFAULT_RERANKER, ExportOptions, Memory, MemoryBuilder, Update};
pub use progress::Progress;
pub use remember_options::RememberOptions;
pub use reports::{Check, Collection, Copied, Exported, NearMiss, Remembered, Session, Stats};
pub use time::{parse_expiry, parse_time};
