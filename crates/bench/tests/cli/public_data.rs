//! The figures on public data sets, which `MEMLANE_DATA` must hold as docs/ranking.md describes.

use crate::quality::row;
use crate::run::{Folder, Row, number, succeeded};

fn quality(flags: &str, path: &str) -> Vec<Row> {
    let data = std::env::var_os("MEMLANE_DATA").expect("MEMLANE_DATA names the data's folder");
    let (folder, path) = (Folder::new(), std::path::Path::new(&data).join(path));
    let mut command = folder.online(&format!("benchmark quality {flags}"));
    succeeded(command.arg(std::path::absolute(path).unwrap()).output().unwrap());
    folder.table("results/quality.csv")
}

#[test]
#[ignore = "needs SciFact"]
fn bm25_on_scifact_is_within_0_01_of_lucenes_published_figure() {
    let rows = quality("--embedder none --beir", "scifact");
    let bm25 = row(&rows, "bm25 k1 0.9 b 0.4", "all");
    assert_eq!(number(bm25, "questions"), 300.0);
    assert!((number(bm25, "ndcg_10") - 0.679).abs() <= 0.01, "{bm25:?}");
}

#[test]
#[cfg(feature = "local")]
#[ignore = "needs LoCoMo, and downloads the model"]
fn balanced_finds_the_evidence_in_the_conversations_that_it_was_not_tuned_on() {
    let rows = quality("--locomo", "locomo/locomo10.json");
    assert_eq!(number(row(&rows, "bm25", "all"), "questions"), 1_536.0);
    let balanced = row(&rows, "balanced", "conversations 4-10");
    assert!(number(balanced, "recall_10") >= 0.73, "{balanced:?}");
}

#[test]
#[ignore = "needs LoCoMo"]
fn bm25_on_locomo_is_within_0_01_of_the_documented_figure() {
    let rows = quality("--embedder none --locomo", "locomo/locomo10.json");
    let bm25 = row(&rows, "bm25", "all");
    assert!((number(bm25, "recall_10") - 0.614).abs() <= 0.01, "{bm25:?}");
}
