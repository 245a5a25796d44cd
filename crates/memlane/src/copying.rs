//! Copies records from one back end to another, with their vectors and histories.

use memlane_core::Filter;
use memlane_core::plumbing::clock_ms;

use crate::backend::{Backend, ImportGroup, ImportStep};
use crate::embedder::NO_MODEL;
use crate::error::Result;
use crate::life::kept_condition_of;
use crate::reports::Copied;

/// One transaction takes this many records, or this many bytes. A copy that is cut short keeps those.
const BATCH_RECORDS: usize = 2_000;
const BATCH_BYTES: usize = 32 << 20;

/// Copies the collection of `from`, or `all` of its store, as it is at one moment. Each keeps its name.
/// `progress` is told how many records are done. The caller ends the import of `to`.
pub(crate) fn copy(
    from: &dyn Backend,
    to: &dyn Backend,
    all: bool,
    progress: &dyn Fn(usize),
) -> Result<Copied> {
    let (mut copied, mut names) = (Copied::default(), Vec::<String>::new());
    let mut store = |groups: Vec<ImportGroup>, records: usize| -> Result<()> {
        let imported = to.import(&groups)?;
        (copied.added, copied.replaced) =
            (copied.added + imported.added, copied.replaced + imported.replaced);
        copied.unchanged += records - imported.added - imported.replaced;
        progress(copied.added + copied.replaced + copied.unchanged);
        Ok(())
    };
    let (mut groups, mut records, mut bytes) = (Vec::<ImportGroup>::new(), 0, 0);
    from.scan(kept_condition_of(&Filter::new(), clock_ms()), all, &mut |name, space, record| {
        (records, bytes) = (records + 1, bytes + record.size_bytes());
        match groups.last_mut().filter(|group| group.collection == name) {
            Some(group) => group.steps.push(ImportStep::PutInPlace(record)),
            None => {
                let model = space.model.as_deref().unwrap_or(NO_MODEL).into();
                groups.push(ImportGroup {
                    collection: name.into(),
                    model,
                    steps: vec![ImportStep::PutInPlace(record)],
                });
                names.push(name.into());
            }
        }
        if records >= BATCH_RECORDS || bytes >= BATCH_BYTES {
            store(std::mem::take(&mut groups), records)?;
            (records, bytes) = (0, 0);
        }
        Ok(())
    })?;
    store(groups, records)?;

    // Without the list of imported files, a folder's next import would bring back what was forgotten.
    names.dedup();
    for name in &names {
        let (from, to) = (from.collection(name), to.collection(name));
        for page in from.imported_files(&[])?.chunks(BATCH_RECORDS) {
            let files = page.iter().filter_map(|file| from.imported_file(&file.name).transpose());
            to.note_files(&files.collect::<Result<Vec<_>>>()?, &[])?;
        }
    }
    Ok(Copied { collections: names.len(), ..copied })
}
