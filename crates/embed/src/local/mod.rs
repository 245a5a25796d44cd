//! Runs a BERT-style ONNX model in this process.

mod chunker;
mod download;
mod encoder;
mod model_files;

pub(crate) use chunker::Chunker;
pub(crate) use encoder::Encoder;
pub(crate) use model_files::{ModelFile, ModelFiles};
