//! A hit says which part of a long text matched.

use memlane_core::{MemoryStore, Query, Record, SearchOptions};

use crate::data::in_each_layout;

#[test]
fn the_matched_part_is_the_nearest_chunk_or_the_lines_with_the_words() {
    let (filler, last_line) = ("step ok, très bien\n".repeat(1_500), "the disk ran out of space");
    let text = format!("{filler}error OPS-7731\n{filler}{last_line}");
    let last = text.len() - last_line.len()..text.len();
    let record = Record::new(&text).with_id("log").with_chunk(0..last.start, [1.0, 0.0]);
    let records = [record.with_chunk(last.clone(), [0.0, 1.0])];
    in_each_layout(&records, |store| {
        assert_eq!(store.get("log").as_ref(), Some(&records[0]));
        let search = |text: &str| {
            let query = Query::new(text).with_embedding([0.1, 0.9]);
            store.search(&query, &SearchOptions::new()).unwrap().hits
        };
        let [by_meaning] = &search("storage full")[..] else { panic!("one hit for one record") };
        assert_eq!(by_meaning.nearest_chunk, Some(last.clone()));
        assert_eq!(by_meaning.matched_part("storage full"), last_line);

        let by_words = search("ops-7731").remove(0);
        let part = by_words.matched_part("ops-7731");
        assert!(part.contains("error OPS-7731") && part.len() < 400, "{part}");
    });
}

#[test]
fn chunks_that_do_not_fit_the_text_or_the_vectors_are_refused() {
    let store = MemoryStore::builder().build().unwrap();
    let chunked = |bytes| Record::new("café").with_chunk(bytes, [1.0]);
    for (record, cause) in [
        (chunked(0..9), "bytes 0..9"),
        (chunked(0..4), "whole characters"),
        (chunked(0..5).with_embedding([2.0]), "has 2 vectors"),
    ] {
        let message = store.add(record).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(store.stats().records, 0);
}
