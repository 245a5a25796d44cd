//! `memlane._native`: turns Python's values into the library's and back. The package in `python/`
//! gives it a public face, and `_native.pyi` there describes it.

#![cfg(feature = "extension")]

// Imports run one way: no module uses one that stands below it.
mod errors;

mod calls;
mod values;

mod keywords;

mod callbacks;
mod records;
mod requests;
mod rerankers;
mod results;

mod handle;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use memlane::plumbing;
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::handle::Handle;
    use crate::{calls, errors};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_TOP_K: usize = memlane::limits::MAX_TOP_K;

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
        calls::without_panic(py, || Ok(py.detach(|| plumbing::run_command(arguments))))
    }

    #[pyfunction]
    fn default_folder() -> Option<std::path::PathBuf> {
        memlane::Memory::default_folder()
    }

    #[pyfunction]
    fn is_url(store: std::path::PathBuf) -> bool {
        plumbing::is_url(&store)
    }

    #[pyfunction]
    fn estimate_tokens(text: &str) -> usize {
        memlane::estimate_tokens(text)
    }

    #[pyfunction]
    fn matched_part<'a>(
        text: &'a str,
        query: &str,
        nearest_bytes: Option<(usize, usize)>,
        is_by_meaning: bool,
    ) -> &'a str {
        plumbing::matched_part(
            text,
            query,
            nearest_bytes.map(|(start, end)| start..end),
            is_by_meaning,
        )
    }

    #[pyfunction]
    fn parse_instant(py: Python<'_>, text: &str) -> PyResult<i64> {
        plumbing::parse_instant(text).map_err(|cause| errors::invalid(py, cause))
    }

    /// The threads that it waits for may need the GIL to finish.
    #[pyfunction]
    fn before_fork(py: Python<'_>) {
        py.detach(plumbing::before_fork);
    }

    #[pyfunction]
    fn after_fork_in_parent() {
        plumbing::after_fork_in_parent();
    }

    #[pyfunction]
    fn after_fork_in_child() {
        calls::note_main_thread();
        plumbing::after_fork_in_child();
    }
}
