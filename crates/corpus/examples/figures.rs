//! Measures the figures of docs/corpus.md: `figures documents 1000000` or `figures sessions 5000`.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::time::Instant;

use memlane_core::Record;
use memlane_corpus::{AgentCorpus, DocumentCorpus};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let start = Instant::now();
    let (records, estimate) = match &arguments[..] {
        [kind, count] if kind == "documents" => {
            let (corpus, count) = (DocumentCorpus::new(42, 128), count.parse()?);
            (corpus.records(0..count), corpus.estimated_bytes(count))
        }
        [kind, count] if kind == "sessions" => {
            let builder = AgentCorpus::builder().sessions(count.parse()?);
            (builder.build().into_records(), builder.estimated_bytes())
        }
        _ => return Err("usage: figures documents|sessions COUNT".into()),
    };
    println!("{} records in {:.2?}", records.len(), start.elapsed());
    println!("estimated memory: {} MB", estimate / 1_000_000);
    // Only Linux has this file.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with("VmHWM")).for_each(|line| println!("{line}"));
    describe_text(&records);
    Ok(())
}

fn describe_text(records: &[Record]) {
    let total = records.len().max(1) as f64;
    let texts = || records.iter().map(|record| record.content.as_str());
    println!("mean text: {:.0} bytes", texts().map(str::len).sum::<usize>() as f64 / total);
    println!("distinct: {:.1}%", 100.0 * texts().collect::<HashSet<_>>().len() as f64 / total);

    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in texts().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())) {
        if !word.is_empty() && word.chars().all(char::is_alphabetic) {
            *counts.entry(word.to_lowercase()).or_default() += 1;
        }
    }
    let mut counts: Vec<usize> = counts.into_values().collect();
    counts.sort_unstable_by(|a, b| b.cmp(a));
    println!("words without digits: {}", counts.len());
    for rank in [1, 10, 100, 1_000, 10_000, 100_000].into_iter().filter(|&r| r <= counts.len()) {
        println!("  rank {rank} occurs {} times", counts[rank - 1]);
    }
}
