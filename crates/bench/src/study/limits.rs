//! Says what bounds each branch, from how near it comes to the memory's measured speed.

use crate::labels::{grouped, measure};
use crate::measure::bounds::ReadRates;
use crate::measure::memory::MemorySpeed;

/// `cache_mb` is the size of the last-level cache, where that is known.
pub fn sentences(rates: ReadRates, memory: MemorySpeed, cache_mb: Option<f64>) -> Vec<String> {
    let machine = format!(
        "One core streams memory at {} GB/s, fetches scattered lines at {} GB/s, and waits {} ns \
         for a lone one",
        measure(memory.stream_gb_s),
        measure(memory.scattered_gb_s),
        measure(memory.latency_ns),
    );
    // A search touches only part of the index, but a cache is shared with everything else.
    if let Some(cache_mb) = cache_mb.filter(|&cache_mb| rates.index_mb < cache_mb) {
        return vec![format!(
            "{machine}. That says little about an index that fits the {} MB cache.",
            measure(cache_mb)
        )];
    }
    let against = |gb_s: f64, (limit_gb_s, limit): (f64, &str), resource: &str, other: &str| {
        let share = gb_s / limit_gb_s;
        let verdict = match share {
            ..0.25 => format!("{other} bounds it, not {resource}"),
            ..0.6 => format!("{resource} explains part of its time"),
            ..1.1 => format!("{resource} bounds it"),
            _ => "it runs partly from the cache".into(),
        };
        format!("{} GB/s, {:.0}% of the {limit} rate, so {verdict}", measure(gb_s), 100.0 * share)
    };
    let streaming =
        |gb_s, other| against(gb_s, (memory.stream_gb_s, "streaming"), "bandwidth", other);
    let keywords = rates.keywords.map(|keywords| {
        format!(
            "BM25 scores {} postings at {} ns each: {}.",
            grouped(keywords.items_per_query.round() as usize),
            measure(keywords.ns_per_item),
            streaming(keywords.gb_s, "the work on each posting")
        )
    });
    let walk = rates.walk.map(|walk| {
        let scattered = (memory.scattered_gb_s, "scattered");
        format!(
            "A graph walk scores {} nodes at {} ns each, or {} in the time of a lone miss: {}.",
            grouped(walk.items_per_query.round() as usize),
            measure(walk.ns_per_item),
            measure(memory.latency_ns / walk.ns_per_item),
            against(walk.gb_s, scattered, "memory latency", "the work on each node")
        )
    });
    let scan = rates
        .scan_gb_s
        .map(|gb_s| format!("An exact vector scan reads {}.", streaming(gb_s, "arithmetic")));
    [Some(format!("{machine}.")), keywords, walk, scan].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_follows_the_share_of_the_limit_unless_the_index_fits_the_cache() {
        let memory = MemorySpeed { stream_gb_s: 10.0, scattered_gb_s: 5.0, latency_ns: 100.0 };
        let scan = |gb_s, cache_mb| {
            let rates = ReadRates { scan_gb_s: Some(gb_s), index_mb: 90.0, ..ReadRates::default() };
            sentences(rates, memory, cache_mb).pop().unwrap()
        };
        assert!(scan(1.0, None).contains("10% of the streaming rate, so arithmetic bounds it"));
        assert!(scan(8.0, Some(32.0)).contains("so bandwidth bounds it"));
        assert!(scan(30.0, Some(32.0)).contains("from the cache"));
        assert!(scan(8.0, Some(256.0)).ends_with("fits the 256 MB cache."));
    }
}
