//! The MCP server's messages: versions, faulty input, many calls at once, and how it ends.

use std::io::Write;
use std::process::Stdio;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::mcp_client::{Client, call, hello, request};
use crate::run::{Folder, assert_says};

/// The calls that the server runs at once.
const WORKERS: usize = 8;

/// The ids of replies that must all be successes, in order.
#[track_caller]
fn successes(replies: &[Value]) -> Vec<usize> {
    let mut ids = Vec::from_iter(replies.iter().map(|reply| {
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["id"].as_u64().unwrap() as usize
    }));
    ids.sort();
    ids
}

/// Keeps every worker waiting, with calls from id 1 on, until the connection is dropped.
fn occupy_workers(folder: &Folder, client: &mut Client) -> Connection {
    let database = Connection::open(folder.path("store/memlane.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    for id in 1..=WORKERS {
        client.send(call(id, "remember", json!({"content": "waiting"})));
    }
    database
}

#[test]
fn each_version_with_a_handshake_is_agreed_and_any_other_gets_the_newest() {
    let folder = Folder::new();
    let known = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|own| (own, own));
    for (asked, agreed) in
        known.into_iter().chain([("2026-07-28", "2025-11-25"), ("1", "2025-11-25")])
    {
        let mut client = Client::spawn(folder.command("mcp"));
        let pong = client.ask(r#"{"jsonrpc":"2.0","id":"a","method":"ping"}"#);
        assert_eq!(pong, json!({"jsonrpc": "2.0", "id": "a", "result": {}}));
        assert_eq!(
            client.ask(request(1, "initialize", hello(asked)))["result"]["protocolVersion"],
            agreed
        );
        let listed = client.ask(request(2, "tools/list", "{}"));
        assert_eq!(Vec::from_iter(listed["result"].as_object().unwrap().keys()), ["tools"]);
        client.end();
    }
}

#[test]
fn the_version_without_a_handshake_is_served() {
    let folder = Folder::new();
    let mut client = Client::spawn(folder.command("mcp"));
    let mut ask = |method, version| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        client.ask(request(1, method, json!({"_meta": meta, "name": "list"})))
    };
    let [found, listed, called] = ["server/discover", "tools/list", "tools/call"]
        .map(|method| ask(method, "2026-07-28")["result"].take());
    assert_eq!(found["supportedVersions"][4], "2026-07-28");
    assert_eq!(found["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "memlane");
    assert!(
        [&found, &listed].iter().all(|own| own["ttlMs"] == 0 && own["cacheScope"] == "private")
    );
    assert!([&found, &listed, &called].iter().all(|own| own["resultType"] == "complete"));
    assert_eq!(called["structuredContent"]["total"], 0);

    let error = ask("tools/list", "2099-01-01")["error"].take();
    assert_eq!(error["code"], -32022);
    assert_eq!(
        error["data"],
        json!({"requested": "2099-01-01", "supported": found["supportedVersions"]})
    );
    client.end();
}

#[test]
fn each_faulty_message_gets_a_reply_with_its_id_and_the_server_goes_on() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let remember =
        |content: &str| call(7, "remember", format_args!(r#"{{"id":"x","content":"{content}"}}"#));
    let latin_1 = Vec::from_iter(remember("café").chars().map(|c| c as u8));
    let too_long = remember(&(r#"\"}, \"id\": 8"#.to_owned() + &"a".repeat(64 << 20)));
    for (message, id, code, cause) in [
        (latin_1, json!(7), -32700, "UTF-8 at byte"),
        (too_long.into(), json!(7), -32600, "limit of 64 MiB"),
        (call(7, "recall", "{query: kiwi}").into(), json!(7), -32700, "column"),
        (br#"{"jsonrpc":"2.0","id":"b","params":{"#.into(), json!("b"), -32700, "not valid JSON"),
        (b"hello".into(), Value::Null, -32700, "not valid JSON"),
        (format!("[{}]", request(7, "ping", "{}")).into(), Value::Null, -32600, "batches"),
        (br#"{"id":7,"method":"ping"}"#.into(), json!(7), -32600, "jsonrpc"),
        (br#"{"jsonrpc":"2.0","id":7}"#.into(), json!(7), -32600, "method"),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(), Value::Null, -32600, "id must"),
        (request(7, "tools/call", "[]").into(), json!(7), -32602, "params"),
        (call(7, "kiwi", "{}").into(), json!(7), -32602, "the tools are remember"),
        (request(7, "prompts/list", "{}").into(), json!(7), -32601, "prompts/list"),
    ] {
        let reply = client.ask(message);
        assert_eq!(
            (reply.get("id"), &reply["error"]["code"]),
            (Some(&id), &json!(code)),
            "{reply}"
        );
        assert_says(reply["error"]["message"].as_str().unwrap(), &[cause]);
    }
    for depth in [1_000, 1_000_000] {
        let deep = format!(
            r#"{{"content":"x","metadata":{{"a":{}{}}}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        );
        assert_says(&client.fail("remember", deep), &["metadata: ", "32"]);
    }
    client.send(" \r");
    client.send(r#"{"jsonrpc":"2.0","method":"tools/list"}"#);
    assert_eq!(client.listed("{}"), "");
    let (replies, said) = client.end();
    assert!(replies.is_empty());
    assert_says(&said, &["tools/list", "no id"]);
}

#[test]
fn half_an_emoji_is_stored_as_import_stores_it() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let text = r#""cut \ud83d, \ude00 \ud83d\ud83d\ude00 \\ud83d \\\uD83D""#;
    let record = |id| format!(r#"{{"id":"{id}","content":{text},"metadata":{{"k":{text}}}}}"#);
    client.call("remember", record("told"));
    client.call("remember", json!(record("quoted")));
    folder.write("log.jsonl", &record("imported"));
    folder.run("import log.jsonl");
    let expected = "cut \u{fffd}, \u{fffd} \u{fffd}😀 \\ud83d \\\u{fffd}";
    for id in ["told", "quoted", "imported"] {
        let record = client.call("get", json!({"id": id}))["record"].take();
        assert!(record["content"] == expected && record["metadata"]["k"] == expected, "{record}");
    }
    client.end();
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_calls_in_flight_succeed_on_few_threads_and_files() {
    let folder = Folder::new();
    let mut client = Client::start_with(folder.limited("-n 128", "--embedder openai:m-16 mcp"));
    for id in 0..1_000 {
        client.send(match id % 4 {
            0 => call(id, "remember", json!({"content": format!("note {id}")})),
            _ => call(id, "recall", json!({"query": "note", "k": 2})),
        });
    }
    // Beside the workers, the engine has a thread for each core.
    let most_threads = 2 * WORKERS + 2 * std::thread::available_parallelism().unwrap().get();
    let replies = Vec::from_iter((0..1_000).map(|_| {
        let threads =
            std::fs::read_dir(format!("/proc/{}/task", client.server.id())).unwrap().count();
        assert!(threads <= most_threads, "{threads}");
        client.receive()
    }));
    assert_eq!(successes(&replies), Vec::from_iter(0..1_000));
    assert_eq!(client.call("list", "{}")["total"], 250);
    client.end();
}

#[test]
fn calls_beyond_a_full_queue_wait_and_all_are_answered_after_stdin_closes() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let database = occupy_workers(&folder, &mut client);
    // Four of these fill the queue, so the reader holds the fifth until a worker is free.
    let padded = format!("{{{}}}", " ".repeat(16 << 20));
    for id in WORKERS + 1..=WORKERS + 5 {
        client.send(call(id, "list", &padded));
    }
    client.send(call(WORKERS + 6, "remember", json!({"content": "last"})));
    drop(client.server.stdin.take());
    drop(database);
    assert_eq!(successes(&client.end().0), Vec::from_iter(1..=WORKERS + 6));
    assert_eq!(folder.json("list").len(), WORKERS + 1);
}

#[test]
fn a_busy_server_answers_a_ping_and_a_cancelled_call_gets_no_reply() {
    let folder = Folder::new();
    let mut client = Client::start(&folder);
    let database = occupy_workers(&folder, &mut client);
    client.send(call(99, "remember", json!({"content": "never begun"})));
    for id in [99, 1, 12_345] {
        let params = json!({"requestId": id});
        client.send(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
                .to_string(),
        );
    }
    assert_eq!(client.ask(request(100, "ping", "{}"))["id"], 100);
    drop(database);
    assert_eq!(successes(&client.end().0), Vec::from_iter(2..=WORKERS));
    assert!(!folder.run("list").contains("never begun"));
}

#[test]
fn a_server_that_cannot_reply_or_has_no_client_says_why_it_ends() {
    let folder = Folder::new();
    for message in [request(1, "ping", "{}"), call(1, "list", "{}")] {
        let mut command = folder.command("mcp");
        command.stdin(Stdio::piped()).stdout(std::io::pipe().unwrap().1).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        // Its stdin stays open. A process that another test forks may hold the pipe for a moment.
        let mut input = server.stdin.take().unwrap();
        while writeln!(input, "{message}").is_ok() {}
        let output = server.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_says(&String::from_utf8_lossy(&output.stderr), &["error: cannot send a reply"]);
    }
    assert_says(&folder.fail(1, "mcp"), &["no MCP client began a session"]);
}

#[test]
#[cfg(unix)]
fn a_server_with_a_bare_environment_says_what_it_serves() {
    let folder = Folder::new();
    let said = |line| {
        let mut command = folder.command(line);
        command.env_clear().env("HOME", folder.path("home")).env("PATH", "/usr/bin:/bin");
        Client::start_with(command).end().1
    };
    assert_says(&said("mcp"), &["collection \"default\"", "/home/", "memlane/store\n"]);
    said("--store ~/mem mcp");
    let named = said("--store ~/mem --collection ana mcp --read-only");
    assert_says(&named, &["collection \"ana\"", "/home/mem, read-only"]);
}
