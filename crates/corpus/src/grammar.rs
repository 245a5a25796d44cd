//! Fills in the templates of agent sessions. `data/phrases.txt` describes their notation.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::coined;
use crate::random::{Rng, subkey};
use crate::text::{capitalize, data_lines};

static TABLES: LazyLock<HashMap<&'static str, Table>> = LazyLock::new(load_tables);

/// Rows of templates that belong together, such as an error, its cause and its fix.
/// A plain rule is a table of one cell, in a column without a name.
struct Table {
    columns: Vec<&'static str>,
    rows: Vec<Vec<&'static str>>,
}

fn load_tables() -> HashMap<&'static str, Table> {
    let cells = |line: &'static str| line.split(" ; ").map(str::trim).collect::<Vec<_>>();
    let mut tables: Vec<(&str, Table)> = Vec::new();
    for line in data_lines(include_str!("../data/phrases.txt")) {
        if line.starts_with(' ') {
            if let Some((_, table)) = tables.last_mut() {
                table.rows.push(cells(line));
            }
        } else if let Some((name, template)) = line.split_once(" = ") {
            tables.push((name, Table { columns: vec![""], rows: vec![vec![template]] }));
        } else if let Some((name, columns)) = line.split_once(": ") {
            tables.push((name, Table { columns: cells(columns), rows: Vec::new() }));
        }
    }
    tables.into_iter().collect()
}

/// How many rows a table has.
pub(crate) fn row_count(table: &str) -> usize {
    TABLES.get(table).map_or(0, |table| table.rows.len())
}

/// The entities of one task. A slot's value follows from the key and the slot's name, so every
/// record of the task names the same service, file or error.
#[derive(Clone)]
pub(crate) struct Scene {
    key: u64,
    fixed_values: Vec<(&'static str, String)>,
    fixed_rows: Vec<(&'static str, usize)>,
}

impl Scene {
    pub(crate) fn new(key: u64) -> Self {
        Self { key, fixed_values: Vec::new(), fixed_rows: Vec::new() }
    }

    pub(crate) fn fix_value(&mut self, slot: &'static str, value: String) {
        self.fixed_values.push((slot, value));
    }

    pub(crate) fn fix_row(&mut self, table: &'static str, row: usize) {
        self.fixed_rows.push((table, row));
    }

    /// A scene with new entities, except for those that were fixed.
    pub(crate) fn next(&self) -> Self {
        Self { key: subkey(self.key, "next scene"), ..self.clone() }
    }

    /// The value that `{slot}` has throughout this scene.
    pub(crate) fn value(&self, slot: &str) -> String {
        let mut text = String::new();
        self.write_kept(slot, &mut text);
        text
    }

    pub(crate) fn fill(&self, template: &str, rng: &mut Rng) -> String {
        let mut text = String::new();
        self.write(template, rng, &mut text);
        text
    }

    fn write(&self, template: &str, rng: &mut Rng, text: &mut String) {
        let mut rest = *rng.pick(&split_outside_brackets(template, '|'));
        while let Some(open) = rest.find(['[', '{']) {
            text.push_str(&rest[..open]);
            let (bracket, after) = rest[open..].split_at(1);
            let close = if bracket == "[" { ']' } else { '}' };
            let inside = split_outside_brackets(after, close)[0];
            if bracket == "[" {
                self.write(inside, rng, text);
            } else {
                self.write_slot(inside, rng, text);
            }
            rest = after.get(inside.len() + 1..).unwrap_or_default();
        }
        text.push_str(rest);
    }

    fn write_slot(&self, slot: &str, rng: &mut Rng, text: &mut String) {
        if let Some((low, high)) = number_range(slot) {
            text.push_str(&rng.between(low, high).to_string());
        } else if let Some(slot) = slot.strip_prefix('*') {
            self.write_drawn(slot, rng, text);
        } else {
            self.write_kept(slot, text);
        }
    }

    fn write_kept(&self, slot: &str, text: &mut String) {
        match self.fixed_values.iter().find(|(name, _)| *name == slot) {
            Some((_, value)) => text.push_str(value),
            None => self.write_drawn(slot, &mut Rng::new(subkey(self.key, slot)), text),
        }
    }

    fn write_drawn(&self, slot: &str, rng: &mut Rng, text: &mut String) {
        match (slot, self.cell(slot)) {
            (_, Some(template)) => self.write(template, rng, text),
            ("name", _) => text.push_str(&coined::name(rng)),
            ("Name", _) => {
                let start = text.len();
                text.push_str(&coined::name(rng));
                capitalize(&mut text[start..]);
            }
            ("hash", _) => text.push_str(&format!("{:07x}", rng.bits() >> 36)),
            // A misspelt slot stays in the text, where the tests look for it.
            _ => text.push_str(&format!("{{{slot}}}")),
        }
    }

    fn cell(&self, slot: &str) -> Option<&'static str> {
        let (name, column) = slot.split_once('.').unwrap_or((slot, ""));
        let table = TABLES.get(name)?;
        let row = match self.fixed_rows.iter().find(|(table, _)| *table == name) {
            Some(&(_, row)) => row,
            None => Rng::stream(self.key, name, 0).below(table.rows.len()),
        };
        let column = table.columns.iter().position(|&name| name == column)?;
        table.rows.get(row)?.get(column).copied()
    }
}

/// Gives each sentence a capital, unless it starts with an identifier such as `u7` or `load_order`.
pub(crate) fn sentence_case(text: &str) -> String {
    let mut cased = String::with_capacity(text.len());
    let mut starts_sentence = true;
    for token in text.split_inclusive(' ') {
        let start = cased.len();
        cased.push_str(token);
        let word = token.trim_end_matches([' ', ',', '.', ':', '?']);
        if starts_sentence && word.chars().all(|c| c.is_ascii_lowercase() || c == '\'') {
            capitalize(&mut cased[start..]);
        }
        starts_sentence = token.ends_with(". ") || token.ends_with("? ");
    }
    cased
}

fn number_range(slot: &str) -> Option<(usize, usize)> {
    let (low, high) = slot.split_once('-')?;
    Some((low.parse().ok()?, high.parse().ok()?))
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        let splits = c == separator && depth == 0;
        depth += i32::from(c == '[') - i32::from(c == ']');
        splits
    };
    text.split(is_separator).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_choices_reach_every_branch() {
        let (scene, mut rng) = (Scene::new(1), Rng::new(2));
        let mut texts: Vec<_> =
            (0..200).map(|_| scene.fill("a[b|[c|]d]!|{3-4}", &mut rng)).collect();
        texts.sort();
        texts.dedup();
        assert_eq!(texts, ["3", "4", "ab!", "acd!", "ad!"]);
    }

    #[test]
    fn a_slot_keeps_its_value_unless_starred() {
        let (scene, mut rng) = (Scene::new(1), Rng::new(2));
        assert_eq!(scene.fill("{hash}", &mut rng), scene.fill("{hash}", &mut rng));
        assert_ne!(scene.fill("{*hash}", &mut rng), scene.fill("{*hash}", &mut rng));
        assert_ne!(scene.value("hash"), scene.next().value("hash"));
    }

    #[test]
    fn sentences_get_capitals_and_identifiers_do_not() {
        let text = "thanks. u7 saw it on a.example.com. why? load_order failed. it's fixed.";
        let cased = "Thanks. u7 saw it on a.example.com. Why? load_order failed. It's fixed.";
        assert_eq!(sentence_case(text), cased);
    }

    #[test]
    fn every_row_fills_its_columns() {
        for (name, table) in TABLES.iter() {
            assert!(!table.rows.is_empty(), "{name}");
            for row in &table.rows {
                assert_eq!(row.len(), table.columns.len(), "{name}: {row:?}");
            }
        }
    }
}
