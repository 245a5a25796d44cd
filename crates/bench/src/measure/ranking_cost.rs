//! What a ranking costs beside `classic`.

use anyhow::Result;
use memlane_core::{MemoryStore, ParallelMode, Query, Ranking};

use super::modes::Plan;
use super::noise::Noise;
use super::pass::{Submission, Trial, pass_times};
use super::stats::{Estimate, ratio_of_medians};
use super::turns::take_turns;

/// The time of the plan's sequential searches over that of the same ones under `classic`.
pub fn measure(store: &MemoryStore, queries: &[Query], plan: &Plan) -> Result<(Estimate, Noise)> {
    let own = plan.options.clone().mode(ParallelMode::Sequential);
    let classic = own.clone().ranking(Ranking::classic());
    let trials = [Trial::new(store, queries, &own)?, Trial::new(store, queries, &classic)?];
    let runners = trials.each_ref().map(|trial| trial.runner(Submission::OneAtATime));
    let (samples, noise) = take_turns("timing the rankings", &runners, plan.sampling)?;
    Ok((ratio_of_medians(&pass_times(&samples[0]), &pass_times(&samples[1])), noise))
}
