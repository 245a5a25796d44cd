//! The subcommands that only read.

use std::path::Path;

use anyhow::{Result, ensure};
use memlane::{ContextFormat, ContextOptions, Filter, Hit, Memory, Query, Record, SearchOptions};
use memlane_formats::{printable, record_json};
use serde_json::{Value, json};

use crate::flags::{self, misuse};
use crate::screen::{
    counted, heading, hint_at_types, inert_json, matched_lines, print, say, snippet,
};

const KEYWORD_ONLY: &str = "note: searched by keywords only, as no embedder is in use";

fn print_json(value: &Value) -> std::io::Result<()> {
    print(&inert_json(&value.to_string()))
}

/// The record's fields and `score`; and `snippet`, if only a part of its text matched.
fn hit_json(hit: &Hit, query: &str) -> Value {
    let (mut object, part) = (record_json(&hit.record), hit.matched_part(query));
    object["score"] = hit.score.into();
    if part.len() < hit.record.content.trim().len() {
        object["snippet"] = part.into();
    }
    object
}

pub fn search(memory: &Memory, flags: &flags::Search) -> Result<()> {
    if flags.text.trim().is_empty() {
        misuse("the text to search for is blank; `list` shows records without one");
    }
    let query = Query::new(&flags.text).with_filter(flags.filter.build());
    let found =
        memory.search(&query, &SearchOptions::new().top_k(flags.k).ranking(flags.ranking))?;
    for (hit, rank) in found.hits.iter().zip(1..) {
        let places = [("keywords", hit.sparse), ("meaning", hit.dense)];
        let places = places
            .iter()
            .filter_map(|(branch, place)| Some(format!("; #{} by {branch}", (*place)?.rank)));
        let explanation = format!("{}{}", hit.explanation, String::from_iter(places));
        if flags.json {
            let mut object = hit_json(hit, &flags.text);
            if flags.explain {
                object["explanation"] = explanation.into();
            }
            print_json(&object)?;
            continue;
        }
        print(&format!("{rank:2}. {:.4}  {}", hit.score, heading(&hit.record)))?;
        print(&format!("    {}", matched_lines(hit, &flags.text)))?;
        if flags.explain {
            print(&format!("    = {explanation}"))?;
        }
    }
    if found.hits.is_empty() {
        say("no record matches");
        hint_at_types(&query.filter);
    }
    if found.keyword_only {
        say(KEYWORD_ONLY);
    }
    Ok(())
}

pub fn context(memory: &Memory, flags: &flags::Context) -> Result<()> {
    let mut filter = flags.filter.build();
    let mut options =
        ContextOptions::new().recent(flags.recent).memories(flags.k).budget(flags.budget);
    if let Some(session) = filter.session_id.take() {
        options = options.session(session);
    }
    if flags.json {
        // What is printed must fit, with its escapes and its line break.
        let counter = |json: &str| memlane::estimate_tokens(&(inert_json(json) + "\n"));
        options = options.format(ContextFormat::Json).counter(counter);
    }
    let context = memory.context(Query::new(&flags.text).with_filter(filter), &options)?;
    match context.rendered.strip_suffix('\n') {
        _ if flags.json => print(&inert_json(&context.rendered))?,
        Some(text) => print(text)?,
        None => say("note: the context is empty, as nothing matches or nothing fits the budget"),
    }
    if context.keyword_only {
        say(KEYWORD_ONLY);
    }
    Ok(())
}

pub fn get(memory: &Memory, ids: &[String], json: bool) -> Result<()> {
    let mut missing = Vec::new();
    for id in ids {
        match memory.get(id)? {
            None => missing.push(format!("{id:?}")),
            Some(record) if json => print_json(&record_json(&record))?,
            Some(record) => print_whole(&record)?,
        }
    }
    ensure!(missing.is_empty(), "no record has the id {}", missing.join(" or "));
    Ok(())
}

fn print_whole(record: &Record) -> std::io::Result<()> {
    let metadata =
        String::from_iter(record.metadata.iter().map(|(key, value)| format!("  {key}={value}")));
    print(&format!(
        "{}  importance={}{}",
        heading(record),
        record.importance,
        printable(&metadata)
    ))?;
    record.content.lines().try_for_each(|line| print(&format!("    {}", printable(line))))
}

pub fn list(memory: &Memory, filter: &Filter, limit: Option<usize>, json: bool) -> Result<()> {
    let records = memory.list(filter, limit.unwrap_or(usize::MAX))?;
    if records.is_empty() {
        hint_at_types(filter);
    }
    for record in records {
        match json {
            true => print_json(&record_json(&record))?,
            false => print(&format!(
                "{}  {}",
                heading(&record),
                snippet(&record.content, 0..record.content.len(), 80)
            ))?,
        }
    }
    Ok(())
}

pub fn export(memory: &Memory, salvage: bool) -> Result<()> {
    let out = std::io::BufWriter::new(std::io::stdout());
    if !salvage {
        return Ok(memory.export(out)?);
    }
    let salvage = memory.salvage(out)?;
    let at_least = if salvage.may_have_lost_more { "at least " } else { "" };
    let (saved, lost) = (counted(salvage.records, "record"), salvage.lost);
    let tally = format!("salvaged {saved}; {at_least}{lost} could not be read");
    ensure!(lost == 0 && !salvage.may_have_lost_more, tally);
    say(&tally);
    Ok(())
}

pub fn backup(memory: &Memory, folder: &Path) -> Result<()> {
    memory.backup(folder)?;
    Ok(print(&printable(&format!("backed up to {}", folder.display())))?)
}

pub fn stats(memory: &Memory, json: bool) -> Result<()> {
    let stats = memory.stats()?;
    let lines = [
        ("store", json!(memory.folder().to_string_lossy())),
        ("records", json!(stats.records)),
        ("sessions", json!(stats.sessions)),
        ("model", json!(stats.model)),
        ("dimensions", json!(stats.dimensions)),
        ("format", json!(stats.format)),
        ("database_bytes", json!(stats.database_bytes)),
        ("index_bytes", json!(stats.index_bytes)),
    ];
    if json {
        return Ok(print_json(&lines.into_iter().collect())?);
    }
    for (name, value) in lines {
        let text = value.as_str().map_or_else(|| value.to_string().replace("null", "-"), printable);
        print(&format!("{name:16}{text}"))?;
    }
    Ok(())
}
