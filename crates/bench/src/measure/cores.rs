//! Moves the calling thread from core to core.
//!
//! The system leaves it where it is. If that core has a busy neighbour, the sequential baseline is
//! slow for minutes on end, and every speedup looks better than it is.

#[cfg(target_os = "linux")]
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

/// The usable cores that have the same top speed and last-level cache as the caller's.
#[cfg(target_os = "linux")]
pub fn peers() -> Vec<usize> {
    let kind = |core: usize| {
        ["cpufreq/cpuinfo_max_freq", "cache/index3/shared_cpu_list"]
            .map(|file| std::fs::read(format!("/sys/devices/system/cpu/cpu{core}/{file}")).ok())
    };
    let (Ok(usable), own) = (sched_getaffinity(None), kind(sched_getcpu())) else {
        return Vec::new();
    };
    (0..CpuSet::MAX_CPU).filter(|&core| usable.is_set(core) && kind(core) == own).collect()
}

/// Moves the caller there, and leaves it free to move again.
#[cfg(target_os = "linux")]
pub fn move_to(core: usize) -> std::io::Result<()> {
    let (usable, mut only) = (sched_getaffinity(None)?, CpuSet::new());
    only.set(core);
    // Where moving is forbidden, the measurement is only noisier.
    if sched_setaffinity(None, &only).is_ok() {
        sched_setaffinity(None, &usable)?;
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn peers() -> Vec<usize> {
    Vec::new()
}

#[cfg(not(target_os = "linux"))]
pub fn move_to(_core: usize) -> std::io::Result<()> {
    Ok(())
}
