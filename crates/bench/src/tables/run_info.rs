//! The machine and settings of a run, saved beside its table.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use memlane_formats::{Cause, read_text};
use serde::{Deserialize, Serialize};

use crate::encoding::without_flag_advice;
use crate::labels;

/// What a reader needs in order to judge or repeat a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// The processor's model name.
    pub cpu: String,
    /// Cores that the process could use.
    pub cores: usize,
    /// The machine's physical cores, if they are fewer, as with hyper-threading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub physical_cores: Option<usize>,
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
    /// Anything else worth keeping, such as the findings.
    pub notes: BTreeMap<String, String>,
    /// When the run started.
    pub started: String,
    /// Tells this run from others.
    pub run: String,
    /// The worst sign of noise, if there was any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<Warning>,
    /// For a comparison, which has no machine of its own: a line on each of its runs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub compared: Vec<String>,
}

/// A reason to doubt a run's times.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// How bad it is. From 1 on, the times mean nothing.
    pub severity: f64,
    /// What happened, and what to do about it.
    pub cause: String,
}

impl Warning {
    /// Whether the times mean nothing.
    pub fn spoils_the_run(&self) -> bool {
        self.severity >= 1.0
    }

    /// The more severe of the two.
    pub fn worse(self, other: Self) -> Self {
        if other.severity > self.severity { other } else { self }
    }
}

impl std::fmt::Display for Warning {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict =
            if self.spoils_the_run() { "These figures cannot be trusted" } else { "Noisy run" };
        write!(f, "{verdict}: {}.", self.cause)
    }
}

/// A debug build is worse than any noise.
const DEBUG_SEVERITY: f64 = 1e3;

/// The start of the name of each note that is a finding.
const FINDING: &str = "finding ";

impl RunInfo {
    /// The machine and the program, in one line.
    pub fn machine(&self) -> String {
        let when = |known: bool, text: String| if known { text } else { String::new() };
        let hardware = labels::dotted(&[
            &self.cpu,
            &when(self.cores > 0, self.describe_cores()),
            &when(self.memory_gb > 0.0, format!("{} GB", labels::short(self.memory_gb))),
        ]);
        labels::dotted(&[
            if hardware.is_empty() { "Hardware not recorded" } else { &hardware },
            &self.os,
            &when(!self.kernel.is_empty(), format!("{} instructions", self.kernel)),
            &when(!self.version.is_empty(), format!("memlane {}", self.version)),
        ])
    }

    /// Like `16 usable cores (8 physical)`.
    pub fn describe_cores(&self) -> String {
        let physical = self.physical_cores.map(|count| format!(" ({count} physical)"));
        labels::counted(self.cores, "usable core") + &physical.unwrap_or_default()
    }

    /// What a reader must know before believing the times, worst first.
    pub fn warnings(&self) -> Vec<Warning> {
        let cause = "this is a debug build; run it with `cargo run --release`".into();
        let debug = self.debug_build.then_some(Warning { severity: DEBUG_SEVERITY, cause });
        debug.into_iter().chain(self.warning.clone()).collect()
    }

    /// Adds a sentence to the findings.
    pub fn add_finding(&mut self, sentence: &str) {
        let number = self.findings().count() + 1;
        self.notes.insert(format!("{FINDING}{number:02}"), sentence.into());
    }

    /// The findings, in their order.
    pub fn findings(&self) -> impl Iterator<Item = &str> {
        let mut own = Vec::from_iter(self.notes.iter().filter(|note| note.0.starts_with(FINDING)));
        own.sort_by_key(|(name, _)| name.len());
        own.into_iter().map(|(_, sentence)| sentence.as_str())
    }

    /// The notes that are no findings.
    pub fn other_notes(&self) -> impl Iterator<Item = (&String, &String)> {
        self.notes.iter().filter(|(name, _)| !name.starts_with(FINDING))
    }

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
