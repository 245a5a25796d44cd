//! Times, time zones and mistyped words, through the library, the command and MCP.

use memlane::{Embedder, Memory, Query, Record, SearchOptions, parse_time};
use serde_json::{Value, json};

use crate::mcp_client::{Client, ids};
use crate::run::{Folder, assert_says, succeeded};

/// Two records on 2 March in UTC. In Tokyo the late one is from the 3rd.
fn folder() -> Folder {
    let folder = Folder::any();
    for (id, time) in [("early", "2020-03-02T01:00Z"), ("late", "2020-03-02T20:00Z")] {
        folder.run(&format!("--embedder none add allergic+to+{id} --id {id} --time {time}"));
    }
    folder
}

fn printed(folder: &Folder, line: &str) -> String {
    ids(&Value::from(folder.json(line)))
}

#[test]
fn the_command_reads_queries_and_flags_in_its_time_zone() {
    let folder = folder();
    assert_eq!(printed(&folder, "search what+happened+on+2+March+2020"), "late early");
    assert_eq!(printed(&folder, "--time-zone Asia/Tokyo search 2+March+2020"), "early");
    assert_eq!(printed(&folder, "list --time-zone -08:00 --since 2020-03-02"), "late");
    assert_eq!(printed(&folder, "list --time-zone -08:00 --since 2020-03-02T00:00Z"), "early late");
    let mut command = folder.command("count --until 2020-03-03");
    assert_eq!(succeeded(command.env("MEMLANE_TIME_ZONE", "+09:00").output().unwrap()).trim(), "1");
    assert_says(&folder.fail(2, "--time-zone Mars list"), &["unknown time zone \"Mars\""]);
}

#[test]
fn flags_take_the_phrases_of_queries() {
    let folder = folder();
    folder.run("add Fixed+the+login+redirect --id fix --time 3+days+ago --expires next+year");
    assert_eq!(printed(&folder, "list --since last+month --until yesterday"), "fix");
    assert_eq!(printed(&folder, "list --since yesterday"), "");
    folder.write("in", r#"{"id": "old", "text": "x"}"#);
    folder.run("import in --time May+2020");
    assert_eq!(printed(&folder, "list --since 1+May+2020 --until last+year"), "old");
    assert_eq!(printed(&folder, "list --until April+2020"), "early late");
    assert_says(&folder.run("context what+did+I+do+in+the+past+week"), &["> Fixed the login"]);
    assert_says(&folder.fail(2, "forget --until yesterday+at+5"), &["--until", "last week"]);
    assert_says(&folder.fail(2, "add x --expires last+week"), &["has passed"]);
}

#[test]
fn a_call_has_its_own_time_zone_or_the_servers() {
    let folder = folder();
    let mut client = Client::start_with(folder.command("--time-zone Asia/Tokyo mcp"));
    let mut recalled = |arguments| ids(&client.call("recall", arguments)["hits"]);
    assert_eq!(recalled(json!({"query": "2 March 2020"})), "early");
    assert_eq!(recalled(json!({"query": "2 March 2020", "time_zone": "-08:00"})), "late");
    let block = client.text("context", json!({"query": "2 March 2020", "time_zone": "-08:00"}));
    assert!(block.contains("to late") && !block.contains("to early"), "{block}");
    assert_eq!(client.listed(json!({"since": "2020-03-03", "until": "last week"})), "late");
    let record = json!({"content": "x", "id": "x", "time": "1970-01-02", "time_zone": "+01:00"});
    client.call("remember", record);
    assert_eq!(client.call("get", json!({"id": "x"}))["record"]["timestamp_ms"], 23 * 3_600_000);
    assert_says(&client.fail("list", json!({"time_zone": "Mars"})), &["time_zone: unknown"]);
    assert_says(&client.fail("forget", json!({"time_zone": "UTC"})), &["nothing was forgotten"]);
}

#[test]
fn a_memory_lends_its_time_zone_to_queries_and_collections() {
    let (folder, tokyo) = (Folder::any(), "Asia/Tokyo".parse().unwrap());
    let builder = Memory::builder().embedder(Embedder::None).time_zone(tokyo);
    let memory = builder.open(folder.store()).unwrap().collection("ada").unwrap();
    let time = parse_time("2020-03-03 05:00", memory.time_zone()).unwrap();
    assert_eq!(time, parse_time("2020-03-02T20:00Z", None).unwrap());
    memory.remember(Record::new("note").with_timestamp_ms(time)).unwrap();
    let query = Query::new("3 March 2020");
    let queries = [query.clone(), query.with_time_zone(memlane::TimeZone::UTC)];
    let found = memory.search_batch(&queries, &SearchOptions::new()).unwrap();
    assert_eq!([found[0].hits.len(), found[1].hits.len()], [1, 0]);
}

#[test]
fn a_respelt_word_is_announced() {
    let (folder, note) = (folder(), r#"no record has "alergic", so "allergic" was searched"#);
    let output = folder.command("search alergic").output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), &[note]);
    assert_says(&folder.run("context alergic"), &["> allergic to late"]);
    let answer = Client::start(&folder).call("recall", json!({"query": "alergic"}));
    assert_eq!((ids(&answer["hits"]), &answer["notes"]), ("late early".into(), &json!([note])));
}
