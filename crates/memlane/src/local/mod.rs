//! The back end in a folder: SQLite holds the truth, and mapped segments search it.

mod database;
mod index;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use database::{Database, FORMAT, Write};
use index::Index;
use memlane_core::plumbing::Candidates;
use memlane_core::{Filter, Query, Record, SearchOptions, SearchResult};

use crate::backend::{Backend, ImportStep, Imported, Target, Visitor};
use crate::error::{Error, Result, shown};
use crate::home::expand_home;
use crate::patience::Patience;
use crate::progress::Reporter;
use crate::reports::{Check, Salvage, Stats};
use crate::space::Space;

/// How many records `reembed` saves at once.
const REEMBED_BATCH: u32 = 256;

pub(crate) struct Local {
    database: Arc<Database>,
    index: Index,
}

/// The folder that `given` names. A leading `~` is the home folder, unless a store was once made
/// under a folder of that name, whose records would then seem to be gone.
fn resolve(given: &Path) -> Result<PathBuf> {
    if !(given.starts_with("~") && database::exists_in(given)) {
        return expand_home(given);
    }
    let here = Path::new(".").join(given);
    log::warn!(
        "using the store in {}; move it to your home folder's {}",
        shown(&here),
        shown(given)
    );
    Ok(here)
}

impl Local {
    pub fn open(
        folder: &Path,
        create: bool,
        patience: Patience,
        progress: Reporter,
    ) -> Result<Self> {
        let folder = resolve(folder)?;
        let may_be_new = !index::exists_in(&folder);
        let database = Arc::new(Database::open(&folder, create, may_be_new, patience)?);
        Ok(Self { index: Index::new(database.clone(), progress), database })
    }

    pub fn folder(&self) -> &Path {
        self.database.folder()
    }

    fn change<T>(&self, work: impl FnOnce(&mut Write) -> Result<T>) -> Result<T> {
        let (outcome, seq) = self.database.write(work)?;
        self.index.upkeep.after_write(seq);
        Ok(outcome)
    }
}

impl Backend for Local {
    fn space(&self) -> Result<Space> {
        Ok(self.database.head()?.space)
    }

    fn write(&self, model: &str, records: &[Record]) -> Result<()> {
        self.change(|write| {
            // Another process may have changed the space since the records were embedded.
            write.set_space(write.head.space.with(model, records.iter())?)?;
            records.iter().try_for_each(|record| write.put(record))
        })
    }

    fn import(&self, model: &str, steps: &[ImportStep]) -> Result<Imported> {
        let (imported, seq) = self.database.write(|write| {
            let mut imported = Imported::default();
            for step in steps {
                match step {
                    ImportStep::Move(id) => write.get(id)?.iter().try_for_each(|r| write.put(r))?,
                    ImportStep::Put(record) => {
                        write.set_space(write.head.space.with(model, [record].into_iter())?)?;
                        match write.get(&record.id)? {
                            None => imported.added += 1,
                            Some(stored) if stored != *record => imported.replaced += 1,
                            Some(_another_import_was_quicker) => continue,
                        }
                        write.put(record)?;
                    }
                }
            }
            Ok(imported)
        })?;
        self.index.upkeep.after_import_batch(seq);
        Ok(imported)
    }

    fn end_import(&self, waits: bool) {
        self.index.upkeep.after_import(waits);
    }

    fn forget(&self, target: Target<'_>) -> Result<usize> {
        self.change(|write| {
            let ids = match target {
                Target::Ids(ids) => ids.to_vec(),
                Target::Matching(filter) => {
                    write.matching(filter)?.into_iter().map(|record| record.id).collect()
                }
            };
            ids.iter().map(|id| write.delete(id).map(usize::from)).sum()
        })
    }

    fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>> {
        self.database.get(ids)
    }

    fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Record>> {
        self.database.latest(filter, limit)
    }

    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        self.database.turns_of_sessions(name)
    }

    fn scan(&self, visit: Visitor<'_>) -> Result<()> {
        self.database.scan(visit)
    }

    fn candidates(
        &self,
        query: &Query,
        space: &Space,
        options: &SearchOptions,
        rank: &dyn Fn(&dyn Candidates) -> SearchResult,
    ) -> Result<Option<SearchResult>> {
        self.index.read(|view, head| {
            Ok((head.space == *space).then(|| view.candidates(query, options, rank)).transpose()?)
        })
    }

    fn stats(&self) -> Result<Stats> {
        let ([records, sessions], space) = (self.database.counts()?, self.space()?);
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

    fn check(&self) -> Result<Check> {
        Ok(Check { records: self.database.check()?, rebuilt_index: self.index.upkeep.check()? })
    }

    fn salvage(&self, visit: Visitor<'_>) -> Result<Salvage> {
        self.database.salvage(visit)
    }

    fn backup(&self, folder: &Path) -> Result<()> {
        self.database.backup(folder)
    }

    fn compact(&self) -> Result<()> {
        let (database, mut is_log_empty) = (&self.database, false);
        self.index.unload();
        self.index.upkeep.rebuild_after(
            || database.write(|write| write.start_afresh()).map(|_| true),
            || database.vacuum().map(|()| is_log_empty = database.empty_log().is_ok()),
        )?;
        // The wait comes last, so that the store is fully in use during it.
        let empty_log = || if is_log_empty { Ok(()) } else { database.empty_log() };
        match database.patience.wait_for("a reader, such as an export, to finish", empty_log) {
            Err(Error::Busy) => Err(Error::StillRead),
            outcome => outcome,
        }
    }

    fn reembed(
        &self,
        model: &str,
        embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
    ) -> Result<()> {
        let mut after = 0;
        loop {
            let (seqs, mut records): (Vec<_>, Vec<_>) =
                self.database.lacking(model, after, REEMBED_BATCH)?.into_iter().unzip();
            after = seqs.last().copied().unwrap_or(0);
            if !records.is_empty() {
                embed(&mut records)?;
                let mut embedded = seqs.iter().zip(&records);
                self.database.write(|write| {
                    embedded.try_for_each(|(&seq, record)| write.stage_vectors(model, seq, record))
                })?;
                continue;
            }
            // The switch fails if a record has come in meanwhile, which the next round embeds.
            let switch = || Ok(self.database.write(|write| write.switch_to(model))?.0);
            self.index.unload();
            if self.index.upkeep.rebuild_after(switch, || Ok(()))? {
                return Ok(());
            }
        }
    }

    fn check_safe_to_open(&self, path: &Path) -> Result<()> {
        if self.database.is_store_file(path) { Err(Error::StoreFile(path.into())) } else { Ok(()) }
    }

    fn finish(&self) -> Result<()> {
        self.index.upkeep.finish()
    }
}
