//! Where caches and stores live, and how they stay private.

use std::env;
use std::fs::{DirBuilder, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// `MEMLANE_CACHE_DIR`, or else `memlane` in the user's cache folder.
pub fn default_cache_dir() -> Option<PathBuf> {
    let chosen = env::var_os("MEMLANE_CACHE_DIR").filter(|value| !value.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("memlane")))
}

/// Where this user's programs keep the data that stays on this machine.
pub fn user_data_dir() -> Option<PathBuf> {
    dirs::data_local_dir()
}

/// Creates a folder and its parents for their owner alone: a vector gives away much of its text.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Creates or empties a file that only its owner can read.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(0o600);
    options.write(true).create(true).truncate(true).open(path)
}
