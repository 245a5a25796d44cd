//! The file calls that shim.c has logged.

use std::path::PathBuf;
use std::sync::Arc;

use rand::prelude::*;

/// The same as `enum kind` in shim.c.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Create,
    Mkdir,
    Write,
    Truncate,
    Sync,
    Rename,
    Link,
    Remove,
    Open,
    Read,
    Stat,
    List,
    Map,
    /// A write to stdout, which is how a command acknowledges its work.
    Print,
    /// A call that the shim failed.
    Fault,
}

impl Kind {
    const ALL: [Self; 15] = {
        use Kind::*;
        [
            Create, Mkdir, Write, Truncate, Sync, Rename, Link, Remove, Open, Read, Stat, List,
            Map, Print, Fault,
        ]
    };

    pub fn changes_disk(self) -> bool {
        self <= Self::Remove
    }
}

#[derive(Clone)]
pub struct Call {
    pub kind: Kind,
    /// Relative to the disk's folder.
    pub path: PathBuf,
    /// A write's offset, a truncation's length, or 1 for a mapping that can change its file.
    pub number: usize,
    /// A write's bytes, or the new path of a rename or a link.
    pub data: Arc<[u8]>,
}

pub fn path_of(bytes: &[u8]) -> PathBuf {
    str::from_utf8(bytes).unwrap().trim_start_matches('/').into()
}

pub fn parse(mut log: &[u8]) -> Vec<Call> {
    let mut calls = Vec::new();
    while !log.is_empty() {
        let mut take = |count| log.split_off(..count).expect("the log ends within a call");
        let [kind, number, path_size, data_size] =
            [(); 4].map(|()| usize::from_ne_bytes(take(8).try_into().unwrap()));
        let (path, data) = (path_of(take(path_size)), take(data_size).into());
        calls.push(Call { kind: Kind::ALL[kind], path, number, data });
    }
    calls
}

/// The position of a random call. Its kind is drawn first, or writes would drown out the rest.
pub fn choose(calls: &[Call], allows: impl Fn(Kind) -> bool, rng: &mut impl Rng) -> Option<usize> {
    let occurs = |&kind: &Kind| allows(kind) && calls.iter().any(|call| call.kind == kind);
    let kinds = Vec::from_iter(Kind::ALL.into_iter().filter(occurs));
    let weight = |kind: &Kind| if matches!(kind, Kind::Write | Kind::Sync) { 4 } else { 1 };
    let kind = *kinds.choose_weighted(rng, weight).ok()?;
    (0..calls.len()).filter(|&at| calls[at].kind == kind).choose(rng)
}

/// The calls for a person to read, with each run of like ones on one line.
pub fn describe(calls: &[Call]) -> String {
    let shown = |call: &&Call| call.kind.changes_disk() || call.kind >= Kind::Print;
    let calls = Vec::from_iter(calls.iter().filter(shown));
    let runs = calls.chunk_by(|a, b| (a.kind, &a.path) == (b.kind, &b.path));
    String::from_iter(runs.map(|run| {
        let Call { kind, path, number, .. } = run[0];
        let name = match kind {
            Kind::Fault => format!("FAILED {:?}", Kind::ALL[*number]),
            _ => format!("{kind:?}"),
        };
        format!("    {} x {name} {}\n", run.len(), path.display())
    }))
}
