//! Remembers what each file gave, so that the next import of its folder reads only what has changed.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::Path;

use memlane_core::Scalar;
use memlane_formats::{FileRecord, Labels, ReadOptions, Routing};
use xxhash_rust::xxh3::xxh3_64;

use super::options::ImportOptions;
use crate::backend::ImportedFile;

/// Raise it when a reader comes to find more in a file, so that unchanged files are read again.
const READERS: u32 = 1;

/// Names files and their versions, for one set of options.
pub(super) struct Ledger {
    /// Under other labels a file gives other records, and so counts as another file.
    labels: u64,
    /// The other options that change a file's records.
    settings: u64,
}

impl Ledger {
    /// `None` if the records go to many collections, none of which could speak for the file.
    pub fn of(options: &ImportOptions) -> Option<Self> {
        let ReadOptions { session, labels, columns, encoding, format, redact, routing, .. } =
            &options.read;
        let Labels { role, tool, agent_id, metadata } = labels;
        let texts = [
            session.as_deref(),
            role.map(|own| own.as_str()),
            tool.as_deref(),
            agent_id.as_deref(),
        ];
        let labels = texts.map(|text| Scalar::from(text.unwrap_or_default()).to_json()).concat()
            + &Scalar::Object(metadata.clone()).to_json();
        let (is_dated, drops) = (options.time_ms.is_some(), options.drop_vectors);
        let settings =
            format!("{:?}", (READERS, columns, encoding, format, redact, is_dated, drops));
        matches!(routing, Routing::One).then(|| Self {
            labels: xxh3_64(labels.as_bytes()),
            settings: xxh3_64(settings.as_bytes()),
        })
    }

    /// `path` has no links in it. The names of a folder's files start with that of `FOLDER/`.
    pub fn name(&self, path: &Path) -> Vec<u8> {
        [&self.labels.to_be_bytes(), path.as_os_str().as_encoded_bytes()].concat()
    }

    /// What changes whenever the file does. It has the file's [identity](identity_in) too.
    pub fn version(&self, file: &Metadata) -> String {
        // A copy may keep its original's time of modification, but not its time of change.
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            ((file.ctime(), file.ctime_nsec()), file.ino())
        };
        #[cfg(not(unix))]
        let (changed, inode) = ((), ());
        let state = format!("{:?}", (file.len(), file.modified().ok(), changed));
        // A new file may get a deleted one's inode, but not its time of birth.
        let identity = format!("{:?}", (inode, file.created().ok()));
        let [state, identity] = [state, identity].map(|text| xxh3_64(text.as_bytes()));
        format!("{:016x}{state:016x}-{identity:016x}", self.settings)
    }
}

/// The part of a version that stays the same when its file is moved within its file system.
pub(super) fn identity_in(version: &str) -> Option<&str> {
    Some(version.split_once('-')?.1)
}

pub(super) fn hash_of(id: &str) -> u64 {
    xxh3_64(id.as_bytes())
}

/// The records that one reading of a file has stored, or has found stored.
#[derive(Default)]
pub(super) struct Given {
    seen: HashSet<u64>,
    mirrored: HashSet<String>,
}

impl Given {
    pub fn add(&mut self, found: &FileRecord) {
        self.seen.insert(hash_of(&found.record.id));
        if found.format.is_edited_in_place() {
            self.mirrored.insert(found.record.id.clone());
        }
    }

    pub fn extend(&mut self, more: Self) {
        self.seen.extend(more.seen);
        self.mirrored.extend(more.mirrored);
    }

    pub fn is_mirrored(&self) -> bool {
        !self.mirrored.is_empty()
    }

    /// Without a `version` the file was not read in full. It then gives up none of its earlier
    /// records, and is read again next time.
    pub fn into_entry(
        mut self,
        name: Vec<u8>,
        version: Option<String>,
        before: Option<ImportedFile>,
    ) -> ImportedFile {
        if let Some(before) = before.filter(|_| version.is_none()) {
            self.seen.extend(before.seen);
            self.mirrored.extend(before.mirrored);
        }
        let (seen, mirrored) =
            (self.seen.into_iter().collect(), self.mirrored.into_iter().collect());
        ImportedFile { name, version: version.unwrap_or_default(), seen, mirrored }
    }
}
