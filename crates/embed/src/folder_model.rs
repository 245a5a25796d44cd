//! A sentence model in a folder of the user's: ONNX weights and a tokenizer.

use std::fs;
use std::path::Path;

use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use crate::embedder::Embed;
use crate::error::EmbedError;

/// The files of a sentence model, read but not yet prepared to run.
#[cfg_attr(not(feature = "local"), allow(dead_code))]
pub struct ModelFolder {
    weights: Vec<u8>,
    tokenizer: Vec<u8>,
    max_tokens: usize,
    pools_first_token: bool,
}

impl ModelFolder {
    /// Reads the layout that sentence-transformers and Optimum write.
    pub fn read(folder: &Path) -> Result<Self, EmbedError> {
        let unusable = |name, source| EmbedError::File { folder: folder.to_owned(), name, source };
        let file = |name| fs::read(folder.join(name)).map_err(|error| unusable(name, error.into()));
        let settings = |name| match folder.join(name).exists() {
            true => {
                serde_json::from_slice(&file(name)?).map_err(|error| unusable(name, error.into()))
            }
            false => Ok(Value::Null),
        };
        let pooling = settings("1_Pooling/config.json")?;
        let pools_first_token = pooling["pooling_mode_cls_token"] == true;
        if pooling["pooling_mode_mean_tokens"] == false && !pools_first_token {
            let cause = "it pools by neither the mean nor the first token".into();
            return Err(EmbedError::Folder { folder: folder.to_owned(), cause });
        }
        let max_tokens = settings("sentence_bert_config.json")?["max_seq_length"].as_u64();
        let is_nested =
            folder.join("onnx/model.onnx").exists() && !folder.join("model.onnx").exists();
        Ok(Self {
            weights: file(if is_nested { "onnx/model.onnx" } else { "model.onnx" })?,
            tokenizer: file("tokenizer.json")?,
            max_tokens: max_tokens.unwrap_or(256).clamp(16, 512) as usize,
            pools_first_token,
        })
    }

    /// A hash of all that decides which vectors a text gets. Stores keep it, so it must not change.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        let settings = format!("{} {}", self.max_tokens, self.pools_first_token);
        [&self.weights, &self.tokenizer, settings.as_bytes()]
            .iter()
            .for_each(|part| hasher.update(part));
        hasher.digest()
    }

    /// Prepares the model to run on every core.
    #[cfg(feature = "local")]
    pub fn load(self) -> Result<Box<Embed>, EmbedError> {
        use crate::local::{Chunker, Encoder};

        let chunker = Chunker::new(&self.tokenizer, self.max_tokens, self.max_tokens / 8)?;
        let encoder = Encoder::new(self.weights, chunker, self.pools_first_token)?;
        Ok(Box::new(move |texts| crate::distinct::once_each(texts, |texts| encoder.embed(texts))))
    }

    /// Fails, as this build runs no models.
    #[cfg(not(feature = "local"))]
    pub fn load(self) -> Result<Box<Embed>, EmbedError> {
        Err(EmbedError::NotBuilt)
    }
}
