//! What people read. Results go to stdout, and all else to stderr.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use memlane::{Filter, Progress, Record, Scalar};
use memlane_formats::{format_time, printable};

/// A line on stderr.
pub fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// A line on stdout.
pub fn print(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// JSON on one line, in which not even the characters that JSON allows can drive a terminal.
pub fn inert_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                safe += &format!("\\u{:04x}", u32::from(c));
            }
            _ => safe.push(c),
        }
    }
    safe
}

/// To be called when nothing passed `filter`.
pub fn hint_at_types(filter: &Filter) {
    for (key, value) in
        filter.metadata.iter().filter(|(_, value)| !matches!(value, Scalar::Text(_)))
    {
        say(&format!(
            "note: {value} does not match the text \"{value}\"; for that, use --meta '{key}=\"{value}\"'"
        ));
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Its id, time and labels.
pub fn heading(record: &Record) -> String {
    let mut parts =
        vec![record.id.clone(), record.timestamp_ms.map_or("undated".into(), format_time)];
    parts.extend(record.role.map(|role| role.to_string()));
    let labels =
        [("tool", &record.tool), ("session", &record.session_id), ("agent", &record.agent_id)];
    parts.extend(
        labels.iter().filter_map(|(name, label)| Some(format!("{name}={}", label.as_ref()?))),
    );
    printable(&parts.join("  "))
}

/// One line of about `most` characters: the start of `text`, or with `keeps_end` both its ends.
pub fn snippet(text: &str, most: usize, keeps_end: bool) -> String {
    let line = Vec::from_iter(Vec::from_iter(text.split_whitespace()).join(" ").chars());
    let tail = if keeps_end { most / 2 } else { 0 };
    let shown = match line.len() > most {
        true => [&line[..most - tail], &['…'], &line[line.len() - tail..]].concat(),
        false => line,
    };
    printable(&String::from_iter(shown))
}

/// A line of progress, which shows only on a terminal.
pub struct Screen(ProgressBar);

impl Screen {
    pub fn new() -> Self {
        let style =
            ProgressStyle::with_template("{wide_msg}").unwrap_or(ProgressStyle::default_spinner());
        Self(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear))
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
            Progress::Indexing { share } => {
                line.set_message(format!("indexing: {:.0}%", 100.0 * share))
            }
            _ => {}
        }
    }

    pub fn is_terminal(&self) -> bool {
        !self.0.is_hidden()
    }

    pub fn show(&self, text: &str) {
        self.0.set_message(printable(text));
    }

    /// To be called before anything else is printed.
    pub fn clear(&self) {
        self.0.set_message("");
        self.0.force_draw();
    }
}
