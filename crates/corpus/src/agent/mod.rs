//! A log of agent sessions, with benchmark queries and planted facts.

mod facts;
mod scenarios;
mod session;

use std::collections::HashSet;

use memlane_core::{Query, Record};
use rayon::prelude::*;

use self::facts::FactPlan;
pub use self::facts::PlantedFact;
use self::session::Session;
use crate::coined;
use crate::random::Rng;
use crate::vectorizer::TextVectorizer;

/// The end of the history: 2026-03-01 00:00 UTC.
const NOW_MS: i64 = 1_772_323_200_000;
/// The length of the history, which starts on 2025-09-01.
const HISTORY_MS: i64 = jiff::SignedDuration::from_hours(181 * 24).as_millis() as i64;
const MAX_REDRAWS: usize = 8;
/// A record's struct, text, labels, metadata and allocator overhead.
const BYTES_BESIDE_VECTOR: usize = 1_400;

/// The settings of an [`AgentCorpus`].
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct AgentCorpusBuilder {
    sessions: usize,
    turns: usize,
    vectorizer: TextVectorizer,
    seed: u64,
}

impl AgentCorpusBuilder {
    /// The number of sessions; 5,000 unless set.
    pub fn sessions(self, sessions: usize) -> Self {
        Self { sessions, ..self }
    }

    /// The mean number of records in a session; 8 unless set, and at least 1.
    pub fn turns(self, turns: usize) -> Self {
        Self { turns: turns.max(1), ..self }
    }

    /// The vectors' dimensions, as for [`TextVectorizer::new`]; 128 unless set.
    pub fn dim(self, dim: usize) -> Self {
        Self { vectorizer: TextVectorizer::new(dim), ..self }
    }

    /// The seed; 42 unless set.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// About how much memory the corpus takes, for refusing a size before generating it.
    pub fn estimated_bytes(&self) -> usize {
        let record_bytes = BYTES_BESIDE_VECTOR + self.vectorizer.dim() * size_of::<f32>();
        self.sessions.saturating_mul(self.turns).saturating_mul(record_bytes)
    }

    /// Generates the corpus on the current rayon pool. It must fit in memory:
    /// see [`estimated_bytes`](Self::estimated_bytes).
    pub fn build(self) -> AgentCorpus {
        let plan = FactPlan::new(self.seed, self.sessions);
        let sessions = (0..self.sessions).into_par_iter();
        let records = sessions.flat_map_iter(|i| Session::new(&self, &plan, i).records()).collect();
        let facts = plan.planted_facts(&self);
        AgentCorpus { settings: self, plan, records, facts }
    }

    /// When a session's share of the history starts. Staying in it keeps the log in time order.
    fn share_start_ms(&self, session: usize) -> i64 {
        let elapsed = HISTORY_MS as i128 * session as i128 / self.sessions.max(1) as i128;
        NOW_MS - HISTORY_MS + elapsed as i64
    }

    fn query(&self, text: String) -> Query {
        let embedding = self.vectorizer.embed(&text);
        Query::new(text).with_embedding(embedding).with_now_ms(NOW_MS)
    }
}

/// Half a year of sessions in which users ask, and agents plan, call tools and answer.
#[derive(Debug, Clone)]
pub struct AgentCorpus {
    settings: AgentCorpusBuilder,
    plan: FactPlan,
    records: Vec<Record>,
    facts: Vec<PlantedFact>,
}

impl AgentCorpus {
    /// The default settings, which give about 40,000 records.
    pub fn builder() -> AgentCorpusBuilder {
        let vectorizer = TextVectorizer::new(128);
        AgentCorpusBuilder { sessions: 5_000, turns: 8, vectorizer, seed: 42 }
    }

    /// The records in time order. Those of one session are adjacent.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// Gives up the records without copying them.
    pub fn into_records(self) -> Vec<Record> {
        self.records
    }

    /// The fixed moment at which the history ends: 2026-03-01 00:00 UTC.
    pub fn now_ms(&self) -> i64 {
        NOW_MS
    }

    /// The facts stated in the records: one for every six sessions, and at most 2,000.
    pub fn facts(&self) -> &[PlantedFact] {
        &self.facts
    }

    /// `count` different unfiltered questions about what happened in the sessions.
    /// No question is the text of a record.
    pub fn queries(&self, count: usize) -> Vec<Query> {
        let contents: HashSet<&str> = self.records.iter().map(|r| r.content.as_str()).collect();
        let mut rng = Rng::stream(self.settings.seed, "agent queries", 0);
        let mut seen = HashSet::new();
        let next_text = |_| {
            let mut text = self.question(&mut rng);
            let mut redraws = 0..MAX_REDRAWS;
            while contents.contains(text.as_str()) || !seen.insert(text.clone()) {
                // A small corpus runs out of questions, and then a name makes one new.
                text = match redraws.next() {
                    Some(_) => self.question(&mut rng),
                    None => format!("{text} {}", coined::name(&mut rng)),
                };
            }
            text
        };
        let texts: Vec<String> = (0..count).map(next_text).collect();
        texts.into_par_iter().map(|text| self.settings.query(text)).collect()
    }

    fn question(&self, rng: &mut Rng) -> String {
        let session = rng.below(self.settings.sessions);
        Session::new(&self.settings, &self.plan, session).question(rng)
    }
}
