//! The command line.

use std::env;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand};
use memlane::{ContextOptions, Embedder, Filter, Ranking, Role, Scalar, limits};

use crate::values;

/// Long-term memory for AI agents
#[derive(Parser)]
#[command(name = "memlane", version)]
pub struct Cli {
    /// The store's folder [env: MEMLANE_STORE] [default: in your data folder]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Store")]
    store: Option<PathBuf>,
    /// minilm, dir:PATH, openai:MODEL or none [env: MEMLANE_EMBEDDER] [default: the store's own, or minilm]
    #[arg(long, global = true, value_name = "E", help_heading = "Store")]
    embedder: Option<Embedder>,
    #[command(subcommand)]
    pub command: Command,
}

/// Ends the program with status 2.
pub fn misuse(message: &str) -> ! {
    Cli::command().error(ErrorKind::InvalidValue, memlane_formats::printable(message)).exit()
}

// An empty variable counts as unset, which clap does not offer.
impl Cli {
    pub fn store(&self) -> Option<PathBuf> {
        self.store
            .clone()
            .or(env::var_os("MEMLANE_STORE").filter(|path| !path.is_empty()).map(Into::into))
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
    /// Store files: record lines, OpenAI, Anthropic, LangChain or ChatGPT logs, CSV or TSV
    Import(Import),
    /// Print the whole store as record lines, with their vectors
    Export {
        /// Go on past damage: print every record that can be read, and count the rest
        #[arg(long)]
        salvage: bool,
    },
    /// Copy the store into a new folder, while it stays in use
    Backup {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print records by their ids
    Get {
        #[arg(value_name = "ID", required = true)]
        ids: Vec<String>,
        /// A JSON object for each
        #[arg(long)]
        json: bool,
    },
    /// Print the records that pass the filters, oldest first
    List {
        /// Only the last N
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
        /// A JSON object for each
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        filter: Filters,
    },
    /// Forget records, by their ids or by filters
    Forget(Forget),
    /// Print the store's size and settings
    Stats {
        /// As a JSON object
        #[arg(long)]
        json: bool,
    },
    /// Read the whole store, and mend a damaged index
    Check,
    /// Give every record new vectors, from --embedder
    Reembed,
    /// Rewrite the store, so that nothing forgotten stays in its files
    Compact,
    /// Serve the store to an MCP client, on stdin and stdout
    Mcp,
}

/// What a record has, and a filter requires.
#[derive(Args)]
pub struct Labels {
    /// user, assistant, tool_call, tool_output, system, planning or observation
    #[arg(long, value_parser = values::role)]
    pub role: Option<Role>,
    /// The name of a tool
    #[arg(long, value_name = "NAME", value_parser = values::label)]
    pub tool: Option<String>,
    /// A conversation or run
    #[arg(long, value_name = "ID", value_parser = values::label)]
    pub session: Option<String>,
    /// An agent
    #[arg(long, value_name = "ID", value_parser = values::label)]
    pub agent: Option<String>,
    /// Any other value; may be repeated. 7 is a number, and '"7"' is text
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::metadata)]
    meta: Vec<(String, Scalar)>,
}

impl Labels {
    pub fn metadata(&self) -> memlane::Metadata {
        let metadata = memlane::Metadata::from_iter(self.meta.iter().cloned());
        if let Some((key, _)) = self.meta.iter().find(|(key, value)| metadata[key] != *value) {
            misuse(&format!("--meta gives {key:?} two values"));
        }
        metadata
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    #[command(flatten)]
    labels: Labels,
    /// From this time on: a date like 2026-03-01, or a span before now like 7d
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    since: Option<i64>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    until: Option<i64>,
}

impl Filters {
    pub fn build(&self) -> Filter {
        if self.since.zip(self.until).is_some_and(|(since, until)| until < since) {
            misuse("--until is before --since");
        }
        let (mut filter, labels) = (Filter::new(), &self.labels);
        (filter.role, filter.tool, filter.metadata) =
            (labels.role, labels.tool.clone(), labels.metadata());
        (filter.session_id, filter.agent_id) = (labels.session.clone(), labels.agent.clone());
        (filter.since_ms, filter.until_ms) = (self.since, self.until);
        filter
    }
}

#[derive(Args)]
pub struct Add {
    /// What to remember; without it, or with -, stdin
    pub text: Option<String>,
    /// Replaces any record with this id [default: a new one]
    #[arg(long, value_parser = values::label)]
    pub id: Option<String>,
    /// When it happened: a date, or a span before now like 2h [default: now]
    #[arg(long, value_parser = values::time)]
    pub time: Option<i64>,
    /// From 0 to 1
    #[arg(long, value_name = "X", default_value_t = 0.5, value_parser = values::importance)]
    pub importance: f32,
    #[command(flatten)]
    pub labels: Labels,
}

fn count_from(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..=limits::MAX_TOP_K as u64)
}

#[derive(Args)]
pub struct Search {
    /// Plain words; a query has no syntax
    pub text: String,
    /// How many hits
    #[arg(short, long = "top-k", value_name = "N", default_value_t = 10, value_parser = count_from(1))]
    pub k: usize,
    /// balanced or classic
    #[arg(long, value_name = "NAME", default_value = "balanced", value_parser = values::ranking)]
    pub ranking: Ranking,
    /// Show the parts of each score
    #[arg(long)]
    pub explain: bool,
    /// A JSON object for each hit: the record's fields and `score`
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filter: Filters,
}

#[derive(Args)]
#[command(mut_arg("session", |arg| arg.help("The session whose last turns are included").help_heading(None)))]
pub struct Context {
    /// What the memories should be about
    pub text: String,
    /// How many of the session's last turns
    #[arg(long, value_name = "N", default_value_t = ContextOptions::DEFAULT_RECENT, value_parser = count_from(0))]
    pub recent: usize,
    /// The most older memories
    #[arg(short, long = "top-k", value_name = "N", default_value_t = ContextOptions::DEFAULT_MEMORIES, value_parser = count_from(0))]
    pub k: usize,
    /// The most tokens, at one for every 3 bytes
    #[arg(long, value_name = "TOKENS", default_value_t = ContextOptions::DEFAULT_BUDGET)]
    pub budget: usize,
    /// As a JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub filter: Filters,
}

#[derive(Args)]
pub struct Import {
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
