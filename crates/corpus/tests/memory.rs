//! The memory estimates hold. This test has a process to itself, whose size it reads.
#![cfg(target_os = "linux")]

use memlane_corpus::{AgentCorpus, DocumentCorpus};

fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() * 1024.0
}

#[test]
fn estimates_are_close_to_the_memory_taken() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let documents = DocumentCorpus::new(1, 128);
    let sessions = AgentCorpus::builder();
    // The first record loads the word lists, which the estimates leave out.
    pool.install(|| documents.records(0..1));

    let start = resident_bytes();
    let _records = pool.install(|| documents.records(0..100_000));
    let middle = resident_bytes();
    let _corpus = pool.install(|| sessions.build());
    let ratios = [
        (middle - start) / documents.estimated_bytes(100_000) as f64,
        (resident_bytes() - middle) / sessions.estimated_bytes() as f64,
    ];
    assert!(ratios.iter().all(|ratio| (0.7..1.15).contains(ratio)), "{ratios:?}");
}
