//! all-MiniLM-L6-v2, the default model.

use std::path::Path;
use std::{env, fmt};

use crate::distinct::once_each;
use crate::embedder::{Chunk, Embed, Embedder};
use crate::error::EmbedError;
use crate::paths::default_cache_dir;
use crate::progress::DownloadProgress;

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
/// The longest input that the model was made for, its two marker tokens included.
const MAX_TOKENS: usize = 256;
/// About a sentence, so that one which a chunk's end cuts is whole in the next chunk.
const OVERLAP_TOKENS: usize = 32;
/// Raise this with any change to chunking or pooling that the numbers above do not show.
const RECIPE_VERSION: u32 = 1;

/// all-MiniLM-L6-v2, run in this process on every core. It was trained on English.
pub struct MiniLm {
    /// The model, behind a trait object so that this type exists in a build without it.
    embed: Box<Embed>,
}

impl MiniLm {
    /// The model's name.
    pub const NAME: &'static str = "all-MiniLM-L6-v2";
    /// The number of dimensions of its vectors.
    pub const DIM: usize = 384;

    /// Loads the model from the cache, after downloading any file that is missing or damaged.
    ///
    /// The cache is `MEMLANE_CACHE_DIR`, or else `memlane` in the user's cache folder. The files
    /// come from `HF_ENDPOINT`, or else from huggingface.co.
    pub fn load(progress: &dyn Fn(DownloadProgress)) -> Result<Self, EmbedError> {
        let cache_dir = default_cache_dir().ok_or(EmbedError::NoCacheFolder)?;
        Self::load_from(&cache_dir, &default_endpoint(), progress)
    }

    /// Like [`load`](Self::load), with the cache folder and the endpoint given.
    pub fn load_from(
        cache_dir: &Path,
        endpoint: &str,
        progress: &dyn Fn(DownloadProgress),
    ) -> Result<Self, EmbedError> {
        Ok(Self { embed: start(cache_dir, endpoint, progress)? })
    }
}

impl Embedder for MiniLm {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn dim(&self) -> usize {
        Self::DIM
    }

    /// Cuts each text into overlapping chunks of at most 256 tokens.
    fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<Chunk>>, EmbedError> {
        once_each(texts, &self.embed)
    }
}

impl fmt::Debug for MiniLm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MiniLm").finish_non_exhaustive()
    }
}

#[cfg(feature = "local")]
fn start(
    cache_dir: &Path,
    endpoint: &str,
    progress: &dyn Fn(DownloadProgress),
) -> Result<Box<Embed>, EmbedError> {
    use crate::local::{Chunker, Encoder, ModelFile, ModelFiles};

    const TOKENIZER: ModelFile = ModelFile {
        remote_path: "tokenizer.json",
        bytes: 711_661,
        sha256: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    };
    // Not the int8 export, whose output varies with the rest of the batch.
    const WEIGHTS: ModelFile = ModelFile {
        remote_path: "onnx/model.onnx",
        bytes: 90_387_606,
        sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    };

    let files = ModelFiles::new(
        cache_dir.join("models").join(format!("{}-{REVISION:.8}", MiniLm::NAME)),
        format!("{}/{REPOSITORY}/resolve/{REVISION}", endpoint.trim_end_matches('/')),
        &[TOKENIZER, WEIGHTS],
    );
    let chunker = Chunker::new(&files.get(&TOKENIZER, progress)?, MAX_TOKENS, OVERLAP_TOKENS)?;
    let encoder = Encoder::new(files.get(&WEIGHTS, progress)?, chunker, false)?;
    Ok(Box::new(move |texts| encoder.embed(texts)))
}

#[cfg(not(feature = "local"))]
fn start(_: &Path, _: &str, _: &dyn Fn(DownloadProgress)) -> Result<Box<Embed>, EmbedError> {
    Err(EmbedError::NotBuilt)
}

/// Everything that decides which vectors a text gets.
pub(crate) fn cache_key() -> String {
    format!("{REPOSITORY} {REVISION} {MAX_TOKENS} {OVERLAP_TOKENS} {RECIPE_VERSION}")
}

pub(crate) fn default_endpoint() -> String {
    let chosen = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
    chosen.unwrap_or_else(|| "https://huggingface.co".to_owned())
}
