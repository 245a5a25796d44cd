//! A store in a folder of its own, with the command and the library to use it.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use memlane::{Embedder, Memory, Record};
use memlane_corpus::DocumentCorpus;
use serde_json::Value;
use tempfile::TempDir;

use crate::endpoint::Endpoint;

pub const KEY: &str = "sk-very-secret";

pub struct Folder {
    root: TempDir,
    pub endpoint: Endpoint,
}

impl Folder {
    pub fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), endpoint: Endpoint::start() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn open(&self) -> Memory {
        Memory::builder().embedder(Embedder::None).open(self.path("store")).unwrap()
    }

    /// `line` is split at spaces, and `+` stands for a space. It can fetch no model.
    pub fn command(&self, line: &str) -> Command {
        self.set_up(Command::new(env!("CARGO_BIN_EXE_memlane")), line)
    }

    pub fn set_up(&self, mut command: Command, line: &str) -> Command {
        command
            .args(line.split(' ').map(|word| word.replace('+', " ")))
            .current_dir(self.root.path());
        command.env("MEMLANE_STORE", "store").env_remove("MEMLANE_EMBEDDER");
        command.env("MEMLANE_CACHE_DIR", "cache").env("HF_ENDPOINT", "offline");
        command.env("OPENAI_BASE_URL", &self.endpoint.url).env("OPENAI_API_KEY", KEY);
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        succeeded(self.command(line).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        self.run(&format!("{line} --json")).lines().map(|line| line.parse().unwrap()).collect()
    }

    /// Its stdout and stderr.
    #[track_caller]
    pub fn fail(&self, status: i32, line: &str) -> String {
        let Output { status: actual, stdout, stderr } = self.command(line).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(actual.code(), Some(status), "{line}: {text}");
        text
    }

    /// Every file of the store, and its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let folders = ["store", "store/memlane.index"].map(|name| fs::read_dir(self.path(name)));
        let paths = folders.into_iter().flatten().flatten().map(|entry| entry.unwrap().path());
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
    }

    pub fn holds(&self, text: &str) -> bool {
        self.contents()
            .values()
            .any(|bytes| bytes.windows(text.len()).any(|own| own == text.as_bytes()))
    }
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
    }
}

pub fn corpus() -> DocumentCorpus {
    DocumentCorpus::new(7, 96)
}

pub fn note(id: &str, text: &str) -> Record {
    Record::new(text).with_id(id)
}

pub fn recalled(memory: &Memory, text: &str) -> Vec<String> {
    memory.recall(text).unwrap().into_iter().map(|hit| hit.record.id).collect()
}
