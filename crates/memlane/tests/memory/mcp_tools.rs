//! The MCP server's tools, as a model calls them.

use serde_json::{Value, json};

use crate::mcp_client::{Client, ids};
use crate::run::{Folder, assert_says, note};

/// A server with the records `a`, `b` and `c`, a day apart.
fn with_three_records(folder: &Folder) -> Client {
    let mut client = Client::start(folder);
    for (id, role, tool, day, metadata) in [
        ("a", "user", "chat", 1, json!({"user": "u1", "score": 1, "tags": ["ops", "db"]})),
        ("b", "assistant", "chat", 2, json!({"user": "u1", "score": 3})),
        ("c", "tool_output", "shell", 3, json!({"user": "u2", "score": 5, "tags": ["ops"]})),
    ] {
        let (content, time) = (format!("kiwi {id}"), format!("2026-03-0{day}"));
        let record = json!({"id": id, "content": content, "role": role, "tool": tool, "time": time, "metadata": metadata});
        client.call("remember", record);
    }
    client
}

#[test]
fn numbers_stay_exact_and_each_door_finds_what_the_other_stored() {
    let folder = Folder::any();
    let mut client = Client::start(&folder);
    let long =
        ["340282366920938463463374607431768211456", "340282366920938463463374607431768211457"];
    let users = ["9223372036854775818", "9223372036854775819", long[0], long[1]];
    for user in users {
        let metadata = format!(r#"{{"user":{user}}}"#);
        client.call(
            "remember",
            format!(r#"{{"id":"m{user}","content":"kiwi","metadata":{metadata}}}"#),
        );
        folder.run(&format!("add kiwi --id c{user} --meta user={user}"));
    }
    for user in users {
        let both = format!("m{user} c{user}");
        for filter in ["metadata", "where"] {
            assert_eq!(client.listed(format!(r#"{{"{filter}":{{"user":{user}}}}}"#)), both);
        }
        assert_eq!(ids(&folder.json(&format!("list --meta user={user}")).into()), both);
        let found = client.text(
            "recall",
            format!(r#"{{"query":"kiwi","all_copies":true,"metadata":{{"user":{user}}}}}"#),
        );
        assert_eq!(found.matches(r#""user":"#).count(), 2);
        assert_eq!(found.matches(&format!(r#"{{"user":{user}}}"#)).count(), 2);
    }

    folder.run("add kiwi --id ten --meta ver=1.10");
    folder.run("add kiwi --id one --meta ver=1.1");
    client.call("remember", r#"{"id":"ten2","content":"kiwi","metadata":{"ver":"1.10"}}"#);
    client.call("remember", r#"{"id":"one2","content":"kiwi","metadata":{"ver":1.1}}"#);
    for (flag, value, both) in [("1.10", r#""1.10""#, "ten ten2"), ("1.1", "1.1", "one one2")] {
        assert_eq!(client.listed(format!(r#"{{"metadata":{{"ver":{value}}}}}"#)), both);
        assert_eq!(ids(&folder.json(&format!("list --meta ver={flag}")).into()), both);
    }

    let metadata = format!(r#"{{"a":1.0,"b":[null,{{"c":-{}}}],"d":""}}"#, long[1]);
    client.call("remember", format!(r#"{{"id":"x","content":"kiwi","metadata":{metadata}}}"#));
    assert_says(&client.text("get", r#"{"id":"x"}"#), &[&metadata]);
    assert_says(&folder.run("get x --json"), &[&metadata]);
    client.end();
}

#[test]
fn a_replacement_names_the_labels_that_it_dropped_and_an_update_keeps_them() {
    let folder = Folder::any();
    let mut client = Client::start(&folder);
    let labels = json!({"role": "user", "session_id": "s1", "importance": 0.9, "metadata": {"user": "u7", "n": 1}});
    let mut record = labels.clone();
    (record["id"], record["content"]) = ("a".into(), "old".into());
    assert_eq!(
        client.call("remember", &record),
        json!({"id": "a", "outcome": "stored", "similar": []})
    );
    let replaced = client.call("remember", json!({"id": "a", "content": "new"}));
    assert_eq!((&replaced["outcome"], &replaced["dropped"]), (&json!("replaced"), &labels));
    assert_eq!(client.call("remember", &record)["dropped"], json!({}));

    let mut expected = client.call("get", json!({"id": "a"}));
    expected["record"]["content"] = "new".into();
    assert_eq!(client.call("update", json!({"id": "a", "content": "new"})), expected);

    let change =
        json!({"id": "a", "metadata": {"tags": ["x"]}, "unset": ["n", "@role"], "tool": "shell"});
    client.call("update", change);
    let now = client.call("get", json!({"id": "a"}))["record"].take();
    assert_eq!(now["metadata"], json!({"user": "u7", "tags": ["x"]}));
    assert!(now["role"].is_null() && now["tool"] == "shell" && now["session_id"] == "s1", "{now}");
    assert_says(
        &client.fail("update", json!({"id": "a", "content": ""})),
        &["something to change"],
    );
    assert_says(&client.fail("update", json!({"id": "absent", "content": "x"})), &["absent"]);
    client.end();
}

#[test]
fn arguments_are_read_as_they_were_meant() {
    let folder = Folder::any();
    let mut client = with_three_records(&folder);
    for k in [r#""2""#, "2.0", r#"" 2.0 ""#] {
        let found = client.call("recall", format!(r#"{{"query":"kiwi","k":{k}}}"#));
        assert_eq!(found["hits"].as_array().unwrap().len(), 2);
    }
    client.call(
        "remember",
        r#"{"id":7,"content":4711,"session_id":1.10,"time":1772357400,"importance":"0.9",
            "metadata":"{\"n\": 7}","unique":"False","role":"","tool":null,"expires":" "}"#
            .replace('\n', ""),
    );
    let expected = json!({
        "id": "7", "content": "4711", "session_id": "1.10", "importance": 0.9, "metadata": {"n": 7},
        "timestamp_ms": 1_772_357_400_000_i64, "time": "2026-03-01 09:30 UTC",
    });
    assert_eq!(client.call("get", json!({"id": 7}))["record"], expected);

    for tool in client.tools() {
        let names = tool["inputSchema"]["properties"].as_object().unwrap().keys();
        let mut blanks = Value::from_iter(names.map(|name| (name.as_str(), "")));
        match tool["name"].as_str().unwrap() {
            "forget" => assert_says(&client.fail("forget", blanks), &["nothing was forgotten"]),
            name => {
                for (key, value) in [("id", "7"), ("content", "4712"), ("query", "kiwi")] {
                    blanks.get_mut(key).into_iter().for_each(|own| *own = value.into());
                }
                client.text(name, blanks);
            }
        }
    }
    assert_eq!(client.call("forget", json!({"ids": r#"["a", 7]"#}))["forgotten"], 2);
    assert_eq!(client.call("forget", json!({"ids": "b", "where": {}}))["forgotten"], 1);
    assert_eq!(client.listed("null"), "c");
    client.end();
}

#[test]
fn an_error_names_its_argument_and_changes_nothing() {
    let folder = Folder::any();
    let mut client = with_three_records(&folder);
    let before = folder.run("export");
    for (tool, arguments, start) in [
        ("recall", r#"{"query":"x","k":2.5}"#, "k: expected a whole number"),
        ("recall", r#"{"query":"x","k":-1}"#, "k: it must be at least 1"),
        ("recall", r#"{"query":"x","k":1e9}"#, "k: it must be at most 10000"),
        ("recall", r#"{"query":" "}"#, "query: it is required"),
        ("recall", r#"{"query":"x","as_of":"soon"}"#, "as_of: "),
        ("context", r#"{"query":"x","budget":"much"}"#, "budget: "),
        ("list", r#"{"since":"2026-03-02","until":"2026-03-01"}"#, "until: "),
        ("list", r#"{"limit":201}"#, "limit: it must be at most 200"),
        ("list", r#"{"latest":true,"after":"a"}"#, "after: "),
        ("list", r#"{"after":"absent"}"#, "after: no record"),
        ("list", "[]", "arguments: "),
        ("get", r#"{"id":"a","history":"maybe"}"#, "history: "),
        ("get", r#"{"id":"absent"}"#, "id: no record"),
        ("remember", r#"{"content":{"a":1}}"#, "content: expected a text"),
        ("remember", r#"{"content":"x","metadata":"user=7"}"#, "metadata: "),
        ("remember", r#"{"content":"x","metadata":[1]}"#, "metadata: expected an object"),
        ("remember", r#"{"content":"x","importance":3}"#, "importance: "),
        ("remember", r#"{"content":"x","expires":"2001-01-01"}"#, "expires: "),
        ("update", r#"{"id":"a","role":"boss"}"#, "role: "),
        ("forget", r#"{"role":["user","boss"]}"#, "role: "),
        ("forget", r#"{"ids":[["a"]]}"#, "ids: "),
        ("forget", r#"{"ids":[],"tool":"chat"}"#, "ids: the list is empty"),
        ("forget", r#"{"tool":"shell","tool":"chat"}"#, "tool: it is given twice"),
        ("forget", r#"{"where":{"score":{"$like":1}}}"#, "where"),
        ("forget", r#"{"where":{},"metadata":"{}","role":[],"ids":null}"#, "nothing was forgotten"),
        ("forget", r#"{"tool":"chat","user":"u2"}"#, r#"this tool has no argument "user""#),
    ] {
        let message = client.fail(tool, arguments);
        assert!(message.starts_with(start), "{arguments}: {message}");
    }
    assert_eq!(folder.run("export"), before);
    client.end();
}

#[test]
fn an_empty_context_is_a_sentence() {
    let folder = Folder::any();
    let mut client = with_three_records(&folder);
    for arguments in [json!({"query": "mango"}), json!({"query": "kiwi", "budget": 1})] {
        assert_eq!(
            client.text("context", arguments),
            "No memory matches, or none fits the budget."
        );
    }
    client.call("remember", json!({"content": "hello", "session_id": "s"}));
    assert_says(&client.text("context", json!({"query": "", "session_id": "s"})), &["> hello"]);
    client.end();
}

#[test]
fn schemas_are_plain_and_describe_every_argument() {
    let folder = Folder::any();
    let mut client = Client::start(&folder);
    let tools = client.tools();
    assert_eq!(tools.len(), 8);
    for tool in tools {
        let mut schema = tool["inputSchema"].as_object().unwrap().clone();
        let (properties, required) =
            (schema.remove("properties").unwrap(), schema.remove("required"));
        assert_eq!(Value::from(schema), json!({"type": "object"}));
        let mut required = required.iter().flat_map(|names| names.as_array().unwrap());
        assert!(required.all(|name| properties.get(name.as_str().unwrap()).is_some()));
        // Some model APIs refuse a longer description.
        assert!((1..=1_024).contains(&tool["description"].as_str().unwrap().len()));

        for (name, property) in properties.as_object().unwrap() {
            let mut rest = property.as_object().unwrap().clone();
            assert!(rest.remove("description").unwrap().as_str().unwrap().ends_with('.'), "{name}");
            let plain = ["string", "integer", "number", "boolean", "object"]
                .map(|own| json!({"type": own}));
            let rest = Value::from(rest);
            assert!(
                plain.contains(&rest) || rest == json!({"type": "array", "items": plain[0]}),
                "{name}: {rest}"
            );
        }
    }
    client.end();
}

#[test]
fn where_and_lists_of_labels_narrow_every_tool_that_filters() {
    for filter in [
        json!({"where": {"tags": {"$contains": "ops"}}}),
        json!({"where": r#"{"$or": [{"score": {"$gt": 4}}, {"@role": "user"}]}"#}),
        json!({"role": ["user", "tool_output"], "tool": r#"["chat", "shell"]"#}),
    ] {
        let folder = Folder::any();
        let mut client = with_three_records(&folder);
        let mut search = filter.clone();
        search["query"] = "kiwi".into();
        assert_eq!(client.listed(&filter), "a c");
        assert!(["a c", "c a"].contains(&&*ids(&client.call("recall", &search)["hits"])));
        let block = client.text("context", &search);
        assert!(block.matches("> kiwi").count() == 2 && !block.contains("kiwi b"), "{block}");
        assert_eq!(client.call("forget", &filter)["forgotten"], 2);
        assert_eq!(client.listed("{}"), "b");
        client.end();
    }
}

#[test]
fn filters_guard_the_ids_to_forget_and_near_misses_are_noted() {
    let folder = Folder::any();
    let mut client = with_three_records(&folder);
    let guarded = json!({"ids": ["a", "c", "absent"], "metadata": {"user": "u1"}});
    assert_eq!(
        client.call("forget", guarded),
        json!({"forgotten": 1, "kept": ["c"], "not_found": ["absent"]})
    );
    assert_eq!(client.listed("{}"), "b c");

    for (tool, query) in
        [("list", None), ("forget", None), ("recall", Some("kiwi")), ("context", Some("kiwi"))]
    {
        let mut arguments = json!({"metadata": {"score": "5"}});
        query.into_iter().for_each(|query| arguments["query"] = query.into());
        assert_says(&client.text(tool, arguments).to_lowercase(), &["note", "score"]);
    }
    assert_eq!(client.listed("{}"), "b c");
    client.end();
}

#[test]
fn a_model_can_supersede_a_similar_record_and_read_its_history() {
    let folder = Folder::any();
    let mut client = Client::start(&folder);
    let old =
        json!({"id": "old", "content": "I prefer window seats on flights", "time": "2026-01-01"});
    client.call("remember", old);
    let mut new = json!({"content": "I prefer aisle seats on flights", "time": "2026-06-01"});
    let stored = client.call("remember", &new);
    assert_eq!(ids(&stored["similar"]), "old");

    // As the tool's description advises.
    let id = stored["id"].as_str().unwrap();
    (new["id"], new["supersedes"]) = (id.into(), "old".into());
    assert_eq!(ids(&client.call("remember", &new)["similar"]), "");
    assert_eq!(client.listed("{}"), id);
    assert_eq!(ids(&client.call("recall", json!({"query": "seats"}))["hits"]), id);
    assert_eq!(
        ids(&client.call("recall", json!({"query": "seats", "as_of": "2026-03-01"}))["hits"]),
        "old"
    );
    let got = client.call("get", json!({"id": "old", "history": true}));
    assert_eq!(ids(&got["history"]), format!("old {id}"));
    assert_eq!(got["record"]["superseded"], "2026-06-01 00:00 UTC");
    assert_says(
        &client.fail("remember", json!({"content": "x", "supersedes": "absent"})),
        &["absent"],
    );

    for row in 1..=5 {
        let stored = client.call(
            "remember",
            json!({"content": format!("I prefer seats on flights in row {row}")}),
        );
        assert_eq!(stored["similar"].as_array().unwrap().len(), row.min(3));
    }
    client.end();
}

#[test]
fn a_unique_record_is_stored_once_and_an_expiry_is_kept() {
    let folder = Folder::any();
    let mut client = Client::start(&folder);
    let record = json!({"content": "kiwi", "unique": true});
    let (first, second) = (client.call("remember", &record), client.call("remember", &record));
    assert!(
        first["outcome"] == "stored"
            && second["outcome"] == "already_known"
            && first["id"] == second["id"]
    );
    assert_eq!(client.call("list", "{}")["total"], 1);

    client.call("remember", json!({"id": "e", "content": "mango", "expires": "2999-01-01"}));
    assert_eq!(client.call("get", json!({"id": "e"}))["record"]["expires"], "2999-01-01 00:00 UTC");
    let changed = client.call("update", json!({"id": "e", "expires": "2998-01-01"}));
    assert_eq!(changed["record"]["expires"], "2998-01-01 00:00 UTC");
    client.end();
}

#[test]
fn list_gives_every_record_once_in_bounded_pages_and_get_gives_one_whole() {
    let folder = Folder::any();
    let (long, all) = ("é".repeat(3_000), Vec::from_iter((0..120).map(|n| format!("r{n}"))));
    let records = all.iter().map(|id| note(id, &long).with_metadata("blob", long.as_str()));
    folder.open().remember_all(records).unwrap();
    let mut client = Client::start(&folder);
    for limit in [40, 7, 200] {
        let (mut pages, mut after) = (Vec::new(), json!(""));
        while !after.is_null() {
            let page = client.call("list", json!({"limit": limit, "after": after}));
            let first = &page["records"][0];
            assert!(page["total"] == 120 && page.to_string().len() < 45_000);
            assert!(first["excerpt"] == true && first["metadata_omitted"] == true);
            pages.push(ids(&page["records"]));
            after = page["next_after"].clone();
        }
        assert_eq!(pages.join(" "), all.join(" "));
    }
    assert_eq!(client.listed(json!({"latest": true, "limit": 2})), "r118 r119");
    assert!(client.listed(json!({"latest": true, "limit": 200})).ends_with("r118 r119"));
    let record = client.call("get", json!({"id": "r7"}))["record"].take();
    assert!(record["content"] == long && record["metadata"]["blob"] == long);
    client.end();
}

#[test]
fn list_takes_a_period() {
    let folder = Folder::any();
    let mut client = with_three_records(&folder);
    let page = client.call("list", json!({"since": "2026-03-02", "until": "2026-03-03"}));
    assert!(ids(&page["records"]) == "b" && page["total"] == 1, "{page}");
    client.end();
}

#[test]
fn a_read_only_server_offers_the_reading_tools_and_refuses_the_others() {
    let folder = Folder::any();
    with_three_records(&folder).end();
    let before = folder.run("export");
    let mut client = Client::start_with(folder.command("mcp --read-only"));
    let names = Value::from_iter(client.tools().into_iter().map(|mut tool| tool["name"].take()));
    assert_eq!(names, json!(["recall", "context", "get", "list", "sessions"]));
    let change = json!({"id": "a", "content": "x"});
    for (tool, arguments) in
        [("remember", &change), ("update", &change), ("forget", &json!({"ids": ["a"]}))]
    {
        assert_says(&client.fail(tool, arguments), &["read-only"]);
    }
    assert_eq!(client.listed("{}"), "a b c");
    client.end();
    assert_eq!(folder.run("export"), before);
}

#[test]
fn no_call_reaches_another_collection_and_a_missing_one_is_noted() {
    let folder = Folder::any();
    with_three_records(&folder).end();
    let before = folder.run("export");
    let mut client = Client::start_with(folder.command("--embedder none --collection ana mcp"));
    let missing = "does not exist";
    for (tool, arguments) in [
        ("recall", json!({"query": "kiwi"})),
        ("context", json!({"query": "kiwi"})),
        ("list", json!({})),
        ("forget", json!({"ids": ["a"]})),
        ("forget", json!({"tool": "chat"})),
    ] {
        let text = client.text(tool, arguments);
        assert!(text.contains(missing) && !text.contains("kiwi"), "{text}");
    }
    assert_says(&client.fail("get", json!({"id": "a"})), &[missing]);
    client.fail("update", json!({"id": "a", "content": "mine"}));
    client.fail("remember", json!({"content": "mine", "supersedes": "a"}));
    assert_says(&client.fail("list", json!({"collection": "default"})), &["no argument"]);

    let stored = client.call("remember", json!({"id": "a", "content": "kiwi a", "unique": true}));
    assert_eq!(stored, json!({"id": "a", "outcome": "stored", "similar": []}));
    assert_eq!(client.call("forget", json!({"where": {"@id": {"$exists": true}}}))["forgotten"], 1);
    client.end();
    assert_eq!(folder.run("export"), before);
}
