//! The back end on PostgreSQL with pgvector: the database holds the truth, and searches it.

mod changes;
mod client;
mod facets;
mod fetching;
mod filter;
mod graph_builder;
mod graphs;
mod head;
mod imported_files;
mod keys;
mod listing;
mod maintenance;
mod reading;
mod reembedding;
mod rows;
mod schema;
mod search;
mod shards;
mod spaces;
mod spreading;
mod store;
mod writing;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Continue};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use graphs::Turn;
use memlane_core::plumbing::{Candidates, Condition, Field, Test, current_condition_of};
use memlane_core::{Filter, Query, Record, Scalar, SearchOptions, SearchResult};
use reading::{Moment, PAGE};
use store::{Changed, Store};
use writing::Write;

use crate::backend::{
    Backend, FileSummary, ImportGroup, ImportStep, Imported, ImportedFile, Listing, Visitor,
};
use crate::chains::Chains;
use crate::copying;
use crate::entries::Entries;
use crate::error::{Error, Result};
use crate::local::Local;
use crate::patience::Patience;
use crate::remember_options::RememberOptions;
use crate::reports::{Check, Collection, Exported, Remembered, Stats};
use crate::space::Space;

/// One collection of a store in a database. All of a store's collections share its connections.
pub(crate) struct Postgres {
    store: Arc<Store>,
    name: String,
}

fn ids_of(record: &Record) -> [Option<&str>; 2] {
    [Some(&record.id), record.supersedes.as_deref()]
}

fn ids_of_step(step: &ImportStep) -> [Option<&str>; 2] {
    match step {
        ImportStep::Put(record) | ImportStep::PutInPlace(record) => ids_of(record),
        ImportStep::Move(id) => [Some(id), None],
    }
}

impl Postgres {
    pub fn open(url: &str, name: &str, create: bool, patience: Patience) -> Result<Self> {
        Ok(Self { store: Store::open(url, create, patience)?.into(), name: name.into() })
    }

    /// The store's URL, without any password.
    pub fn shown(&self) -> &str {
        &self.store.server.pools.settings.shown
    }

    fn read<T>(&self, mut work: impl FnMut(&Moment) -> Result<T>) -> Result<T> {
        let server = &self.store.server;
        server.read(|session| work(&Moment::of(server, session, &self.name)?))
    }

    fn change<T>(&self, mut work: impl FnMut(&mut Write) -> Result<T>) -> Result<Changed<T>> {
        Ok(self.store.change(&[&self.name], |_, write| work(write))?.remove(0))
    }

    /// Runs `work` on this collection, or on `all` at one moment. Once it has set the flag that it is
    /// given, it has handed a record on, and a lost connection is an error.
    fn stream(
        &self,
        all: bool,
        mut work: impl FnMut(&str, &Moment, &Cell<bool>) -> Result<()>,
    ) -> Result<()> {
        let (server, has_begun) = (&self.store.server, Cell::new(false));
        server.read_while(
            || !has_begun.get(),
            |session| {
                // The transaction is idle while a slow reader takes its records.
                session.defer("SET LOCAL idle_in_transaction_session_timeout = 0");
                let names = if all { head::names(session)? } else { vec![self.name.clone()] };
                names.iter().try_for_each(|name| {
                    work(name, &Moment::of(server, session, name)?, &has_begun)
                })
            },
        )
    }

    /// Runs `work` on a standby if one may answer; `None` if the collection is not in `space`.
    fn search<T>(&self, space: &Space, work: impl Fn(&Moment) -> Result<T>) -> Result<Option<T>> {
        let server = &self.store.server;
        let search = |session: &client::Session| {
            let moment = Moment::of(server, session, &self.name)?;
            self.store.remember_space(&self.name, &moment.head.space);
            (moment.head.space == *space).then(|| work(&moment)).transpose()
        };
        // Only the primary is sure to know the latest space.
        server
            .read_on_standby(search)?
            .flatten()
            .map_or_else(|| server.read(search), |found| Ok(Some(found)))
    }
}

impl Backend for Postgres {
    fn space(&self) -> Result<Space> {
        let space = self.read(|moment| Ok(moment.head.space.clone()))?;
        self.store.remember_space(&self.name, &space);
        Ok(space)
    }

    fn likely_space(&self) -> Result<Space> {
        self.store.remembered_space(&self.name).map_or_else(|| self.space(), Ok)
    }

    fn write(
        &self,
        model: &str,
        records: &[Record],
        options: &RememberOptions,
    ) -> Result<Vec<Remembered>> {
        let Changed { outcome, is_graph_due } = self.change(|write| {
            if options.unique {
                write.claim_texts(records)?;
            }
            let mut remembered = Vec::with_capacity(records.len());
            write.for_each(records, ids_of, |write, record| {
                if options.unique {
                    // The search for a twin sees only what the server has.
                    write.store()?;
                }
                write.remember(model, record, options).map(|own| remembered.push(own))
            })?;
            Ok(remembered)
        })?;
        if is_graph_due {
            self.store.builder.after_write(&self.store.server, &self.name, records.len());
        }
        Ok(outcome)
    }

    fn update(&self, model: &str, before: &Record, after: &Record) -> Result<bool> {
        Ok(self.change(|write| write.update(model, before, after))?.outcome)
    }

    fn forget(&self, ids: Option<&[String]>, condition: Condition) -> Result<usize> {
        let with_ids = |ids: &[String]| {
            let ids = Test::AnyOf(ids.iter().map(|id| id.as_str().into()).collect());
            Condition::all([Condition::Test(Field::Id, ids), condition.clone()])
        };
        let condition = ids.map_or(condition.clone(), with_ids);
        let changed = self.change(|write| {
            let mut forgotten = 0;
            write.for_each_passing(condition.clone(), |write, id| {
                write.forget(id).map(|count| forgotten += count)
            })?;
            write.forget_files_if_empty().map(|()| forgotten)
        });
        Ok(changed?.outcome)
    }

    fn get(&self, ids: &[&str]) -> Result<Vec<Option<Record>>> {
        self.read(|moment| {
            ids.chunks(PAGE).try_for_each(|page| moment.fetch(page))?;
            ids.iter().map(|id| moment.get(id)).collect()
        })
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
        self.stream(false, |_, moment, has_begun| {
            moment.list(listing, |record| {
                has_begun.set(true);
                Ok(visit(record))
            })
        })
    }

    fn count(&self, filter: &Filter, now_ms: i64) -> Result<usize> {
        self.read(|moment| match *filter == Filter::new() {
            true => Ok(moment.count_current_and_superseded()?.0),
            false => moment.count("*", &current_condition_of(filter, now_ms)),
        })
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

    fn note_files(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        Ok(self.change(|write| write.note_files(files, gone))?.outcome)
    }

    fn count_outdated(&self, files: &[ImportedFile], gone: &[Vec<u8>]) -> Result<usize> {
        self.read(|moment| Ok(moment.outdated(files, gone)?.len()))
    }

    fn candidates(
        &self,
        query: &Query,
        space: &Space,
        options: &SearchOptions,
        rank: &dyn Fn(&dyn Candidates) -> memlane_core::Result<SearchResult>,
    ) -> Result<Option<SearchResult>> {
        self.search(space, |moment| search::search(moment, query, options, rank))
    }

    fn search_batch(
        &self,
        queries: &[Query],
        space: &Space,
        options: &SearchOptions,
    ) -> Result<Option<Vec<SearchResult>>> {
        let answer = |moment: &Moment, (index, query)| {
            search::search(moment, query, options, &|found| found.rank(options)).map_err(
                |failure| match failure {
                    Error::Invalid(cause) => {
                        memlane_core::Error::InBatch { index, cause: cause.into() }.into()
                    }
                    other => other,
                },
            )
        };
        self.search(space, |moment| {
            queries.iter().enumerate().map(|own| answer(moment, own)).collect()
        })
    }

    fn stats(&self) -> Result<Stats> {
        self.read(|moment| {
            let (records, superseded) = moment.count_current_and_superseded()?;
            let (database_bytes, index_bytes) = maintenance::sizes(moment.session)?;
            let in_session = Condition::Test(Field::SessionId, Test::Exists);
            let turns =
                Condition::all([in_session, current_condition_of(&Filter::new(), moment.now_ms)]);
            let (sessions, format) =
                (moment.count("DISTINCT session_key", &turns)?, schema::FORMAT.into());
            let Space { model, dimensions } = moment.head.space.clone();
            Ok(Stats {
                records,
                superseded,
                sessions,
                format,
                model,
                dimensions,
                database_bytes,
                index_bytes,
            })
        })
    }

    fn reembed(
        &self,
        model: &str,
        embed: &mut dyn FnMut(&mut [Record]) -> Result<()>,
    ) -> Result<()> {
        reembedding::reembed(&self.store.server, &self.name, model, embed)?;
        self.space()
            .and_then(|_| graphs::build(&self.store.server, &self.name, Turn::Awaited))
            .map(drop)
    }

    fn drop_collection(&self) -> Result<Option<usize>> {
        self.store.remember_space(&self.name, &Space::default());
        maintenance::drop_collection(&self.store.server, &self.name)
    }

    fn spread(&self, shards: &[&str]) -> Result<()> {
        spreading::spread(&self.store.server, &self.name, shards)
    }

    fn collection(&self, name: &str) -> Box<dyn Backend> {
        Box::new(Self { store: self.store.clone(), name: name.into() })
    }

    fn collections(&self) -> Result<Vec<Collection>> {
        let server = &self.store.server;
        server.read(|session| {
            let counted = |name: String| {
                let records = Moment::of(server, session, &name)?.count_current_and_superseded()?.0;
                Ok(Collection { name, records })
            };
            head::names(session)?.into_iter().map(counted).collect()
        })
    }

    fn scan(&self, condition: Condition, all: bool, visit: Visitor<'_>) -> Result<()> {
        let listing = Listing { with_vectors: true, ..Listing::new(condition) };
        self.stream(all, |name, moment, has_begun| {
            moment.list(&listing, |record| {
                has_begun.set(true);
                visit(name, &moment.head.space, record).map(Continue)
            })
        })
    }

    fn salvage(&self, all: bool, visit: Visitor<'_>) -> Result<Exported> {
        let (everything, mut exported) =
            (Listing::new(Condition::All(Vec::new())), Exported::default());
        let outcome = self.stream(all, |name, moment, has_begun| {
            let (sql, values) = moment.query_of(&everything, rows::COLUMNS)?;
            moment.each_page(&sql, &values, |page| {
                has_begun.set(true);
                let mut entries =
                    Vec::from_iter(page.iter().filter_map(|row| rows::decode(row).ok()));
                exported.lost += page.len() - entries.len();
                moment.add_vectors(&mut entries)?;
                entries
                    .into_iter()
                    .try_for_each(|own| visit(name, &moment.head.space, own.into()))
                    .map(Continue)
            })
        });
        match outcome {
            // Only the server's own tools get past a damaged page.
            Err(Error::Damaged(_)) => Ok(Exported { may_have_lost_more: true, ..exported }),
            outcome => outcome.map(|()| exported),
        }
    }

    fn import(&self, groups: &[ImportGroup]) -> Result<Imported> {
        let names = Vec::from_iter(groups.iter().map(|group| &*group.collection));
        let each = self.store.change(&names, |index, write| {
            let (ImportGroup { model, steps, .. }, mut imported) =
                (&groups[index], Imported::default());
            write
                .for_each(steps, ids_of_step, |write, step| {
                    write.import(model, step, &mut imported)
                })
                .map(|()| imported)
        })?;
        let mut all = Imported::default();
        for (name, Changed { outcome: Imported { added, replaced }, is_graph_due }) in
            names.iter().zip(each)
        {
            (all.added, all.replaced) = (all.added + added, all.replaced + replaced);
            if is_graph_due {
                self.store.builder.put_off(name);
            }
        }
        Ok(all)
    }

    fn end_import(&self, waits: bool) {
        self.store.builder.start_those_put_off(&self.store.server);
        if waits {
            // A failure has been logged, and loses no record.
            _ = self.store.builder.finish(Duration::MAX);
        }
    }

    fn check(&self) -> Result<Check> {
        maintenance::check(&self.store.server)
    }

    fn backup(&self, folder: &Path) -> Result<()> {
        let patience = self.store.server.patience;
        Local::make_whole(folder, patience, |copy| {
            copying::copy(self, copy, true, &|_| ()).map(drop)
        })
    }

    fn compact(&self) -> Result<()> {
        maintenance::compact(&self.store.server)
    }

    fn check_safe_to_open(&self, _: &Path) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        self.store.builder.finish(self.store.server.patience.0)
    }
}
