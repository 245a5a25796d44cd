//! Storing the records of a file or a folder.

mod batch;
mod feed;
mod file;
mod folder;
mod ledger;
mod moves;
mod options;
mod plan;
mod report;
mod tally;
mod writing;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use file::{Halt, Outcome, import_file};
use folder::import_folder;
use ledger::{Given, Ledger};
use memlane_formats::is_descriptor;
pub use options::ImportOptions;
pub use report::{ImportEvent, ImportReport};
use tally::Tally;

use crate::address::refuse_url;
use crate::error::{Error, Result};
use crate::memory::Memory;

impl Memory {
    /// Stores the records of a file in any known format, or of all such files in a folder and below
    /// it. Running it again adds only what is missing, and an edited note replaces its old text.
    ///
    /// Faulty lines are reported and left out; those of JSON in no known format share one message.
    /// An error means that nothing was stored, as the file could not be opened; any later one is in
    /// the report. Undated records stay undated, unless the options give a time. Records from a pipe
    /// are stored as they come. All go to this collection, unless the options say otherwise.
    ///
    #[doc = example!()]
    /// let file = folder.path().join("notes.csv");
    /// std::fs::write(&file, "text,session\nBackups run at 02:00,s1\n")?;
    ///
    /// let report = memory.import(&file, &ImportOptions::new(), |event| println!("{event:?}"))?;
    /// assert!(report.added == 1 && report.faulty == 0 && report.stopped.is_none());
    #[doc = example!(end)]
    pub fn import(
        &self,
        path: impl AsRef<Path>,
        options: &ImportOptions,
        mut observe: impl FnMut(ImportEvent<'_>),
    ) -> Result<ImportReport> {
        let path = path.as_ref();
        refuse_url(path)?;
        let mut tally = Tally::new(path, &mut observe);
        let outcome = match path.is_dir() {
            true => import_folder(self, path, options, &mut tally),
            false => self.import_named_file(path, options, &mut tally),
        };
        self.backend.end_import(true);
        outcome.map(|()| tally.report)
    }

    /// A file that is asked for by name is always read, and brings back what was forgotten.
    fn import_named_file(
        &self,
        path: &Path,
        options: &ImportOptions,
        tally: &mut Tally<'_>,
    ) -> Result<()> {
        self.backend.check_safe_to_open(path)?;
        let Outcome { given, is_sound, halt } =
            import_file(self, path, options, tally, &HashSet::new(), &mut HashMap::new());
        let is_whole = is_sound && halt.is_none();
        let stop = match halt {
            Some(Halt::File { error, .. }) if error.cause().faults_summed_up().is_some() => {
                tally.faulty_file(&error);
                None
            }
            Some(Halt::File { error, unread_from: Some(line) }) => {
                Some((line, Error::File(error.into())))
            }
            Some(Halt::File { error, .. }) => return Err(Error::File(error.into())),
            Some(Halt::Store { error, unstored_from }) => Some((unstored_from, error)),
            None => None,
        };
        let mirrored = self
            .mirror(path, options, given, is_whole)
            .map(|removed| tally.report.removed = removed);
        stop.or(mirrored.err().map(|error| (1, error)))
            .into_iter()
            .for_each(|stop| tally.stop(stop));
        Ok(())
    }

    /// If the file is a note, forgets the records whose texts it no longer has, and counts them.
    fn mirror(
        &self,
        path: &Path,
        options: &ImportOptions,
        given: Given,
        is_whole: bool,
    ) -> Result<usize> {
        let is_lasting = given.is_mirrored() && path.is_file() && !is_descriptor(path);
        let Some(ledger) = Ledger::of(options).filter(|_| is_lasting) else { return Ok(0) };
        let name = ledger.name(&path.canonicalize().map_err(Error::io(path))?);
        let before = self.backend.imported_file(&name)?;
        // The file may have changed while it was read, so its folder's next import looks again.
        let files = [given.into_entry(name, is_whole.then(String::new), before)];
        match options.dry_run {
            true => self.backend.count_outdated(&files, &[]),
            false => self.backend.note_files(&files, &[]),
        }
    }
}
