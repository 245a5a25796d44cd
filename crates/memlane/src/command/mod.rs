//! The `memlane` command. It is part of the library so that the Python package can bring it too.

mod build_json;
mod flags;
mod import;
mod import_report;
mod labels;
mod listing;
mod maintenance;
mod mcp;
mod ranking_flags;
mod screen;
mod searching;
mod values;
mod writing;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;

use crate::{Error, Memory, MemoryBuilder};
use anyhow::{Context, Result};
use flags::{Cli, Command};
use screen::{Screen, in_one_line, say};

/// Runs the command, whose own name is the first of `arguments`, and returns its exit status. After
/// `--help` or a usage error it ends the process itself.
pub fn run_command(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Err(error) = run(Cli::read(arguments.into_iter().collect())) else { return 0 };
    let output = match error.downcast_ref() {
        Some(Error::Output(cause)) => Some(cause),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    // As when `head` has seen enough.
    if output.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
        return 0;
    }
    say(&format!("error: {}", in_one_line(&error)));
    1
}

fn run(cli: Cli) -> Result<()> {
    let (store, embedder) = (cli.store(), cli.embedder());
    let writes = matches!(
        cli.command,
        Command::Add(_)
            | Command::Import(_)
            | Command::Spread { .. }
            | Command::Mcp { read_only: false, .. }
    );
    // A mistyped folder should not look like an empty memory.
    let mut builder =
        Memory::builder().collection(cli.collection()).create(writes || store.is_none());
    let folder = store.or_else(Memory::default_folder);
    let folder = folder.context("found no data folder for this user; give --store")?;
    let is_dry_run = matches!(&cli.command, Command::Import(flags) if flags.dry_run);
    builder.upgrades = !is_dry_run;
    let screen = Screen::new();
    screen.show_warnings();
    builder = builder.progress(screen.reporter());
    if let Some(zone) = cli.time_zone() {
        builder = builder.time_zone(zone);
    }
    if let Some(embedder) = embedder.clone().filter(|_| !matches!(cli.command, Command::Reembed)) {
        builder = builder.embedder(embedder);
    }

    let open =
        |builder: MemoryBuilder, folder: &Path| match is_about_other_collections(&cli.command) {
            true => builder.open_unchecked(folder),
            false => builder.open(folder),
        };
    let stand_in;
    let mut memory = match open(
        if is_dry_run { builder.clone().create(false) } else { builder.clone() },
        &folder,
    ) {
        // A dry run makes no store, so it compares the files with an empty one that does not last.
        Err(Error::NoStore(_)) if is_dry_run => {
            stand_in = tempfile::tempdir()?;
            open(builder, stand_in.path())?
        }
        opened => opened?,
    };
    if reads_collection(&cli.command) && !memory.exists()? {
        say(&format!(
            "note: there is no collection {:?}; the first add or import makes it",
            memory.collection_name()
        ));
    }
    let names_collection = cli.names_collection();
    match cli.command {
        Command::Add(flags) => writing::add(&memory, flags),
        Command::Update(flags) => writing::update(&memory, flags),
        Command::Forget(flags) => writing::forget(&memory, &flags),
        Command::Import(flags) => import::run(&memory, &flags, &screen),
        Command::Search(flags) => searching::search(&memory, flags, &screen),
        Command::Context(flags) => searching::context(&memory, flags, &screen),
        Command::Get { ids, json } => listing::get(&memory, &ids, json),
        Command::History { id, json } => listing::history(&memory, &id, json),
        Command::List(flags) => listing::list(&memory, &flags),
        Command::Count(filter) => listing::count(&memory, &filter.build(&memory)),
        Command::Sessions { filter, json } => {
            listing::sessions(&memory, &filter.build(&memory), json)
        }
        Command::Collections { json } => listing::collections(&memory, json),
        Command::Stats { json } => listing::stats(&memory, json),
        Command::Export(flags) => maintenance::export(&memory, &flags),
        Command::Backup { folder } => maintenance::backup(&memory, &folder),
        Command::Copy { to, .. } => maintenance::copy(&memory, &to, names_collection, &screen),
        Command::Spread { shards } => maintenance::spread(&memory, &shards),
        Command::Drop { name } => maintenance::drop(&memory, &name),
        Command::Check => maintenance::check(&memory, &screen),
        Command::Reembed => maintenance::reembed(&mut memory, embedder, &screen),
        Command::Compact => maintenance::compact(&memory, &screen),
        Command::Mcp { read_only, rerank } => {
            let search = rerank.options(&memory);
            screen.clear();
            return mcp::serve(memory, read_only, &search?);
        }
    }
    .inspect_err(|_| screen.clear())
}

/// Whether the model of the collection that is opened has nothing to do with the command.
fn is_about_other_collections(command: &Command) -> bool {
    use Command::*;
    match command {
        Import(flags) => flags.all_collections || flags.collection_from.is_some(),
        Export(flags) => flags.all_collections,
        Copy { .. } | Spread { .. } => true,
        _ => matches!(command, Collections { .. } | Drop { .. } | Check | Backup { .. } | Compact),
    }
}

/// Whether a mistyped collection would pass for an empty one.
fn reads_collection(command: &Command) -> bool {
    use Command::*;
    match command {
        Search(_) | Context(_) | Get { .. } | History { .. } | List(_) | Count(_) => true,
        Sessions { .. } | Stats { .. } | Update(_) | Forget(_) | Reembed => true,
        // A salvage must not depend on the list of collections, which may be what is damaged.
        Export(flags) => !flags.all_collections && !flags.salvage,
        Add(_) | Import(_) | Collections { .. } | Drop { .. } | Check | Backup { .. } => false,
        Copy { .. } | Spread { .. } | Compact | Mcp { .. } => false,
    }
}
