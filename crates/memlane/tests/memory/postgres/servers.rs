//! The shared server, and servers of a test's own, which `scripts/postgres.sh` starts.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use memlane::{Branch, Memory, Query, SearchOptions};
use tempfile::TempDir;

use crate::run::{Folder, succeeded};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run scripts/test_postgres.sh"))
}

/// A new store on the server that all tests share.
pub fn shared() -> Folder {
    Folder::on(&variable("MEMLANE_TEST_POSTGRES"))
}

/// `psql` on the database at `url`, with any schema that the URL names on its path.
pub fn psql(url: &str) -> Command {
    let mut command = Command::new(Path::new(&variable("MEMLANE_PG_BIN")).join("psql"));
    let schema = url.rsplit_once("schema=").map_or("public", |own| own.1);
    command.env("PGOPTIONS", format!("-c search_path={schema},public"));
    command.args(["-XAtq", "-v", "ON_ERROR_STOP=1", url.split('?').next().unwrap()]);
    command
}

#[track_caller]
pub fn sql(url: &str, sql: &str) -> String {
    succeeded(psql(url).args(["-c", sql]).output().unwrap()).trim().into()
}

impl Folder {
    pub fn url(&self) -> &str {
        self.url.as_deref().unwrap()
    }

    #[track_caller]
    pub fn sql(&self, text: &str) -> String {
        sql(self.url(), text)
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(300), "never: {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn ids(memory: &Memory, query: &Query, options: &SearchOptions) -> Vec<String> {
    memory.search(query, options).unwrap().hits.into_iter().map(|hit| hit.record.id).collect()
}

/// The share of the true nearest ten that dense searches find.
pub fn dense_recall(memory: &Memory, queries: &[Query]) -> f64 {
    let options = SearchOptions::new().branch(Branch::Dense);
    let found = queries.iter().map(|query| {
        let truth = ids(memory, query, &options.clone().exact(true));
        ids(memory, query, &options).iter().filter(|id| truth.contains(id)).count()
    });
    found.sum::<usize>() as f64 / (10 * queries.len()) as f64
}

pub struct Server {
    folder: TempDir,
    pub url: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        // A failure here must not hide the test's own.
        _ = self.script("stop", &[]).output();
    }
}

impl Server {
    fn script(&self, verb: &str, rest: &[&str]) -> Command {
        let mut command =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/postgres.sh"));
        command.arg(verb).arg(self.folder.path()).args(rest);
        command
    }

    #[track_caller]
    pub fn order(&self, verb: &str, rest: &[&str]) -> String {
        succeeded(self.script(verb, rest).output().unwrap()).trim().into()
    }

    fn made_by(verb: &str, rest: &[&str]) -> Self {
        let mut server = Self { folder: tempfile::tempdir_in("/tmp").unwrap(), url: String::new() };
        server.url = server.order(verb, rest);
        server
    }

    pub fn start(settings: &[&str]) -> Self {
        Self::made_by("start", settings)
    }

    pub fn standby(&self) -> Self {
        Self::made_by("standby", &[self.folder.path().to_str().unwrap()])
    }

    pub fn pooler(&self) -> Self {
        Self::made_by("pooler", &[self.folder.path().to_str().unwrap()])
    }

    pub fn restart(&self, settings: &[&str]) {
        self.order("stop", &[]);
        self.order("start", settings);
    }

    #[track_caller]
    pub fn sql(&self, text: &str) -> String {
        sql(&self.url, text)
    }

    /// Its host and port.
    pub fn address(&self) -> &str {
        self.url.split(['@', '/']).nth(3).unwrap()
    }

    /// The URL of this server, and then of `other`.
    pub fn before(&self, other: &Self) -> String {
        self.url.replace(self.address(), &format!("{},{}", self.address(), other.address()))
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.file("log")).unwrap()
    }
}
