//! The clock and the random bits that the system supplies.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// Milliseconds since 1970 UTC.
pub fn clock_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// 128 bits from the system's generator, so that a forked process does not repeat its parent's.
pub fn random_bits() -> [u64; 2] {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let mut bits = [0; 2];
    if getrandom::fill(bytemuck::cast_slice_mut(&mut bits)).is_err() {
        // A sandbox may deny the generator. The time, the process and a count are unique too.
        let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
        bits = [nanos, u64::from(std::process::id()) << 32 ^ CALLS.fetch_add(1, Relaxed)];
    }
    bits
}

/// A random id of 128 bits, so that records from different stores can be put together.
pub fn generate_id() -> String {
    let [high, low] = random_bits();
    format!("{high:016x}{low:016x}")
}
