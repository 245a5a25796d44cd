//! Writes one session: its tasks, the small talk around them, and any planted fact.

use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};
use memlane_core::{Record, Role};

use super::AgentCorpusBuilder;
use super::facts::{FactPlan, Statement};
use super::scenarios::{SCENARIOS, Scenario, Step};
use crate::grammar::{Scene, sentence_case};
use crate::random::Rng;

/// The records of the shortest full task: a request, a tool call, its output and an answer.
const SHORTEST_FULL_TASK: usize = 4;
const LONGEST_PAUSE_MS: usize = 90_000;

pub(super) struct Session<'a> {
    settings: &'a AgentCorpusBuilder,
    index: usize,
    start_ms: i64,
    first_scenario: &'static Scenario,
    scene: Scene,
    statement: Option<&'a Statement>,
    rng: Rng,
    records: Vec<Record>,
}

impl<'a> Session<'a> {
    pub(super) fn new(settings: &'a AgentCorpusBuilder, plan: &'a FactPlan, index: usize) -> Self {
        let mut rng = Rng::stream(settings.seed, "session", index);
        let statement = plan.statement_in(index);
        let mut scene = Scene::new(rng.bits());
        if let Some(statement) = statement {
            scene.fix_value("service", statement.service.clone());
        }
        for slot in ["user", "project", "service"] {
            scene.fix_value(slot, scene.value(slot));
        }
        let (share_start, share_end) =
            (settings.share_start_ms(index), settings.share_start_ms(index + 1));
        let start_ms = share_start + (rng.unit() * (share_end - share_start) as f64 / 2.0) as i64;
        scene.fix_value("month", month_name(start_ms, -1));
        scene.fix_value("next_month", month_name(start_ms, 1));
        let first_scenario = rng.pick(&SCENARIOS);
        Self {
            settings,
            index,
            start_ms,
            first_scenario,
            scene,
            statement,
            rng,
            records: Vec::new(),
        }
    }

    /// A question that someone might later ask about the session's first task.
    pub(super) fn question(&self, rng: &mut Rng) -> String {
        self.scene.fill(self.first_scenario.question, rng)
    }

    pub(super) fn records(mut self) -> Vec<Record> {
        let length = length(self.settings, self.index);
        match self.statement {
            None => self.write_work(length),
            Some(statement) => {
                self.write_work(statement_turn(length));
                let record = Record::new(statement.text.as_str()).with_role(Role::User);
                self.records.push(record.with_importance(statement.importance));
                if self.records.len() < length {
                    self.small_talk(Role::Assistant, "{*acknowledgement}");
                }
            }
        }
        self.label()
    }

    /// Writes exactly `length` records.
    fn write_work(&mut self, length: usize) {
        if length > 6 && self.rng.chance(0.35) {
            self.scene.fix_value("agent", self.first_scenario.agent.to_owned());
            self.say(Role::System, "{*instructions}");
        }
        let mut scenario = self.first_scenario;
        loop {
            for step in scenario.steps_within(length - self.records.len()) {
                self.write_step(step);
            }
            if length - self.records.len() < SHORTEST_FULL_TASK {
                break;
            }
            scenario = self.next_task(scenario);
            self.scene = self.scene.next();
        }
        let closing: &[_] = match length - self.records.len() {
            0 => &[],
            1 => &[(Role::User, "{*thanks}")],
            2 => &[(Role::User, "{*reminder_request}"), (Role::Assistant, "{*reminder_reply}")],
            _ => &[
                (Role::User, "{*reminder_request}"),
                (Role::Assistant, "{*reminder_reply}"),
                (Role::User, "{*thanks}"),
            ],
        };
        closing.iter().for_each(|&(role, template)| self.small_talk(role, template));
    }

    /// Another kind of task for the same agent.
    fn next_task(&mut self, last: &'static Scenario) -> &'static Scenario {
        let fits = |s: &&Scenario| s.agent == last.agent && !std::ptr::eq(*s, last);
        let others: Vec<_> = SCENARIOS.iter().filter(fits).collect();
        others.get(self.rng.below(others.len())).copied().unwrap_or(last)
    }

    fn write_step(&mut self, step: &Step) {
        match *step {
            Step::Message { role, text } => self.say(role, text),
            Step::FollowUp { request, reply } => {
                self.say(Role::User, request);
                self.say(Role::Assistant, reply);
            }
            Step::ToolUse { tool, call, output } => {
                for (role, template) in [(Role::ToolCall, call), (Role::ToolOutput, output)] {
                    let record = self.draft(role, template).with_tool(tool);
                    self.records.push(record);
                }
            }
        }
    }

    fn say(&mut self, role: Role, template: &str) {
        let record = self.message(role, template);
        self.records.push(record);
    }

    fn small_talk(&mut self, role: Role, template: &str) {
        let record = self.message(role, template);
        self.records.push(record.with_importance(self.rng.importance(0, 40)));
    }

    fn message(&mut self, role: Role, template: &str) -> Record {
        let mut record = self.draft(role, template);
        record.content = sentence_case(&record.content);
        record
    }

    fn draft(&mut self, role: Role, template: &str) -> Record {
        let (low, high) = match role {
            Role::ToolCall => (0, 50),
            Role::ToolOutput | Role::Planning | Role::System => (10, 70),
            // As often as a planted fact, so that importance does not single those out.
            _ if self.rng.chance(0.3) => (70, 100),
            _ => (25, 75),
        };
        let text = self.scene.fill(template, &mut self.rng);
        Record::new(text).with_role(role).with_importance(self.rng.importance(low, high))
    }

    /// Adds ids, times, metadata and vectors.
    fn label(mut self) -> Vec<Record> {
        let room_ms = self.settings.share_start_ms(self.index + 1) - self.start_ms;
        let longest_pause = (room_ms as usize / self.records.len()).min(LONGEST_PAUSE_MS);
        let mut time = self.start_ms;
        let (user, project) = (self.scene.value("user"), self.scene.value("project"));
        let labelled = self.records.into_iter().enumerate().map(|(turn, record)| {
            let timestamp_ms = time;
            time += self.rng.between(longest_pause / 10, longest_pause) as i64;
            let embedding = self.settings.vectorizer.embed(&record.content);
            record
                .with_id(record_id(self.index, turn))
                .with_session(format!("s{}", self.index))
                .with_agent(self.first_scenario.agent)
                .with_timestamp_ms(timestamp_ms)
                .with_metadata("user_id", user.as_str())
                .with_metadata("project", project.as_str())
                .with_embedding(embedding)
        });
        labelled.collect()
    }
}

/// The name of the month that is `months` after the one in which `time_ms` lies.
fn month_name(time_ms: i64, months: i8) -> String {
    let time = Timestamp::from_millisecond(time_ms).expect("the history is within the calendar");
    Offset::UTC.to_datetime(time).saturating_add(months.months()).strftime("%B").to_string()
}

/// The id that a fact stated in this session gets.
pub(super) fn statement_id(settings: &AgentCorpusBuilder, session: usize) -> String {
    record_id(session, statement_turn(length(settings, session)))
}

fn record_id(session: usize, turn: usize) -> String {
    format!("s{session}-{turn}")
}

/// The number of a session's records: from half to one and a half times the mean.
fn length(settings: &AgentCorpusBuilder, session: usize) -> usize {
    let (mean, spread) = (settings.turns, settings.turns / 2);
    let mut rng = Rng::stream(settings.seed, "session length", session);
    rng.between(mean - spread, mean.saturating_add(spread))
}

/// The turn that states a fact. It follows the work, and is acknowledged if the session has room.
fn statement_turn(length: usize) -> usize {
    if length >= SHORTEST_FULL_TASK + 2 { length - 2 } else { length - 1 }
}
