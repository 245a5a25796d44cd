//! What people read. Results go to stdout, and all else to stderr.

use std::io::{self, Write};
use std::ops::Range;

use crate::{Filter, Hit, Memory, Metadata, NearMiss, Progress, Record, Remembered, Scalar};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use log::LevelFilter;
pub use memlane_formats::inert_json;
use memlane_formats::{format_time, printable};

/// The most characters that are shown of a hit; more than a passage of `Hit::matched_part` has.
const MATCH_CHARS: usize = 360;

/// A line on stderr.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// An error and its causes, less those that its own message has told already.
pub fn in_one_line(error: &anyhow::Error) -> String {
    let mut line = String::new();
    for cause in error.chain() {
        line += &format!("{}{cause}", if line.is_empty() { "" } else { ": " });
        if cause.is::<crate::Error>() {
            break;
        }
    }
    line
}

/// A line on stdout.
pub fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// An object as [`inert_json`].
pub fn json_line(object: Metadata) -> String {
    inert_json(&Scalar::Object(object).to_json())
}

/// Ends the program with status 2, as clap does for the mistakes that it can see.
pub fn misuse(message: &str) -> ! {
    say(&format!("error: {message}"));
    say("For more information, try '--help'.");
    std::process::exit(2)
}

/// A sentence for each kind of record that nearly passes `filter`, with the `KEY=VALUE` that finds it.
fn near_misses(memory: &Memory, filter: &Filter) -> Vec<(String, String)> {
    let misses = memory
        .near_misses(filter)
        .inspect_err(|cause| log::warn!("could not look for near misses: {cause}"));
    let told = |NearMiss { key, value, records, .. }| {
        let (records, value) = (counted(records, "other record"), value.to_json());
        (format!("{records} nearly matched, with {key:?}: {value}"), format!("{key}={value}"))
    };
    misses.into_iter().flatten().map(told).collect()
}

pub fn near_miss_notes(memory: &Memory, filter: &Filter) -> Vec<String> {
    near_misses(memory, filter).into_iter().map(|(sentence, _)| sentence).collect()
}

pub fn note_near_misses(memory: &Memory, filter: &Filter) {
    for (sentence, pair) in near_misses(memory, filter) {
        say(&format!("note: {sentence}; for that, use --meta '{}'", pair.replace('\'', r"'\''")));
    }
}

/// A sentence if the record that was just stored is in no search, as the one that it replaced was superseded.
pub fn still_superseded(memory: &Memory, remembered: &Remembered) -> crate::Result<Option<String>> {
    if remembered.replaced.as_ref().is_none_or(|old| old.superseded_ms.is_none()) {
        return Ok(None);
    }
    let latest = memory.history(&remembered.id)?.pop().filter(|latest| latest.id != remembered.id);
    Ok(latest.map(|own| {
        format!(
            "this id is superseded, so only its history shows the new text; the latest is {:?}",
            own.id
        )
    }))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A record's id, time and labels.
pub fn heading(record: &Record) -> String {
    let mut parts =
        vec![record.id.clone(), record.timestamp_ms.map_or("undated".into(), format_time)];
    parts.extend(record.role.map(|role| role.to_string()));
    let labels =
        [("tool", &record.tool), ("session", &record.session_id), ("agent", &record.agent_id)];
    parts.extend(
        labels.iter().filter_map(|(name, label)| Some(format!("{name}={}", label.as_ref()?))),
    );
    let ends = [("superseded", record.superseded_ms), ("expires", record.expires_ms)];
    parts.extend(
        ends.iter().filter_map(|(name, time)| Some(format!("{name} {}", format_time((*time)?)))),
    );
    printable(&parts.join("  "))
}

/// `part` of `whole` on one line of about `most` characters. It is cut only at its ends, between
/// words where it can be, and each cut is marked.
pub fn snippet(whole: &str, part: Range<usize>, most: usize) -> String {
    let line = Vec::from_iter(whole[part.clone()].split_whitespace()).join(" ");
    let limit = line.char_indices().nth(most).map(|(at, _)| at);
    let end = limit.map(|at| line[..at].rfind(' ').filter(|&space| space > at / 2).unwrap_or(at));
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let start_mark = mark(!whole[..part.start].trim().is_empty());
    let end_mark = mark(end.is_some() || !whole[part.end..].trim().is_empty());
    printable(&format!("{start_mark}{}{end_mark}", &line[..end.unwrap_or(line.len())]))
}

/// The few lines of a hit that matched `query`.
pub fn matched_lines(hit: &Hit, query: &str) -> String {
    let place = |whole: &str, part: &str| part.as_ptr().addr() - whole.as_ptr().addr();
    let (whole, part) = (&hit.record.content, hit.matched_part(query));
    // A chunk is too long to show, so the query's words are looked for again inside it.
    let mut inner = hit.clone();
    (inner.record.content, inner.nearest_chunk) = (part.into(), None);
    let lines =
        if part.len() > MATCH_CHARS { inner.matched_part(query) } else { &inner.record.content };
    let start = place(whole, part) + place(&inner.record.content, lines);
    let mut shown = start..start + lines.len();
    // A last chunk mostly repeats the one before, so what made it the nearest is at its end.
    if lines.len() > MATCH_CHARS
        && !whole[..start].trim().is_empty()
        && whole[shown.end..].trim().is_empty()
    {
        let cut = whole.ceil_char_boundary(shown.end - MATCH_CHARS);
        shown.start = cut
            + whole[cut..shown.end]
                .find(char::is_whitespace)
                .filter(|&at| at < MATCH_CHARS / 2)
                .unwrap_or(0);
    }
    snippet(whole, shown, MATCH_CHARS)
}

/// A line of progress, which shows only on a terminal.
pub struct Screen(ProgressBar);

impl Screen {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_msg}").unwrap_or(ProgressStyle::default_spinner());
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
    }

    /// Prints the library's warnings from now on.
    pub fn show_warnings(&self) {
        if log::set_logger(Box::leak(Box::new(Self(self.0.clone())))).is_ok() {
            log::set_max_level(LevelFilter::Warn);
        }
    }

    pub fn reporter(&self) -> impl Fn(Progress) + Send + Sync + use<> {
        let line = self.0.clone();
        move |progress| match progress {
            Progress::Downloading { done_bytes, total_bytes } if done_bytes == total_bytes => {
                line.set_message("")
            }
            Progress::Downloading { done_bytes, total_bytes } => {
                line.set_message(format!(
                    "downloading the model, once: {}%",
                    100 * done_bytes / total_bytes
                ));
            }
            Progress::Embedding { done, total } => {
                line.set_message(format!("embedding: {done} of {total}"))
            }
            Progress::Copying { done } => line.set_message(format!("copying: {done} records")),
            Progress::Indexing { share } => {
                line.set_message(format!("indexing: {:.0}%", 100.0 * share))
            }
        }
    }

    pub fn is_terminal(&self) -> bool {
        !self.0.is_hidden()
    }

    pub fn show(&self, text: &str) {
        self.0.set_message(printable(text));
    }

    /// Removes the line of progress, which must happen before anything else is printed.
    pub fn clear(&self) {
        self.0.set_message("");
        self.0.force_draw();
    }
}

impl log::Log for Screen {
    fn enabled(&self, message: &log::Metadata) -> bool {
        message.target().starts_with("memlane")
    }

    fn log(&self, message: &log::Record) {
        if self.enabled(message.metadata()) {
            self.0.suspend(|| say(&format!("warning: {}", message.args())));
        }
    }

    fn flush(&self) {}
}

/// Tells of the words for which a close spelling was searched.
pub fn respelling_notes(found: &crate::SearchResult) -> Vec<String> {
    let note = |own: &crate::Respelling| {
        format!("no record has {:?}, so {:?} was searched", own.typed, own.searched)
    };
    found.respellings.iter().map(note).collect()
}
