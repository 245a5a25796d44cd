//! One example search under each kind of filter.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;
use console::{Alignment, pad_str, style};
use jiff::SignedDuration;
use memlane_core::{Filter, Hit, MemoryStore, Query, Record, Role, SearchOptions};

use super::examples::text;
use super::hits::{age, excerpt};
use crate::terminal::{WIDTH, clip};

const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

const QUERIES_TRIED: usize = 120;
const LABEL_WIDTH: usize = 21;

/// Shows the query to which the filters give the most different good answers.
pub fn show(
    store: &MemoryStore,
    queries: &[Query],
    options: &SearchOptions,
    now_ms: i64,
) -> Result<()> {
    let tried = queries
        .iter()
        .take(QUERIES_TRIED)
        .map(|query| Ok((query, best_hits(store, query, options, now_ms)?)));
    let tried = tried.collect::<Result<Vec<_>>>()?;
    let variety = |answers: &[(String, Option<Hit>)]| {
        let hits = answers.iter().flat_map(|(_, hit)| hit);
        let good = hits
            .filter(|hit| hit.sparse.is_some() && hit.dense.is_some_and(|place| place.score > 0.6));
        good.map(|hit| &hit.record.id).collect::<HashSet<_>>().len()
    };
    let Some((query, answers)) = tried.iter().min_by_key(|(_, answers)| Reverse(variety(answers)))
    else {
        return Ok(());
    };
    let question = clip(text(query), WIDTH - 47);
    say!("  {} narrow both branches; best hit of \"{question}\"", style("Filters").bold());
    for (label, hit) in answers {
        let label = clip(label, LABEL_WIDTH);
        let best = hit.as_ref().map(|hit @ Hit { record, .. }| {
            let (age, role) = (age(record, now_ms), record.role.map(Role::as_str));
            let content = excerpt(hit, text(query), WIDTH - LABEL_WIDTH - 22);
            format!("{:>4} {:<11} {content}", age.unwrap_or_default(), role.unwrap_or_default())
        });
        say!(
            "    {} {}",
            pad_str(&label, LABEL_WIDTH, Alignment::Left, None),
            best.as_deref().unwrap_or("(no hit)")
        );
    }
    Ok(())
}

/// Each filter's label, and the best hit under it.
fn best_hits(
    store: &MemoryStore,
    query: &Query,
    options: &SearchOptions,
    now_ms: i64,
) -> Result<Vec<(String, Option<Hit>)>> {
    let found = store.search(query, &options.clone().top_k(100))?.hits;
    let best = |(label, filter)| {
        let result = store.search(&query.clone().with_filter(filter), &options.clone().top_k(1))?;
        Ok((label, result.hits.into_iter().next()))
    };
    filters(&found, now_ms).into_iter().map(best).collect()
}

/// Each kind of filter that the records allow, set to a value that changes the best hit.
fn filters(found: &[Hit], now_ms: i64) -> Vec<(String, Filter)> {
    let other = |filter_of: fn(&Record) -> Option<(String, Filter)>| {
        let all = || found.iter().filter_map(|hit| filter_of(&hit.record));
        all().find(|(_, filter)| !filter.matches(&found[0].record)).or_else(|| all().next())
    };
    let week = Filter::new().since_ms(now_ms.saturating_sub(WEEK.as_millis() as i64));
    let is_dated = found.iter().any(|hit| hit.record.timestamp_ms.is_some());
    let filters = [
        Some(("none".into(), Filter::new())),
        other(|r| {
            r.session_id.as_ref().map(|id| (format!("session {id}"), Filter::new().session(id)))
        }),
        other(|r| r.agent_id.as_ref().map(|id| (format!("agent {id}"), Filter::new().agent(id)))),
        other(|r| r.role.map(|role| (format!("role {}", role.as_str()), Filter::new().role(role)))),
        other(|r| r.tool.as_ref().map(|tool| (format!("tool {tool}"), Filter::new().tool(tool)))),
        is_dated.then(|| ("the last 7 days".into(), week)),
        other(|r| {
            let (key, value) = r.metadata.last_key_value()?;
            Some((format!("{key} = {value}"), Filter::new().metadata(key, value.clone())))
        }),
    ];
    filters.into_iter().flatten().collect()
}
