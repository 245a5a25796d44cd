//! Reads and writes the files of memlane's users: records, queries, vectors, labelled data
//! sets and TREC runs.
//!
//! ```
//! use memlane_core::{Metric, Role};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("records.jsonl");
//! std::fs::write(&path, r#"{"text": "hello", "role": "USER", "timestamp": "2026-03-01"}"#)?;
//! let records = memlane_formats::read_records(&path, Metric::Cosine)?;
//! assert_eq!(records[0].role, Some(Role::User));
//! assert_eq!(records[0].timestamp_ms, Some(1_772_323_200_000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Shared by every format.
mod cleaning;
mod dimensions;
mod encoding;
mod error;
mod file_times;
mod format;
mod ids;
mod json;
mod limits;
mod lines;
mod owner;
mod placement;
mod role;
mod sessions;
mod source;
mod text_file;
mod time;
mod words;

// One module for each format.
mod history;
mod labelled;
mod native;
mod notes;
mod npy;
mod run;
mod table;

// Records from a file in any of them.
mod cleaned;
mod detect;
mod early_faults;
mod entry;
mod folder;
mod json_source;
mod options;
mod reader;
#[cfg(test)]
mod session_cost_tests;

pub use encoding::Encoding;
pub use entry::{Entry, FileRecord, Stop};
pub use error::{Cause, FormatError};
pub use folder::{Found, read_folder, walk};
pub use format::Format;
pub use labelled::{Collection, Question, read_beir, read_locomo, read_longmemeval};
pub use native::{
    COLLECTION_KEY, NamedQuery, read_queries, read_queries_in, record_json, write_export,
    write_export_of, write_query, write_record,
};
pub use npy::{read_vectors, write_vector, write_vectors_header};
pub use options::ReadOptions;
pub use owner::{other_owner, owner_values};
pub use placement::{Labels, Routing};
pub use reader::{RecordReader, read_records, read_records_with};
pub use role::parse_role;
pub use run::{write_qrels, write_run};
pub use sessions::{ChatTurn, Correction, SessionNames, StoredTurns};
pub use table::Column;
pub use text_file::{is_descriptor, read_text};
pub use time::{format_time, parse_instant, parse_instant_in};
pub use words::{inert_json, parse_scalar, parse_span, printable};
