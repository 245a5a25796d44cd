//! What a record's keys and values mean.

use memlane_core::{Metric, Record, Role, Scalar};
use memlane_formats::read_records;

use crate::{MARCH_1, assert_refused, record_with, records, with_file};

fn full_record() -> Record {
    Record::new("hello")
        .with_id("7")
        .with_role(Role::ToolOutput)
        .with_tool("db_query")
        .with_session("s1")
        .with_agent("a1")
        .with_timestamp_ms(MARCH_1)
        .with_importance(0.75)
        .with_embedding([0.1, 0.2])
        .with_metadata("user_id", "u7")
}

#[test]
fn every_field_is_read_under_any_usual_spelling() {
    let spellings = [
        r#"{"id":"7","content":"hello","role":"tool_output","tool":"db_query","session_id":"s1",
            "agent_id":"a1","timestamp_ms":1772323200000,"importance":0.75,"embedding":[0.1,0.2],
            "metadata":{"user_id":"u7"}}"#,
        r#"{"_id":7,"text":"hello","role":"TOOL","tool_name":"db_query","conversation_id":"s1",
            "agent":"a1","timestamp":1772323200,"importance":"0.75","vector":"[0.1, 0.2]",
            "user_id":"u7"}"#,
        r#"{"ID":7.0,"Content":"hello","Role":"Tool Result","toolName":"db_query","sessionId":"s1",
            "Agent ID":"a1","createdAt":"2026-03-01","Importance":75e-2,"embeddings":[[0.1,0.2]],
            "metadata":"{\"user_id\":\"u7\"}"}"#,
    ];
    for line in spellings {
        assert_eq!(records(line).unwrap(), [full_record()], "{line}");
    }
}

#[test]
fn only_content_is_required_and_null_or_blank_is_absent() {
    let bare = records(r#"{"content":"x"}"#).unwrap().remove(0);
    assert_eq!(bare, Record::new("x").with_id(&bare.id));
    for absent in ["null", r#""""#, r#"" ""#] {
        let keys = "id role tool session_id agent_id timestamp_ms importance embedding metadata";
        let keys: Vec<_> = keys.split(' ').map(|key| format!(r#""{key}":{absent}"#)).collect();
        assert_eq!(record_with(&keys.join(",")), bare);
    }
    assert_eq!(record_with(r#""embedding":[]"#), bare);
    assert_eq!(records(r#"{"content":""}"#).unwrap()[0].content, "");
}

#[test]
fn roles_go_by_our_names_and_those_of_other_programs() {
    let ours = Role::ALL.iter().map(|&role| (role.as_str(), role));
    let others = [
        ("USER", Role::User),
        ("human", Role::User),
        ("AI", Role::Assistant),
        ("tool-use", Role::ToolCall),
        ("developer", Role::System),
        (" thinking ", Role::Planning),
    ];
    for (name, role) in ours.chain(others) {
        assert_eq!(record_with(&format!(r#""role":"{name}""#)).role, Some(role));
    }
}

#[test]
fn metadata_keeps_its_types_and_takes_in_unknown_keys() {
    let record = record_with(
        r#""metadata":{"n":3,"f":1.5,"b":true,"s":"3","none":null,"long":123456789012345678901},
           "tags":[ "a", "b" ],"text":"second""#,
    );
    let expected = r#"{"b":true,"f":1.5,"long":123456789012345678901,"n":3,"none":null,"s":"3","tags":["a","b"],"text":"second"}"#;
    assert_eq!(Scalar::Object(record.metadata).to_json(), expected);
}

#[test]
fn metadata_is_any_json_up_to_the_limit_of_depth() {
    let json = r#"{"a":{"b":[1.0,null,{"c":-123456789012345678901234567890}],"d":null},"e":[]}"#;
    assert_eq!(
        Scalar::Object(record_with(&format!(r#""metadata":{json}"#)).metadata).to_json(),
        json
    );
    assert_eq!(record_with(&format!(r#""k":{json}"#)).metadata["k"].to_json(), json);
    assert_eq!(record_with(r#""metadata":{"k":["\ud83d"]}"#).metadata["k"], ["\u{FFFD}"].into());

    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let line = |depth| format!(r#"{{"content":"x","metadata":{{"k":{}}}}}"#, nested(depth));
    assert_eq!(records(line(31)).unwrap()[0].metadata["k"].to_json(), nested(31));
    for depth in [32, 10_000] {
        assert_refused(records(line(depth)), 1, "over the limit of 32");
    }
    assert_eq!(record_with(&format!(r#""k":{}"#, nested(32))).metadata["k"], nested(32).into());
}

#[test]
fn a_life_is_read_and_a_value_of_the_wrong_kind_stays_metadata() {
    let mut expected = Record::new("x").with_id("8").with_expires_ms(MARCH_1).with_supersedes("7");
    expected.superseded_ms = Some(5);
    let files = [
        r#"{"id":8,"text":"x","expires_ms":1772323200000,"supersedes":"7","superseded_ms":5}"#,
        r#"{"id":8,"text":"x","expiresMs":"2026-03-01","supersedes":7,"superseded_ms":"5"}"#,
        "id,text,Expires ms,supersedes,superseded_ms\n8,x,1772323200000.0,7.0,5\n",
    ];
    for file in files {
        assert_eq!(records(file).unwrap(), [expected.clone()], "{file}");
    }
    let with_points = records("id,text,supersedes\n8.0,x,7.0\n").unwrap();
    assert_eq!(with_points[0].supersedes.as_deref(), Some("7.0"));
    let other = record_with(
        r#""expires_ms":"soon","supersedes":["a"],"expired_ms":1,"expires":"2026-03-01""#,
    );
    assert_eq!((other.expires_ms, other.supersedes, other.metadata.len()), (None, None, 4));
}

#[test]
fn a_link_follows_an_id_that_gets_its_sessions_name() {
    let read = records("id,text,session,supersedes\n1,a,A,\n1,b,B,\n2,c,B,1\n3,d,A,1\n").unwrap();
    assert_eq!(
        [&read[2].supersedes, &read[3].supersedes],
        [&Some("B:1".into()), &Some("1".into())]
    );
}

#[test]
fn a_long_integer_in_a_cell_is_a_number() {
    let read = records("text,n,code\nx,9223372036854775818,09223372036854775818\n").unwrap();
    let expected = r#"{"code":"09223372036854775818","n":9223372036854775818}"#;
    assert_eq!(Scalar::Object(read[0].metadata.clone()).to_json(), expected);
}

#[test]
fn a_long_numeric_id_stays_exact() {
    assert_eq!(record_with(r#""id":123456789012345678901"#).id, "123456789012345678901");
}

#[test]
fn escapes_are_decoded_and_half_an_emoji_is_survived() {
    let read = records(r#"{"content":"a\n\"}{\\ \u00e9 \ud83d\ude00 \ud83d"}"#).unwrap();
    assert_eq!(read[0].content, "a\n\"}{\\ é 😀 \u{FFFD}");
}

#[test]
fn a_record_may_have_several_vectors() {
    assert_eq!(record_with(r#""embedding":[[1,0],[0,1]]"#).embeddings, [[1.0, 0.0], [0.0, 1.0]]);
}

#[test]
fn a_vector_may_have_its_numbers_in_quotes() {
    assert_eq!(record_with(r#""embedding":["0.5","-2e1"]"#).embeddings, [[0.5, -20.0]]);
    assert_refused(records(r#"{"content":"x","embedding":["1","NaN"]}"#), 1, "not a finite");
}

#[test]
fn the_metric_decides_about_a_zero_vector() {
    let line = r#"{"content":"x","embedding":[0,0]}"#;
    assert_refused(records(line), 1, "zero length");
    with_file(line, |path| read_records(path, Metric::L2)).unwrap();
}

#[test]
fn records_that_share_an_id_are_all_returned_in_order() {
    let read = records("{\"id\":1,\"content\":\"old\"}\n{\"id\":\"1\",\"content\":\"new\"}");
    assert_eq!(read.unwrap(), ["old", "new"].map(|text| Record::new(text).with_id("1")));
}

#[test]
fn derived_ids_survive_edits_and_keep_equal_lines_apart() {
    let ids = |texts: &[&str]| -> Vec<String> {
        let lines: Vec<_> = texts.iter().map(|text| format!(r#"{{"content":"{text}"}}"#)).collect();
        records(lines.join("\n")).unwrap().into_iter().map(|record| record.id).collect()
    };
    // Users' stores hold these ids, so they are pinned.
    assert_eq!(ids(&["x", "x"]), ["r5e42d6ffd537ced7", "r5de8d07bc45532cc"]);
    assert_eq!(ids(&["new", "x", "x"])[1..], ids(&["x", "x"]));
    assert_eq!(record_with(r#""importance":1,"embedding":[1]"#).id, ids(&["x"])[0]);
    assert_ne!(record_with(r#""tool":"a""#).id, record_with(r#""agent_id":"a""#).id);
}
