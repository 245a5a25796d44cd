//! The `memlane` command.

mod flags;
mod import;
mod mcp;
mod reading;
mod screen;
mod values;
mod writing;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use flags::{Cli, Command};
use memlane::{Error, Memory};
use screen::{Screen, in_one_line, say};

fn main() -> ExitCode {
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    let output = match error.downcast_ref() {
        Some(Error::Output(cause)) => Some(cause),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    // As when `head` has seen enough.
    if output.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    say(&format!("error: {}", in_one_line(&error)));
    ExitCode::FAILURE
}

fn run(cli: Cli) -> Result<()> {
    let (store, embedder) = (cli.store(), cli.embedder());
    let writes = matches!(cli.command, Command::Add(_) | Command::Import(_) | Command::Mcp);
    // A mistyped folder should not look like an empty memory.
    let mut builder = Memory::builder().create(writes || store.is_none());
    let folder = store.or_else(Memory::default_folder);
    let folder = folder.context("found no data folder for this user; give --store")?;
    let screen = Screen::new();
    screen.show_warnings();
    builder = builder.progress(screen.reporter());
    if let Some(embedder) = embedder.clone().filter(|_| !matches!(cli.command, Command::Reembed)) {
        builder = builder.embedder(embedder);
    }

    let mut memory = builder.open(folder)?;
    match cli.command {
        Command::Add(flags) => writing::add(&memory, flags),
        Command::Search(flags) => reading::search(&memory, &flags),
        Command::Context(flags) => reading::context(&memory, &flags),
        Command::Import(flags) => import::run(&memory, &flags, &screen),
        Command::Export { salvage } => reading::export(&memory, salvage),
        Command::Backup { folder } => reading::backup(&memory, &folder),
        Command::Get { ids, json } => reading::get(&memory, &ids, json),
        Command::List { filter, limit, json } => {
            reading::list(&memory, &filter.build(), limit, json)
        }
        Command::Forget(flags) => writing::forget(&memory, &flags),
        Command::Stats { json } => reading::stats(&memory, json),
        Command::Check => writing::check(&memory, &screen),
        Command::Reembed => writing::reembed(&mut memory, embedder, &screen),
        Command::Compact => writing::compact(&memory, &screen),
        Command::Mcp => return mcp::serve(memory),
    }
    .inspect_err(|_| screen.clear())
}
