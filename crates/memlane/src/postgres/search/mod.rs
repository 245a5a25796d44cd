//! A search. The database filters and runs both branches; the client ranks what they find.

mod branches;
mod facts;
mod keywords;
mod nearest;
mod neighbours;
mod scope;
mod scored;
mod sightings;

use memlane_core::plumbing::{Candidates, find_in_remote};
use memlane_core::{Query, SearchOptions, SearchResult};
use scope::Scope;

use super::reading::Moment;
use crate::error::Result;

/// A search ends before a parallel worker has started, sums in memory, and has shards sum their own.
const PLANNING: &str = "SET LOCAL max_parallel_workers_per_gather = 0;
    SET LOCAL work_mem = '32MB'; SET LOCAL enable_partitionwise_aggregate = on";

pub(super) fn search(
    moment: &Moment,
    query: &Query,
    options: &SearchOptions,
    rank: &dyn Fn(&dyn Candidates) -> memlane_core::Result<SearchResult>,
) -> Result<SearchResult> {
    moment.session.defer(PLANNING);
    let findings =
        find_in_remote(Scope::new(moment, &query.filter), query, options, moment.now_ms)?;
    findings.facts.check()?;
    let ranked = rank(&findings);
    findings.facts.check()?;
    Ok(ranked?)
}
