//! The command on a disk that loses power or fails, checked against a model.
//!
//! `MEMLANE_POWER_CUTS` and `MEMLANE_IO_ERRORS` set the numbers of trials, `MEMLANE_DISK_SEED` picks
//! other histories, and `MEMLANE_DISK_OPERATION` keeps to one row of the tally. Trials are quickest
//! with `TMPDIR` on a tmpfs.

#![cfg(all(target_os = "linux", target_env = "gnu", target_pointer_width = "64", feature = "cli"))]

mod campaign;
mod disk;
#[path = "../memory/endpoint.rs"]
mod endpoint;
mod history;
mod inspection;
mod log;
mod machine;
mod model;
mod script;
mod tree;
mod trials;

use campaign::setting;
use history::Syncs;
use inspection::Breach;

type Random = rand_pcg::Pcg64;

fn power_cuts() -> usize {
    setting("MEMLANE_POWER_CUTS", 120)
}

fn io_errors() -> usize {
    setting("MEMLANE_IO_ERRORS", 60)
}

#[test]
fn a_power_cut_loses_no_acknowledged_write() {
    campaign::run(trials::power_cut, power_cuts(), Syncs::Honoured).assert_no_breach("power cuts");
}

#[test]
fn a_power_cut_brings_back_no_text_that_compact_erased() {
    campaign::run(trials::power_cut_after_compact, power_cuts() / 4, Syncs::Honoured)
        .assert_no_breach("power cuts after a compact");
}

#[test]
fn an_io_error_loses_no_acknowledged_write() {
    campaign::run(trials::io_error, io_errors(), Syncs::Honoured).assert_no_breach("I/O errors");
}

#[test]
fn what_is_acknowledged_despite_an_io_error_or_on_a_retry_survives_a_power_cut() {
    campaign::run(trials::io_error_then_power_cut, io_errors() / 4, Syncs::Honoured)
        .assert_no_breach("I/O errors followed by a power cut");
}

/// Such a disk is what `synchronous = OFF` amounts to.
#[test]
fn the_trials_find_lost_writes_on_a_disk_that_ignores_syncs() {
    let breaches = campaign::run(trials::power_cut, 20, Syncs::Ignored).breaches();
    assert!(breaches.contains(&Breach::WrongRecords), "{breaches:?}");
}
