//! Runs a program in a folder of its own, and reads what it left there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

pub type Row = BTreeMap<String, String>;

pub const CHARTS: [&str; 5] = ["speedup", "efficiency", "throughput", "latency", "stage_breakdown"];
/// Makes a sweep or a demo brief.
pub const BRIEF: &str = "--quick --queries 20 --repeats 1 --threads 2";

pub struct Folder(TempDir);

impl Folder {
    /// With the example files as `records.jsonl` and `queries.jsonl`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
        for name in ["records.jsonl", "queries.jsonl"] {
            fs::copy(examples.join(name), folder.path(name)).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is a program and its arguments, split at spaces. It has no model and can fetch none.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(match words.next() {
            Some("demo") => env!("CARGO_BIN_EXE_demo"),
            _ => env!("CARGO_BIN_EXE_benchmark"),
        });
        command.args(words).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE");
        command.env("MEMLANE_CACHE_DIR", self.path("cache")).env("HF_ENDPOINT", "offline");
        command
    }

    /// The same, with the user's own cache and source of models.
    pub fn online(&self, line: &str) -> Command {
        let mut command = self.command(line);
        for name in ["MEMLANE_CACHE_DIR", "HF_ENDPOINT"] {
            match std::env::var_os(name) {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Its standard output, on one line.
    pub fn run(&self, line: &str) -> String {
        succeeded(self.command(line).output().unwrap())
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(self.path(name)).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    pub fn assert_charts(&self, folder: &str, charts: &[&str]) {
        for chart in charts {
            let bytes = fs::read(self.path(&format!("{folder}/{chart}.png"))).expect(chart);
            assert!(bytes.starts_with(b"\x89PNG") && bytes.len() > 5_000, "{chart}");
        }
    }

    /// Every file and its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                match fs::read(&path) {
                    Ok(bytes) => drop(files.insert(path, bytes)),
                    Err(_) => folders.push(path),
                }
            }
        }
        files
    }
}

pub fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(!output.stdout.contains(&0x1b) && !output.stderr.contains(&0x1b), "escape codes");
    String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("{column} of {row:?}"))
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in: {text}");
    }
}
