//! Facts with known answers, and the sessions in which they are stated.

use std::collections::HashMap;

use memlane_core::Query;

use super::AgentCorpusBuilder;
use super::session::statement_id;
use crate::grammar::{Scene, row_count, sentence_case};
use crate::random::Rng;

const SESSIONS_PER_FACT: usize = 6;
const MAX_FACTS: usize = 2_000;
/// A fact is one attribute of one service, which is named by its domain and its component.
/// No two facts agree in all three, so a question that names them has one answer.
const IDENTITY: [&str; 3] = ["domain", "component", "attribute"];

/// Something a user told an agent, with two ways to ask for it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PlantedFact {
    /// Asks in the answer's own words.
    pub question: Query,
    /// Asks in synonyms: it shares only function words with the answer.
    pub paraphrase: Query,
    /// The record that gives the current value.
    pub answer_id: String,
    /// Earlier records that give other values, oldest first. Empty if the fact never changed.
    pub outdated_ids: Vec<String>,
}

/// One telling of a fact.
#[derive(Debug, Clone)]
pub(super) struct Statement {
    pub(super) text: String,
    pub(super) importance: f32,
    /// What the rest of that session is about.
    pub(super) service: String,
}

#[derive(Debug, Clone)]
struct Fact {
    question: String,
    paraphrase: String,
    /// The sessions that state the fact, oldest first.
    sessions: Vec<usize>,
}

/// Which session states what. It is decided first, so that sessions can be written in parallel.
#[derive(Debug, Clone, Default)]
pub(super) struct FactPlan {
    facts: Vec<Fact>,
    statements: HashMap<usize, Statement>,
}

impl FactPlan {
    pub(super) fn new(seed: u64, sessions: usize) -> Self {
        let mut rng = Rng::stream(seed, "facts", 0);
        let mut identities: Vec<usize> = (0..IDENTITY.map(row_count).iter().product()).collect();
        rng.shuffle(&mut identities);
        identities.truncate(sessions.div_ceil(SESSIONS_PER_FACT).min(MAX_FACTS));
        let mut plan = Self::default();
        for (number, identity) in identities.into_iter().enumerate() {
            // A quarter of the facts change, and some of those change twice.
            let versions = 1 + usize::from(number % 4 == 1) + usize::from(number % 16 == 5);
            let stated_in = plan.free_sessions(versions, sessions, &mut rng);
            plan.add(&scene_of(identity, &mut rng), stated_in, &mut rng);
        }
        plan
    }

    pub(super) fn statement_in(&self, session: usize) -> Option<&Statement> {
        self.statements.get(&session)
    }

    pub(super) fn planted_facts(&self, settings: &AgentCorpusBuilder) -> Vec<PlantedFact> {
        let planted = |fact: &Fact| {
            let (&newest, earlier) = fact.sessions.split_last()?;
            Some(PlantedFact {
                question: settings.query(fact.question.clone()),
                paraphrase: settings.query(fact.paraphrase.clone()),
                answer_id: statement_id(settings, newest),
                outdated_ids: earlier.iter().map(|&s| statement_id(settings, s)).collect(),
            })
        };
        self.facts.iter().filter_map(planted).collect()
    }

    /// `count` sessions that state nothing yet. Most do not, so they are soon found.
    fn free_sessions(&self, count: usize, sessions: usize, rng: &mut Rng) -> Vec<usize> {
        let mut free = Vec::new();
        while free.len() < count {
            let session = rng.below(sessions);
            if !self.statements.contains_key(&session) && !free.contains(&session) {
                free.push(session);
            }
        }
        free.sort_unstable();
        free
    }

    fn add(&mut self, scene: &Scene, sessions: Vec<usize>, rng: &mut Rng) {
        let (low, high) = match scene.value("attribute.stakes").as_str() {
            "high" => (70, 100),
            _ => (25, 75),
        };
        let mut values = Vec::new();
        for &session in &sessions {
            let template = if values.is_empty() { "{*statement}" } else { "{*correction}" };
            let mut value = scene.fill("{*attribute.value}", rng);
            while values.contains(&value) {
                value = scene.fill("{*attribute.value}", rng);
            }
            let mut telling = scene.clone();
            telling.fix_value("value", value.clone());
            values.push(value);
            let text = sentence_case(&telling.fill(template, rng));
            let service = scene.fill("{domain.word}-{component.word}", rng);
            let importance = rng.importance(low, high);
            self.statements.insert(session, Statement { text, importance, service });
        }
        let question = scene.fill("{*question}", rng);
        let paraphrase = scene.fill("{*paraphrase}", rng);
        self.facts.push(Fact { question, paraphrase, sessions });
    }
}

fn scene_of(mut identity: usize, rng: &mut Rng) -> Scene {
    let mut scene = Scene::new(rng.bits());
    for table in IDENTITY {
        scene.fix_row(table, identity % row_count(table));
        identity /= row_count(table);
    }
    scene
}
