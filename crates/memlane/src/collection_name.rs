//! The names of collections.

use crate::error::{Error, Result};

/// The collection that is used unless another is named.
pub const DEFAULT_COLLECTION: &str = "default";

const MAX_BYTES: usize = 255;

/// Checks that `name` can name a collection: it may be any text of 1 to 255 bytes.
pub fn check_collection_name(name: &str) -> Result<()> {
    match name.len() {
        1..=MAX_BYTES => Ok(()),
        bytes => Err(Error::CollectionName { bytes, limit: MAX_BYTES }),
    }
}
