//! Keeps a collection in step with a folder.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::Path;

use memlane_formats::{Cause, Found, SessionNames, walk};

use super::file::{Halt, Outcome, import_file};
use super::ledger::Ledger;
use super::moves::Moves;
use super::options::ImportOptions;
use super::tally::Tally;
use crate::backend::{FileSummary, ImportedFile};
use crate::error::{Error, Result};
use crate::interruption;
use crate::memory::Memory;

/// How many files' entries are saved at once. Losing them only costs a second reading.
const ENTRIES_PER_WRITE: usize = 256;

struct Walk<'a, 'b> {
    memory: &'a Memory,
    options: ImportOptions,
    tally: &'a mut Tally<'b>,
    ledger: Option<Ledger>,
    /// What earlier imports knew of the files that this one has not met yet.
    unmet: HashMap<Vec<u8>, FileSummary>,
    unsaved: Vec<ImportedFile>,
    moves: Moves,
    sessions: HashMap<String, SessionNames>,
}

/// An error means that nothing was stored. Any later one is in the report.
pub(super) fn import_folder(
    memory: &Memory,
    folder: &Path,
    options: &ImportOptions,
    tally: &mut Tally<'_>,
) -> Result<()> {
    let (real_folder, ledger) =
        (folder.canonicalize().map_err(Error::io(folder))?, Ledger::of(options));
    let known =
        ledger.as_ref().map(|own| memory.backend.imported_files(&own.name(&real_folder.join(""))));
    let unmet =
        known.transpose()?.into_iter().flatten().map(|own| (own.name.clone(), own)).collect();
    let mut options = options.clone();
    options.read.is_in_folder = true;
    let (unsaved, moves, sessions) = Default::default();
    let mut walk = Walk { memory, options, tally, ledger, unmet, unsaved, moves, sessions };

    let outcome = walk.visit_all(folder, &real_folder);
    let saved = walk.save(&[]).map_err(|error| (1, error));
    if let Err(stop) = outcome.and(saved) {
        tally.stop(stop);
    }
    Ok(())
}

impl Walk<'_, '_> {
    fn visit_all(&mut self, folder: &Path, real_folder: &Path) -> Result<(), (usize, Error)> {
        let (mut saw_all, at_start) = (true, |error| (1, error));
        for found in walk(folder) {
            interruption::check().map_err(at_start)?;
            match found {
                Found::File(path, metadata) => {
                    let real_path = real_folder.join(path.strip_prefix(folder).unwrap_or(&path));
                    self.visit(&path, &real_path, &metadata)?;
                }
                Found::Skipped(path, reason) => self.tally.skipped(&path, reason),
                Found::Unreadable(error) => {
                    saw_all = false;
                    self.tally.faulty(&error.to_string());
                }
            }
            // A dry run saves nothing, so it can only count with all the files at hand.
            if self.unsaved.len() >= ENTRIES_PER_WRITE && !self.options.dry_run {
                self.save(&[]).map_err(at_start)?;
            }
        }
        if saw_all { self.look_for_gone(real_folder).map_err(at_start) } else { Ok(()) }
    }

    fn visit(
        &mut self,
        path: &Path,
        real_path: &Path,
        metadata: &Metadata,
    ) -> Result<(), (usize, Error)> {
        let entry = self.ledger.as_ref().map(|own| (own.name(real_path), own.version(metadata)));
        let known = entry.as_ref().and_then(|(name, _)| self.unmet.remove(name));
        if let Some((known, (_, version))) = known.as_ref().zip(entry.as_ref())
            && known.version == *version
        {
            self.tally.report.files_unchanged += usize::from(known.has_records);
            self.tally.report.files_skipped += usize::from(!known.has_records);
            return Ok(());
        }
        if self.memory.backend.check_safe_to_open(path).is_err() {
            self.tally.skipped(path, "it is part of a store");
            return Ok(());
        }
        self.tally.start_file(path);
        let before = known.map(|own| self.memory.backend.imported_file(&own.name));
        let before = before.transpose().map_err(|error| (1, error))?.flatten();
        let mut seen = HashSet::from_iter(before.iter().flat_map(|own| own.seen.iter().copied()));
        if let Some((ledger, (_, version))) = self.ledger.as_ref().zip(entry.as_ref()) {
            let elsewhere =
                self.moves.seen_elsewhere(&*self.memory.backend, ledger, version, before.as_ref());
            seen.extend(elsewhere.map_err(|error| (1, error))?);
        }
        let Outcome { given, is_sound, halt } =
            import_file(self.memory, path, &self.options, self.tally, &seen, &mut self.sessions);

        let (mut is_whole, mut stop) = (is_sound && halt.is_none(), None);
        match halt {
            None => self.tally.report.files_read += 1,
            Some(Halt::File { error, .. }) if error.cause().is_foreign() => {
                // A note that has been emptied gives up its records. One that is now unreadable does not.
                is_whole = matches!(error.cause(), Cause::Empty(_))
                    || before.as_ref().is_none_or(|own| own.seen.is_empty());
                self.tally.skipped(path, error.cause());
            }
            Some(Halt::File { error, unread_from: Some(line) })
                if error.cause().faults_summed_up().is_none() =>
            {
                self.tally.faulty(&format!("{error} (with all from line {line} on)"));
            }
            Some(Halt::File { error, .. }) => self.tally.faulty_file(&error),
            Some(Halt::Store { error, unstored_from }) => stop = Some((unstored_from, error)),
        }
        if let Some((name, version)) = entry {
            self.unsaved.push(given.into_entry(name, is_whole.then_some(version), before));
        }
        stop.map_or(Ok(()), Err)
    }

    /// Counts the notes that are gone from the folder, and on request forgets their records.
    fn look_for_gone(&mut self, real_folder: &Path) -> Result<()> {
        let Some(ledger) = &self.ledger else { return Ok(()) };
        // What the walk does not enter, such as a hidden folder, may have been imported by its own name.
        let start = ledger.name(&real_folder.join("")).len();
        let is_gone = |file: &FileSummary| {
            let inside = str::from_utf8(&file.name[start..]);
            inside.is_ok_and(|own| real_folder.join(own).try_exists().is_ok_and(|exists| !exists))
        };
        let gone = Vec::from_iter(std::mem::take(&mut self.unmet).into_values().filter(is_gone));
        self.tally.report.files_gone = gone.iter().filter(|file| file.is_mirrored).count();
        if !self.options.prune {
            return Ok(());
        }
        self.save(&Vec::from_iter(gone.into_iter().map(|file| file.name)))
    }

    fn save(&mut self, gone: &[Vec<u8>]) -> Result<()> {
        let (files, backend) = (std::mem::take(&mut self.unsaved), &self.memory.backend);
        if files.is_empty() && gone.is_empty() {
            return Ok(());
        }
        self.tally.report.removed += match self.options.dry_run {
            true => backend.count_outdated(&files, gone)?,
            false => backend.note_files(&files, gone)?,
        };
        Ok(())
    }
}
