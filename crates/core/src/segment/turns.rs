//! Each record's place in its conversation.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};

use super::documents::Documents;
use super::encoding::session_key;
use crate::arrays::Flat;
use crate::text::Analyzer;

const NO_ROW: u32 = u32::MAX;

/// In the order of adding.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Earlier,
    Later,
}

/// What `balanced` reads of every candidate, beside its signals.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Turn {
    /// The hash under which the facets list its session; 0 if it has none.
    pub session: u64,
    /// The term by which a query names its agent; 0 if there is none.
    pub speaker: u32,
    pub words: f32,
    /// The session's adjacent rows in this segment, by direction.
    adjacent: [u32; 2],
}

impl Turn {
    pub fn new(session: Option<&str>, speaker: u32, words: f32) -> Self {
        Self { session: session.map_or(0, session_key), speaker, words, adjacent: [NO_ROW; 2] }
    }

    pub fn of_rows(documents: &Documents, lengths: &[f32], analyzer: Analyzer) -> Flat<Self> {
        let mut turns = Flat::<Self>::zeroed(documents.len());
        let (mut speakers, mut latest_rows) = (HashMap::new(), HashMap::new());
        for (row, &words) in (0..).zip(lengths) {
            let (session, agent) = documents.get(row).session_and_agent();
            let speaker = |name| *speakers.entry(name).or_insert_with(|| analyzer.name_term(name));
            let mut turn = Self::new(session, agent.map_or(0, speaker), words);
            if let Some(previous) = session.and_then(|_| latest_rows.insert(turn.session, row)) {
                turn.adjacent[Direction::Earlier as usize] = previous;
                turns[previous as usize].adjacent[Direction::Later as usize] = row;
            }
            turns[row as usize] = turn;
        }
        turns
    }

    #[inline(always)]
    pub fn adjacent_row(&self, direction: Direction) -> Option<u32> {
        Some(self.adjacent[direction as usize]).filter(|&row| row != NO_ROW)
    }
}
