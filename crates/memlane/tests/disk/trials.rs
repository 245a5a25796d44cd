//! What is done to one step of a history, and what must hold afterwards.

use std::process::Output;

use rand::prelude::*;

use crate::Random;
use crate::history::Episode;
use crate::inspection::{Acknowledged, Breach, Verdict, inspect, require, require_erased};
use crate::log::{self, Kind};
use crate::machine::{Fault, Machine};
use crate::model::Note;
use crate::script::{Action, Step};

pub struct Outcome {
    pub was_acknowledged: bool,
    pub verdict: Verdict,
    /// What happened, for the report of a breach.
    pub story: String,
}

/// `None` if the step gives it nothing to try.
pub type Trial = fn(&mut Machine, &Episode, &mut Random) -> Option<Outcome>;

pub fn power_cut(machine: &mut Machine, episode: &Episode, rng: &mut Random) -> Option<Outcome> {
    let (acknowledged, story) = cut_within(machine, episode, rng)?;
    let verdict = recover(machine, &episode.step, acknowledged);
    Some(Outcome { was_acknowledged: acknowledged == Acknowledged::All, verdict, story })
}

pub fn power_cut_after_compact(
    machine: &mut Machine,
    episode: &Episode,
    rng: &mut Random,
) -> Option<Outcome> {
    let Episode { step, .. } = episode;
    let (acknowledged, story) = cut_within(machine, episode, rng)?;
    let was_acknowledged = acknowledged == Acknowledged::All;
    let model = if was_acknowledged { &step.after } else { &step.before };
    let verdict = require_erased(&machine.contents(), model);
    (!model.erased.is_empty()).then_some(Outcome { was_acknowledged, verdict, story })
}

pub fn io_error(machine: &mut Machine, episode: &Episode, rng: &mut Random) -> Option<Outcome> {
    let (output, story) = fail_a_call(machine, episode, rng).map(|run| (run.output, run.story))?;
    let verdict = acknowledged_by(&output).and_then(|acknowledged| {
        if acknowledged == Acknowledged::All {
            require_erased(&machine.contents(), &episode.step.after)?;
        }
        recover(machine, &episode.step, acknowledged)
    });
    Some(Outcome { was_acknowledged: output.status.success(), verdict, story })
}

/// A swallowed error, or a retry that trusts what the failed run left unsynced, shows only so.
pub fn io_error_then_power_cut(
    machine: &mut Machine,
    episode: &Episode,
    rng: &mut Random,
) -> Option<Outcome> {
    let FaultyRun { output, mut calls, mut story } = fail_a_call(machine, episode, rng)?;
    let was_acknowledged = output.status.success();
    let retried = if was_acknowledged { Ok(()) } else { succeed(machine, &episode.step) };
    let (retry, mut disk) = (machine.take_calls(), episode.disk.clone());
    story += &format!("  then, before the power cut:\n{}", log::describe(&retry));
    calls.extend(retry);
    disk.replay(&calls);
    disk.assert_matches(&machine.contents());
    machine.boot(&disk.after_power_cut(rng));
    let verdict = retried.and_then(|()| recover(machine, &episode.step, Acknowledged::All));
    Some(Outcome { was_acknowledged, verdict, story })
}

/// Boots from what a power cut at a random moment of the step leaves.
fn cut_within(
    machine: &mut Machine,
    Episode { disk, calls, .. }: &Episode,
    rng: &mut Random,
) -> Option<(Acknowledged, String)> {
    let printed = calls.iter().position(|call| call.kind == Kind::Print);
    let moment = match rng.random_range(0..8) {
        0 => calls.len(),
        1 => printed? + 1,
        _ => log::choose(calls, Kind::changes_disk, rng)? + rng.random_range(0..2),
    };
    let mut disk = disk.clone();
    disk.replay(&calls[..moment]);
    machine.boot(&disk.after_power_cut(rng));
    let is_done = moment > printed.unwrap_or(calls.len().saturating_sub(1));
    let story = format!("the power was cut after:\n{}", log::describe(&calls[..moment]));
    Some((if is_done { Acknowledged::All } else { Acknowledged::Notes(0) }, story))
}

struct FaultyRun {
    output: Output,
    calls: Vec<log::Call>,
    story: String,
}

/// Runs the step again with a fault. `None` if this run makes too few calls to meet it.
fn fail_a_call(machine: &mut Machine, episode: &Episode, rng: &mut Random) -> Option<FaultyRun> {
    let action @ Action::Run { .. } = &episode.step.action else { return None };
    machine.boot(&episode.disk.contents());
    if episode.is_served {
        machine.start_server();
    }
    let fault = Fault::among(&episode.calls, rng);
    let (output, calls) = (machine.perform(action, Some(&fault)), machine.take_calls());
    let story = format!("{fault:?} gave {output:?} after:\n{}", log::describe(&calls));
    calls.iter().any(|call| call.kind == Kind::Fault).then_some(FaultyRun { output, calls, story })
}

fn acknowledged_by(output: &Output) -> Verdict<Acknowledged> {
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|own| String::from_utf8_lossy(own));
    let has_reason = output.status.code() == Some(1) && stderr.contains("error: ");
    let is_orderly = (output.status.success() || has_reason) && !stderr.contains("panicked");
    require(is_orderly, Breach::BadFailure, || output.status.to_string())?;
    // An import that fails still says "N added, N replaced".
    let words = Vec::from_iter(stdout.split_whitespace());
    let counts = words.windows(2).filter(|pair| ["added,", "replaced,"].contains(&pair[1]));
    let stored = counts.map(|pair| pair[0].parse::<usize>().unwrap()).sum();
    Ok(if output.status.success() { Acknowledged::All } else { Acknowledged::Notes(stored) })
}

fn succeed(machine: &mut Machine, step: &Step) -> Verdict {
    let output = machine.perform(&step.action, None);
    require(output.status.success(), Breach::Unusable, || format!("then {}: {output:?}", step.name))
}

/// The store must be in a state that the step allows, let the step be finished, and take a write.
fn recover(machine: &mut Machine, step: &Step, acknowledged: Acknowledged) -> Verdict {
    inspect(&machine.store(), step, acknowledged)?;
    if acknowledged != Acknowledged::All && matches!(step.action, Action::Run { .. }) {
        succeed(machine, step)?;
        if step.after.erased != step.before.erased {
            require_erased(&machine.contents(), &step.after)?;
        }
    }
    let further = Step::add(&step.after, Note::new("further".into(), "me".into(), 99_999, 0));
    succeed(machine, &further)?;
    inspect(&machine.store(), &further, Acknowledged::All).map(drop)
}
