//! The four tools of `memlane mcp`, spoken to as JSON-RPC on stdin and stdout.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::json::{self, assert_has};
use crate::sandbox::Sandbox;

struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    requests: u64,
}

impl Client {
    fn start(sandbox: &Sandbox, embedder: &str) -> Self {
        let mut command = sandbox.command(&format!("--embedder {embedder} mcp"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, replies, requests: 0 };
        let hello = json!({
            "protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"},
        });
        let welcome = client.request("initialize", hello);
        assert_eq!(welcome["protocolVersion"], "2025-06-18");
        assert_eq!(welcome["serverInfo"]["name"], "memlane");
        assert!(welcome["capabilities"]["tools"].is_object());
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let mut messages = self.replies.by_ref().map(|line| line.unwrap().parse().unwrap());
        let reply: Value = messages.find(|message: &Value| message["id"] == id).unwrap();
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    /// The text of a call's result, and all of that result.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, fails: bool) -> (String, Value) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(result["isError"] == true, fails, "{tool} {arguments}: {result}");
        assert_eq!(result["content"][0]["type"], "text");
        (result["content"][0]["text"].as_str().unwrap().into(), result)
    }

    /// A structured result, which older clients read from the text.
    #[track_caller]
    fn structured(&mut self, tool: &str, arguments: Value) -> Value {
        let (text, result) = self.call(tool, arguments, false);
        assert_eq!(text.parse::<Value>().unwrap(), result["structuredContent"]);
        result["structuredContent"].clone()
    }

    #[track_caller]
    fn recalled(&mut self, arguments: Value) -> String {
        json::ids(self.structured("recall", arguments)["hits"].as_array().unwrap()).join(" ")
    }

    fn remember_full(&mut self) {
        let mut arguments = labels();
        arguments["time"] = "2026-03-01T09:30:00Z".into();
        assert_has(&self.structured("remember", arguments), json!({"id": "full"}));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // `wait` closes stdin first, which ends the server.
        let ended_well = self.server.wait().unwrap().success();
        assert!(ended_well || std::thread::panicking());
    }
}

/// What `remember` takes and `recall` gives under the same names.
fn labels() -> Value {
    json!({
        "id": "full", "content": "staging port", "importance": 0.9, "role": "tool_output",
        "tool": "shell", "session_id": "s1", "agent_id": "a1",
        "metadata": {"n": 7, "x": 1.5, "ok": true, "who": "u7"},
    })
}

#[test]
fn the_tools_list_their_arguments_and_require_no_more() {
    let sandbox = Sandbox::new();
    let listed = Client::start(&sandbox, "none").request("tools/list", json!({}));
    for (name, required, arguments, reads_only) in [
        ("remember", Some("content"), "content id time importance", false),
        ("recall", Some("query"), "query k since until", true),
        ("context", Some("query"), "query recent k budget since until", true),
        ("forget", None, "ids since until", false),
    ] {
        let mut tools = listed["tools"].as_array().unwrap().iter();
        let tool = tools.find(|tool| tool["name"] == name).expect(name);
        let schema = &tool["inputSchema"];
        let labels = ["role", "tool", "session_id", "agent_id", "metadata"];
        for argument in arguments.split(' ').chain(labels) {
            assert!(schema["properties"][argument].is_object(), "{argument} of {name}");
        }
        let mut now_required = schema["required"].as_array().into_iter().flatten();
        assert!(now_required.all(|argument| argument.as_str() == required), "{schema}");
        assert_eq!(tool["annotations"]["readOnlyHint"] == true, reads_only, "{name}");
    }
}

#[test]
fn recall_gives_what_remember_stored() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "openai:m-64");
    client.remember_full();
    let long = "Nothing happened. ".repeat(300) + "The kiwi is ripe.";
    let id = client.structured("remember", json!({"content": long}))["id"].clone();

    let found = client.structured("recall", json!({"query": "staging port", "k": 1}));
    let [hit] = &found["hits"].as_array().unwrap()[..] else { panic!("{found}") };
    let mut expected = labels();
    expected["timestamp_ms"] = 1_772_357_400_000_i64.into();
    assert_eq!(json::record(hit), expected);
    assert!(hit["score"].is_f64() && hit["time"] == "2026-03-01 09:30 UTC", "{hit}");
    assert!(found["keyword_only"] == false && hit.get("excerpt").is_none());

    let hit = &client.structured("recall", json!({"query": "ripe kiwi"}))["hits"][0];
    assert_has(hit, json!({"id": id, "excerpt": true, "importance": 0.5}));
    let part = hit["content"].as_str().unwrap();
    assert!(part.contains("kiwi") && part.len() < long.len());
}

#[test]
fn each_filter_narrows_recall_context_and_forget() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "none");
    // A count since 1970 passes for a time, although the schema asks for text.
    for (id, time) in [("old", json!(1_577_836_800)), ("new", json!("2026-03-02"))] {
        let content = format!("{id} staging port");
        client.structured("remember", json!({"id": id, "content": content, "time": time}));
    }
    for filter in [
        json!({"role": "tool_output"}),
        json!({"tool": "shell"}),
        json!({"session_id": "s1"}),
        json!({"agent_id": "a1"}),
        json!({"metadata": {"n": 7, "ok": true}}),
        json!({"since": "2026-03-01", "until": "2026-03-02"}),
    ] {
        client.remember_full();
        let mut search = filter.clone();
        search["query"] = "staging port".into();
        assert_eq!(client.recalled(search.clone()), "full", "{filter}");
        if filter.get("session_id").is_none() {
            let (block, _) = client.call("context", search, false);
            assert!(block.ends_with("\n> staging port\n") && block.matches("\n> ").count() == 1);
        }
        assert_has(&client.structured("forget", filter), json!({"forgotten": 1}));
    }
    let forgotten = client.structured("forget", json!({"ids": ["old", "new", "absent"]}));
    assert_has(&forgotten, json!({"forgotten": 2}));
    let found = client.structured("recall", json!({"query": "staging"}));
    assert_has(&found, json!({"hits": [], "keyword_only": true}));
}

#[test]
fn context_gives_turns_and_memories_within_a_budget() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "none");
    client.remember_full();
    for content in ["first turn", "second turn"] {
        client.structured("remember", json!({"content": content, "session_id": "s2"}));
    }
    let mut quoted = |recent, k, budget| {
        let arguments = json!({
            "query": "staging port", "session_id": "s2", "recent": recent, "k": k, "budget": budget,
        });
        let (block, _) = client.call("context", arguments, false);
        Vec::from_iter(block.lines().filter_map(|line| line.strip_prefix("> "))).join(", ")
    };
    assert_eq!(quoted(1, 1, 500), "staging port, second turn");
    assert_eq!(quoted(2, 0, 500), "first turn, second turn");
    assert_eq!(quoted(2, 1, 5), "");
}

#[test]
fn a_failure_is_a_tool_error_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "none");
    client.remember_full();
    for (tool, arguments, cause) in [
        ("remember", json!({"content": "staging", "role": "kiwi"}), "role"),
        ("recall", json!({"query": "staging", "kiwi": 1}), "kiwi"),
        ("context", json!({"query": "staging", "since": "kiwi"}), "since"),
        ("forget", json!({"tool": "shell", "kiwi": 1}), "kiwi"),
        ("forget", json!({}), "ids"),
    ] {
        let (message, _) = client.call(tool, arguments, true);
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(client.recalled(json!({"query": "staging"})), "full");
}
