//! The `memlane` command: its flags, variables, exit statuses and JSON output.

use std::fs::File;

use serde_json::{Value, json};

use crate::json::{self, assert_has};
use crate::sandbox::{Sandbox, outcome, stdout};

/// Each one passes the record `full` of [`filled`], and not the others.
const FILTERS: [&str; 7] = [
    "--role tool_output",
    "--tool shell",
    "--session s1",
    "--agent a1",
    "--meta n=7 --meta ok=true",
    "--since 2026-03-01T09:30:00Z --until 2026-03-02",
    "--until 1772357400001 --since 1+March+2026",
];

fn full() -> Value {
    json!({
        "id": "full", "content": "staging port", "role": "tool_output", "tool": "shell",
        "session_id": "s1", "agent_id": "a1", "timestamp_ms": 1_772_357_400_000_i64,
        "importance": 0.9, "metadata": {"n": 7, "code": "7", "x": 1.5, "ok": true, "who": "u7"},
    })
}

fn filled() -> Sandbox {
    let sandbox = Sandbox::new();
    let added = sandbox.run(
        "--embedder none add staging+port --id full --time 2026-03-01T09:30:00Z --importance 0.9 \
         --role tool_output --tool shell --session s1 --agent a1 \
         --meta n=7 --meta code=\"7\" --meta x=1.5 --meta ok=true --meta who=u7",
    );
    assert_eq!(added, "full\n");
    sandbox.run("add staging+is+down --id bare --time 2020-01-01");
    sandbox.run("add lunch+at+noon --id turn --session s2 --role user --time 2026-03-02");
    sandbox
}

#[test]
fn get_list_and_export_print_a_records_keys() {
    let sandbox = filled();
    let bare = json!({
        "id": "bare", "content": "staging is down", "timestamp_ms": 1_577_836_800_000_i64,
        "importance": 0.5,
    });
    for line in ["get full bare", "list --until 2026-03-02"] {
        let printed = Vec::from_iter(sandbox.json(line).iter().map(json::record));
        assert_eq!(printed, [full(), bare.clone()]);
        assert!(sandbox.run(line).contains("staging is down"));
    }
    assert_eq!(sandbox.ids("list"), "full bare turn");
    assert_eq!([sandbox.ids("list -n 2"), sandbox.ids("list --limit 1")], ["bare turn", "turn"]);
    let mut exported = full();
    exported["embedding_model"] = "none".into();
    assert_eq!(sandbox.export()[0], exported);
}

#[test]
fn add_reads_stdin_makes_up_an_id_and_replaces() {
    let sandbox = filled();
    sandbox.write("text", "two\nlines\n");
    for line in ["add", "add - --time 2h"] {
        let id = stdout(sandbox.command(line).stdin(File::open(sandbox.path("text")).unwrap()));
        let record = &sandbox.json(&format!("get {}", id.trim_end()))[0];
        assert!(record["content"] == "two\nlines" && record["timestamp_ms"].is_i64(), "{record}");
    }
    let newest = sandbox.json("list -n 1");
    assert_eq!(sandbox.json("list --since 1d --until 30min"), newest);
    sandbox.run("add --id bare -- --dashed");
    assert_eq!(sandbox.json("get bare")[0]["content"], "--dashed");
}

#[test]
fn search_prints_records_with_scores() {
    let sandbox = filled();
    for flags in ["-k 1", "--top-k 1 --ranking balanced", "-k 1 --ranking classic"] {
        let hits = sandbox.json(&format!("search staging+port {flags}"));
        assert_eq!(Vec::from_iter(hits.iter().map(json::record)), [full()]);
        assert!(hits[0]["score"].is_f64() && hits[0].get("snippet").is_none());
    }
    assert!(sandbox.json("search staging --explain")[0]["explanation"].is_string());
    assert!(sandbox.run("search port --explain").contains("staging port"));
    assert_eq!(sandbox.run("search kiwi --json"), "");

    let long = "Nothing+happened.+".repeat(200) + "The+kiwi+is+ripe.";
    sandbox.run(&format!("add {long}"));
    let hit = &sandbox.json("search kiwi")[0];
    let snippet = hit["snippet"].as_str().unwrap();
    assert!(snippet.contains("kiwi") && snippet.len() < long.len());
    assert_eq!(hit["content"], long.replace('+', " "));
    assert_eq!(sandbox.json("context kiwi+is+ripe")[0]["memories"][0]["excerpt"], true);
}

#[test]
fn each_filter_narrows_list_search_context_and_forget() {
    let sandbox = filled();
    sandbox.write("backup", &sandbox.run("export"));
    for filter in FILTERS {
        assert_eq!(sandbox.ids(&format!("list {filter}")), "full", "{filter}");
        assert_eq!(sandbox.ids(&format!("search staging+lunch {filter}")), "full", "{filter}");
        // To `context`, the session names the turns, and is no filter.
        if !filter.starts_with("--session") {
            let context = &sandbox.json(&format!("context staging+port {filter}"))[0];
            assert_eq!(json::ids(context["memories"].as_array().unwrap()), ["full"], "{filter}");
        }
        sandbox.run(&format!("forget {filter}"));
        assert_eq!(sandbox.ids("list"), "bare turn", "{filter}");
        sandbox.run("import backup");
    }
    assert_eq!(sandbox.ids("list --meta code=7"), "");
    sandbox.run("forget full turn");
    assert_eq!(sandbox.ids("list"), "bare");
    sandbox.run("forget --all");
    assert_eq!(sandbox.ids("list"), "");
}

#[test]
fn context_prints_a_block_or_an_object() {
    let sandbox = filled();
    let line = "context staging+port --session s2 --recent 1 -k 1 --budget 500";
    let context = &sandbox.json(line)[0];
    assert_eq!(json::ids(context["memories"].as_array().unwrap()), ["full"]);
    assert_eq!(json::record(&context["memories"][0]), full());
    assert_has(&context["recent"][0], json!({"id": "turn", "time": "2026-03-02 00:00 UTC"}));
    assert_eq!(context["omitted_turns"], 0);
    let block = sandbox.run(line);
    assert!(block.contains("\n> staging port\n") && block.ends_with("\n> lunch at noon\n"));

    let nothing = |omitted| json!({"memories": [], "recent": [], "omitted_turns": omitted});
    assert_has(&sandbox.json("context port --session s2 --recent 0 --top-k 0")[0], nothing(0));
    assert_has(&sandbox.json("context port --session s2 --budget 55")[0], nothing(1));
}

#[test]
fn import_takes_files_stdin_and_its_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "id,Body\nrow,kiwi\n");
    sandbox.write("b.jsonl", r#"{"id":"line","content":"plum","embedding":[1,2]}"#);
    sandbox.write("c.jsonl", "{\"id\":\"good\",\"content\":\"fig\"}\n{\"id\":\"bad\"}\n");
    sandbox.run("import a.csv --column content=Body --session s --embedder none");
    assert_has(&sandbox.export()[0], json!({"id": "row", "content": "kiwi", "session_id": "s"}));
    let piped = File::open(sandbox.path("b.jsonl")).unwrap();
    stdout(sandbox.command("import - --drop-vectors").stdin(piped));
    assert_eq!(sandbox.export()[1].get("embedding"), None);

    let (tally, faults) = outcome(&mut sandbox.command("import c.jsonl b.jsonl"), 1);
    assert!(tally.contains("c.jsonl: 1 added, 0 replaced, 0 already there, 1 faulty"), "{tally}");
    assert!(faults.contains("c.jsonl, line 2"), "{faults}");
    assert_eq!(sandbox.ids("list"), "row good line");
    assert_eq!(sandbox.export()[2]["embedding"], json!([1.0, 2.0]));
}

#[test]
fn stats_follow_reembed_check_and_compact() {
    let sandbox = filled();
    let counts = json!({"records": 3, "sessions": 2, "model": "none", "dimensions": null});
    assert_has(&sandbox.json("stats")[0], counts);
    stdout(sandbox.command("--embedder openai:m-16 reembed").env("OPENAI_API_KEY", "sk-made-up"));
    assert!(sandbox.endpoint.log.lock().unwrap().requests[0].0.contains("Bearer sk-made-up"));
    for line in ["check", "compact", "stats"] {
        sandbox.run(line);
    }
    let stats = &sandbox.json("stats")[0];
    assert_has(stats, json!({"records": 3, "model": "openai:m-16", "dimensions": 16}));
    assert!(stats["store"].as_str().unwrap().ends_with("store"));
    // The index is a cache, and has no files until it is worth having them.
    for (key, least) in [("format", 1), ("database_bytes", 1), ("index_bytes", 0)] {
        assert!(stats[key].as_u64() >= Some(least), "{key} of {stats}");
    }
    let exported = &sandbox.export()[0];
    assert_has(exported, json!({"embedding_model": "openai:m-16", "embedding_chunks": [[0, 12]]}));
    assert_eq!(exported["embedding"].as_array().unwrap().len(), 16);

    let requests = sandbox.embedding_requests();
    assert_eq!(sandbox.ids("--embedder none search staging+port -k 1"), "full");
    assert_eq!(sandbox.embedding_requests(), requests);
    assert_eq!(sandbox.ids("search staging+port -k 1"), "full");
    assert!(sandbox.embedding_requests() > requests);
}

#[test]
fn flags_go_before_variables() {
    let sandbox = Sandbox::new();
    let add = |line| stdout(sandbox.command(line).env("MEMLANE_EMBEDDER", "openai:m-8"));
    add("add kiwi");
    add("add plum --store other --embedder none");
    assert_has(&sandbox.json("stats")[0], json!({"records": 1, "model": "openai:m-8"}));
    assert_has(&sandbox.json("--store other stats")[0], json!({"records": 1, "model": "none"}));
}

#[test]
fn a_kernel_can_be_forced() {
    let sandbox = filled();
    let mut search = sandbox.command("search port");
    assert!(stdout(search.env("MEMLANE_KERNEL", "portable")).contains("staging port"));
    assert!(outcome(search.env("MEMLANE_KERNEL", "kiwi"), 1).1.contains("MEMLANE_KERNEL"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_default_store_stays_where_it_was() {
    let sandbox = Sandbox::new();
    let mut add = sandbox.command("--embedder none add kiwi --id a");
    stdout(add.env_remove("MEMLANE_STORE"));
    assert_eq!(sandbox.ids("--store home/.local/share/memlane/store list"), "a");
    // An empty variable counts as unset.
    stdout(add.env("MEMLANE_STORE", "").env("XDG_DATA_HOME", sandbox.path("data")));
    assert_eq!(sandbox.ids("--store data/memlane/store list"), "a");
}

#[test]
#[cfg(feature = "local")]
fn the_model_is_sought_in_the_named_cache_and_mirror() {
    let sandbox = Sandbox::new();
    let (_, error) = outcome(sandbox.command("add kiwi").env("MEMLANE_CACHE_DIR", "my-cache"), 1);
    assert!(error.contains("offline/") && error.contains("my-cache"), "{error}");
}

#[test]
fn the_exit_status_is_2_for_usage_and_1_for_failure() {
    let sandbox = filled();
    for (status, line) in [
        (2, "kiwi"),
        (2, "list --kiwi"),
        (2, "search"),
        (2, "search port -k 0"),
        (2, "search port --ranking kiwi"),
        (2, "add +"),
        (2, "add text --importance 2"),
        (2, "add text --role kiwi"),
        (2, "add text --time kiwi"),
        (2, "forget"),
        (2, "reembed"),
        (2, "--embedder kiwi list"),
        (1, "get absent"),
        (1, "import absent.jsonl"),
        (1, "--store absent list"),
        (1, "--embedder openai:m-8 add text"),
        (1, "--embedder dir:absent reembed"),
    ] {
        let (results, message) = outcome(&mut sandbox.command(line), status);
        assert!(results.is_empty() && !message.is_empty(), "{line}");
    }
    outcome(&mut sandbox.command("forget absent"), 1);
    assert_eq!(sandbox.ids("list"), "full bare turn");
    for line in ["--help", "-h", "help", "search --help", "--version", "-V"] {
        assert!(sandbox.run(line).contains("memlane"), "{line}");
    }
}
