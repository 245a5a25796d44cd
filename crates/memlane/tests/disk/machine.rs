//! A folder that stands for a disk, and the command run on it under the shim.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Output, Stdio};
use std::sync::LazyLock;

use rand::prelude::*;
use serde_json::json;
use tempfile::TempDir;

use crate::endpoint::Endpoint;
use crate::log::{self, Call, Kind};
use crate::script::Action;
use crate::tree::{self, Tree};

const EIO: i32 = 5;
const ENOSPC: i32 = 28;

static SHIM: LazyLock<PathBuf> = LazyLock::new(|| {
    let shim = Path::new(env!("CARGO_TARGET_TMPDIR")).join("disk-shim.so");
    // Another run of these tests may have the last one loaded.
    let draft = shim.with_extension(process::id().to_string());
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-fPIC", "-O1", "-pthread", "-o"]).arg(&draft);
    compiler.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/disk/shim.c"), "-ldl"]);
    assert!(compiler.status().expect("these tests need a C compiler").success());
    fs::rename(draft, &shim).unwrap();
    shim
});

/// Which call the shim fails, and how.
#[derive(Debug)]
pub struct Fault {
    kind: Kind,
    /// The calls of that kind that succeed first.
    skipped: usize,
    errno: i32,
    /// Whether later calls fail too, until the command ends.
    lasts: bool,
    /// Whether a write stores half of its bytes, and says so, instead of failing.
    is_short: bool,
}

impl Fault {
    /// Aims at one of the calls of a run without faults.
    pub fn among(calls: &[Call], rng: &mut impl Rng) -> Self {
        let at = log::choose(calls, |kind| kind < Kind::Print, rng).unwrap();
        let kind = calls[at].kind;
        Self {
            kind,
            skipped: calls[..at].iter().filter(|call| call.kind == kind).count(),
            errno: if kind.changes_disk() && rng.random() { ENOSPC } else { EIO },
            lasts: rng.random(),
            is_short: kind == Kind::Write && rng.random_bool(0.3),
        }
    }
}

pub struct Machine {
    /// Holds `disk`, and beside it the log and the commands' input.
    root: PathBuf,
    endpoint: Endpoint,
    server: Option<Child>,
    _removes_root: TempDir,
}

impl Machine {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir(root.join("disk")).unwrap();
        File::create(root.join("log")).unwrap();
        Self { root, endpoint: Endpoint::start(), server: None, _removes_root: folder }
    }

    /// Two folders deep, so that making a store has to make its parent durable too.
    pub fn store(&self) -> PathBuf {
        self.root.join("disk/data/store")
    }

    pub fn contents(&self) -> Tree {
        tree::read(&self.root.join("disk"))
    }

    /// Starts afresh, with `tree` on the disk.
    pub fn boot(&mut self, tree: &Tree) {
        self.kill_server();
        tree::write(&self.root.join("disk"), tree);
        self.take_calls();
    }

    pub fn is_serving(&self) -> bool {
        self.server.is_some()
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<Call> {
        let log = fs::read(self.root.join("log")).unwrap();
        File::create(self.root.join("log")).unwrap();
        log::parse(&log)
    }

    pub fn perform(&mut self, action: &Action, fault: Option<&Fault>) -> Output {
        self.endpoint.log.lock().unwrap().requests.clear();
        match action {
            Action::Run { arguments, input } => {
                fs::write(self.root.join("input.jsonl"), input).unwrap();
                let mut command = self.command();
                if let Some(&Fault { kind, skipped, errno, lasts, is_short }) = fault {
                    let [kind, lasts, is_short] = [kind as u8, lasts.into(), is_short.into()];
                    command
                        .env("SHIM_FAULT", format!("{kind} {skipped} {errno} {lasts} {is_short}"));
                }
                command.args(arguments).output().unwrap()
            }
            Action::StartServer => {
                self.start_server();
                Output { status: Default::default(), stdout: Vec::new(), stderr: Vec::new() }
            }
            Action::StopServer => self.server.take().unwrap().wait_with_output().unwrap(),
        }
    }

    /// Returns once the server has the store open.
    pub fn start_server(&mut self) {
        let mut command = self.command();
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped());
        let server = self.server.insert(command.spawn().unwrap());
        let client = json!({ "name": "test", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        let request =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        let lines = format!("{request}\n{initialized}\n");
        server.stdin.as_mut().unwrap().write_all(lines.as_bytes()).unwrap();
        let reply = BufReader::new(server.stdout.as_mut().unwrap()).lines().next();
        reply.expect("the server ended").unwrap();
    }

    fn kill_server(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.kill().and_then(|()| server.wait()).unwrap();
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memlane"));
        command.env_clear().current_dir(&self.root).env("TMPDIR", &self.root);
        command.env("MEMLANE_STORE", self.store()).env("MEMLANE_CACHE_DIR", "cache");
        command.env("OPENAI_BASE_URL", &self.endpoint.url).env("HF_ENDPOINT", "offline");
        command.env("LD_PRELOAD", &*SHIM);
        command.env("SHIM_DISK", self.root.join("disk")).env("SHIM_LOG", self.root.join("log"));
        command
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.kill_server();
    }
}
