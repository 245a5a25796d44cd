//! Says what bounds each branch, from how near it comes to the memory's measured speed.

use crate::labels::{grouped, measure};
use crate::measure::bounds::ReadRates;
use crate::measure::memory::MemorySpeed;

/// A common last-level cache. The speed of memory says little about an index that fits in it.
const CACHE_MB: f64 = 32.0;

pub fn sentences(rates: ReadRates, memory: MemorySpeed) -> Vec<String> {
    let is_cached = rates.index_mb < CACHE_MB;
    let against = |gb_s: f64, limit_gb_s: f64, limit: &str, resource: &str| {
        let share = gb_s / limit_gb_s;
        let verdict = match share {
            _ if is_cached => String::new(),
            ..0.25 => format!(", so {resource} does not bound it"),
            ..0.6 => format!(", so {resource} explains part of its time"),
            ..1.1 => format!(", so {resource} bounds it"),
            _ => ", so it runs from the cache".into(),
        };
        format!("{} GB/s, {:.0}% of the {limit} rate{verdict}", measure(gb_s), 100.0 * share)
    };
    let streaming = |gb_s| against(gb_s, memory.stream_gb_s, "streaming", "bandwidth");
    let machine = format!(
        "One core streams memory at {} GB/s, fetches scattered lines at {} GB/s, and waits {} ns \
         for a lone one.{}",
        measure(memory.stream_gb_s),
        measure(memory.scattered_gb_s),
        measure(memory.latency_ns),
        if is_cached {
            " This index is small enough for a cache, so none of that bounds it."
        } else {
            ""
        }
    );
    let walk = rates.walk.map(|walk| {
        format!(
            "A graph walk scores {} nodes at {} ns each: {}.",
            grouped(walk.nodes_per_query.round() as usize),
            measure(walk.ns_per_node),
            against(walk.gb_s, memory.scattered_gb_s, "scattered", "memory latency")
        )
    });
    let keywords = rates.keyword_gb_s.map(|gb_s| format!("BM25 reads {}.", streaming(gb_s)));
    let scan =
        rates.scan_gb_s.map(|gb_s| format!("An exact vector scan reads {}.", streaming(gb_s)));
    [Some(machine), keywords, walk, scan].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_follows_the_share_of_the_limit_unless_the_index_fits_a_cache() {
        let memory = MemorySpeed { stream_gb_s: 10.0, scattered_gb_s: 5.0, latency_ns: 100.0 };
        let scan = |gb_s, index_mb| {
            let rates = ReadRates { scan_gb_s: Some(gb_s), index_mb, ..ReadRates::default() };
            sentences(rates, memory).remove(1)
        };
        assert!(scan(1.0, 900.0).contains("10% of the streaming rate, so bandwidth does not"));
        assert!(scan(8.0, 900.0).contains("so bandwidth bounds it"));
        assert!(scan(30.0, 900.0).contains("from the cache"));
        assert!(scan(8.0, 5.0).ends_with("80% of the streaming rate."));
    }
}
