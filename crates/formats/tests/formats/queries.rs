//! What a query's keys and values mean.

use memlane_core::{Filter, Query, Role};

use crate::{DAY, MARCH_1, assert_refused, queries};

#[test]
fn every_field_is_read_under_any_usual_spelling() {
    let filter = Filter::new().session("s1").agent("a1").role(Role::User).tool("db_query");
    let expected = Query::new("hello")
        .with_embedding([0.1, 0.2])
        .with_filter(filter.since_ms(0).until_ms(MARCH_1).metadata("user_id", "u7"))
        .with_now_ms(MARCH_1 + DAY);
    let spellings = [
        r#"{"id":"7","text":"hello","embedding":[0.1,0.2],"session_id":"s1","agent_id":"a1",
            "role":"user","tool":"db_query","since_ms":0,"until_ms":1772323200000,
            "metadata":{"user_id":"u7"},"now_ms":1772409600000}"#,
        r#"{"query_id":7,"Question":"hello","vector":[0.1,0.2],"sessionId":"s1","agent":"a1",
            "role":"HUMAN","tool_name":"db_query","since":"1970-01-01","until":1772323200,
            "metadata":{"user_id":"u7"},"now":"2026-03-02T00:00Z"}"#,
    ];
    for line in spellings {
        let named = queries(line).unwrap().remove(0);
        assert_eq!((&*named.id, &named.query), ("7", &expected));
    }
}

#[test]
fn a_condition_and_a_moment_are_read_as_they_are_written() {
    let condition = r#"{"n":{"$gte":123456789012345678901},"tags":{"$contains":"ops"}}"#;
    let filter = Filter::new().matching(condition.parse().unwrap()).as_of_ms(MARCH_1);
    let expected = Query::new("a").with_filter(filter);
    let line = format!(r#"{{"text":"a","where":{condition},"as_of":"2026-03-01"}}"#);
    let mut written = Vec::new();
    memlane_formats::write_query(&mut written, "q", &expected).unwrap();
    for file in [line.as_bytes(), &written] {
        assert_eq!(queries(file).unwrap()[0].query, expected);
    }
}

#[test]
fn text_or_a_vector_is_enough_but_one_is_needed() {
    let read = queries("{\"text\":\"a\"}\n{\"embedding\":[1]}").unwrap();
    assert_eq!([&read[0].query, &read[1].query], [&Query::new("a"), &Query::from_embedding([1.0])]);
    for line in [r#"{"id":"q"}"#, r#"{"text":""}"#, r#"{"text":null,"role":"user"}"#] {
        assert_refused(queries(line), 1, "needs text or an embedding");
    }
}

#[test]
fn an_empty_vector_is_absent_as_in_a_record() {
    assert_eq!(queries(r#"{"text":"a","embedding":[]}"#).unwrap()[0].query, Query::new("a"));
}

#[test]
fn ids_are_made_unique_and_lines_are_kept() {
    let read = queries("{\"text\":\"a\"}\n\n{\"text\":\"b\",\"id\":\"q1\"}\n{\"text\":\"c\"}");
    let read = read.unwrap();
    let places: Vec<_> = read.iter().map(|named| (&*named.id, named.line)).collect();
    assert_eq!(places, [("q1_", 1), ("q1", 3), ("q3", 4)]);

    let repeated = "{\"text\":\"a\",\"id\":1}\n".repeat(2);
    assert_refused(queries(repeated), 2, r#"id "1" is already used on line 1"#);
}

#[test]
fn a_filter_that_would_be_ignored_or_cannot_hold_is_refused() {
    let cases = [
        (r#""user_id":"u7""#, r#"unexpected key "user_id""#),
        (r#""sesion_id":"s""#, r#"did you mean "session_id"?"#),
        (r#""role":["user","system"]"#, "must be a string"),
        (r#""where":{"$or":[{"a":1},{"b":{"$like":"x"}}]}"#, "at $or[1].b.$like"),
        (r#""where":[1]"#, r#"in "where""#),
        (r#""since_ms":2,"until_ms":1"#, "ends before it starts"),
        (r#""since":"03/04/2026""#, "ambiguous"),
        (r#""embedding":[[1],[2]]"#, "one list"),
    ];
    for (keys, expected) in cases {
        assert_refused(queries(format!("\n{{\"text\":\"a\",{keys}}}")), 2, expected);
    }
}
