//! Spreads trials over histories and operations, and reports what they found.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, thread};

use rand::prelude::*;

use crate::Random;
use crate::history::{self, Syncs};
use crate::inspection::Breach;
use crate::machine::Machine;
use crate::trials::{Outcome, Trial};

const TRIALS_PER_HISTORY: usize = 50;
const ONLY: &str = "MEMLANE_DISK_OPERATION";

pub fn setting(variable: &str, default: usize) -> usize {
    env::var(variable).map_or(default, |value| value.parse().expect(variable))
}

struct Finding {
    history: usize,
    operation: &'static str,
    outcome: Outcome,
}

pub struct Findings(Vec<Finding>);

pub fn run(trial: Trial, count: usize, syncs: Syncs) -> Findings {
    // At least one with a server, and one without.
    let histories = count.div_ceil(TRIALS_PER_HISTORY).max(2);
    let (next, findings) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let history = next.fetch_add(1, Ordering::Relaxed)
            && history < histories
        {
            let share = (history..count).step_by(histories).len();
            let found = try_history(history, trial, share, syncs);
            findings.lock().unwrap().extend(found);
        }
    };
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let findings = findings.into_inner().unwrap();
    let is_narrowed = env::var_os(ONLY).is_some() && !findings.is_empty();
    assert!(findings.len() == count || is_narrowed, "most trials found nothing to try");
    Findings(findings)
}

fn try_history(history: usize, trial: Trial, count: usize, syncs: Syncs) -> Vec<Finding> {
    let seed = (setting("MEMLANE_DISK_SEED", 0) << 32) + history;
    let (mut rng, mut machine) = (Random::seed_from_u64(seed as u64), Machine::new());
    let episodes = history::record(&mut machine, history % 2 == 1, syncs, &mut rng);
    let mut by_operation = BTreeMap::<_, Vec<_>>::new();
    for (number, episode) in episodes.iter().enumerate() {
        let operation = if number == 0 { "create" } else { episode.step.name };
        by_operation.entry(operation).or_default().push(episode);
    }
    if let Ok(only) = env::var(ONLY) {
        by_operation.retain(|&operation, _| operation == only);
    }
    // Operations take turns, from a random one on.
    let turns = by_operation.iter().cycle().skip(rng.random_range(0..100)).take(50 * count);
    let findings = turns.filter_map(|(&operation, episodes)| {
        // Threads can change the calls of one step, which then must not change later trials.
        let mut rng = Random::from_rng(&mut rng);
        let outcome = trial(&mut machine, episodes.choose(&mut rng)?, &mut rng)?;
        Some(Finding { history, operation, outcome })
    });
    findings.take(count).collect()
}

impl Findings {
    pub fn breaches(&self) -> BTreeSet<Breach> {
        self.0.iter().filter_map(|found| Some(found.outcome.verdict.as_ref().err()?.0)).collect()
    }

    /// Prints a tally, and fails with the shortest story of each breach in each operation.
    pub fn assert_no_breach(mut self, title: &str) {
        self.0.sort_by_key(|found| found.outcome.story.len());
        let (mut tally, mut stories) = (BTreeMap::<_, [usize; 3]>::new(), BTreeMap::new());
        for Finding { history, operation, outcome } in &self.0 {
            let [trials, acknowledged, breaches] = tally.entry(operation).or_default();
            *trials += 1;
            *acknowledged += usize::from(outcome.was_acknowledged);
            if let Err((breach, detail)) = &outcome.verdict {
                *breaches += 1;
                stories.entry((breach, operation)).or_insert(format!(
                    "\n{breach:?} in {operation}, history {history}: {detail}\n  {}",
                    outcome.story
                ));
            }
        }
        let lines = tally.iter().map(|(operation, [trials, acknowledged, breaches])| {
            format!(
                "  {operation:8}{trials:5}, {acknowledged:4} acknowledged, {breaches} breaches\n"
            )
        });
        println!("{} {title}\n{}", self.0.len(), String::from_iter(lines));
        assert!(stories.is_empty(), "{}", String::from_iter(stories.into_values()));
    }
}
