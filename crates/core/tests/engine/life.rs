//! Expired and superseded records, and searches as of a past time.

use memlane_core::plumbing::{clock_ms, condition_of, current_condition_of};
use memlane_core::{Filter, Query, Record, SearchOptions};

use crate::data::{DAY_MS, ids, in_each_layout};

/// One session in which only the first record has the query's word, so the others can enter only
/// as its neighbours, unless `all_match`.
fn session(all_match: bool) -> Vec<Record> {
    let record = |id: &str, time| {
        let text = if all_match || id == "kept" { "port" } else { "something" };
        Record::new(text).with_id(id).with_session("s").with_timestamp_ms(time)
    };
    let mut superseded = record("superseded", 10);
    superseded.superseded_ms = Some(20);
    vec![
        record("expired", 10).with_expires_ms(30),
        record("kept", 10),
        superseded,
        record("successor", 20).with_supersedes("kept").with_expires_ms(clock_ms() + DAY_MS),
    ]
}

#[test]
fn only_current_records_are_hits() {
    let records = session(true);
    let cases = [
        (None, "kept successor"),
        (Some(9), ""),
        (Some(10), "kept superseded"),
        (Some(19), "kept superseded"),
        (Some(20), "kept successor"),
        (Some(clock_ms() + 2 * DAY_MS), "kept"),
    ];
    in_each_layout(&records, |store| {
        for (as_of_ms, expected) in cases {
            let mut filter = Filter::new();
            filter.as_of_ms = as_of_ms;
            let current = current_condition_of(&filter, clock_ms());
            let passing = records.iter().filter(|record| current.holds_for(record));
            assert_eq!(Vec::from_iter(passing.map(|record| &*record.id)).join(" "), expected);
            // A query's own clock revives nothing.
            let query = Query::new("port").with_filter(filter).with_now_ms(15);
            let mut found = ids(store, &query, &SearchOptions::new());
            found.sort();
            assert_eq!(found.join(" "), expected);
        }
        assert!(store.get("expired").is_none() && store.get("superseded").is_some());
    });
}

#[test]
fn matching_asks_nothing_of_the_system_clock() {
    let [expired, _, superseded, _] = &session(true)[..] else { panic!("four records") };
    assert!(Filter::new().matches(expired) && Filter::new().matches(superseded));
    for (time, passes) in [(29, true), (30, false)] {
        let filter = Filter::new().as_of_ms(time);
        assert_eq!(
            [filter.matches(expired), condition_of(&filter).holds_for(expired)],
            [passes; 2]
        );
    }
}

#[test]
fn an_ended_record_is_not_pulled_in_as_a_neighbour() {
    let (mut records, query) = (session(false), Query::new("port"));
    let ended_hits = |found: Vec<String>| {
        found.iter().filter(|&id| id == "expired" || id == "superseded").count()
    };
    in_each_layout(&records, |store| {
        assert_eq!(ended_hits(ids(store, &query, &SearchOptions::new())), 0)
    });
    (records[0].expires_ms, records[2].superseded_ms) = (None, None);
    in_each_layout(&records, |store| {
        assert_eq!(ended_hits(ids(store, &query, &SearchOptions::new())), 2)
    });
}

#[test]
fn ages_count_from_the_as_of_time_unless_the_query_has_a_clock() {
    in_each_layout(&[Record::new("port").with_timestamp_ms(0)], |store| {
        let score =
            |query: &Query| store.search(query, &SearchOptions::new()).unwrap().hits[0].score;
        let [then, later] =
            [DAY_MS, 90 * DAY_MS].map(|now| score(&Query::new("port").with_now_ms(now)));
        let as_of = Query::new("port").with_filter(Filter::new().as_of_ms(DAY_MS));
        assert!(then > later);
        assert_eq!([score(&as_of), score(&as_of.with_now_ms(90 * DAY_MS))], [then, later]);
    });
}
