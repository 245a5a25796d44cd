//! One run of a script without faults, as the disk saw it.

use crate::Random;
use crate::disk::Disk;
use crate::log::{Call, Kind};
use crate::machine::Machine;
use crate::script::{self, Step};

pub struct Episode {
    pub step: Step,
    /// As the step found it, with all that earlier processes left unsynced.
    pub disk: Disk,
    pub is_served: bool,
    pub calls: Vec<Call>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syncs {
    Honoured,
    Ignored,
}

pub fn record(
    machine: &mut Machine,
    is_served: bool,
    syncs: Syncs,
    rng: &mut Random,
) -> Vec<Episode> {
    let mut disk = Disk::holding(machine.contents());
    let episode = |step: Step| {
        let (before, is_served) = (disk.clone(), machine.is_serving());
        let output = machine.perform(&step.action, None);
        assert!(output.status.success(), "{} without a fault: {output:?}", step.name);
        let mut calls = machine.take_calls();
        calls.retain(|call| call.kind != Kind::Sync || syncs == Syncs::Honoured);
        disk.replay(&calls);
        disk.assert_matches(&machine.contents());
        Episode { step, disk: before, is_served, calls }
    };
    script::draw(is_served, rng).into_iter().map(episode).collect()
}
