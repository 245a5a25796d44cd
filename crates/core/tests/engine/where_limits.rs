//! The mistakes that the filter language refuses, and filters and metadata at the limits.

use memlane_core::limits::{MAX_DEPTH, MAX_FILTER_VALUES, MAX_QUERY_BYTES};
use memlane_core::plumbing::validate_filter;
use memlane_core::{
    Branch, Error, Filter, MemoryStore, Metadata, Metric, Query, Record, Scalar, Where,
};

use crate::data::in_each_layout;
use crate::where_search::{found, parsed};

fn count(store: &MemoryStore, filter: &Filter) -> usize {
    found(&store.snapshot(), filter.clone(), Branch::Sparse).len()
}

#[track_caller]
fn assert_over<T>(outcome: Result<T, Error>, wanted: usize) {
    let error = outcome.err();
    assert!(
        matches!(error, Some(Error::LimitExceeded { limit, .. }) if limit == wanted),
        "{error:?}"
    );
}

fn joined(count: usize, part: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..count).map(part)).join(",")
}

#[test]
fn each_mistake_is_named_with_its_place() {
    let cases = [
        ("[]", "", "expected an object"),
        (r#"{"$or": [{"a": 1}, {}]}"#, "$or[1]", "expected an object"),
        (r#"{"$not": 1}"#, "$not", "expected an object"),
        (r#"{"$and": []}"#, "$and", "at least one"),
        (r#"{"$or": {"a": 1}}"#, "$or", "expected a list"),
        (r#"{"$gt": 1}"#, "$gt", "inside a key's object"),
        (r#"{"@name": 1}"#, "@name", "@session_id"),
        (r#"{"a": [1]}"#, "a", "use $in"),
        (r#"{"a": {}}"#, "a", "expected $eq"),
        (r#"{"a": {"b": 1}}"#, "a.b", "a key like a.b"),
        (
            r#"{"$and": [{"a": {"$not": {"$like": 1}}}]}"#,
            "$and[0].a.$not.$like",
            "unknown operator",
        ),
        (r#"{"a": {"$in": 1}}"#, "a.$in", "expected a list"),
        (r#"{"a": {"$gt": true}}"#, "a.$gt", "have an order"),
        (r#"{"a": {"$exists": 1}}"#, "a.$exists", "true or false"),
        (r#"{"@tool": {"$contains": "x"}}"#, "@tool.$contains", "an element of a list"),
        (r#"{"@content": {"$not_contains": 1}}"#, "@content.$not_contains", "a text for @content"),
        (r#"{"@role": {"$in": ["user", "boss"]}}"#, "@role.$in[1]", "unknown role"),
        (r#"{"@time": {"$lt": "soon"}}"#, "@time.$lt", "a date like"),
        (r#"{"@importance": "high"}"#, "@importance", "expected a number"),
        (r#"{"@id": null}"#, "@id", "expected a text"),
        (r#"{"a\n": {"$x": 1}}"#, "a\\n.$x", "unknown operator"),
    ];
    for (json, place, words) in cases {
        let error = json.parse::<Where>().unwrap_err();
        let Error::InvalidFilter { at, problem } = &error else { panic!("{json}: {error}") };
        assert!(at == place && problem.contains(words), "{json}: {error}");
        assert!(error.to_string().contains(&format!("{place}: {problem}")));
    }
    for json in
        ["", "{", r#"{"a": 1} x"#, r#"{"a": 1, "a": 2}"#, r#"{"a": 1e999}"#, r#"{"a": "\ud800"}"#]
    {
        assert!(matches!(json.parse::<Where>(), Err(Error::InvalidJson(_))), "{json}");
    }
}

#[test]
fn operands_take_the_form_of_their_field() {
    let record =
        Record::new("note").with_id("7").with_timestamp_ms(86_400_000).with_importance(0.9);
    in_each_layout(&[record.with_metadata("tags", ["a", "b"])], |store| {
        for json in [
            "{}",
            r#"{"@id": 7}"#,
            r#"{"@time": "1970-01-02"}"#,
            r#"{"@time": "1970-01-02T01:00:00+01:00"}"#,
            r#"{"@importance": {"$gte": 0.9, "$lt": 1e300}}"#,
        ] {
            assert_eq!(count(store, &parsed(json)), 1, "{json}");
        }
        assert_eq!(
            ["b", "c"].map(|tag| count(store, &Filter::new().metadata("tags", tag))),
            [1, 0]
        );
    });
}

#[test]
fn depth_is_limited_and_checked_without_deep_recursion() {
    let lists = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    let nots =
        |depth: usize| r#"{"$not":"#.repeat(depth - 1) + r#"{"a":1}"# + &"}".repeat(depth - 1);
    assert!(
        Scalar::from_json(&lists(MAX_DEPTH)).is_ok() && nots(MAX_DEPTH).parse::<Where>().is_ok()
    );
    for depth in [MAX_DEPTH + 1, 100_000] {
        assert_over(Scalar::from_json(&lists(depth)), MAX_DEPTH);
        assert_over(nots(depth).parse::<Where>(), MAX_DEPTH);
    }
    let nested = |depth| (0..depth).fold(Scalar::Null, |inner, _| Scalar::List(vec![inner]));
    assert!(Record::new("").with_metadata("a", nested(MAX_DEPTH - 1)).validate(Metric::L2).is_ok());
    for depth in [MAX_DEPTH, 200_000] {
        let record = Record::new("").with_metadata("a", nested(depth));
        let query = Query::new("note").with_filter(Filter::new().metadata("a", nested(depth)));
        assert_over(record.validate(Metric::L2), MAX_DEPTH);
        assert_over(query.validate(Metric::L2), MAX_DEPTH);
        // Dropping them would recurse.
        std::mem::forget((record, query));
    }
}

#[test]
fn a_filter_over_a_limit_or_with_no_finite_number_is_refused() {
    let among = |values| format!(r#"{{"n": {{"$in": [{}]}}}}"#, joined(values, |n| n.to_string()));
    assert_over(among(MAX_FILTER_VALUES + 1).parse::<Where>(), MAX_FILTER_VALUES);
    let full = parsed(among(MAX_FILTER_VALUES));
    assert_eq!(validate_filter(&full), Ok(()));
    assert_over(validate_filter(&full.metadata("one", "more")), MAX_FILTER_VALUES);
    let long = "x".repeat(MAX_QUERY_BYTES + 1);
    assert_over(format!(r#"{{"a": "{long}"}}"#).parse::<Where>(), MAX_QUERY_BYTES);
    assert_over(validate_filter(&Filter::new().tool(long)), MAX_QUERY_BYTES);

    let filter = Filter::new().metadata("a", f64::NAN);
    assert!(!filter.matches(&Record::new("").with_metadata("a", 1)));
    let refused = Err(Error::NonFiniteMetadata { key: "a".into() });
    assert_eq!(Query::new("note").with_filter(filter).validate(Metric::L2), refused);
    assert_eq!(Record::new("").with_metadata("a", [f64::INFINITY]).validate(Metric::L2), refused);
}

#[test]
fn filters_with_the_most_values_are_answered() {
    let records = Vec::from_iter((0..255).map(|n| Record::new("note").with_metadata("n", n)));
    let each = |part: fn(usize) -> String| joined(MAX_FILTER_VALUES, |n| part(2 * n));
    let cases = [
        (format!(r#"{{"n": {{"$in": [{}]}}}}"#, each(|n| n.to_string())), 128),
        (format!(r#"{{"$or": [{}]}}"#, each(|n| format!(r#"{{"n": {n}}}"#))), 128),
        (format!(r#"{{"$or": [{}]}}"#, each(|n| format!(r#"{{"n": {{"$gt": {n}}}}}"#))), 254),
        (format!(r#"{{"$and": [{}]}}"#, each(|n| format!(r#"{{"n": {{"$ne": {n}}}}}"#))), 127),
        (format!(r#"{{"$and": [{}]}}"#, each(|n| format!(r#"{{"n": {{"$lte": {n}}}}}"#))), 1),
    ];
    let cases = cases.map(|(json, expected)| (parsed(json), expected));
    in_each_layout(&records, |store| {
        cases.iter().for_each(|(filter, expected)| assert_eq!(count(store, filter), *expected));
    });
}

#[test]
fn a_list_of_a_million_elements_is_searched_for_the_most_values() {
    let long = Record::new("note").with_metadata("n", Vec::from_iter(0..1_000_000));
    let wanted =
        joined(MAX_FILTER_VALUES, |n| format!(r#"{{"n": {{"$contains": {}}}}}"#, 999_999 - n));
    let every = parsed(format!(r#"{{"$and": [{wanted}]}}"#));
    in_each_layout(&[long, Record::new("note").with_metadata("n", [999_999])], |store| {
        assert_eq!(count(store, &every), 1);
        assert_eq!(count(store, &parsed(r#"{"n": {"$gt": 999998}}"#)), 2);
    });
}

#[test]
fn long_dotted_keys_nest_to_the_limit_and_are_stored_once() {
    let name = "k.".repeat(15_000);
    let leaves = Metadata::from_iter((0..5_000).map(|n| (n.to_string(), n.into())));
    let mut record = Record::new("note");
    record.metadata = (1..MAX_DEPTH).fold(leaves, |inner, _| [(name.clone(), inner.into())].into());
    let path = format!("{name}.").repeat(MAX_DEPTH - 1);
    in_each_layout(&[record], |store| {
        let counts =
            [7, 8].map(|value| count(store, &parsed(format!(r#"{{"{path}7": {value}}}"#))));
        assert_eq!(counts, [1, 0]);
        assert!(store.stats().index_bytes < 2 * path.len());
    });
}
