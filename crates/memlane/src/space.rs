//! The one vector space that all of a collection's vectors share.

use memlane_core::{Metric, Record};

use crate::embedder::{NO_MODEL, check_same_model};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Space {
    /// The model that makes the vectors; `None` until the first record decides it.
    pub model: Option<String>,
    /// The vectors' length; `None` until the first vector decides it.
    pub dimensions: Option<usize>,
}

impl Space {
    /// Whether the collection has no vector yet, though it will embed the texts that it is given.
    pub fn awaits_vectors(&self) -> bool {
        self.dimensions.is_none() && self.model.as_deref() != Some(NO_MODEL)
    }

    /// The space once it has taken in `record`, whose vectors come from `model`.
    pub fn with(&self, model: &str, record: &Record) -> Result<Self> {
        check_same_model(self.model.as_deref(), model)?;
        let mut dimensions = self.dimensions;
        for actual in record.embeddings.iter().map(Vec::len) {
            check_dimensions(*dimensions.get_or_insert(actual), actual)?;
        }
        Ok(Self { model: Some(model.into()), dimensions })
    }
}

/// Finds damage that leaves a record readable, but not valid.
pub(crate) fn check_stored(record: &Record, space: &Space) -> Result<()> {
    let fits = |vector: &Vec<f32>| Some(vector.len()) == space.dimensions;
    let fault = match record.validate(Metric::Cosine) {
        Ok(()) if record.embeddings.iter().all(fits) => return Ok(()),
        Ok(()) => "its vectors have the wrong size".into(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::Damaged(format!("record {:?}: {fault}", record.id)))
}

pub(crate) fn check_dimensions(expected: usize, actual: usize) -> Result<()> {
    match actual == expected {
        true => Ok(()),
        false => Err(memlane_core::Error::DimensionMismatch { expected, actual }.into()),
    }
}
