//! A temporary folder in which the `memlane` command runs, with an embeddings endpoint of its own.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use crate::endpoint::Endpoint;
use crate::json;

pub struct Sandbox {
    root: TempDir,
    pub endpoint: Endpoint,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), endpoint: Endpoint::start() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// `line` is split at spaces, and `+` stands for a space. The store is the folder `store`.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memlane"));
        command.args(line.split(' ').map(|word| word.replace('+', " ")));
        command.current_dir(self.root.path()).env_clear().env("HOME", self.path("home"));
        command.env("MEMLANE_STORE", "store").env("OPENAI_BASE_URL", &self.endpoint.url);
        // An invalid address, so that no test can download a model.
        command.env("HF_ENDPOINT", "offline");
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        stdout(&mut self.command(line))
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        json::lines(&self.run(&format!("{line} --json")))
    }

    /// The ids that `line` prints with `--json`, joined by spaces.
    #[track_caller]
    pub fn ids(&self, line: &str) -> String {
        json::ids(&self.json(line)).join(" ")
    }

    /// The store's export, cut down to the release's keys.
    #[track_caller]
    pub fn export(&self) -> Vec<Value> {
        json::lines(&self.run("export")).iter().map(json::record).collect()
    }

    pub fn embedding_requests(&self) -> usize {
        self.endpoint.log.lock().unwrap().requests.len()
    }
}

#[track_caller]
pub fn stdout(command: &mut Command) -> String {
    outcome(command, 0).0
}

/// The stdout and stderr of a command that must exit with `status`.
#[track_caller]
pub fn outcome(command: &mut Command, status: i32) -> (String, String) {
    let Output { status: actual, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(actual.code(), Some(status), "{command:?}: {stdout}{stderr}");
    (stdout, stderr)
}
