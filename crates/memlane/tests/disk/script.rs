//! The operations of a history, each with its effect on the model.

use std::sync::Arc;

use rand::prelude::*;
use serde_json::json;

use crate::Random;
use crate::model::{Model, Note};

/// The agent of most notes. Forgetting them is change enough to start upkeep of the index.
const BUSY_AGENT: &str = "busy";

pub enum Action {
    /// A command, and the contents of `input.jsonl`. Running it twice must be as good as once.
    Run {
        arguments: Vec<String>,
        input: String,
    },
    /// While a server has the store open, a command that ends leaves its writes in SQLite's log.
    StartServer,
    StopServer,
}

pub struct Step {
    pub name: &'static str,
    pub action: Action,
    pub before: Model,
    pub after: Model,
    /// If it is interrupted, it may have stored any prefix of these.
    pub batched: Vec<Arc<Note>>,
}

fn run(arguments: &[&str], input: String) -> Action {
    Action::Run { arguments: arguments.iter().map(|&word| word.into()).collect(), input }
}

impl Step {
    fn new(name: &'static str, action: Action, before: &Model) -> Self {
        Self { name, action, before: before.clone(), after: before.clone(), batched: Vec::new() }
    }

    pub fn add(before: &Model, note: Arc<Note>) -> Self {
        let (Note { id, agent, text }, embedder) = (&*note, &before.embedder());
        let arguments = ["--embedder", embedder, "add", text, "--id", id, "--agent", agent];
        let mut step = Self::new("add", run(&arguments, String::new()), before);
        step.after.put(&[note]);
        step
    }

    fn import(before: &Model, notes: Vec<Arc<Note>>) -> Self {
        let line =
            |note: &Note| json!({ "id": note.id, "agent_id": note.agent, "content": note.text });
        let input = notes.iter().map(|note| format!("{}\n", line(note))).collect();
        let action = run(&["--embedder", &before.embedder(), "import", "input.jsonl"], input);
        let mut step = Self::new("import", action, before);
        step.after.put(&notes);
        Self { batched: notes, ..step }
    }

    fn forget(before: &Model, agent: &str) -> Self {
        let mut step =
            Self::new("forget", run(&["forget", "--agent", agent], String::new()), before);
        step.after.forget(agent);
        step
    }

    fn compact(before: &Model) -> Self {
        let mut step = Self::new("compact", run(&["compact"], String::new()), before);
        step.after.compact();
        step
    }

    fn reembed(before: &Model) -> Self {
        let mut after = before.clone();
        after.dimensions += 4;
        let action = run(&["--embedder", &after.embedder(), "reembed"], String::new());
        Self { after, ..Self::new("reembed", action, before) }
    }
}

/// Makes notes. A tenth of them replace an earlier one.
struct Author<'a> {
    rng: &'a mut Random,
    written: usize,
}

impl Author<'_> {
    /// `count` notes with different ids, of which `long` have several chunks and fill pages.
    fn notes(&mut self, count: usize, long: usize) -> Vec<Arc<Note>> {
        let first = self.written;
        self.written += count;
        let note = |serial: usize| {
            let is_new = serial >= 2 * first || !self.rng.random_bool(0.1);
            let id = if is_new { serial } else { serial - first };
            let agent = match self.rng.random_range(0..16) {
                number @ 0..4 => format!("agent{number}"),
                _ => BUSY_AGENT.into(),
            };
            let padding = if serial - first < long { 20_000 } else { self.rng.random_range(0..60) };
            Note::new(format!("n{id}"), agent, serial, padding)
        };
        (first..first + count).map(note).collect()
    }

    fn note(&mut self) -> Arc<Note> {
        let long = self.rng.random_bool(0.3).into();
        self.notes(1, long).remove(0)
    }

    fn agent_in(&mut self, model: &Model) -> String {
        let others = model.notes.values().filter(|note| note.agent != BUSY_AGENT);
        others.choose(self.rng).unwrap().agent.clone()
    }
}

type Operation = fn(&Model, &mut Author) -> Step;

const ADD: Operation = |model, author| Step::add(model, author.note());
const SMALL_IMPORT: Operation = |model, author| Step::import(model, author.notes(60, 0));
/// Two batches, and enough records for a segment of the index.
const LARGE_IMPORT: Operation = |model, author| Step::import(model, author.notes(360, 7));
const FORGET: Operation = |model, author| Step::forget(model, &author.agent_in(model));
const FORGET_MOST: Operation = |model, _| Step::forget(model, BUSY_AGENT);
const COMPACT: Operation = |model, _| Step::compact(model);
const REEMBED: Operation = |model, _| Step::reembed(model);
const START_SERVER: Operation = |model, _| Step::new("mcp", Action::StartServer, model);
const STOP_SERVER: Operation = |model, _| Step::new("mcp", Action::StopServer, model);

/// The life of a store from its making on. With `is_served`, a server has it open for most of that.
pub fn draw(is_served: bool, rng: &mut Random) -> Vec<Step> {
    let mut shuffled = [ADD, ADD, SMALL_IMPORT, FORGET, FORGET_MOST, COMPACT, REEMBED];
    shuffled.shuffle(rng);
    let first = *[ADD, SMALL_IMPORT].choose(rng).unwrap();
    let mut operations =
        [&[first, ADD, LARGE_IMPORT][..], &shuffled, &[FORGET, COMPACT, ADD]].concat();
    if is_served {
        operations.insert(rng.random_range(0..3), START_SERVER);
        operations.push(STOP_SERVER);
    }
    let (mut model, mut author) = (Model::empty(), Author { rng, written: 0 });
    let step = |operation: Operation| {
        let step = operation(&model, &mut author);
        model = step.after.clone();
        step
    };
    operations.into_iter().map(step).collect()
}
