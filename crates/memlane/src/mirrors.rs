//! Which records go when the notes that they mirror change, in any back end.

use std::collections::HashSet;

use crate::backend::ImportedFile;
use crate::error::Result;

/// The ids that no note mirrors any more, once `files` have changed and others are `gone`.
/// `stored` finds a file by its name; `all` gives each name with its ids, and spaces between those.
pub(crate) fn unmirrored(
    files: &[ImportedFile],
    gone: &[Vec<u8>],
    stored: impl Fn(&[u8]) -> Result<Option<ImportedFile>>,
    all: impl FnOnce() -> Result<Vec<(Vec<u8>, String)>>,
) -> Result<HashSet<String>> {
    let names: HashSet<_> = files.iter().map(|file| &file.name).chain(gone).collect();
    let mut outdated = HashSet::new();
    for name in &names {
        outdated.extend(stored(name)?.into_iter().flat_map(|old| old.mirrored));
    }
    files.iter().flat_map(|file| &file.mirrored).for_each(|id| _ = outdated.remove(id));
    if !outdated.is_empty() {
        // Two notes of one name may say the same, and then share a record.
        for (_, ids) in all()?.iter().filter(|(name, _)| !names.contains(name)) {
            ids.split_whitespace().for_each(|id| _ = outdated.remove(id));
        }
    }
    Ok(outdated)
}
