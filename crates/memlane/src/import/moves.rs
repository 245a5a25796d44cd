//! Knows a file again under another path, so that what was forgotten of it stays forgotten.

use std::collections::HashMap;
use std::path::Path;

use super::ledger::{Ledger, identity_in};
use crate::backend::{Backend, ImportedFile};
use crate::error::Result;

#[derive(Default)]
pub(super) struct Moves {
    /// The names under which each identity was imported, from any folder. They are read when the
    /// first file comes that may have been moved.
    names: Option<HashMap<String, Vec<Vec<u8>>>>,
    /// By their identities, what the files gave whose paths others have taken, as when logs rotate.
    displaced: HashMap<String, Vec<u64>>,
}

impl Moves {
    /// The hashes of the ids that the file with this `version` gave under other paths. `before` is
    /// what is known of its present path.
    pub fn seen_elsewhere(
        &mut self,
        backend: &dyn Backend,
        ledger: &Ledger,
        version: &str,
        before: Option<&ImportedFile>,
    ) -> Result<Vec<u64>> {
        let Some(identity) = identity_in(version) else { return Ok(Vec::new()) };
        match before.and_then(|own| Some((identity_in(&own.version)?, own))) {
            Some((earlier, _)) if earlier == identity => return Ok(Vec::new()),
            Some((earlier, file)) => _ = self.displaced.insert(earlier.into(), file.seen.clone()),
            None => {}
        }
        let names = match &mut self.names {
            Some(names) => names,
            unread => unread.insert(names_by_identity(backend, ledger)?),
        };
        let mut seen = self.displaced.remove(identity).unwrap_or_default();
        for name in names.get(identity).into_iter().flatten() {
            let file = backend.imported_file(name)?;
            let file = file.filter(|own| identity_in(&own.version) == Some(identity));
            seen.extend(file.into_iter().flat_map(|own| own.seen));
        }
        Ok(seen)
    }
}

fn names_by_identity(
    backend: &dyn Backend,
    ledger: &Ledger,
) -> Result<HashMap<String, Vec<Vec<u8>>>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for file in backend.imported_files(&ledger.name(Path::new("")))? {
        if let Some(identity) = identity_in(&file.version) {
            names.entry(identity.into()).or_default().push(file.name);
        }
    }
    Ok(names)
}
