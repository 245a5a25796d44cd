//! The agent's history that the demo searches: generated, or the user's own.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use jiff::SignedDuration;
use memlane_core::{Metric, Query, Record};
use memlane_corpus::{AgentCorpus, AgentCorpusBuilder, PlantedFact, TextVectorizer};

use super::{Flags, hits};
use crate::data::{GENERATED_TEXT_BYTES, Input, VectorSource, stand_in_queries};
use crate::labels::{counted, grouped, listed};
use crate::machine;
use crate::terminal::{WIDTH, clip, paragraph};

const SAMPLE_TURNS: usize = 8;

/// A history that has passed its checks, before the slow work of generating or embedding it.
pub enum PendingHistory {
    Generated { builder: AgentCorpusBuilder, dim: usize, queries: usize },
    Read(Input),
}

pub struct History {
    pub records: Vec<Record>,
    pub source: VectorSource,
    pub description: String,
    pub now_ms: i64,
    /// The planted facts. Like `generated_queries`, they are empty unless the history is generated.
    pub facts: Vec<PlantedFact>,
    generated_queries: Vec<Query>,
}

impl PendingHistory {
    pub fn describe(&self) -> String {
        match self {
            Self::Generated { dim, .. } => format!("synthetic agent sessions, {dim} dimensions"),
            Self::Read(input) => input.describe(),
        }
    }

    pub fn load(self) -> Result<History> {
        let description = self.describe();
        Ok(match self {
            Self::Generated { builder, dim, queries } => {
                let corpus = builder.build();
                History {
                    source: VectorSource::Generator(TextVectorizer::new(dim)),
                    description,
                    now_ms: corpus.now_ms(),
                    facts: corpus.facts().to_vec(),
                    generated_queries: corpus.queries(queries),
                    records: corpus.into_records(),
                }
            }
            Self::Read(Input { mut records, source, now_ms, .. }) => {
                source.fill_records(&mut records)?;
                let (facts, generated_queries) = (Vec::new(), Vec::new());
                History { records, source, description, now_ms, facts, generated_queries }
            }
        })
    }
}

impl History {
    pub fn open(flags: &Flags) -> Result<PendingHistory> {
        let queries = if flags.ask.is_some() { 0 } else { flags.budget().queries };
        machine::ensure_queries_fit(queries, 10, flags.dim)?;
        if let Some(input) = flags.source.read(Metric::Cosine)? {
            return Ok(PendingHistory::Read(input));
        }
        let (sessions, turns, dim) = (flags.sessions(), flags.turns, flags.dim);
        let builder = AgentCorpus::builder().sessions(sessions).turns(turns).dim(dim);
        let records = sessions.saturating_mul(turns);
        let text_bytes = records.saturating_mul(GENERATED_TEXT_BYTES);
        // The reads during writes have a store of their own.
        let indexes = 2.0 * machine::index_bytes(records, records, dim, text_bytes);
        let what = format!("{} sessions of {turns} turns and {dim} dimensions", grouped(sessions));
        machine::ensure_fits(&what, builder.estimated_bytes() as f64 + indexes)?;
        Ok(PendingHistory::Generated { builder: builder.seed(flags.seed), dim, queries })
    }

    /// The query, with a vector if the source of the records' vectors can make one.
    pub fn query(&self, text: &str) -> Result<Query> {
        let mut query = Query::new(text).with_now_ms(self.now_ms);
        self.source.fill_queries([&mut query])?;
        Ok(query)
    }

    /// The queries to time.
    pub fn queries(&self, count: usize, seed: u64) -> Result<Vec<Query>> {
        match self.source {
            VectorSource::Generator(_) => Ok(self.generated_queries.clone()),
            _ => stand_in_queries(&self.records, &self.source, self.now_ms, count, seed),
        }
    }

    /// Says what the history holds, and shows one session.
    pub fn introduce(&self) {
        let distinct = |noun: &str, label: fn(&Record) -> Option<&str>| {
            let count = self.records.iter().filter_map(label).collect::<BTreeSet<_>>().len();
            (count > 0).then(|| counted(count, noun))
        };
        let oldest = self.records.iter().filter_map(|record| record.timestamp_ms).min();
        let span =
            oldest.map(|oldest| SignedDuration::from_millis(self.now_ms.saturating_sub(oldest)));
        let days = span.map(|span| span.div_duration_f64(SignedDuration::from_hours(24)).ceil());
        let parts = [
            distinct("session", |record| record.session_id.as_deref()),
            distinct("agent", |record| record.agent_id.as_deref()),
            distinct("role", |record| record.role.map(|role| role.as_str())),
            distinct("tool", |record| record.tool.as_deref()),
            days.filter(|&days| days > 0.0).map(|days| counted(days as usize, "day")),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        let across = if parts.is_empty() { "" } else { ", across " };
        let records = counted(self.records.len(), "record");
        paragraph(&format!("{records} ({}){across}{}.", self.description, listed(&parts)));

        for record in self.sample_session() {
            let speaker = clip(&hits::speaker(record), 24);
            say!("    {:24} {}", speaker, clip(&record.content, WIDTH - 29));
        }
    }

    /// The start of the session that shows the most roles in it; the earliest of equals.
    fn sample_session(&self) -> Vec<&Record> {
        let mut sessions = HashMap::<Option<&str>, (usize, Vec<&Record>)>::new();
        for (index, record) in self.records.iter().enumerate() {
            let turns =
                &mut sessions.entry(record.session_id.as_deref()).or_insert((index, vec![])).1;
            turns.extend((turns.len() < SAMPLE_TURNS).then_some(record));
        }
        let best = sessions.into_values().max_by_key(|(first, turns)| {
            let roles = turns.iter().filter_map(|record| Some(record.role?.as_str()));
            (roles.collect::<BTreeSet<_>>().len(), usize::MAX - first)
        });
        best.map(|(_, turns)| turns).unwrap_or_default()
    }
}
