//! Embedders that the caller supplies.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// Why an embedder failed.
pub type EmbedFailure = Box<dyn std::error::Error + Send + Sync>;

/// Turns texts into vectors, for [`Embedder::custom`](crate::Embedder::custom). Any function of the
/// shape of [`Self::embed_records`] is one.
pub trait Embed: Send + Sync {
    /// One vector for each text, in their order. No text is blank, and none is cut beforehand.
    fn embed_records(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure>;

    /// The same for queries, which some models want to be told apart from what they search.
    fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        self.embed_records(texts)
    }
}

impl<F: Fn(&[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> + Send + Sync> Embed for F {
    fn embed_records(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EmbedFailure> {
        self(texts)
    }
}

/// An [`Embed`] with the name under which a collection remembers it. Two are equal if their names are.
#[derive(Clone)]
pub struct CustomEmbedder {
    pub(crate) name: String,
    // It is never called by halves, and `Embedder` is unwind safe.
    pub(crate) embed: Arc<AssertUnwindSafe<Box<dyn Embed>>>,
}

impl PartialEq for CustomEmbedder {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for CustomEmbedder {}

impl fmt::Debug for CustomEmbedder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CustomEmbedder").field(&self.name).finish()
    }
}
