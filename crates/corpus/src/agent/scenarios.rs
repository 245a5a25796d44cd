//! The kinds of task that agents carry out. `data/scenarios.txt` describes their notation.

use std::sync::LazyLock;

use memlane_core::Role;

use crate::data_lines;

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
}

impl Step {
    fn records(&self) -> usize {
        match self {
            Self::Message { .. } => 1,
            Self::ToolUse { .. } => 2,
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
    let lines = data_lines(include_str!("../../data/scenarios.txt"));
    let mut scenarios: Vec<Scenario> = Vec::new();
    for (label, text) in lines.filter_map(|line| line.split_once(": ")) {
        if label == "agent" {
            scenarios.push(Scenario { agent: text, question: "", steps: Vec::new() });
        } else if let Some(scenario) = scenarios.last_mut() {
            if let Ok(role) = label.parse() {
                scenario.steps.push(Step::Message { role, text });
            } else if let Some((call, output)) = text.split_once(" => ") {
                scenario.steps.push(Step::ToolUse { tool: label, call, output });
            } else {
                scenario.question = text;
            }
        }
    }
    scenarios
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_file_is_understood() {
        let lines = data_lines(include_str!("../../data/scenarios.txt")).count();
        assert_eq!(SCENARIOS.iter().map(|s| 2 + s.steps.len()).sum::<usize>(), lines);
        for scenario in SCENARIOS.iter() {
            assert!(!scenario.question.is_empty());
            let shortest: Vec<_> = scenario.steps_within(1).collect();
            assert!(matches!(shortest[..], [Step::Message { role: Role::User, .. }]));
        }
    }
}
