//! Runs the programs of one build, on a store of its own.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::Result;

pub struct Build {
    programs: PathBuf,
    store: PathBuf,
    endpoint_url: String,
}

impl Build {
    pub fn new(programs: PathBuf, endpoint_url: &str) -> Self {
        Self { store: programs.join("store"), programs, endpoint_url: endpoint_url.into() }
    }

    /// The seconds that a whole `memlane` process takes.
    pub fn time(&self, words: &[impl AsRef<OsStr>]) -> Result<f64> {
        let mut command = Command::new(self.programs.join("memlane"));
        command.arg("--store").arg(&self.store).args(words);
        command.env_clear().env("OPENAI_BASE_URL", &self.endpoint_url);
        let started = Instant::now();
        let output = command.output()?;
        let seconds = started.elapsed().as_secs_f64();
        if !output.status.success() {
            return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
        }
        Ok(seconds)
    }

    /// The seconds that an import into an empty store takes.
    pub fn import_afresh(&self, records: &Path) -> Result<f64> {
        if self.store.exists() {
            fs::remove_dir_all(&self.store)?;
        }
        self.time(&[OsStr::new("import"), records.as_os_str()])
    }

    pub fn probe(&self, queries: &Path) -> Result<Probe> {
        let mut command = Command::new(self.programs.join("search_probe"));
        command.arg(&self.store).arg(queries).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let replies = BufReader::new(process.stdout.take().ok_or("no stdout")?).lines();
        Ok(Probe { process, replies })
    }
}

/// A running `search_probe`.
pub struct Probe {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Probe {
    pub fn ask(&mut self, request: &Value) -> Result<Value> {
        writeln!(self.process.stdin.as_mut().ok_or("no stdin")?, "{request}")?;
        Ok(self.replies.next().ok_or("the probe ended")??.parse()?)
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        // `wait` closes stdin first, which ends the probe.
        let _ = self.process.wait();
    }
}
