//! A store in a folder of its own, with the command and the library to use it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdout, Command, Output, Stdio};
use std::{env, fs};

use memlane::{Embedder, Memory, Record};
use memlane_core::plumbing::{Layout, generate_id};
use memlane_corpus::DocumentCorpus;
use serde_json::{Value, json};
use tempfile::TempDir;
use xxhash_rust::xxh3::xxh3_128;

use crate::endpoint::Endpoint;

pub const KEY: &str = "sk-very-secret";

pub struct Folder {
    pub root: TempDir,
    pub endpoint: Endpoint,
    /// The URL of its store, if that is not in the folder.
    pub url: Option<String>,
}

impl Folder {
    pub fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), endpoint: Endpoint::start(), url: None }
    }

    /// With a store in a new schema of the database at `url`.
    pub fn on(url: &str) -> Self {
        let mark = if url.contains('?') { '&' } else { '?' };
        Self {
            url: Some(format!("{url}{mark}schema=test_{}", &generate_id()[..12])),
            ..Self::new()
        }
    }

    /// For a test that every back end must pass. `scripts/test_postgres.sh` runs these on PostgreSQL.
    pub fn any() -> Self {
        env::var("MEMLANE_TEST_POSTGRES").map_or_else(|_| Self::new(), |url| Self::on(&url))
    }

    pub fn store(&self) -> PathBuf {
        self.url.clone().map_or(self.path("store"), PathBuf::from)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn open(&self) -> Memory {
        Memory::builder().embedder(Embedder::None).open(self.store()).unwrap()
    }

    /// `line` is split at spaces, and `+` stands for a space. It can fetch no model.
    pub fn command(&self, line: &str) -> Command {
        self.set_up(Command::new(env!("CARGO_BIN_EXE_memlane")), line)
    }

    pub fn set_up(&self, mut command: Command, line: &str) -> Command {
        command
            .args(line.split(' ').map(|word| word.replace('+', " ")))
            .current_dir(self.root.path());
        command
            .env("MEMLANE_STORE", self.url.as_deref().unwrap_or("store"))
            .env_remove("MEMLANE_EMBEDDER");
        command.env_remove("MEMLANE_COLLECTION");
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

    /// The command under a limit of `ulimit`. One on the size of files acts as a full disk does.
    pub fn limited(&self, limit: &str, line: &str) -> Command {
        let mut shell = Command::new("sh");
        let script = format!(r#"trap "" XFSZ; ulimit {limit}; exec "$0" "$@""#);
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_memlane")]);
        self.set_up(shell, line)
    }

    /// The folder of the default collection's index.
    pub fn index(&self) -> PathBuf {
        let (Layout { arrays, analyser }, hash) = (Layout::CURRENT, xxh3_128(b"default"));
        self.path(&format!("store/memlane.index-{arrays}-{analyser}/{hash:032x}"))
    }

    /// The index's manifest first, and its largest segment last.
    pub fn index_files(&self) -> Vec<PathBuf> {
        let files = fs::read_dir(self.index()).unwrap().map(|file| file.unwrap().path());
        let mut files = Vec::from_iter(files.filter(|path| !path.ends_with("lock")));
        files.sort_by_key(|path| path.metadata().unwrap().len());
        files
    }

    /// Every file of the store, and its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let (mut paths, mut files) = (vec![self.path("store")], BTreeMap::new());
        while let Some(path) = paths.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => paths.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => files.extend(fs::read(&path).ok().map(|bytes| (path, bytes))),
            }
        }
        files
    }

    pub fn holds(&self, text: &str) -> bool {
        self.contents()
            .values()
            .any(|bytes| bytes.windows(text.len()).any(|own| own == text.as_bytes()))
    }
}

/// `memlane mcp`, and a client of it.
pub struct Server {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
    messages: Lines<BufReader<ChildStderr>>,
}

impl Server {
    pub fn start(folder: &Folder) -> Self {
        let mut command = folder.command("mcp");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).lines();
        let messages = BufReader::new(process.stderr.take().unwrap()).lines();
        let (mut server, client) =
            (Self { process, replies, messages }, json!({ "name": "test", "version": "1" }));
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        server.ask("initialize", hello);
        server
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        writeln!(self.process.stdin.as_mut().unwrap(), "{request}").unwrap();
        self.replies.next().unwrap().unwrap().parse::<Value>().unwrap()["result"].take()
    }

    /// The structured result of a tool that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    pub fn next_warning(&mut self) -> String {
        self.messages.by_ref().map(Result::unwrap).find(|line| line.starts_with("warning")).unwrap()
    }

    /// Closes its input, and returns the rest of its stderr.
    pub fn end(mut self) -> String {
        drop(self.process.stdin.take());
        let said = self.messages.map(Result::unwrap).collect();
        assert!(self.process.wait().unwrap().success(), "{said}");
        said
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
