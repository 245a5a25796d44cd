//! One process's copy of the index: the saved segments, and the changes since.

use memlane_core::plumbing::SavedIndex;

use super::files::{Files, Mark};
use crate::database::{Changes, Database, Head};
use crate::{Error, Result};

/// The sequence numbers that are read at once.
pub(super) const STRIDE: i64 = 16_384;

pub(super) struct Replica {
    pub engine: SavedIndex,
    /// `None` if it is empty.
    pub mark: Option<Mark>,
}

pub(super) enum Step {
    /// More changes are waiting.
    Behind,
    Current(Head),
    /// Its files are damaged, or belong to another history than the database's.
    Unusable,
}

impl Replica {
    pub fn empty() -> Result<Self> {
        Ok(Self { engine: SavedIndex::new()?, mark: None })
    }

    pub fn position(&self) -> i64 {
        self.mark.map_or(0, |mark| mark.position)
    }

    /// Takes on the saved index, or else becomes empty.
    pub fn reload(&mut self, files: &Files, database: &Database) -> Result<()> {
        self.mark = files.load(&self.engine);
        if !self.mark.map_or(Ok(false), |mark| database.has_commit(mark.commit))? {
            *self = Self::empty()?;
        }
        Ok(())
    }

    /// Applies the next stride of changes.
    pub fn step(&mut self, database: &Database) -> Result<Step> {
        let changes =
            database.changes(self.mark.map(|mark| mark.commit), self.position(), STRIDE)?;
        let Some(Changes { head, position, forgotten, records }) = changes else {
            return Ok(Step::Unusable);
        };
        self.engine
            .apply(&forgotten, &records)
            .map_err(|cause| Error::Damaged(cause.to_string()))?;
        self.mark = Some(Mark { position, commit: head.commit });
        Ok(match position < head.commit.seq {
            _ if self.engine.view().has_shown_damage() => Step::Unusable,
            true => Step::Behind,
            false => Step::Current(head),
        })
    }
}
