//! What a branch finds, before the filter has had its say.

use tokio_postgres::Row;

use crate::error::Result;

/// The places to which a branch keeps; `None` for the whole collection.
pub(super) type Among<'a> = Option<&'a [i64]>;

#[derive(Clone, Copy)]
pub(super) struct Scored {
    pub place: i64,
    pub score: f32,
}

impl Scored {
    /// The place is the row's first column, and the score its last.
    pub fn decode(row: &Row) -> Result<Self> {
        Ok(Self { place: row.try_get(0)?, score: row.try_get(row.len() - 1)? })
    }
}
