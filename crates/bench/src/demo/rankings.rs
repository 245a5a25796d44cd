//! The two rankings side by side, on one query that they answer differently.

use anyhow::Result;
use console::{Alignment, pad_str, style};
use memlane_core::{Hit, MemoryStore, Query, Ranking};

use super::examples::text;
use super::flags::Flags;
use super::history::History;
use super::hits::{age, excerpt};
use crate::terminal::{WIDTH, clip, heading, indented, paragraph};

const HITS_SHOWN: usize = 3;
const COLUMN_WIDTH: usize = (WIDTH - 6) / 2;

pub fn show(
    store: &MemoryStore,
    history: &History,
    queries: &[Query],
    flags: &Flags,
) -> Result<()> {
    heading("The two rankings");
    let rankings = [Ranking::classic(), Ranking::balanced()];
    let changed = history.facts.iter().filter(|fact| !fact.outdated_ids.is_empty());
    for query in changed.map(|fact| &fact.question).chain(queries) {
        let [classic, balanced] = rankings.map(|ranking| {
            store.search(query, &flags.options_with(ranking).top_k(HITS_SHOWN)).map(|r| r.hits)
        });
        let (classic, balanced) = (classic?, balanced?);
        let Some((one, other)) = classic.first().zip(balanced.first()) else { continue };
        if one.record.id == other.record.id {
            continue;
        }
        paragraph(&format!("\"{}\"", clip(text(query), WIDTH - 4)));
        print_row(rankings.map(|ranking| style(ranking.as_str()).bold().to_string()));
        let cell = |hit: &Hit| {
            let age = age(&hit.record, history.now_ms).unwrap_or_default();
            format!("{age:>4} {}", excerpt(hit, text(query), COLUMN_WIDTH - 5))
        };
        for place in 0..classic.len().max(balanced.len()) {
            print_row(
                [&classic, &balanced].map(|hits| hits.get(place).map(cell).unwrap_or_default()),
            );
        }
        indented(2, &format!("balanced's first: {:.4} = {}", other.score, other.explanation));
        return Ok(());
    }
    paragraph("Both give the same first hit for every query that was tried.");
    Ok(())
}

fn print_row([left, right]: [String; 2]) {
    say!("    {}  {right}", pad_str(&left, COLUMN_WIDTH, Alignment::Left, None));
}
