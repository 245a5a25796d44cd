//! The database's files on disk.
//!
//! Closing a file drops every lock that this process has on it, SQLite's included. Another process
//! then takes itself for the last user and removes the log, with acknowledged writes in it. So
//! nothing but SQLite may open the database or its shared memory once they exist.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use memlane_embed::create_private_dir;

use super::Database;
use crate::error::{Error, Result};

pub(super) const DATABASE: &str = "memlane.db";
pub(super) const LOG: &str = "memlane.db-wal";
const SHARED_MEMORY: &str = "memlane.db-shm";

/// Tells a file from every other, under any of its names.
#[cfg(unix)]
pub(super) type Identity = [u64; 2];
/// Other systems do not let an open file be removed, so its path will do.
#[cfg(not(unix))]
pub(super) type Identity = PathBuf;

pub(super) fn identity_of(path: &Path) -> Option<Identity> {
    #[cfg(unix)]
    return path.metadata().ok().map(|file| [file.dev(), file.ino()]);
    #[cfg(not(unix))]
    return path.canonicalize().ok();
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

pub(super) fn size_bytes(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

/// Whether the database's shared memory has been set up. On a full disk each attempt leaves a stub
/// of a few bytes, on which readers would wait for each other.
pub(super) fn has_shared_memory(database: &Path) -> bool {
    size_bytes(&database.with_file_name(SHARED_MEMORY)) >= 32 << 10
}

pub(crate) fn exists_in(folder: &Path) -> bool {
    folder.join(DATABASE).exists()
}

/// The path of the database file, which then exists.
pub(super) fn locate(folder: &Path, create: bool) -> Result<PathBuf> {
    // No thread may connect while another still has the new file open.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock();
    let path = std::path::absolute(folder.join(DATABASE)).map_err(Error::io(folder))?;
    match path.try_exists().map_err(Error::io(folder))? {
        true => Ok(path),
        false if !create => Err(Error::NoStore(folder.to_owned())),
        false => create_file(&path).map_err(Error::io(folder)).map(|()| path),
    }
}

/// Makes an empty file and its folders, for their owner alone. SQLite gives its other files the
/// permissions of this one.
pub(super) fn create_file(path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_dir(folder)?;
    #[cfg(unix)]
    if fs::read_dir(folder)?.next().is_none() {
        // A folder that holds other things, or is another user's, stays as it is.
        let _ = fs::set_permissions(folder, fs::Permissions::from_mode(0o700));
    }
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Puts the whole way to a new file on disk. An attempt that failed may have made any of its folders.
pub(super) fn sync_folders_above(path: &Path) -> io::Result<()> {
    path.ancestors().skip(1).try_for_each(sync_folder)
}

/// Puts the names in a folder on disk, or a power cut could bring back the old ones.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Not every system, file system or user can sync a folder.
        Err(error)
            if matches!(
                error.kind(),
                InvalidInput | PermissionDenied | ReadOnlyFilesystem | Unsupported
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

impl Database {
    /// The database's size on disk, its write-ahead log included.
    pub fn size_bytes(&self) -> u64 {
        size_bytes(&self.path) + size_bytes(&self.path.with_file_name(LOG))
    }

    /// Whether `path` leads to a file of this database, or of another that this process may have open.
    pub fn is_store_file(&self, path: &Path) -> bool {
        let (identity, real_path) = (identity_of(path), path.canonicalize().unwrap_or_default());
        [DATABASE, LOG, SHARED_MEMORY].into_iter().any(|name| {
            real_path.ends_with(name)
                || identity.is_some() && identity == identity_of(&self.path.with_file_name(name))
        })
    }
}
