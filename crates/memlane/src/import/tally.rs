//! Counts what an import does, and tells its caller.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use memlane_formats::printable;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::options::{ImportEvent, ImportReport};
use super::plan::Takeover;
use crate::error::shown;

/// How many notes of one kind the caller gets. The report counts them all.
const MAX_NOTES: usize = 5;

pub(super) struct Tally<'a> {
    path: &'a Path,
    observe: &'a mut dyn FnMut(ImportEvent<'_>),
    pub report: ImportReport,
    /// The last line of each id, by the hash of the id and its collection.
    lines: HashMap<u64, usize>,
}

/// The start of a text from the file, on one line.
fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}

impl<'a> Tally<'a> {
    pub fn new(path: &'a Path, observe: &'a mut dyn FnMut(ImportEvent<'_>)) -> Self {
        Self { path, observe, report: ImportReport::default(), lines: HashMap::new() }
    }

    fn at(&self, line: usize, what: impl Display) -> String {
        format!("{}, line {line}: {what}", shown(self.path))
    }

    /// `message` names the file and the line.
    pub fn faulty(&mut self, message: &str) {
        self.report.faulty += 1;
        (self.observe)(ImportEvent::Faulty(message));
    }

    pub fn faulty_line(&mut self, line: usize, cause: impl Display) {
        self.faulty(&self.at(line, cause));
    }

    pub fn omitted(&mut self, what: &'static str, line: usize) {
        self.report.omitted.entry(what).or_insert((0, line)).0 += 1;
    }

    /// Notes an id that the file has given before.
    pub fn saw_id(&mut self, collection: &str, id: &str, line: usize) {
        let hash = xxh3_64_with_seed(id.as_bytes(), xxh3_64(collection.as_bytes()));
        let Some(earlier) = self.lines.insert(hash, line) else { return };
        self.report.repeated += 1;
        if self.report.repeated <= MAX_NOTES {
            let what = format!(
                "the id \"{}\" repeats, so this record replaces that of line {earlier}",
                excerpt(id)
            );
            self.note(line, &what);
        }
    }

    pub fn took_over(&mut self, Takeover { line, id, owner: (key, value) }: Takeover) {
        self.report.taken_over += 1;
        if self.report.taken_over <= MAX_NOTES {
            let [id, key, value] = [id, key, value.to_json()].map(|text| excerpt(&text));
            self.note(
                line,
                &format!("the id \"{id}\" replaces another owner's record, whose {key} is {value}"),
            );
        }
    }

    fn note(&mut self, line: usize, what: &str) {
        let message = self.at(line, what);
        (self.observe)(ImportEvent::Note(&message));
    }

    pub fn batch_is_stored(&mut self) {
        (self.observe)(ImportEvent::Stored(&self.report));
    }
}
