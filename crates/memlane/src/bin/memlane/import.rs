//! `memlane import`: says for each file exactly what was stored and what was not.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Args;
use memlane::{ImportEvent, ImportOptions, ImportReport, Memory};
use memlane_formats::printable;

use crate::screen::{Screen, counted, misuse, print, say};
use crate::values;

/// Between two lines of progress in a log.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Flags {
    /// Each one's format is told by its content; - is stdin
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Say which column of a table holds a field, like content=Body; may be repeated
    #[arg(long = "column", value_name = "FIELD=NAME")]
    pub columns: Vec<String>,
    /// The session of records that name none
    #[arg(long, value_name = "ID", value_parser = values::label)]
    pub session: Option<String>,
    /// The files' encoding, like windows-1252 or utf-16le [default: by a byte-order mark, or UTF-8]
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
    /// Ignore the files' vectors, and embed the texts
    #[arg(long)]
    pub drop_vectors: bool,
}

fn tally(report: &ImportReport) -> String {
    let ImportReport { added, replaced, unchanged, faulty, .. } = report;
    format!("{added} added, {replaced} replaced, {unchanged} already there, {faulty} faulty")
}

pub fn run(memory: &Memory, flags: &Flags, screen: &Screen) -> Result<()> {
    let mut options = ImportOptions::new().drop_vectors(flags.drop_vectors);
    for column in &flags.columns {
        options =
            options.column(column).unwrap_or_else(|cause| misuse(&format!("--column: {cause}")));
    }
    if let Some(label) = &flags.encoding {
        options = options.encoding(label).unwrap_or_else(|e| misuse(&format!("--encoding: {e}")));
    }
    if let Some(session) = &flags.session {
        options = options.session(session);
    }
    let model = memory.stats()?.model;
    let incomplete =
        flags.files.iter().filter(|file| !import(memory, file, &options, screen)).count();
    if let Some(new) = memory.stats()?.model.filter(|new| Some(new) != model.as_ref()) {
        let remote = if new.starts_with("openai:") {
            ", so texts and queries go to that endpoint"
        } else {
            ""
        };
        say(&format!("note: the store's embedder is {new}{remote}"));
    }
    ensure!(
        incomplete == 0,
        "{} could not be stored in full; once the cause is mended, the same command stores the rest",
        counted(incomplete, "file")
    );
    Ok(())
}

/// Says whether all of the file is now in the store.
fn import(memory: &Memory, file: &Path, options: &ImportOptions, screen: &Screen) -> bool {
    let (name, mut logged) = (file.display(), Instant::now());
    let observe = |event: ImportEvent<'_>| match event {
        ImportEvent::Stored(report) if screen.is_terminal() => {
            screen.show(&format!("{name}: {}", tally(report)))
        }
        ImportEvent::Stored(report) if logged.elapsed() > LOG_INTERVAL => {
            logged = Instant::now();
            say(&format!("{name}: so far {}", tally(report)));
        }
        ImportEvent::Faulty(message) => {
            screen.clear();
            say(&format!("not stored: {message}"));
        }
        _ => {}
    };
    let outcome =
        memory.import(if file == "-" { Path::new("/dev/stdin") } else { file }, options, observe);
    screen.clear();
    let Ok(report) = outcome.inspect_err(|error| say(&format!("not stored: {error}"))) else {
        return false;
    };
    for (what, (count, line)) in &report.omitted {
        say(&format!("note: {name}, line {line}: passed over {what} ({count} in all)"));
    }
    if let Some((line, error)) = &report.stopped {
        say(&format!("not stored: the rest of {name}, from line {line}: {error}"));
    }
    // A closed pipe must not keep the other files from being stored.
    let _ = print(&printable(&format!("{name}: {}", tally(&report))));
    report.faulty == 0 && report.stopped.is_none()
}
