//! LongMemEval (Wu et al., 2025): questions that each have their own history of chats.

use std::collections::HashSet;
use std::path::Path;

use memlane_core::{Query, Record};
use serde::Deserialize;

use super::{Collection, Layout, Question, read_each};
use crate::error::{Cause, FormatError};
use crate::json::Fields;
use crate::role::parse_role;

const LAYOUT: Layout = Layout("LongMemEval");

#[derive(Deserialize)]
struct Turn {
    role: String,
    content: String,
    has_answer: Option<bool>,
}

/// A collection for each question, but for those that the history is meant not to answer.
///
/// Sessions are numbered afresh, as their ids give the answer away. One that repeats counts once.
pub fn read_longmemeval(path: &Path) -> Result<Vec<Collection>, FormatError> {
    read_each(path, LAYOUT, |fields, _| history(fields))
}

fn time(text: &str) -> Result<i64, Cause> {
    // The weekday adds nothing, and a wrong one is no reason to refuse the date.
    let parts = text.split_whitespace().filter(|part| !part.starts_with('('));
    LAYOUT.time(&Vec::from_iter(parts).join(" "), "%Y/%m/%d %H:%M", "2023/05/30 (Tue) 23:42")
}

fn history(mut fields: Fields<'_>) -> Result<Collection, Cause> {
    let fields = &mut fields;
    let id = LAYOUT.field(fields, "question_id")?.label()?;
    let query = Query::new(LAYOUT.field(fields, "question")?.text()?);
    let mut question = Question {
        id,
        query: query.with_now_ms(time(&LAYOUT.field(fields, "question_date")?.text()?)?),
        categories: vec![LAYOUT.field(fields, "question_type")?.text()?],
        ..Question::default()
    };
    let answering: Vec<String> = LAYOUT.take(fields, "answer_session_ids")?;
    let ids: Vec<String> = LAYOUT.take(fields, "haystack_session_ids")?;
    let dates: Vec<String> = LAYOUT.take(fields, "haystack_dates")?;
    let sessions: Vec<Vec<Turn>> = LAYOUT.take(fields, "haystack_sessions")?;
    if ids.len() != sessions.len() || dates.len() != sessions.len() {
        let counts = (sessions.len(), ids.len(), dates.len());
        return Err(LAYOUT.broken(format!(
            "{} sessions have {} ids and {} dates",
            counts.0, counts.1, counts.2
        )));
    }

    let (mut records, mut seen) = (Vec::new(), HashSet::new());
    for (index, turns) in sessions.into_iter().enumerate().filter(|(i, _)| seen.insert(&ids[*i])) {
        let (session, time) = (format!("s{}", index + 1), time(&dates[index])?);
        if answering.contains(&ids[index]) {
            question.relevant_sessions.insert(session.clone(), 1);
        }
        for (turn, number) in turns.into_iter().zip(1..) {
            let record = Record::new(turn.content).with_id(format!("{session}-t{number}"));
            if turn.has_answer == Some(true) {
                question.relevant.insert(record.id.clone(), 1);
            }
            let record = record.with_role(parse_role(&turn.role)?).with_session(&session);
            records.push(record.with_timestamp_ms(time));
        }
    }
    let has_answer = !question.id.ends_with("_abs") && !question.relevant.is_empty();
    Ok(Collection { records, questions: Vec::from_iter(has_answer.then_some(question)) })
}
