//! The subcommands that look after a collection or a store as a whole.

use std::path::Path;

use crate::{Copied, Embedder, ExportOptions, Memory};
use anyhow::{Context, Result, ensure};
use memlane_formats::printable;

use crate::command::flags;
use crate::command::screen::{Screen, counted, misuse, print, say};

pub fn export(memory: &Memory, flags: &flags::Export) -> Result<()> {
    let options = ExportOptions::new().filter(flags.filter.build(memory));
    let options = options.all_collections(flags.all_collections).salvage(flags.salvage);
    let exported = memory.export_with(std::io::BufWriter::new(std::io::stdout()), &options)?;
    if flags.salvage {
        let at_least = if exported.may_have_lost_more { "at least " } else { "" };
        let (saved, lost) = (counted(exported.records, "record"), exported.lost);
        let tally = format!("salvaged {saved}; {at_least}{lost} could not be read");
        ensure!(lost == 0 && !exported.may_have_lost_more, tally);
        say(&tally);
    }
    Ok(())
}

pub fn backup(memory: &Memory, folder: &Path) -> Result<()> {
    memory.backup(folder)?;
    Ok(print(&printable(&format!("backed up to {}", folder.display())))?)
}

pub fn copy(from: &Memory, to: &Path, only_collection: bool, screen: &Screen) -> Result<()> {
    ensure!(
        !only_collection || from.exists()?,
        "there is no collection {:?}",
        from.collection_name()
    );
    let to = Memory::builder().progress(screen.reporter()).open(to)?;
    let copied = if only_collection { from.copy_collection_to(&to) } else { from.copy_to(&to) };
    let Copied { collections, added, replaced, unchanged } =
        copied.context("the copy has stopped; run again, it keeps what it has stored")?;
    screen.clear();
    Ok(print(&printable(&format!(
        "copied {} to {}: {added} added, {replaced} replaced, {unchanged} already there",
        counted(collections, "collection"),
        to.folder().display()
    )))?)
}

pub fn spread(memory: &Memory, shards: &[String]) -> Result<()> {
    memory.spread(shards)?;
    let (name, shards) = (memory.collection_name(), counted(shards.len(), "shard"));
    Ok(print(&printable(&format!("{name} is spread over {shards}")))?)
}

pub fn drop(memory: &Memory, name: &str) -> Result<()> {
    let records = memory.drop_collection(name)?;
    let records = records.with_context(|| format!("there is no collection {name:?}"))?;
    Ok(print(&printable(&format!("dropped {name} with {}", counted(records, "record"))))?)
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
    Ok(print(&format!("the collection and its {records} now use {embedder}"))?)
}

pub fn compact(memory: &Memory, screen: &Screen) -> Result<()> {
    let megabytes =
        || memory.stats().map(|stats| (stats.database_bytes + stats.index_bytes) as f64 / 1e6);
    let before = megabytes()?;
    memory.compact()?;
    screen.clear();
    Ok(print(&format!("compacted from {before:.1} MB to {:.1} MB", megabytes()?))?)
}
