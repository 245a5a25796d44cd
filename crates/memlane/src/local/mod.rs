//! The back end in a folder: SQLite holds the truth, and mapped segments search it.

mod database;
mod index;

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Continue};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use database::{Database, Moment, Write};
use index::Indexes;
use memlane_core::plumbing::{Candidates, Condition, current_condition_of};
use memlane_core::{Filter, Query, Record, Scalar, SearchOptions, SearchResult};

use crate::backend::{Backend, FileSummary, ImportGroup, Imported, ImportedFile, Listing, Visitor};
use crate::chains::Chains;
use crate::entries::Entries;
use crate::error::{Error, Result, shown};
use crate::home::expand_home;
use crate::patience::Patience;
use crate::progress::Reporter;
use crate::remember_options::RememberOptions;
use crate::reports::{Check, Collection, Exported, Remembered, Stats};
use crate::space::Space;

/// How many records `reembed` saves at once.
const REEMBED_BATCH: u32 = 256;

/// One collection of a local store. All of a store's collections share its connections and its cache.
pub(crate) struct Local {
    database: Arc<Database>,
    indexes: Arc<Indexes>,
    name: String,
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
        name: &str,
        create: bool,
        upgrades: bool,
        patience: Patience,
        progress: Reporter,
    ) -> Result<Self> {
        let folder = resolve(folder)?;
        let database =
            Arc::new(Database::open(&folder, create, !index::any_in(&folder), patience)?);
        let indexes = Arc::new(Indexes::new(database.clone(), progress));
        if upgrades && database.upgrade()? {
            indexes.upkeep.after_migration();
        }
        Ok(Self { database, indexes, name: name.into() })
    }

    /// Makes `folder` a store that `fill` has written. Like a backup, it is whole or has no database.
    #[cfg(feature = "postgres")]
    pub fn make_whole(
        folder: &Path,
        patience: Patience,
        fill: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<()> {
        if database::exists_in(folder) {
            return Err(Error::BackupExists(folder.to_owned()));
        }
        let in_folder =
            |()| tempfile::Builder::new().prefix("unfinished-backup-").tempdir_in(folder);
        let draft = memlane_embed::create_private_dir(folder)
            .and_then(in_folder)
            .map_err(Error::io(folder))?;
        let copy = Self::open(draft.path(), "", true, true, patience, Arc::new(|_| ()))?;
        fill(&copy).and_then(|()| copy.backup(folder))
    }

    pub fn folder(&self) -> &Path {
        self.database.folder()
    }

    fn read<T>(&self, work: impl FnOnce(&Moment) -> Result<T>) -> Result<T> {
        self.database.read(&self.name, work)
    }

    fn change<T>(&self, work: impl FnOnce(&mut Write) -> Result<T>) -> Result<T> {
        let (outcome, seq) = self.database.transact(|all| all.change(&self.name, work))?;
        self.indexes.upkeep.after_write(&self.name, seq);
        Ok(outcome)
    }

    /// Builds every collection's index, and says whether any had to be built anew.
    fn build_indexes(&self, verifies: bool) -> Result<bool> {
        let names = self.database.read_each(|name, _| Ok(name))?;
        names
            .iter()
            .try_fold(false, |any, name| Ok(self.indexes.upkeep.build(name, verifies)? || any))
    }
}

impl Backend for Local {
    fn space(&self) -> Result<Space> {
        Ok(self.database.head(&self.name)?.space)
    }

    fn write(
        &self,
        model: &str,
        records: &[Record],
        options: &RememberOptions,
    ) -> Result<Vec<Remembered>> {
        self.change(|write| records.iter().map(|own| write.remember(model, own, options)).collect())
    }

    fn update(&self, model: &str, before: &Record, after: &Record) -> Result<bool> {
        self.change(|write| write.update(model, before, after))
    }

    fn forget(&self, ids: Option<&[String]>, condition: Condition) -> Result<usize> {
        self.change(|write| {
            let mut passing = Vec::new();
            for id in ids.unwrap_or_default() {
                passing.extend(
                    write.get(id)?.filter(|own| condition.holds_for(own)).map(|own| own.id),
                );
            }
            if ids.is_none() {
                write.list(&Listing::new(condition), |own| {
                    passing.push(own.id);
                    Ok(Continue(()))
                })?;
            }
            // The newest first, so that no record is relinked only to be deleted next.
            let forgotten = passing.iter().rev().map(|id| write.forget(id)).sum::<Result<_>>()?;
            write.forget_files_if_empty().map(|()| forgotten)
        })
    }

    fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>> {
        self.read(|moment| ids.iter().map(|id| moment.get(id)).collect())
    }

    fn history(&self, id: &str) -> Result<Vec<Record>> {
        self.read(|moment| moment.history(id))
    }

    fn twin_of(&self, record: &Record) -> Result<Option<String>> {
        self.read(|moment| moment.twin_of(record))
    }

    fn list(
        &self,
        listing: &Listing<'_>,
        visit: &mut dyn FnMut(Record) -> ControlFlow<()>,
    ) -> Result<()> {
        self.read(|moment| moment.list(listing, |record| Ok(visit(record))))
    }

    fn count(&self, filter: &Filter, now_ms: i64) -> Result<usize> {
        if *filter == Filter::new() {
            return self.read(|moment| moment.count_current());
        }
        let (condition, mut count) = (current_condition_of(filter, now_ms), 0);
        let listing = Listing { session: filter.session_id.as_deref(), ..Listing::new(condition) };
        self.list(&listing, &mut |_| {
            count += 1;
            Continue(())
        })?;
        Ok(count)
    }

    fn spellings(&self, key: &str, values: &[Scalar]) -> Result<BTreeSet<String>> {
        self.read(|moment| moment.spellings(key, values))
    }

    fn turns_of_sessions(&self, name: &str) -> Result<Vec<(String, String)>> {
        self.read(|moment| moment.turns_of_sessions(name))
    }

    fn imported_files(&self, prefix: &[u8]) -> Result<Vec<FileSummary>> {
        self.read(|moment| moment.imported_files(prefix))
    }

    fn imported_file(&self, name: &[u8]) -> Result<Option<ImportedFile>> {
        self.read(|moment| moment.imported_file(name))
    }

    fn count_outdated(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        self.read(|moment| Ok(moment.outdated(files, gone)?.len()))
    }

    fn note_files(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        self.change(|write| write.note_files(files, gone))
    }

    fn candidates(
        &self,
        query: &Query,
        space: &Space,
        options: &SearchOptions,
        rank: &dyn Fn(&dyn Candidates) -> memlane_core::Result<SearchResult>,
    ) -> Result<Option<SearchResult>> {
        self.indexes.read(&self.name, |view, head| {
            Ok((head.space == *space)
                .then(|| view.candidates(query, options, rank)?)
                .transpose()?)
        })
    }

    fn search_batch(
        &self,
        queries: &[Query],
        space: &Space,
        options: &SearchOptions,
    ) -> Result<Option<Vec<SearchResult>>> {
        self.indexes.read(&self.name, |view, head| {
            Ok((head.space == *space)
                .then(|| view.snapshot().search_batch(queries, options))
                .transpose()?)
        })
    }

    fn stats(&self) -> Result<Stats> {
        let format = self.database.format()?;
        self.read(|moment| {
            Ok(Stats {
                records: moment.count_current()?,
                superseded: moment.count_superseded()?,
                sessions: moment.count_sessions()?,
                format,
                model: moment.head.space.model.clone(),
                dimensions: moment.head.space.dimensions,
                database_bytes: self.database.size_bytes(),
                index_bytes: self.indexes.size_bytes(&self.name),
            })
        })
    }

    fn reembed(
        &self,
        model: &str,
        embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
    ) -> Result<()> {
        let (name, mut after) = (&*self.name, 0);
        loop {
            let (seqs, mut records): (Vec<_>, Vec<_>) = self
                .read(|moment| moment.lacking(model, after, REEMBED_BATCH))?
                .into_iter()
                .unzip();
            after = seqs.last().copied().unwrap_or(0);
            embed(&mut records)?;
            let step = |write: &mut Write| {
                for (&seq, record) in seqs.iter().zip(&records) {
                    write.stage_vectors(model, seq, record)?;
                }
                // The switch fails if a record has come in meanwhile, which the next round embeds.
                Ok(records.is_empty() && write.switch_to(model)?)
            };
            if self.database.transact(|all| all.change(name, step))?.0 {
                self.indexes.unload(Some(name));
                return self.indexes.upkeep.build(name, false).map(drop);
            }
        }
    }

    fn drop_collection(&self) -> Result<Option<usize>> {
        let dropped = self.change(|write| {
            let records = write.count_current()?;
            write
                .head
                .space
                .model
                .is_some()
                .then(|| write.drop_collection().map(|()| records))
                .transpose()
        })?;
        self.indexes.unload(Some(&self.name));
        if let Err(cause) = self.indexes.upkeep.remove(&self.name) {
            log::warn!("the collection is gone, but its index stays until a compaction: {cause}");
        }
        Ok(dropped)
    }

    fn spread(&self, _: &[&str]) -> Result<()> {
        let advice =
            "only a collection on PostgreSQL can be spread; `memlane copy` moves a store there";
        Err(Error::Url(advice.into()))
    }

    fn collection(&self, name: &str) -> Box<dyn Backend> {
        Box::new(Self {
            database: self.database.clone(),
            indexes: self.indexes.clone(),
            name: name.into(),
        })
    }

    fn collections(&self) -> Result<Vec<Collection>> {
        self.database
            .read_each(|name, moment| Ok(Collection { name, records: moment.count_current()? }))
    }

    fn scan(&self, condition: Condition, all: bool, visit: Visitor<'_>) -> Result<()> {
        let listing = Listing { with_vectors: true, ..Listing::new(condition) };
        let mut scan = |name: &str, moment: &Moment| {
            moment.list(&listing, |record| visit(name, &moment.head.space, record).map(Continue))
        };
        match all {
            true => self.database.read_each(|name, moment| scan(&name, moment)).map(drop),
            false => self.read(|moment| scan(&self.name, moment)),
        }
    }

    fn salvage(&self, all: bool, visit: Visitor<'_>) -> Result<Exported> {
        self.database.salvage((!all).then_some(&self.name), visit)
    }

    fn import(&self, groups: &[ImportGroup]) -> Result<Imported> {
        let mut imported = Imported::default();
        let mut apply = |write: &mut Write, group: &ImportGroup| {
            group.steps.iter().try_for_each(|step| write.import(&group.model, step, &mut imported))
        };
        let seqs: Vec<((), i64)> = self.database.transact(|all| {
            groups
                .iter()
                .map(|group| all.change(&group.collection, |write| apply(write, group)))
                .collect()
        })?;
        for (group, ((), seq)) in groups.iter().zip(seqs) {
            self.indexes.upkeep.after_import_batch(&group.collection, seq);
        }
        Ok(imported)
    }

    fn end_import(&self, waits: bool) {
        self.indexes.upkeep.after_import(waits);
    }

    fn check(&self) -> Result<Check> {
        Ok(Check { records: self.database.check()?, rebuilt_index: self.build_indexes(true)? })
    }

    fn backup(&self, folder: &Path) -> Result<()> {
        self.database.backup(folder)
    }

    fn compact(&self) -> Result<()> {
        let database = &self.database;
        database.start_all_afresh()?;
        // The indexes go first, which also makes room for the database's copy.
        self.indexes.unload(None);
        let erased = self.indexes.upkeep.erase_all();
        database.vacuum()?;
        let is_log_empty = database.empty_log().is_ok();
        let indexed = erased
            .map_err(|cause| Error::IndexNotErased(cause.into()))
            .and_then(|()| self.build_indexes(false));
        // The wait comes last, so that the store is fully in use during it.
        let empty_log = || if is_log_empty { Ok(()) } else { database.empty_log() };
        match database.patience.wait_for("a reader, such as an export, to finish", empty_log) {
            Err(Error::Busy) => Err(Error::StillRead),
            outcome => outcome.and(indexed).map(drop),
        }
    }

    fn check_safe_to_open(&self, path: &Path) -> Result<()> {
        if self.database.is_store_file(path) { Err(Error::StoreFile(path.into())) } else { Ok(()) }
    }

    fn finish(&self) -> Result<()> {
        self.indexes.upkeep.finish()
    }
}
