//! Says what bounds each branch, from how near it comes to the memory's measured speed.

use crate::labels::{rounded, three_digits};
use crate::measure::bounds::{BranchRate, ReadRates};
use crate::measure::memory::MemorySpeed;

/// From this share of a measured rate on, that rate is what holds a branch back.
const NEAR_THE_LIMIT: f64 = 0.6;

/// The findings on what bounds each branch, for an index that is larger than the cache.
pub fn of_limits(rates: ReadRates, memory: MemorySpeed) -> Vec<String> {
    let machine = format!(
        "One core reads memory at {} GB/s in order and at {} GB/s from scattered places, and waits \
         {} ns for a single read",
        three_digits(memory.stream_gb_s),
        three_digits(memory.scattered_gb_s),
        three_digits(memory.latency_ns),
    );
    let against = |gb_s: f64, (limit_gb_s, limit): (f64, &str)| {
        format!(
            "{} GB/s, {:.0}% of the rate {limit}",
            three_digits(gb_s),
            100.0 * gb_s / limit_gb_s
        )
    };
    let (streaming, scattered) =
        ((memory.stream_gb_s, "in order"), (memory.scattered_gb_s, "from scattered places"));
    let branch = |rate: BranchRate, name: &str, items: &str, limit: (f64, &str)| {
        let bound = match rate.cold_share {
            // The limit may have been timed on slow pages, so it cannot overrule a small saving.
            0.3.. if rate.gb_s >= NEAR_THE_LIMIT * limit.0 => "the memory's speed holds it back",
            0.6.. => "it mostly waits for memory",
            0.3.. => "it both computes and waits for memory",
            _ => "it mostly computes",
        };
        format!(
            "{name} scores {} {items} at {} ns each, reading {}. With its data in the cache it takes \
             {:.0}% less time, so {bound}.",
            rounded(rate.items_per_query),
            three_digits(rate.ns_per_item),
            against(rate.gb_s, limit),
            100.0 * rate.cold_share
        )
    };
    let keywords =
        rates.keywords.map(|rate| branch(rate, "A keyword search", "matches of a word", streaming));
    let walk = rates.walk.map(|rate| branch(rate, "A vector search", "vectors", scattered));
    let scan = rates.scan_gb_s.map(|gb_s| {
        let verdict = match gb_s / memory.stream_gb_s {
            ..NEAR_THE_LIMIT => "the memory's speed does not hold it back",
            ..1.1 => "the memory's speed holds it back",
            _ => "it runs partly from the cache",
        };
        format!(
            "Comparing a query with every vector reads {}, so {verdict}.",
            against(gb_s, streaming)
        )
    });
    [Some(format!("{machine}.")), keywords, walk, scan].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_follows_the_share_of_the_limit() {
        let memory = MemorySpeed { stream_gb_s: 10.0, scattered_gb_s: 5.0, latency_ns: 100.0 };
        let last = |rates| of_limits(rates, memory).pop().unwrap();
        let scan = |gb_s| last(ReadRates { scan_gb_s: Some(gb_s), ..ReadRates::default() });
        assert!(scan(1.0).contains("10% of the rate in order, so the memory's speed does not"));
        assert!(scan(8.0).contains("speed holds it back"));
        assert!(scan(30.0).contains("from the cache"));

        let walk = |gb_s, cold_share| {
            let rate = BranchRate { items_per_query: 9.0, ns_per_item: 50.0, gb_s, cold_share };
            last(ReadRates { walk: Some(rate), ..ReadRates::default() })
        };
        assert!(walk(1.0, 0.7).ends_with("70% less time, so it mostly waits for memory."));
        assert!(walk(1.0, 0.1).ends_with("it mostly computes."));
        assert!(walk(4.0, 0.1).ends_with("it mostly computes."));
        assert!(walk(4.0, 0.7).ends_with("speed holds it back."));
    }
}
