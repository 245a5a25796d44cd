//! Where caches and stores live, and how they stay private.

use std::env;
use std::fs::{DirBuilder, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// `MEMLANE_CACHE_DIR`, or else `memlane` in the user's cache folder.
pub fn default_cache_dir() -> Option<PathBuf> {
    path_from("MEMLANE_CACHE_DIR")
        .or_else(|| Some(user_dir("Library/Caches", "XDG_CACHE_HOME", ".cache")?.join("memlane")))
}

/// Where this user's programs keep their data.
pub fn user_data_dir() -> Option<PathBuf> {
    user_dir("Library/Application Support", "XDG_DATA_HOME", ".local/share")
}

fn user_dir(on_macos: &str, xdg_variable: &str, xdg_default: &str) -> Option<PathBuf> {
    if cfg!(windows) {
        path_from("LOCALAPPDATA")
    } else if cfg!(target_os = "macos") {
        Some(env::home_dir()?.join(on_macos))
    } else {
        let chosen = path_from(xdg_variable).filter(|path| path.is_absolute());
        chosen.or_else(|| Some(env::home_dir()?.join(xdg_default)))
    }
}

fn path_from(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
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
