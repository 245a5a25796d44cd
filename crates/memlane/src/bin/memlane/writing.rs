//! The subcommands that change a store, apart from `import`.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use memlane::{Embedder, Filter, Memory, Record, limits};
use memlane_formats::printable;

use crate::flags::{self, misuse};
use crate::screen::{Screen, counted, hint_at_types, print, say};

fn read_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        say("reading the text from stdin; end it with Ctrl-D");
    }
    let (mut bytes, limit) = (Vec::new(), limits::MAX_RECORD_BYTES);
    io::stdin().take(limit as u64 + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(bytes.len() <= limit, "the text on stdin is over the limit of {} MiB", limit >> 20);
    let text = String::from_utf8(bytes).context("the text on stdin is not valid UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}

pub fn add(memory: &Memory, flags: flags::Add) -> Result<()> {
    let text = flags.text.filter(|text| text != "-").map_or_else(read_stdin, Ok)?;
    if text.trim().is_empty() {
        misuse("the text to remember is blank");
    }
    let mut record =
        Record::new(text).with_id(flags.id.unwrap_or_default()).with_importance(flags.importance);
    let labels = flags.labels;
    (record.timestamp_ms, record.metadata, record.role) =
        (flags.time, labels.metadata(), labels.role);
    (record.tool, record.session_id, record.agent_id) = (labels.tool, labels.session, labels.agent);
    Ok(print(&printable(&memory.remember(record)?))?)
}

pub fn forget(memory: &Memory, flags: &flags::Forget) -> Result<()> {
    let (filter, mut missing) = (flags.filter.build(), Vec::new());
    let count = match (!flags.ids.is_empty(), filter != Filter::new(), flags.all) {
        (true, false, false) => {
            for id in &flags.ids {
                missing.extend(memory.get(id)?.is_none().then(|| format!("{id:?}")));
            }
            memory.forget_all(&flags.ids)?
        }
        (false, true, false) | (false, false, true) => memory.forget_matching(&filter)?,
        _ => misuse("say what to forget in one way: by ids, by filters, or with --all"),
    };
    print(&format!("forgot {}", counted(count, "record")))?;
    if count == 0 {
        hint_at_types(&filter);
    }
    ensure!(missing.is_empty(), "no record has the id {}", missing.join(" or "));
    Ok(())
}

pub fn check(memory: &Memory, screen: &Screen) -> Result<()> {
    let check = memory.check()?;
    screen.clear();
    let mended = if check.rebuilt_index {
        "; the index was damaged or out of step, and is rebuilt"
    } else {
        ""
    };
    Ok(print(&format!("ok: {}{mended}", counted(check.records, "record")))?)
}

pub fn reembed(memory: &mut Memory, embedder: Option<Embedder>, screen: &Screen) -> Result<()> {
    let embedder =
        embedder.unwrap_or_else(|| misuse("name the new model: memlane --embedder E reembed"));
    memory.reembed(&embedder)?;
    screen.clear();
    let (records, embedder) =
        (counted(memory.stats()?.records, "record"), printable(&embedder.to_string()));
    Ok(print(&format!("the store and its {records} now use {embedder}"))?)
}

pub fn compact(memory: &Memory, screen: &Screen) -> Result<()> {
    let megabytes =
        || memory.stats().map(|stats| (stats.database_bytes + stats.index_bytes) as f64 / 1e6);
    let before = megabytes()?;
    memory.compact()?;
    screen.clear();
    Ok(print(&format!("compacted from {before:.1} MB to {:.1} MB", megabytes()?))?)
}
