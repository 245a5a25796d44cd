//! The example files that the documentation points to.

use std::collections::HashSet;
use std::path::Path;

use memlane_core::{Metric, Role};
use memlane_formats::{read_queries, read_records};

#[test]
fn the_examples_show_every_role_and_every_filter_matches_something() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples");
    let records = read_records(&folder.join("records.jsonl"), Metric::Cosine).unwrap();
    let ids: HashSet<_> = records.iter().map(|record| &record.id).collect();
    assert_eq!(ids.len(), records.len());
    for &role in Role::ALL {
        assert!(records.iter().any(|record| record.role == Some(role)), "{role}");
    }
    for named in read_queries(&folder.join("queries.jsonl"), Metric::Cosine).unwrap() {
        assert!(records.iter().any(|record| named.query.filter.matches(record)), "{}", named.id);
    }
}
