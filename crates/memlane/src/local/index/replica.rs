//! One process's copy of the index: the saved segments, and the changes since.

use memlane_core::plumbing::{LoadError, SavedIndex};

use super::files::{Files, Watermark};
use crate::error::{Error, Result};
use crate::local::database::{Changes, Database, Head};

/// How many sequence numbers are read from the database at once.
pub(super) const STRIDE: i64 = 16_384;

pub(super) struct Replica {
    pub index: SavedIndex,
    /// `None` while the replica is empty.
    pub watermark: Option<Watermark>,
}

/// Where a replica stands after it has applied a stride of changes.
pub(super) enum Standing {
    /// More changes are waiting.
    Behind,
    Current(Head),
    /// The replica's files are damaged, or belong to another history than the database's.
    Unusable,
}

impl Replica {
    pub fn empty() -> Result<Self> {
        Ok(Self { index: SavedIndex::new()?, watermark: None })
    }

    /// The sequence number of the last change that it has applied.
    pub fn seq(&self) -> i64 {
        self.watermark.map_or(0, |watermark| watermark.seq)
    }

    /// Takes on the saved index; or else becomes empty, and says why.
    pub fn reload(&mut self, files: &Files, database: &Database) -> Result<Option<LoadError>> {
        let fault = match files.load(&self.index) {
            Ok(watermark)
                if database.read(&files.collection, |now| now.has_commit(watermark.commit))? =>
            {
                self.watermark = Some(watermark);
                return Ok(None);
            }
            Ok(_of_another_history) => LoadError::Incompatible,
            Err(fault) => fault,
        };
        *self = Self::empty()?;
        Ok(Some(fault))
    }

    /// Applies the next stride of changes.
    pub fn advance(&mut self, files: &Files, database: &Database) -> Result<Standing> {
        let base = self.watermark.map(|watermark| watermark.commit).unwrap_or_default();
        let changes = database.read(&files.collection, |now| {
            now.has_commit(base)?.then(|| now.changes(self.seq(), STRIDE)).transpose()
        })?;
        let Some(changes) = changes else { return Ok(Standing::Unusable) };
        let Changes { head, last_seq, forgotten, records } = changes;
        self.index
            .apply(&forgotten, &records)
            .map_err(|cause| Error::Damaged(cause.to_string()))?;
        self.watermark = Some(Watermark { seq: last_seq, commit: head.commit });
        Ok(match last_seq < head.commit.seq {
            _ if self.index.view().has_shown_damage() => Standing::Unusable,
            true => Standing::Behind,
            false => Standing::Current(head),
        })
    }
}
