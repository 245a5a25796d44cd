//! The kinds of task that agents carry out. `data/scenarios/README.txt` gives their notation.

use std::sync::LazyLock;

use memlane_core::Role;

use crate::text::data_lines;

const FILES: [(&str, &str); 7] = [
    ("ops-agent", include_str!("../../data/scenarios/ops.txt")),
    ("code-agent", include_str!("../../data/scenarios/code.txt")),
    ("data-agent", include_str!("../../data/scenarios/data.txt")),
    ("support-agent", include_str!("../../data/scenarios/support.txt")),
    ("security-agent", include_str!("../../data/scenarios/security.txt")),
    ("research-agent", include_str!("../../data/scenarios/research.txt")),
    ("office-agent", include_str!("../../data/scenarios/office.txt")),
];

pub(super) static SCENARIOS: LazyLock<Vec<Scenario>> = LazyLock::new(load);

pub(super) struct Scenario {
    pub(super) agent: &'static str,
    /// A template for asking about the task later.
    pub(super) question: &'static str,
    steps: Vec<Step>,
}

/// Templates that are written together or not at all.
pub(super) enum Step {
    Message { role: Role, text: &'static str },
    ToolUse { tool: &'static str, call: &'static str, output: &'static str },
    FollowUp { request: &'static str, reply: &'static str },
}

impl Step {
    fn parse(label: &'static str, text: &'static str) -> Option<Self> {
        if let Ok(role) = label.parse() {
            return Some(Self::Message { role, text });
        }
        let (first, second) = text.split_once(" => ")?;
        Some(match label {
            "then" => Self::FollowUp { request: first, reply: second },
            tool => Self::ToolUse { tool, call: first, output: second },
        })
    }

    fn records(&self) -> usize {
        match self {
            Self::Message { .. } => 1,
            Self::ToolUse { .. } | Self::FollowUp { .. } => 2,
        }
    }
}

impl Scenario {
    /// The steps that matter most to the story and make at most `room` records, in their order.
    pub(super) fn steps_within(&self, mut room: usize) -> impl Iterator<Item = &Step> {
        let first_tool_use = self.steps.iter().position(|s| matches!(s, Step::ToolUse { .. }));
        let mut chosen: Vec<usize> = (0..self.steps.len()).collect();
        chosen.sort_by_key(|&index| match self.steps[index] {
            Step::Message { role: Role::User, .. } => 0,
            Step::Message { role: Role::Assistant, .. } => 1,
            Step::ToolUse { .. } if Some(index) == first_tool_use => 2,
            Step::Message { .. } => 3,
            Step::ToolUse { .. } => 4,
            Step::FollowUp { .. } => 5,
        });
        chosen.retain(|&index| {
            let left = room.checked_sub(self.steps[index].records());
            room = left.unwrap_or(room);
            left.is_some()
        });
        chosen.sort_unstable();
        chosen.into_iter().map(|index| &self.steps[index])
    }
}

fn load() -> Vec<Scenario> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    for (agent, file) in FILES {
        for (label, text) in data_lines(file).filter_map(|line| line.split_once(": ")) {
            if label == "ask" {
                scenarios.push(Scenario { agent, question: text, steps: Vec::new() });
            } else if let Some(scenario) = scenarios.last_mut() {
                scenario.steps.extend(Step::parse(label, text));
            }
        }
    }
    scenarios
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_files_is_understood() {
        let lines = FILES.iter().flat_map(|(_, file)| data_lines(file)).count();
        assert_eq!(SCENARIOS.iter().map(|s| 1 + s.steps.len()).sum::<usize>(), lines);
        for scenario in SCENARIOS.iter() {
            let shortest: Vec<_> = scenario.steps_within(1).collect();
            assert!(matches!(shortest[..], [Step::Message { role: Role::User, .. }]));
        }
    }
}
