//! Turns text into vectors, and remembers them on disk.
//!
//! ```no_run
//! use memlane_embed::CachedEmbedder;
//!
//! let embedder = CachedEmbedder::minilm();
//! let documents = embedder.embed_documents(&["the disk ran out of space"], &|_| {})?;
//! let queries = embedder.embed_queries(&["storage full"], &|_| {})?;
//! let cosine: f32 = documents[0][0].iter().zip(&queries[0]).map(|(a, b)| a * b).sum();
//! assert!(cosine > 0.5);
//! # Ok::<(), memlane_embed::EmbedError>(())
//! ```
//!
//! The default feature `local` runs the model. Without it, only cached texts can be embedded.

mod cached;
mod distinct;
mod embedder;
mod error;
mod folder_model;
#[cfg(feature = "remote")]
mod http;
#[cfg(feature = "local")]
mod local;
mod minilm;
#[cfg(feature = "remote")]
mod openai;
mod paths;
mod progress;
mod vector_cache;

pub use cached::CachedEmbedder;
pub use embedder::{Chunk, Embed, Embedder, query_vector};
pub use error::EmbedError;
pub use folder_model::ModelFolder;
pub use minilm::MiniLm;
#[cfg(feature = "remote")]
pub use openai::OpenAi;
pub use paths::{create_private_dir, create_private_file, default_cache_dir, user_data_dir};
pub use progress::{DownloadProgress, Progress};
