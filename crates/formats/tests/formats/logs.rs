//! What the logs of coding agents and the exports have beyond their samples.

use std::collections::HashSet;
use std::fs;

use memlane_core::Role;
use memlane_formats::{Entry, ReadOptions, RecordReader};
use serde_json::{Value, json};

use crate::{records, samples, turns, with_file};

fn lines(entries: &[Value]) -> String {
    entries.iter().map(|entry| format!("{entry}\n")).collect()
}

fn claude(uuid: &str, role: &str, content: Value, more: Value) -> Value {
    let mut line = json!({"type": role, "uuid": uuid, "sessionId": "s", "message": {"role": role, "content": content}});
    line.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    line
}

#[test]
fn claude_code_tells_commands_summaries_and_sub_agents_from_the_user() {
    let call = |id, name| json!([{"type": "tool_use", "id": id, "name": name, "input": {}}]);
    let result = |id, text| json!([{"type": "tool_result", "tool_use_id": id, "content": text}]);
    let aside = json!({"isSidechain": true, "agentId": "a7"});
    let log = lines(&[
        json!({"type": "new-kind", "content": "no turn", "sessionId": "s"}),
        claude(
            "1",
            "user",
            json!(
                "<command-message>model</command-message>\n<command-name>/model</command-name>\n<command-args>big</command-args>"
            ),
            json!({}),
        ),
        claude(
            "2",
            "user",
            json!("<local-command-stdout>Set to \u{1b}[1mbig\u{1b}[22m</local-command-stdout>"),
            json!({}),
        ),
        claude("3", "assistant", call("x", "grep"), json!({})),
        claude("4", "assistant", call("y", "ls"), json!({})),
        claude("5", "user", result("y", "a.rs"), json!({})),
        claude("5", "user", result("y", "a.rs"), json!({})),
        claude("6", "user", result("x", ""), json!({})),
        claude("7", "user", json!("Look for it"), aside.clone()),
        claude("8", "assistant", json!("Found"), aside),
        claude("9", "user", json!("So far"), json!({"isCompactSummary": true})),
        json!({"type": "attachment", "uuid": "10", "sessionId": "s", "attachment": {"type": "queued_command", "prompt": "And tests"}}),
    ]);
    let read = records(log).unwrap();
    let expected = [
        "user -: /model big",
        "tool_output -: Set to big",
        "tool_call grep: grep({})",
        "tool_call ls: ls({})",
        "tool_output ls: a.rs",
        "assistant -: Look for it",
        "assistant -: Found",
        "system -: So far",
        "user -: And tests",
    ];
    assert_eq!(turns(&read), expected);
    let labels =
        |at: usize| (read[at].session_id.as_deref().unwrap(), read[at].agent_id.as_deref());
    assert_eq!([4, 5, 6].map(labels), [("s", None), ("s/a7", None), ("s/a7", Some("a7"))]);
}

#[test]
fn codex_gives_each_text_once_from_its_items_or_its_events() {
    let line = |kind, payload| json!({"timestamp": "2026-03-01T09:00:00Z", "type": kind, "payload": payload});
    let event =
        |kind, text| line("event_msg", json!({"type": kind, "message": text, "text": text}));
    let item = |role, text| {
        line(
            "response_item",
            json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
        )
    };
    let head = [
        line("session_meta", json!({"id": "s", "forked_from_id": "p"})),
        line("session_meta", json!({"id": "p"})),
        item("user", "<environment_context>"),
    ];
    let events =
        [event("user_message", "yes"), event("agent_message", "ok"), event("user_message", "yes")];
    let items = [item("user", "yes"), item("assistant", "ok"), item("user", "yes")];
    let mix = |a: &[Value], b: &[Value]| {
        Vec::from_iter(a.iter().zip(b).flat_map(|(a, b)| [a.clone(), b.clone()]))
    };
    let expected = records(lines(&head) + &lines(&items)).unwrap();
    assert_eq!(
        turns(&expected),
        ["system -: <environment_context>", "user -: yes", "assistant -: ok", "user -: yes"]
    );
    assert!(expected.iter().all(|record| record.session_id.as_deref() == Some("s")));
    for rest in [events.to_vec(), mix(&events, &items), mix(&items, &events)] {
        assert_eq!(records(lines(&head) + &lines(&rest)).unwrap(), expected);
    }
}

#[test]
fn what_a_command_printed_is_taken_out_of_codexs_wrapper() {
    let output = json!({"output": "a\nb", "metadata": {"exit_code": 2}}).to_string();
    let line = json!({"type": "response_item", "payload": {"type": "function_call_output", "output": output}});
    assert_eq!(records(line.to_string()).unwrap()[0].content, "Exit code: 2\na\nb");
}

#[test]
fn a_graphs_other_lines_are_no_faults() {
    let (other, link) = (
        json!({"type": "map"}),
        json!({"type": "relation", "from": "a", "relationType": "owns", "to": "b"}),
    );
    assert_eq!(turns(&records(lines(&[other.clone(), link, other])).unwrap()), ["- -: a owns b"]);
}

#[test]
fn of_gemini_messages_with_one_id_the_last_counts() {
    let message = |text| json!({"id": "m", "type": "gemini", "content": text});
    let log = lines(&[
        json!({"sessionId": "s", "projectHash": "h"}),
        message("draft"),
        json!({"ID": "n", "Type": "USER ", "content": "next"}),
        json!({"$set": {"messages": [message("final")]}}),
    ]);
    assert_eq!(turns(&records(log).unwrap()), ["assistant -: final", "user -: next"]);
}

#[test]
fn what_gemini_showed_of_a_call_is_counted_unless_the_result_has_it() {
    for (shown, expected) in [(json!("3 rows"), 0), (json!({"fileDiff": "-old +new"}), 1)] {
        let result =
            json!([{"functionResponse": {"name": "f", "response": {"output": "Got 3 rows"}}}]);
        let call = json!({"name": "f", "args": {}, "result": result, "resultDisplay": shown});
        let message = json!({"id": "m", "type": "gemini", "toolCalls": [call]});
        let log = json!({"sessionId": "s", "projectHash": "h", "messages": [message]});
        let mut count = 0;
        with_file(log.to_string(), |path| {
            let omitted = |what: &str, _| count += usize::from(what.contains("the screen"));
            memlane_formats::read_records_with(path, &ReadOptions::default(), omitted).unwrap()
        });
        assert_eq!(count, expected, "{shown}");
    }
}

#[test]
fn a_snapshot_of_codex_is_no_turn() {
    let item = |payload| json!({"type": "response_item", "payload": payload});
    let log = lines(&[
        item(json!({"type": "ghost_snapshot", "ghost_commit": {"id": "2b41", "parent": "1cea"}})),
        item(json!({"type": "message", "role": "user", "content": "hi"})),
    ]);
    assert_eq!(turns(&records(log).unwrap()), ["user -: hi"]);
}

#[test]
fn a_log_cut_anywhere_gives_the_ids_that_the_whole_does_and_no_fault() {
    for name in
        ["claude-code.jsonl", "codex-rollout.jsonl", "gemini-cli-lines.jsonl", "openclaw.jsonl"]
    {
        let log =
            fs::read(samples::inputs("").iter().find(|own| own.ends_with(name)).unwrap()).unwrap();
        let all = HashSet::<_>::from_iter(records(&log).unwrap().into_iter().map(|own| own.id));
        for len in log.iter().position(|&byte| byte == b'\n').unwrap()..log.len() {
            with_file(&log[..len], |path| {
                for entry in RecordReader::open(path, &ReadOptions::default()).unwrap() {
                    match entry {
                        Ok(Entry::Record(found)) => {
                            assert!(all.contains(&found.record.id), "{name}, {len}")
                        }
                        Ok(Entry::Omitted { .. }) => {}
                        Err(stop) if stop.error.to_string().ends_with("holds no records") => {}
                        fault => panic!("{name}, {len}: {fault:?}"),
                    }
                }
            });
        }
    }
}

#[test]
fn claude_ai_sorts_its_turns_and_takes_thoughts_out_of_old_replies() {
    let message = |sender, text| json!({"uuid": sender, "sender": sender, "text": text, "created_at": "2026-03-01T09:00:00Z"});
    let export = json!([{"uuid": "s", "chat_messages": [message("assistant", "Sure.<antThinking>Hm</antThinking> Here"), message("human", "Hi")]}]);
    let expected = ["user -: Hi", "assistant -: Sure.", "planning -: Hm", "assistant -: Here"];
    assert_eq!(turns(&records(export.to_string()).unwrap()), expected);
}

#[test]
fn bare_gemini_turns_in_snake_case_are_one_conversation() {
    let dump = json!([
        {"role": "model", "parts": [{"text": null, "function_call": {"name": "f", "args": {}}, "inline_data": null}]},
        {"role": "user", "parts": [{"function_response": {"name": "f", "response": {"n": 1}}}, {"inline_data": {"mime_type": "image/png", "data": "AAAA"}}]},
    ]);
    let read = records(dump.to_string()).unwrap();
    assert_eq!(turns(&read), ["tool_call f: f({})", r#"tool_output f: {"n":1}"#]);
    assert!(read[0].session_id.is_some() && read[0].session_id == read[1].session_id);
}

#[test]
fn a_chroma_query_is_read_with_its_vectors_and_uneven_lists_are_refused() {
    let query = r#"{"ids":[["a","b"],["c"]],"documents":[["x",null],["z"]],"embeddings":[[[1,0],[0,1]],[[1,1]]]}"#;
    let read = records(query).unwrap();
    assert_eq!(
        (&*read[1].id, &*read[1].content, &*read[1].embeddings[0]),
        ("c", "z", &[1.0, 1.0][..])
    );
    for (dump, cause) in [
        (r#"{"ids":["a","b"],"documents":["x"]}"#, r#"2 "ids", but 1 "documents""#),
        (r#"{"ids":["a"],"documents":null}"#, "include="),
    ] {
        crate::assert_refused(records(dump), 1, cause);
    }
}

#[test]
fn a_record_with_another_formats_keys_stays_a_record() {
    let keys = [
        r#""memory":"m""#,
        r#""ids":[],"documents":[]"#,
        r#""conversations":[]"#,
        r#""name":"n","entityType":"e""#,
        r#""type":"user","message":{}"#,
        r#""type":"session","id":"1","cwd":"/""#,
        r#""parts":[{"text":"p"}]"#,
    ];
    for keys in keys {
        let read = records(format!(r#"{{"content":"x","role":"user",{keys}}}"#)).unwrap();
        assert_eq!(
            (read.len(), &*read[0].content, read[0].role),
            (1, "x", Some(Role::User)),
            "{keys}"
        );
    }
}
