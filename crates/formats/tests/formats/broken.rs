//! Every refusal names the file, the line and the cause.

use memlane_core::{Metric, limits};
use memlane_formats::{Cause, read_queries, read_records};

use crate::{assert_printable, assert_refused, queries, records};

const GOOD: &str = "{\"content\":\"fine\"}\n";

#[track_caller]
fn assert_third_line_refused(line: &str, expected: &str) {
    assert_refused(records(format!("{GOOD}{GOOD}{line}\n{GOOD}{GOOD}")), 3, expected);
}

#[test]
fn broken_json_is_blamed_on_its_own_line() {
    let cases = [
        (r#"{"content":"cut"#, "not closed on its line"),
        (r#"{"content":"x""#, "broken JSON"),
        (r#"{"content":"x","#, "broken JSON"),
        (r#"{"content":"#, "broken JSON"),
        (r#"{"content":"x","embedding":[0.1,"#, "broken JSON"),
        (r#"{'content':'x'}"#, "key must be a string"),
        (r#"{"content":"x","embedding":[NaN]}"#, "NaN is not a finite number"),
        (r#"{"content":"x"}}"#, "expected a JSON object"),
        ("id,content", r#"found "id,content""#),
        (r#"[{"content":"x"}"#, "never closed"),
    ];
    for (line, expected) in cases {
        assert_third_line_refused(line, expected);
    }
    assert_refused(records(format!("{GOOD}{{\"content\":")), 2, "the file ends inside");
}

#[test]
fn a_bad_value_is_explained() {
    let cases = [
        (r#""role":"boss""#, r#"unknown role "boss"; use user"#),
        (r#""importance":7"#, "importance is 7, but must be from 0 to 1"),
        (r#""importance":"NaN""#, "must be from 0 to 1"),
        (r#""importance":"high""#, r#""importance" must be a number, but is "high""#),
        (r#""id":true"#, "a string or a number"),
        (r#""embedding":[1,null]"#, "list of finite numbers"),
        (r#""embedding":[1e39]"#, "finite"),
        (r#""metadata":[1]"#, "must be an object"),
        (r#""metadata":{"tags":[1e999]}"#, r#""tags" must be a finite number"#),
        (r#""metadata":{"a":{"b":1,"b":2}}"#, r#""b" is given twice"#),
        (r#""memlane_collection":"ada""#, "import --all-collections"),
        (r#""content":"y""#, r#""content" is given twice"#),
        (r#""metadata":{"k":1},"k":2"#, r#""k" is given twice"#),
        (r#""sesion_id":"s""#, r#"did you mean "session_id"?"#),
    ];
    for (keys, expected) in cases {
        assert_third_line_refused(&format!(r#"{{"content":"x",{keys}}}"#), expected);
    }
    assert_third_line_refused(r#"{"content":["x"]}"#, "must be a string");
    assert_third_line_refused(r#"{"body":"x"}"#, r#"this one has only "body""#);
    assert_third_line_refused(r#"{"content":null}"#, r#"needs "content" that is not null"#);
}

#[test]
fn mixed_dimensions_name_both_lines() {
    let text = format!("{GOOD}{}{GOOD}{}", with_dimensions(2), with_dimensions(3));
    let expected = "has 3 dimensions, but the one on line 2 has 2";
    assert_refused(records(&text), 4, expected);
    assert_refused(queries(&text), 4, expected);
    assert_third_line_refused(r#"{"content":"x","embedding":[[1,2],[1]]}"#, "1 dimensions");
}

fn with_dimensions(count: usize) -> String {
    format!("{{\"content\":\"x\",\"embedding\":{:?}}}\n", vec![1; count])
}

fn with_bytes(count: usize) -> String {
    format!("{{\"content\":\"{}\"}}\n", "x".repeat(count))
}

#[test]
fn each_limit_is_exact_and_named() {
    records(with_dimensions(limits::MAX_DIMENSIONS)).unwrap();
    assert_refused(records(with_dimensions(limits::MAX_DIMENSIONS + 1)), 1, "limit of 8192");
    assert_refused(queries(with_dimensions(limits::MAX_DIMENSIONS + 1)), 1, "limit of 8192");

    queries(with_bytes(limits::MAX_QUERY_BYTES)).unwrap();
    assert_refused(queries(with_bytes(limits::MAX_QUERY_BYTES + 1)), 1, "limit of 1048576");
    assert_refused(queries(with_bytes(limits::MAX_QUERY_BYTES * 9)), 1, "limit of 1 MiB");

    let named = |bytes| with_bytes(bytes).replacen('{', r#"{"id":"a","#, 1);
    records(named(limits::MAX_RECORD_BYTES - 1)).unwrap();
    assert_refused(records(named(limits::MAX_RECORD_BYTES)), 1, "limit of 16777216");
    // A derived id counts too, or the store would refuse the record later, without its line.
    assert_refused(records(with_bytes(limits::MAX_RECORD_BYTES)), 1, "limit of 16777216");
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let deep = format!("{}{}", "[".repeat(200_000), "]".repeat(200_000));
    records(format!(r#"{{"content":"x","extra":{deep}}}"#)).unwrap();
    assert_third_line_refused(&format!(r#"{{"content":"x","embedding":{deep}}}"#), "must be");
}

#[test]
fn a_missing_or_empty_file_and_a_folder_are_told_apart() {
    let folder = tempfile::tempdir().unwrap();
    let missing = folder.path().join("missing.jsonl");
    let error = read_records(&missing, Metric::Cosine).unwrap_err();
    assert_eq!((error.path(), error.line()), (&*missing, None));
    assert_eq!(error.to_string(), format!("{}: no such file", missing.display()));

    let error = read_queries(folder.path(), Metric::Cosine).unwrap_err();
    assert!(matches!(error.cause(), Cause::Directory));
    for empty in ["", "\n \n", "[]", "\u{FEFF}"] {
        assert!(records(empty).unwrap_err().to_string().ends_with("holds no records"));
        assert!(queries(empty).unwrap_err().to_string().ends_with("holds no queries"));
    }
}

#[test]
fn messages_are_short_and_cannot_drive_a_terminal() {
    let templates = [
        "@",
        r#"{"@":1}"#,
        r#"{"content":"x" @}"#,
        r#"{"content":"x","role":"@"}"#,
        r#"{"content":"x","importance":"@"}"#,
        r#"{"content":"x","timestamp":"@"}"#,
        r#"{"content":"x","metadata":{"@":["@",1e999]}}"#,
    ];
    for payload in ["\u{1b}[2J", r"\u001b[2J\n", "\u{9b}2J\u{202E}"] {
        for template in templates {
            let line = template.replace('@', &payload.repeat(1_000));
            assert_printable(&records(&line).unwrap_err().to_string());
            assert_printable(&queries(&line).unwrap_err().to_string());
        }
        assert_printable(&read_records(payload.as_ref(), Metric::Cosine).unwrap_err().to_string());
    }
}

#[cfg(unix)]
#[test]
fn a_failure_to_read_keeps_the_systems_error_as_its_source() {
    use std::error::Error;

    let error = read_records("/dev/null/below".as_ref(), Metric::Cosine).unwrap_err();
    let source = error.source().unwrap().downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(source.kind(), std::io::ErrorKind::NotADirectory);
    assert_eq!(error.to_string(), format!("/dev/null/below: cannot read the file: {source}"));
}
