//! The library's errors as the exceptions of `memlane._errors`.

use std::fmt::Display;

use memlane::{EngineError, Error};
use pyo3::exceptions::{
    PyException, PyKeyboardInterrupt, PyOverflowError, PyTypeError, PyValueError,
};
use pyo3::prelude::*;

pub fn raised(py: Python<'_>, class: &str, message: impl Display) -> PyErr {
    let made = || py.import("memlane._errors")?.call_method1(class, (message.to_string(),));
    made().map_or_else(|failure| failure, PyErr::from_value)
}

pub fn invalid(py: Python<'_>, message: impl Display) -> PyErr {
    raised(py, "InvalidInputError", message)
}

/// Says where a value of the wrong type, or out of range, stands. Other errors pass as they are.
pub fn at<T>(py: Python<'_>, place: impl Display, outcome: PyResult<T>) -> PyResult<T> {
    outcome.map_err(|cause| {
        let message = format!("{place}: {}", cause.value(py));
        if cause.is_instance_of::<PyTypeError>(py) {
            PyTypeError::new_err(message)
        } else if cause.is_instance_of::<PyValueError>(py)
            || cause.is_instance_of::<PyOverflowError>(py)
        {
            invalid(py, message)
        } else {
            cause
        }
    })
}

pub fn exception(py: Python<'_>, error: Error) -> PyErr {
    use Error::*;
    let class = match &error {
        Interrupted => return PyKeyboardInterrupt::new_err(()),
        Embedding(cause) => {
            let own = cause.downcast_ref::<PyErr>().map(|own| own.clone_ref(py));
            // Ctrl-C during a callback is no failure of the embedder.
            return match own {
                Some(own) if !own.is_instance_of::<PyException>(py) => own,
                cause => {
                    let failure = raised(py, "EmbeddingError", &error);
                    failure.set_cause(py, cause);
                    failure
                }
            };
        }
        LoadingReranker(_) | Invalid(EngineError::Rerank(_)) => "RerankingError",
        NoStore(_) => "NoStoreError",
        NoRecord(_) => "NoRecordError",
        // The library's own message names the command's flags.
        ModelMismatch { stored, wanted, .. } => {
            let message = format!(
                "the collection's vectors come from {stored:?}, not from {wanted:?}; \
                 open it with its own embedder, or change them with `reembed`"
            );
            return raised(py, "ModelMismatchError", message);
        }
        ForeignVectors { .. } | NeedsEmbedder(_) => "ModelMismatchError",
        File(_) | StoreFile(_) => "FileError",
        Busy | StillRead => "BusyError",
        Connection(_) => "UnreachableError",
        Unconfirmed(_) => "UnconfirmedError",
        Damaged(_) => "DamagedError",
        Invalid(EngineError::Threads(_)) => "MemlaneError",
        Invalid(_) | UnknownEmbedder(_) | Blank(_) | BudgetTooSmall { .. } | BackupExists(_) => {
            "InvalidInputError"
        }
        InvalidTime { .. }
        | Url(_)
        | CollectionName { .. }
        | CannotSupersede { .. }
        | CannotUnset { .. } => "InvalidInputError",
        _ => "StorageError",
    };
    raised(py, class, error)
}
