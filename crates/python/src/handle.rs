//! An open collection, with one method for each of the library's.

use std::ffi::OsString;
use std::io::BufWriter;
use std::ops::ControlFlow::{Break, Continue};
use std::path::PathBuf;
use std::sync::{Arc, Once};

use memlane::plumbing::{detachable, for_records_alone};
use memlane::{
    Error, ExportOptions, Filter, Hit, ImportEvent, Memory, RememberOptions, SearchOptions,
    SearchResult,
};
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::calls::{Raised, call, call_back, without_panic};
use crate::keywords::Keywords;
use crate::rerankers::Rerankers;
use crate::results::ToPython;
use crate::{callbacks, errors, records, requests, values};

type Any<'py> = Bound<'py, PyAny>;
type Dict<'py> = Bound<'py, PyDict>;

/// How many queries a batch may have before it runs on a thread that Ctrl-C can leave.
const QUICK_BATCH: usize = 64;

fn how_many(value: &Any<'_>) -> PyResult<usize> {
    errors::at(value.py(), "the number of records", value.extract())
}

/// A result in its Python form. Making that may panic too.
fn converted<'py>(py: Python<'py>, result: &impl ToPython) -> PyResult<Any<'py>> {
    without_panic(py, || result.to_python(py))
}

#[pyclass(frozen, module = "memlane._native")]
pub struct Handle {
    /// `None` only while the handle is dropped.
    memory: Option<Arc<Memory>>,
    rerankers: Rerankers,
    process: u32,
}

impl Drop for Handle {
    fn drop(&mut self) {
        let memory = self.memory.take();
        if self.process != std::process::id() {
            // It would wait for threads that only the parent has.
            return std::mem::forget(memory);
        }
        // The index's thread, which it waits for, needs the GIL to log.
        Python::try_attach(|py| py.detach(|| drop(memory)));
    }
}

impl Handle {
    fn of(memory: Memory, rerankers: &Rerankers) -> Self {
        let (memory, rerankers) = (Some(memory.into()), rerankers.clone());
        Self { memory, rerankers, process: std::process::id() }
    }

    fn memory(&self) -> &Arc<Memory> {
        self.memory.as_ref().expect("a handle has its memory until it is dropped")
    }

    fn read<'py, T>(
        &self,
        given: &Dict<'py>,
        read: impl FnOnce(&mut Keywords<'py>) -> PyResult<T>,
    ) -> PyResult<T> {
        without_panic(given.py(), || Keywords::read(given, self.memory().time_zone(), read))
    }

    fn filter(&self, given: &Dict<'_>) -> PyResult<Filter> {
        self.read(given, requests::filter)
    }

    fn settings(&self, given: &mut Keywords<'_>, raised: &Raised) -> PyResult<SearchOptions> {
        let options = requests::search_options(given)?;
        let choose = |value: &Any<'_>| self.rerankers.chosen(value, self.memory(), raised);
        Ok(given.take("rerank", choose)?.flatten().iter().fold(options, SearchOptions::rerank))
    }

    fn ask<'py, T: ToPython + Send>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&Memory) -> memlane::Result<T> + Send,
    ) -> PyResult<Any<'py>> {
        converted(py, &call(py, || work(self.memory()))?)
    }

    /// Searches as `given` says, under the options that `adjust` makes of its own.
    fn search_for<'py, T>(
        &self,
        given: &Dict<'py>,
        adjust: fn(SearchOptions) -> SearchOptions,
        convert: impl FnOnce(SearchResult) -> PyResult<T>,
    ) -> PyResult<T> {
        let (py, raised) = (given.py(), Raised::default());
        let (query, options) = self
            .read(given, |own| Ok((requests::query(own)?, adjust(self.settings(own, &raised)?))))?;
        let found = call_back(py, raised, || self.memory().search(&query, &options))?;
        without_panic(py, || convert(found))
    }

    /// For work with long steps, such as building a graph.
    fn at_length<T: Send + 'static>(
        &self,
        py: Python<'_>,
        raised: Raised,
        work: impl FnOnce(&Memory) -> memlane::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let memory = self.memory().clone();
        call_back(py, raised, || detachable(move || work(&memory)))
    }
}

#[pymethods]
impl Handle {
    #[new]
    fn open(
        folder: PathBuf,
        create: bool,
        max_wait: &Any<'_>,
        time_zone: Option<&Any<'_>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let py = max_wait.py();
        // Not on import, as the command has a logger of its own.
        static LOGGING: Once = Once::new();
        let logger = pyo3_log::Logger::new(py, pyo3_log::Caching::Nothing)?;
        LOGGING.call_once(|| drop(logger.filter(log::LevelFilter::Warn).install()));
        let max_wait = errors::at(py, "max_wait", values::span(max_wait))?;
        let mut builder = Memory::builder().create(create).max_wait(max_wait);
        if let Some(zone) = time_zone {
            builder = builder.time_zone(errors::at(py, "time_zone", values::time_zone(zone))?);
        }
        if let Some(report) = progress {
            builder = builder.progress(callbacks::progress(report));
        }
        call(py, || builder.open(folder)).map(|own| Self::of(own, &Rerankers::default()))
    }

    fn collection(&self, py: Python<'_>, name: &str) -> PyResult<Self> {
        call(py, || self.memory().collection(name)).map(|own| Self::of(own, &self.rerankers))
    }

    fn with_embedder(&self, embedder: &Any<'_>) -> PyResult<Self> {
        let chosen = callbacks::embedder(embedder)?;
        call(embedder.py(), || self.memory().with_embedder(&chosen))
            .map(|own| Self::of(own, &self.rerankers))
    }

    /// As text, since a path would drop a URL's second slash.
    fn folder(&self) -> OsString {
        self.memory().folder().into()
    }

    fn embedder(&self, py: Python<'_>) -> PyResult<String> {
        call(py, || Ok(self.memory().embedder()?.to_string()))
    }

    fn embed_query<'py>(
        &self,
        py: Python<'py>,
        text: &str,
    ) -> PyResult<Option<Bound<'py, PyArray1<f32>>>> {
        py.import("numpy")?;
        Ok(call(py, || self.memory().embed_query(text))?.map(|own| PyArray1::from_vec(py, own)))
    }

    fn exists(&self, py: Python<'_>) -> PyResult<bool> {
        call(py, || self.memory().exists())
    }

    fn collections<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        self.ask(py, Memory::collections)
    }

    fn drop_collection(&self, py: Python<'_>, name: &str) -> PyResult<Option<usize>> {
        call(py, || self.memory().drop_collection(name))
    }

    fn remember<'py>(
        &self,
        py: Python<'py>,
        records: Vec<Dict<'py>>,
        vectors: Option<&Any<'py>>,
        unique: bool,
        in_place: bool,
    ) -> PyResult<Any<'py>> {
        let zone = self.memory().time_zone();
        let mut records = without_panic(py, || records::records(&records, vectors, zone))?;
        let options = RememberOptions::new().unique(unique).in_place(in_place);
        self.ask(py, |memory| match records.len() {
            1 => Ok(vec![memory.remember_with(records.remove(0), &options)?]),
            _ => memory.remember_all_with(records, &options),
        })
    }

    fn update<'py>(&self, id: &str, given: &Dict<'py>) -> PyResult<Any<'py>> {
        let update = self.read(given, records::update)?;
        self.ask(given.py(), |memory| memory.update(id, &update))
    }

    fn forget(&self, ids: &Any<'_>, guard: &Dict<'_>) -> PyResult<usize> {
        let (py, guard) = (ids.py(), self.filter(guard)?);
        let ids = errors::at(py, "ids", values::texts(ids))?;
        call(py, || self.memory().forget_guarded(ids, &guard))
    }

    fn forget_matching(&self, given: &Dict<'_>, everything: bool) -> PyResult<usize> {
        let filter = self.filter(given)?;
        if filter == Filter::new() && !everything {
            let message = "no filter is given; to forget every record, pass everything=True";
            return Err(errors::invalid(given.py(), message));
        }
        call(given.py(), || self.memory().forget_matching(&filter))
    }

    fn get_all<'py>(&self, ids: &Any<'py>) -> PyResult<Any<'py>> {
        let wanted = errors::at(ids.py(), "ids", values::texts(ids))?;
        self.ask(ids.py(), |memory| memory.get_all(&wanted))
    }

    fn history<'py>(&self, py: Python<'py>, id: &str) -> PyResult<Any<'py>> {
        self.ask(py, |memory| memory.history(id))
    }

    fn list<'py>(
        &self,
        #[pyo3(from_py_with = how_many)] limit: usize,
        given: &Dict<'py>,
    ) -> PyResult<Any<'py>> {
        let filter = self.filter(given)?;
        self.ask(given.py(), |memory| memory.list(&filter, limit))
    }

    fn list_after<'py>(
        &self,
        after: Option<&str>,
        #[pyo3(from_py_with = how_many)] limit: usize,
        given: &Dict<'py>,
    ) -> PyResult<Any<'py>> {
        let filter = self.filter(given)?;
        self.ask(given.py(), |memory| memory.list_after(&filter, after, limit))
    }

    fn for_each(&self, visit: Py<PyAny>, after: Option<&str>, given: &Dict<'_>) -> PyResult<()> {
        let (filter, raised) = (self.filter(given)?, Raised::default());
        call_back(given.py(), raised.clone(), || {
            self.memory().for_each(&filter, after, |record| {
                match raised
                    .attempt(|py| visit.bind(py).call1((record.to_python(py)?,))?.is_truthy())
                {
                    Some(false) => Continue(()),
                    Some(true) | None => Break(()),
                }
            })
        })
    }

    fn count(&self, given: &Dict<'_>) -> PyResult<usize> {
        let filter = self.filter(given)?;
        call(given.py(), || self.memory().count(&filter))
    }

    fn sessions<'py>(&self, given: &Dict<'py>) -> PyResult<Any<'py>> {
        let filter = self.filter(given)?;
        self.ask(given.py(), |memory| memory.sessions(&filter))
    }

    fn near_misses<'py>(&self, given: &Dict<'py>) -> PyResult<Any<'py>> {
        let filter = self.filter(given)?;
        self.ask(given.py(), |memory| memory.near_misses(&filter))
    }

    fn search<'py>(&self, given: &Dict<'py>) -> PyResult<Any<'py>> {
        self.search_for(given, |options| options, |found| found.to_python(given.py()))
    }

    /// Only the content, the id and the metadata of each hit, which take far less time to make.
    fn search_documents<'py>(&self, given: &Dict<'py>) -> PyResult<Vec<Any<'py>>> {
        let py = given.py();
        let document = |Hit { record, .. }: &Hit| {
            let metadata = values::object_to_python(py, &record.metadata)?;
            (&record.content, &record.id, metadata).into_bound_py_any(py)
        };
        self.search_for(given, for_records_alone, |found| found.hits.iter().map(document).collect())
    }

    fn search_batch<'py>(&self, queries: Vec<Dict<'py>>, given: &Dict<'py>) -> PyResult<Any<'py>> {
        let (py, raised) = (given.py(), Raised::default());
        let options = self.read(given, |own| self.settings(own, &raised))?;
        let query = |(index, own)| {
            errors::at(py, format_args!("query {index}"), self.read(own, requests::query))
        };
        let queries: Vec<_> = queries.iter().enumerate().map(query).collect::<PyResult<_>>()?;
        let is_quick = queries.len() <= QUICK_BATCH;
        let search = move |memory: &Memory| memory.search_batch(&queries, &options);
        let found = match is_quick {
            true => call_back(py, raised, || search(self.memory()))?,
            false => self.at_length(py, raised, search)?,
        };
        converted(py, &found)
    }

    fn similar<'py>(
        &self,
        py: Python<'py>,
        id: &str,
        #[pyo3(from_py_with = how_many)] limit: usize,
    ) -> PyResult<Any<'py>> {
        self.ask(py, |memory| memory.similar(id, limit))
    }

    fn context<'py>(&self, given: &Dict<'py>, counter: Option<Py<PyAny>>) -> PyResult<Any<'py>> {
        let raised = Raised::default();
        let (query, mut options) = self.read(given, |own| {
            Ok((
                requests::query(own)?,
                requests::context_options(own)?.search(self.settings(own, &raised)?),
            ))
        })?;
        if let Some(counter) = counter {
            let raised = raised.clone();
            options = options.counter(move |text| {
                raised.attempt(|py| counter.bind(py).call1((text,))?.extract()).unwrap_or(0)
            });
        }
        converted(
            given.py(),
            &call_back(given.py(), raised, || self.memory().context(query, &options))?,
        )
    }

    /// Returns the report; and if the import stopped early, the line and the exception.
    fn import_file<'py>(
        &self,
        path: PathBuf,
        given: &Dict<'py>,
        on_stored: Py<PyAny>,
        on_problem: Py<PyAny>,
    ) -> PyResult<(Any<'py>, Option<(usize, PyErr)>)> {
        let (py, raised) = (given.py(), Raised::default());
        let options = self.read(given, requests::import_options)?;
        let observed = raised.clone();
        let observe = move |event: ImportEvent<'_>| {
            observed.attempt(|py| match event {
                ImportEvent::Stored(report) => {
                    on_stored.call1(py, (report.to_python(py)?,)).map(drop)
                }
                ImportEvent::Faulty(text) | ImportEvent::Note(text) => {
                    on_problem.call1(py, (text,)).map(drop)
                }
                _ => Ok(()),
            });
        };
        let mut report =
            self.at_length(py, raised, move |memory| memory.import(path, &options, observe))?;
        let stopped =
            report.stopped.take().map(|(line, cause)| (line, errors::exception(py, cause)));
        Ok((converted(py, &report)?, stopped))
    }

    fn export<'py>(
        &self,
        write: Py<PyAny>,
        all_collections: bool,
        salvage: bool,
        given: &Dict<'py>,
    ) -> PyResult<Any<'py>> {
        let options = ExportOptions::new()
            .filter(self.filter(given)?)
            .all_collections(all_collections)
            .salvage(salvage);
        let raised = Raised::default();
        let out = BufWriter::with_capacity(1 << 16, callbacks::Output(write, raised.clone()));
        converted(
            given.py(),
            &call_back(given.py(), raised, || self.memory().export_with(out, &options))?,
        )
    }

    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        self.ask(py, Memory::stats)
    }

    fn check<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        converted(py, &self.at_length(py, Raised::default(), Memory::check)?)
    }

    fn backup(&self, py: Python<'_>, folder: PathBuf) -> PyResult<()> {
        self.at_length(py, Raised::default(), |memory| memory.backup(folder))
    }

    fn copy_to<'py>(&self, py: Python<'py>, other: &Self, all: bool) -> PyResult<Any<'py>> {
        let (other, copy) = (
            other.memory().clone(),
            if all { Memory::copy_to } else { Memory::copy_collection_to },
        );
        converted(py, &self.at_length(py, Raised::default(), move |memory| copy(memory, &other))?)
    }

    fn spread(&self, py: Python<'_>, shards: Vec<String>) -> PyResult<()> {
        self.at_length(py, Raised::default(), move |memory| memory.spread(&shards))
    }

    fn compact(&self, py: Python<'_>) -> PyResult<()> {
        self.at_length(py, Raised::default(), Memory::compact)
    }

    /// Changes the vectors of a collection of this store.
    fn reembed(&self, collection: String, embedder: &Any<'_>) -> PyResult<()> {
        let chosen = callbacks::embedder(embedder)?;
        self.at_length(embedder.py(), Raised::default(), move |memory| {
            memory.collection(&collection)?.reembed(&chosen)
        })
    }

    /// Lets a test see what a panic becomes.
    #[cfg(debug_assertions)]
    #[staticmethod]
    fn _panic(py: Python<'_>) -> PyResult<()> {
        call(py, || panic!("on purpose"))
    }

    /// Waits for the store's work on its indexes.
    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        self.at_length(py, Raised::default(), |memory| -> Result<(), Error> {
            memory.collection(memory.collection_name())?.close()
        })
    }
}
