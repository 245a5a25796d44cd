//! How fast this machine's memory serves one core.

use std::hint::black_box;

use anyhow::{Context, Result};
use memmap2::MmapMut;

use super::stats::median;
use super::timed;

pub const LINE_BYTES: usize = 64;
/// The lines that are read: several times a large last-level cache.
const LINES: usize = (256 << 20) / LINE_BYTES;
const STEPS: usize = 100_000;
/// The chains that are followed at once: more misses than a core can have outstanding.
const CHAINS: usize = 32;

type Line = [u64; LINE_BYTES / size_of::<u64>()];

#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct MemorySpeed {
    /// The rate of reading in order.
    pub stream_gb_s: f64,
    /// The rate of reading lines from all over, many at once.
    pub scattered_gb_s: f64,
    /// The time of one read that depends on the one before.
    pub latency_ns: f64,
}

impl MemorySpeed {
    pub fn measure() -> Result<Self> {
        let mut map = MmapMut::map_anon(LINES * LINE_BYTES).context("cannot time the memory")?;
        // As the indexes do, so that neither pays for walking page tables.
        #[cfg(target_os = "linux")]
        let _only_a_hint = map.advise(memmap2::Advice::HugePage);
        let lines: &mut [Line] = bytemuck::cast_slice_mut(&mut map);
        // A congruential generator of full period: one cycle through all lines, in no simple order.
        for (line, index) in lines.iter_mut().zip(0u64..) {
            line[0] = index.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1) % LINES as u64;
        }
        let lines = &*lines;
        let typical_ms = |run: &dyn Fn(usize) -> u64| {
            median((0..3).map(|round| timed(|| black_box(run(round))).1))
        };
        let stream_ms = typical_ms(&|_| black_box(lines).iter().map(|line| line[0]).sum());
        let chase_ms = typical_ms(&|round| chase::<1>(lines, round));
        let scatter_ms = typical_ms(&|round| chase::<CHAINS>(lines, round));
        Ok(Self {
            stream_gb_s: (LINES * LINE_BYTES) as f64 / stream_ms / 1e6,
            scattered_gb_s: (CHAINS * STEPS * LINE_BYTES) as f64 / scatter_ms / 1e6,
            latency_ns: 1e6 * chase_ms / STEPS as f64,
        })
    }
}

/// Follows `N` independent chains of lines.
fn chase<const N: usize>(lines: &[Line], round: usize) -> u64 {
    let mut at: [u64; N] = std::array::from_fn(|chain| (1 + round * N + chain) as u64 * 7_919);
    for _ in 0..STEPS {
        at.iter_mut().for_each(|at| *at = lines[*at as usize][0]);
    }
    at.iter().sum()
}
