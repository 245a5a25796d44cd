//! The machine and settings of a run, saved beside its table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memlane_formats::{Cause, read_text};
use serde::{Deserialize, Serialize};

use crate::encoding::without_flag_advice;

/// What a reader needs in order to judge or repeat a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// The processor's model name.
    pub cpu: String,
    /// Cores that the process could use.
    pub cores: usize,
    /// Memory that the process could use.
    pub memory_gb: f64,
    /// The operating system.
    pub os: String,
    /// The SIMD kernel of the dense branch.
    pub kernel: String,
    /// The version of memlane.
    pub version: String,
    /// The seed of the corpus and the queries.
    pub seed: u64,
    /// The command line.
    pub command: Vec<String>,
    /// A short description of the corpus.
    pub data: String,
    /// Whether the program was built without optimisation.
    pub debug_build: bool,
    /// Anything else worth keeping.
    pub notes: BTreeMap<String, String>,
}

impl RunInfo {
    /// Where the information on `DIR/NAME.csv` is kept: `DIR/NAME.meta.json`.
    pub fn path_beside(csv: &Path) -> PathBuf {
        csv.with_extension("meta.json")
    }

    /// The information saved beside `csv`, if there is any.
    pub fn read_beside(csv: &Path) -> Result<Option<Self>> {
        let path = Self::path_beside(csv);
        let text = match read_text(&path, None) {
            Err(error) if matches!(error.cause(), Cause::NotFound) => return Ok(None),
            text => text.map_err(without_flag_advice)?,
        };
        serde_json::from_str(&text).map(Some).map_err(|error| {
            anyhow::anyhow!("{}: {error}; mend the file or delete it", path.display())
        })
    }
}
