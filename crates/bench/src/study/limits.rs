//! Says what bounds each branch, from how near it comes to the memory's measured speed.

use crate::labels::{rounded, three_digits};
use crate::measure::bounds::{BranchRate, ReadRates};
use crate::measure::memory::MemorySpeed;

/// From this share of a measured rate on, that rate is what holds a branch back.
const NEAR_THE_LIMIT: f64 = 0.6;

/// The findings on what bounds each branch. `cache_mb` is the last-level cache's size, if known.
pub fn sentences(rates: ReadRates, memory: MemorySpeed, cache_mb: Option<f64>) -> Vec<String> {
    let machine = format!(
        "One core streams memory at {} GB/s, fetches scattered lines at {} GB/s, and waits {} ns \
         for a lone one",
        three_digits(memory.stream_gb_s),
        three_digits(memory.scattered_gb_s),
        three_digits(memory.latency_ns),
    );
    // A search touches only part of the index, but a cache is shared with everything else.
    if let Some(cache_mb) = cache_mb.filter(|&cache_mb| rates.index_mb < cache_mb) {
        return vec![format!(
            "{machine}. That says little about an index that fits the {} MB cache.",
            three_digits(cache_mb)
        )];
    }
    let against = |gb_s: f64, (limit_gb_s, limit): (f64, &str)| {
        format!(
            "{} GB/s, {:.0}% of the {limit} rate",
            three_digits(gb_s),
            100.0 * gb_s / limit_gb_s
        )
    };
    let (streaming, scattered) =
        ((memory.stream_gb_s, "streaming"), (memory.scattered_gb_s, "scattered"));
    let branch = |rate: BranchRate, name: &str, items: &str, limit: (f64, &str)| {
        let bound = match rate.cold_share {
            _ if rate.gb_s >= NEAR_THE_LIMIT * limit.0 => "the memory's throughput bounds it",
            0.6.. => "memory latency bounds it",
            0.3.. => "memory latency and computing share its time",
            _ => "computing bounds it",
        };
        format!(
            "{name} scores {} {items} at {} ns each: {}. With its data in the cache it takes \
             {:.0}% less time, so {bound}.",
            rounded(rate.items_per_query),
            three_digits(rate.ns_per_item),
            against(rate.gb_s, limit),
            100.0 * rate.cold_share
        )
    };
    let keywords = rates.keywords.map(|rate| branch(rate, "BM25", "postings", streaming));
    let walk = rates.walk.map(|rate| branch(rate, "A graph walk", "nodes", scattered));
    let scan = rates.scan_gb_s.map(|gb_s| {
        let verdict = match gb_s / memory.stream_gb_s {
            ..NEAR_THE_LIMIT => "bandwidth does not bound it",
            ..1.1 => "bandwidth bounds it",
            _ => "it runs partly from the cache",
        };
        format!("An exact vector scan reads {}, so {verdict}.", against(gb_s, streaming))
    });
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
        assert!(scan(1.0, None).contains("10% of the streaming rate, so bandwidth does not"));
        assert!(scan(8.0, Some(32.0)).contains("so bandwidth bounds it"));
        assert!(scan(30.0, Some(32.0)).contains("from the cache"));
        assert!(scan(8.0, Some(256.0)).ends_with("fits the 256 MB cache."));

        let walk = |gb_s, cold_share| {
            let rate = BranchRate { items_per_query: 9.0, ns_per_item: 50.0, gb_s, cold_share };
            let rates = ReadRates { walk: Some(rate), ..ReadRates::default() };
            sentences(rates, memory, None).pop().unwrap()
        };
        assert!(walk(1.0, 0.7).ends_with("70% less time, so memory latency bounds it."));
        assert!(walk(1.0, 0.1).ends_with("computing bounds it."));
        assert!(walk(4.0, 0.7).ends_with("throughput bounds it."));
    }
}
