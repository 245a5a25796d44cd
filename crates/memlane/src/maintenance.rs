//! Looking after a store as a whole.

use memlane_core::Metric;

use crate::database::FORMAT;
use crate::index::Lock;
use crate::vectors::Vectors;
use crate::{Embedder, Error, Memory, Progress, Result};

/// Records that `reembed` saves at once.
const REEMBED_BATCH: u32 = 256;

/// The size and settings of a store.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Records.
    pub records: usize,
    /// Distinct sessions.
    pub sessions: usize,
    /// The version of the store's format.
    pub format: i64,
    /// Where its vectors come from, or `none`. The first record decides it.
    pub model: Option<String>,
    /// The length of its vectors, once it has one.
    pub dimensions: Option<usize>,
    /// The database, with its log.
    pub database_bytes: u64,
    /// The index files.
    pub index_bytes: u64,
}

/// What [`Memory::check`] found in a store whose database is sound.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// The records that it read.
    pub records: usize,
    /// Whether the index was damaged or out of step, and has been built anew.
    pub rebuilt_index: bool,
}

impl Memory {
    /// Its size and settings.
    pub fn stats(&self) -> Result<Stats> {
        let ([records, sessions], space) = (self.database.counts()?, self.database.head()?.space);
        Ok(Stats {
            records,
            sessions,
            format: FORMAT,
            model: space.model,
            dimensions: space.dimensions,
            database_bytes: self.database.size_bytes(),
            index_bytes: self.index.size_bytes(),
        })
    }

    /// Reads every record and every byte of the index. It mends a damaged index, and reports a
    /// damaged database as an error.
    pub fn check(&self) -> Result<Check> {
        if let Some(fault) = self.database.fault()? {
            return Err(Error::Damaged(memlane_formats::printable(&fault)));
        }
        let mut records = 0;
        self.database.scan(|space, record| {
            records += 1;
            let fault = match record.validate(Metric::Cosine) {
                Err(cause) => cause.to_string(),
                Ok(())
                    if record.embeddings.iter().all(|own| Some(own.len()) == space.dimensions) =>
                {
                    return Ok(());
                }
                Ok(()) => "its vectors have the wrong size".into(),
            };
            Err(Error::Damaged(format!("record {:?}: {fault}", record.id)))
        })?;
        let was_sound = self.index.settle(true, &self.wait_for_index()?, &*self.progress)?;
        Ok(Check { records, rebuilt_index: !was_sound })
    }

    /// Rewrites the store. Afterwards nothing that was forgotten or replaced is in any of its files.
    /// Other writers wait while the database is rewritten.
    pub fn compact(&self) -> Result<()> {
        let held = self.wait_for_index()?;
        self.database.write(|write| write.start_afresh())?;
        self.index.clear(&held)?;
        self.database.vacuum()?;
        self.index.settle(false, &held, &*self.progress).map(drop)
    }

    /// Gives every record vectors from `embedder`, which the store uses from then on.
    ///
    /// The store stays as it is, and in use, until all are ready. After a failure or an
    /// interruption, the next call goes on where this one stopped.
    pub fn reembed(&mut self, embedder: &Embedder) -> Result<()> {
        let (model, total) = (embedder.model()?, self.database.counts()?[0]);
        let vectors = Vectors::new(Some(embedder), self.progress.clone())?;
        let (mut after, mut done) = (0, 0);
        let held = loop {
            let (seqs, mut records): (Vec<_>, Vec<_>) =
                self.database.lacking(&model, after, REEMBED_BATCH)?.into_iter().unzip();
            after = seqs.last().copied().unwrap_or(0);
            if records.is_empty() {
                let held = self.wait_for_index()?;
                match self.database.write(|write| write.switch_to(&model))?.0 {
                    true => break held,
                    false => continue,
                }
            }
            vectors.fill(&model, &mut records)?;
            self.database.write(|write| {
                seqs.iter()
                    .zip(&records)
                    .try_for_each(|(&seq, own)| write.stage_vectors(&model, seq, own))
            })?;
            done += records.len();
            (self.progress)(Progress::Embedding { done, total: total.max(done) });
        };
        self.vectors = vectors;
        self.index.clear(&held)?;
        self.index.settle(false, &held, &*self.progress).map(drop)
    }

    fn wait_for_index(&self) -> Result<Lock> {
        self.index.lock(true)?.ok_or(Error::Busy)
    }
}
