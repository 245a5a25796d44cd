//! Says what bounds each branch, from how near it comes to the memory's measured speed.

use crate::labels::{grouped, measure};
use crate::measure::bounds::ReadRates;
use crate::measure::memory::MemorySpeed;

/// A branch that reads at this share of a limit spends most of its time on the reading.
const NEAR: f64 = 0.5;

fn verdict(gb_s: f64, limit_gb_s: f64, limit: &str, bound: &str) -> String {
    let (share, rate) = (gb_s / limit_gb_s, measure(gb_s));
    let bound = match share {
        ..NEAR => "computing bounds it more than memory",
        ..1.1 => bound,
        _ => "it runs from the cache",
    };
    format!("{rate} GB/s, {:.0}% of the {limit} rate, so {bound}", 100.0 * share)
}

pub fn sentences(rates: ReadRates, memory: MemorySpeed) -> Vec<String> {
    let streaming =
        |gb_s| verdict(gb_s, memory.stream_gb_s, "streaming", "memory bandwidth bounds it");
    let machine = format!(
        "One core streams memory at {} GB/s, fetches scattered lines at {} GB/s, and waits {} ns for a lone one.",
        measure(memory.stream_gb_s),
        measure(memory.scattered_gb_s),
        measure(memory.latency_ns)
    );
    let walk = rates.walk.map(|walk| {
        format!(
            "A graph walk scores {} nodes at {} ns each: {}.",
            grouped(walk.nodes_per_query.round() as usize),
            measure(walk.ns_per_node),
            verdict(walk.gb_s, memory.scattered_gb_s, "scattered", "memory latency bounds it")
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
    fn the_verdict_follows_the_share_of_the_limit() {
        let memory = MemorySpeed { stream_gb_s: 10.0, scattered_gb_s: 5.0, latency_ns: 100.0 };
        let scan =
            |gb_s| sentences(ReadRates { scan_gb_s: Some(gb_s), ..ReadRates::default() }, memory);
        assert!(scan(1.0)[1].contains("10% of the streaming rate, so computing"));
        assert!(scan(8.0)[1].contains("so memory bandwidth"));
        assert!(scan(30.0)[1].contains("from the cache"));
    }
}
