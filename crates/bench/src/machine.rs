//! The machine that a run is on, and what fits in it.

use std::path::Path;

use anyhow::{Result, ensure};
use memlane_core::{Kernel, limits, usable_cores};
use sysinfo::{
    CpuRefreshKind, MemoryRefreshKind, Pid, Process, ProcessRefreshKind, ProcessesToUpdate,
    RefreshKind, System,
};

use crate::labels;
use crate::tables::RunInfo;
use crate::terminal::{paragraph, warn};

/// Memory in bytes, within any cgroup limit: all of it, and what is free. Zero if unknown.
fn memory() -> (u64, u64) {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let Ok(mut system) = System::new_with_specifics(wanted) else { return (0, 0) };
    // The process's own limits take in every cgroup above it, and the system's only the topmost.
    let own = Pid::from_u32(std::process::id());
    let only_own = ProcessesToUpdate::Some(&[own]);
    let _ = system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
    let limits = system.process(own).and_then(Process::cgroup_limits);
    let (limit, used) = limits.map_or((u64::MAX, 0), |limits| (limits.total_memory, limits.rss));
    (system.total_memory().min(limit), system.available_memory().min(limit.saturating_sub(used)))
}

/// The size of the largest cache. Only Linux tells.
pub fn cache_mb() -> Option<f64> {
    let kilobytes = |index| {
        let path = format!("/sys/devices/system/cpu/cpu0/cache/index{index}/size");
        std::fs::read_to_string(path).ok()?.trim().strip_suffix('K')?.parse::<u32>().ok()
    };
    (0..8).filter_map(kilobytes).max().map(|kilobytes| f64::from(kilobytes) / 1024.0)
}

/// The facts that are saved beside every table. `data` describes the corpus.
pub fn run_info(seed: u64, data: String) -> Result<RunInfo> {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let cpu = system.iter().flat_map(System::cpus).next();
    let mut command: Vec<String> =
        std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
    if let Some(program) = command.first_mut() {
        // Results get shared, and the program's folder is no part of them.
        *program = program.rsplit(std::path::is_separator).next().unwrap_or_default().to_owned();
    }
    let now = jiff::Timestamp::now();
    Ok(RunInfo {
        cpu: cpu.map_or("", |cpu| cpu.brand()).trim().to_owned(),
        cores: usable_cores(),
        physical_cores: System::physical_core_count()
            .ok()
            .filter(|own| (1..usable_cores()).contains(own)),
        memory_gb: (memory().0 as f64 / 1e8).round() / 10.0,
        os: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        kernel: Kernel::selected()?.name().to_owned(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        seed,
        command,
        data,
        debug_build: cfg!(debug_assertions),
        notes: System::kernel_version().map(|v| ("os_kernel".to_owned(), v)).into_iter().collect(),
        started: now.strftime("%Y-%m-%d %H:%M UTC").to_string(),
        run: format!("{}-{:x}", now.strftime("%Y%m%dT%H%M%S"), std::process::id()),
        ..RunInfo::default()
    })
}

pub fn introduce(info: &RunInfo) {
    let RunInfo { version, cpu, memory_gb, kernel, seed, .. } = info;
    let cores = info.describe_cores();
    paragraph(&format!("{cpu}, {cores}, {memory_gb} GB"));
    paragraph(&format!("memlane {version}, {kernel} instructions, seed {seed}"));
    if info.debug_build {
        warn("this is a debug build, so its times say little; run it with `cargo run --release`");
    }
}

/// The thread counts 1, 2, 4 and 8, and on a larger machine on to all of its cores.
pub fn default_threads() -> Vec<usize> {
    let cores = usable_cores().min(limits::MAX_THREADS);
    let doublings = std::iter::successors(Some(1), |threads| Some(threads * 2));
    doublings.take_while(|&threads| threads <= cores.max(8)).chain([cores]).collect()
}

/// Those of [`default_threads`] that have a core each.
pub fn fitting_threads() -> Vec<usize> {
    default_threads().into_iter().filter(|&threads| threads <= usable_cores()).collect()
}

/// About what indexing takes at its peak, beside the records themselves.
pub fn index_bytes(records: usize, vectors: usize, dim: usize, text_bytes: usize) -> f64 {
    const PER_RECORD: usize = 200;
    /// A node's links, and while they are chosen its candidates and its places in groups.
    const LINKS: usize = 650;
    let (code, sketch) = (dim.next_multiple_of(64), dim.next_multiple_of(128) / 2);
    let per_vector = dim * size_of::<i16>() + code + sketch + LINKS;
    records as f64 * PER_RECORD as f64
        + vectors as f64 * per_vector as f64
        + 2.0 * text_bytes as f64
}

/// Refuses work that would end in swapping, or in the process being killed.
pub fn ensure_fits(what: &str, bytes: f64) -> Result<()> {
    let free = memory().1 as f64;
    ensure!(
        free == 0.0 || bytes <= free,
        "{what} would not fit in memory: that needs about {:.1} GB, and {:.1} GB are free",
        bytes / 1e9,
        free / 1e9
    );
    Ok(())
}

/// Refuses a file that takes `growth` times its size once it is read, if that would not fit.
pub fn ensure_file_fits(path: &Path, growth: f64) -> Result<()> {
    let bytes = path.metadata().map_or(0, |file| file.len());
    ensure_fits(&path.display().to_string(), growth * bytes as f64)
}

/// Refuses more queries than can be held with `hits` hits each.
pub fn ensure_queries_fit(queries: usize, hits: usize, dim: usize) -> Result<()> {
    /// A hit's struct, text and labels. The expected hits and one pass's are held at once.
    const BYTES_PER_HIT: usize = 2 * 700;
    let bytes = queries as f64 * (hits * BYTES_PER_HIT + dim * size_of::<f32>()) as f64;
    ensure_fits(&format!("the hits of {} queries", labels::grouped(queries)), bytes)
}
