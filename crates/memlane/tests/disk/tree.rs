//! A folder and all that is in it, as a value.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Each relative path with its bytes, or with `None` for a folder. Folders precede their contents.
pub type Tree = BTreeMap<PathBuf, Option<Vec<u8>>>;

pub fn read(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let bytes = path.is_file().then(|| fs::read(&path).unwrap());
            folders.extend(bytes.is_none().then(|| path.clone()));
            tree.insert(path.strip_prefix(root).unwrap().into(), bytes);
        }
    }
    tree
}

/// Replaces whatever `root` holds.
pub fn write(root: &Path, tree: &Tree) {
    fs::remove_dir_all(root).and_then(|()| fs::create_dir(root)).unwrap();
    for (path, bytes) in tree {
        match bytes {
            Some(bytes) => fs::write(root.join(path), bytes).unwrap(),
            None => fs::create_dir(root.join(path)).unwrap(),
        }
    }
}
