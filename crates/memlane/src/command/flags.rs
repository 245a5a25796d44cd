//! The command line.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::{ContextOptions, DEFAULT_COLLECTION, Embedder, Hit, Ranking, TimeZone, limits};
use clap::builder::RangedU64ValueParser;
use clap::{Args, Parser, Subcommand};

use crate::address::is_url;
use crate::command::labels::{Current, Filters, Labels};
use crate::command::ranking_flags::{Diversity, Rerank};
use crate::command::screen::misuse;
use crate::command::{import, values};

/// Long-term memory for AI agents
#[derive(Parser)]
#[command(name = "memlane", version)]
pub struct Cli {
    /// The store's folder, or a postgres:// URL [env: MEMLANE_STORE] [default: in your data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Store")]
    store: Option<PathBuf>,
    /// The collection, such as one user's [env: MEMLANE_COLLECTION] [default: default]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Store", value_parser = values::collection)]
    collection: Option<String>,
    /// minilm, hf:OWNER/NAME, dir:PATH, openai:MODEL or none [env: MEMLANE_EMBEDDER] [default: the collection's own, or minilm]
    #[arg(long, global = true, value_name = "E", help_heading = "Store")]
    embedder: Option<Embedder>,
    /// Where days begin: Europe/Berlin, +05:30 or local [env: MEMLANE_TIME_ZONE] [default: UTC]
    #[arg(
        long,
        global = true,
        value_name = "ZONE",
        help_heading = "Store",
        allow_hyphen_values = true
    )]
    time_zone: Option<TimeZone>,
    #[command(subcommand)]
    pub command: Command,
}

// An empty variable counts as unset, which clap does not offer.
impl Cli {
    /// Parses the command line. A usage error repeats what was typed, so it is made without any URL.
    pub fn read(arguments: Vec<OsString>) -> Self {
        let hidden = |argument: &OsString| {
            let text = argument.to_string_lossy();
            let flag = text.find('=').filter(|_| text.starts_with("--")).map_or(0, |at| at + 1);
            match is_url(text[flag..].as_ref()) {
                true => format!("{}postgres://...", &text[..flag]).into(),
                false => argument.clone(),
            }
        };
        Self::try_parse_from(&arguments).unwrap_or_else(|misuse| {
            Self::try_parse_from(arguments.iter().map(hidden)).err().unwrap_or(misuse).exit()
        })
    }

    /// Whether the flag names a collection. The variable alone does not narrow a copy.
    pub fn names_collection(&self) -> bool {
        self.collection.is_some()
    }

    pub fn store(&self) -> Option<PathBuf> {
        if let Command::Copy { from, .. } = &self.command {
            if self.store.is_some() {
                misuse("copy takes no --store, as it names both stores");
            }
            return Some(from.clone());
        }
        self.store
            .clone()
            .or(env::var_os("MEMLANE_STORE").filter(|path| !path.is_empty()).map(Into::into))
    }

    /// Here an empty variable is refused: it may be a user's name that failed to expand.
    pub fn collection(&self) -> String {
        let parse = |name: std::ffi::OsString| {
            let name =
                name.to_str().ok_or("it is not valid UTF-8".into()).and_then(values::collection);
            name.unwrap_or_else(|cause| misuse(&format!("MEMLANE_COLLECTION: {cause}")))
        };
        let named =
            self.collection.clone().or_else(|| env::var_os("MEMLANE_COLLECTION").map(parse));
        named.unwrap_or(DEFAULT_COLLECTION.into())
    }

    pub fn time_zone(&self) -> Option<TimeZone> {
        let parse = |name: String| {
            name.parse().unwrap_or_else(|e| misuse(&format!("MEMLANE_TIME_ZONE: {e}")))
        };
        let of_variable = || env::var("MEMLANE_TIME_ZONE").ok().filter(|name| !name.is_empty());
        self.time_zone.clone().or_else(|| of_variable().map(parse))
    }

    pub fn embedder(&self) -> Option<Embedder> {
        let parse = |name: String| {
            name.parse().unwrap_or_else(|e| misuse(&format!("MEMLANE_EMBEDDER: {e}")))
        };
        self.embedder
            .clone()
            .or_else(|| env::var("MEMLANE_EMBEDDER").ok().filter(|n| !n.is_empty()).map(parse))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Store a text, and print its id
    Add(Add),
    /// Find the records that matter most for a text
    Search(Search),
    /// Print a block for a prompt: a session's last turns, and relevant older memories
    Context(Context),
    /// Change a record's text or labels, and keep the rest
    Update(Update),
    /// Store files or folders: agents' logs, chat exports, other stores' dumps, notes, CSV or records
    Import(import::Flags),
    /// Print the collection as record lines, with their vectors and history
    Export(Export),
    /// Print records by their ids
    Get {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// A JSON object for each
        #[arg(long)]
        json: bool,
    },
    /// Print a record with those that it superseded or that superseded it, oldest first
    History {
        id: String,
        /// A JSON object for each
        #[arg(long)]
        json: bool,
    },
    /// Print the current records that pass the filters, oldest first
    List(List),
    /// Print the number of current records that pass the filters
    Count(Current),
    /// Print the sessions, with their counts and times
    Sessions {
        /// A JSON object for each
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        filter: Current,
    },
    /// Forget records, by their ids, by filters, or by those ids that pass the filters
    Forget(Forget),
    /// Print the store's collections
    Collections {
        /// A JSON object for each
        #[arg(long)]
        json: bool,
    },
    /// Remove a collection, with all its records
    Drop {
        #[arg(value_parser = values::collection)]
        name: String,
    },
    /// Print the collection's size and settings
    Stats {
        /// As a JSON object
        #[arg(long)]
        json: bool,
    },
    /// Read the whole store, and mend a damaged index
    Check,
    /// Copy the whole store into a new folder, while it stays in use
    Backup {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Copy a store, or only --collection, into another; each is a folder or a postgres:// URL
    Copy { from: PathBuf, to: PathBuf },
    /// Spread a collection on PostgreSQL over other servers, as hash partitions
    Spread {
        /// A postgres:// URL for each shard
        #[arg(value_name = "URL", required = true)]
        shards: Vec<String>,
    },
    /// Give every record of the collection new vectors, from --embedder
    Reembed,
    /// Rewrite the whole store, so that nothing forgotten or expired stays in its files
    Compact,
    /// Serve the collection to an MCP client, on stdin and stdout
    Mcp {
        /// Offer only the tools that read
        #[arg(long)]
        read_only: bool,
        #[command(flatten)]
        rerank: Rerank,
    },
}

#[derive(Args)]
pub struct Add {
    /// What to remember; without it, or with -, stdin
    pub text: Option<String>,
    /// Replaces any record with this id [default: a new one]
    #[arg(long, value_parser = values::label)]
    pub id: Option<String>,
    /// When it happened: a date, a span before now like 2h, or a phrase like yesterday [default: now]
    #[arg(long, value_parser = values::time)]
    pub time: Option<values::Time>,
    /// From 0 to 1
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = values::importance)]
    pub importance: f32,
    /// The record that this one outdates, which then stays only in its history
    #[arg(long, value_name = "ID", value_parser = values::label)]
    pub supersedes: Option<String>,
    /// When it is forgotten: a span from now like 7d, or a date
    #[arg(long, value_name = "TIME", value_parser = values::expiry)]
    pub expires: Option<values::Time>,
    /// If a current record has this text and these labels, print its id and store nothing
    #[arg(long)]
    pub unique: bool,
    #[command(flatten)]
    pub labels: Labels,
}

#[derive(Args)]
pub struct Update {
    pub id: String,
    /// The new text; - is stdin
    pub text: Option<String>,
    /// When it happened: a date, a span before now like 2h, or a phrase like yesterday
    #[arg(long, value_parser = values::time)]
    pub time: Option<values::Time>,
    /// From 0 to 1
    #[arg(long, value_name = "X", value_parser = values::importance)]
    pub importance: Option<f32>,
    /// When it is forgotten: a span from now like 7d, or a date
    #[arg(long, value_name = "TIME", value_parser = values::expiry)]
    pub expires: Option<values::Time>,
    /// Remove a metadata key, or @role, @tool, @session_id, @agent_id, @time or @expires; may be repeated
    #[arg(long, value_name = "KEY")]
    pub unset: Vec<String>,
    #[command(flatten)]
    pub labels: Labels,
}

fn count_from(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=limits::MAX_TOP_K as u64)
}

#[derive(Args)]
pub struct Search {
    /// Plain words; a query has no syntax
    #[arg(required_unless_present = "rerank")]
    pub text: Option<String>,
    /// How many hits
    #[arg(short, long = "top-k", value_name = "N", default_value_t = 10, value_parser = count_from(1))]
    pub k: usize,
    /// balanced or classic
    #[arg(long, value_name = "NAME", default_value = "balanced", value_parser = values::ranking)]
    pub ranking: Ranking,
    /// Leave out hits of less relevance, from 0 to 1; an answer seldom has under 0.25
    #[arg(long, value_name = "X", default_value_t = 0.0, value_parser = values::share)]
    pub min_relevance: f64,
    /// List every record of a text, and not one with their number; `--ranking classic` always does
    #[arg(long)]
    pub all_copies: bool,
    #[command(flatten)]
    pub diversity: Diversity,
    #[command(flatten)]
    pub rerank: Rerank,
    /// Show the parts of each score
    #[arg(long)]
    pub explain: bool,
    /// A JSON object for each hit: the record's fields, `score`, `relevance`, `bm25`, `cosine` and `copies`
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filter: Current,
}

#[derive(Args)]
#[command(mut_arg("session", |arg| arg.help("The session whose last turns are included").help_heading(None)))]
pub struct Context {
    /// What the memories should be about
    #[arg(required_unless_present = "rerank")]
    pub text: Option<String>,
    /// How many of the session's last turns
    #[arg(long, value_name = "N", default_value_t = ContextOptions::DEFAULT_RECENT, value_parser = count_from(0))]
    pub recent: usize,
    /// The most older memories
    #[arg(short, long = "top-k", value_name = "N", default_value_t = ContextOptions::DEFAULT_MEMORIES, value_parser = count_from(0))]
    pub k: usize,
    /// The most tokens, at one for every 3 bytes
    #[arg(long, value_name = "TOKENS", default_value_t = ContextOptions::DEFAULT_BUDGET)]
    pub budget: usize,
    /// Leave out memories of less relevance, from 0 to 1
    #[arg(long, value_name = "X", default_value_t = Hit::RELEVANT, value_parser = values::share)]
    pub min_relevance: f64,
    #[command(flatten)]
    pub diversity: Diversity,
    #[command(flatten)]
    pub rerank: Rerank,
    /// As a JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filter: Current,
}

#[derive(Args)]
pub struct List {
    /// Only the last N; with --after, the next N
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<usize>,
    /// Only the first N, as a first page
    #[arg(long, value_name = "N", conflicts_with = "limit")]
    pub first: Option<usize>,
    /// Only the records behind this one, as a next page
    #[arg(long, value_name = "ID")]
    pub after: Option<String>,
    /// A JSON object for each
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filter: Current,
}

#[derive(Args)]
pub struct Export {
    /// The whole store; each line then names its collection
    #[arg(long)]
    pub all_collections: bool,
    /// Go on past damage: print every record that can be read, and count the rest
    #[arg(long)]
    pub salvage: bool,
    #[command(flatten)]
    pub filter: Filters,
}

#[derive(Args)]
pub struct Forget {
    #[arg(value_name = "ID")]
    pub ids: Vec<String>,
    /// Every record
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub filter: Filters,
}
