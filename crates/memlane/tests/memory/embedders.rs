//! An OpenAI-compatible endpoint, and changing a store's model.

use std::time::Duration;

use memlane::{Branch, Error, Memory, Query, SearchOptions};
use memlane_embed::OpenAi;
use serde_json::json;

use crate::run::{Folder, KEY, assert_says};

fn script(folder: &Folder, replies: &[(&'static str, &str)]) {
    let mut log = folder.endpoint.log.lock().unwrap();
    log.requests.clear();
    log.script = replies.iter().map(|&(status, body)| (status, body.into())).collect();
}

fn requests(folder: &Folder) -> Vec<(String, Vec<String>)> {
    folder.endpoint.log.lock().unwrap().requests.clone()
}

#[test]
fn another_model_is_refused_by_name_until_the_store_is_reembedded() {
    let folder = Folder::any();
    folder
        .write("in", &String::from_iter((0..600).map(|n| format!("{{\"text\":\"note {n}\"}}\n"))));
    folder.run("--embedder openai:a-8 import in");
    let (before, running) = (folder.run("export"), folder.open());
    running.recall("note").unwrap();
    for (other, name) in [("openai:b-8", "b-8"), ("openai:b-16", "b-16"), ("minilm", "MiniLM")] {
        for line in ["add x", "search x", "import in"] {
            let said = folder.fail(1, &format!("--embedder {other} {line}"));
            assert_says(&said, &["openai:a-8", name, &format!("--embedder {other} reembed")]);
        }
    }
    folder.fail(1, "--embedder none add x");
    script(&folder, &[("", ""), ("404 Gone", "")]);
    folder.fail(1, "--embedder openai:b-16 reembed");
    assert_eq!(folder.run("export"), before);

    folder.run("add meanwhile");
    script(&folder, &[]);
    folder.run("--embedder openai:b-16 reembed");
    assert_eq!(requests(&folder).iter().map(|own| own.1.len()).sum::<usize>(), 601 - 256);
    let stats = &folder.json("stats")[0];
    assert_eq!([&stats["model"], &stats["dimensions"]], [&json!("openai:b-16"), &json!(16)]);
    assert_says(&folder.run("search meanwhile -k 1 --explain"), &["#1 by meaning"]);
    assert_eq!(running.recall("meanwhile").unwrap().len(), 1);
    folder.run("--embedder none reembed");
    assert!(!folder.run("export").contains("\"embedding\""));
}

#[test]
fn passing_failures_are_retried_and_others_store_nothing_and_show_no_key() {
    let folder = Folder::new();
    let (busy, echo) =
        (("503 Busy\r\nRetry-After: 0", ""), json!({ "error": { "message": KEY } }).to_string());
    for (replies, cause) in [
        (vec![("401 No", &*echo)], "OPENAI_API_KEY"),
        (vec![("400 No", &echo); 3], "status 400: [key]"),
        (vec![("429 No", r#"{"error":{"code":"insufficient_quota","message":"pay"}}"#)], "pay"),
        (
            vec![("429 No\r\nRetry-After: 9999", "")],
            "status 429: no reason given (it asks for a wait of 9999 s",
        ),
        (vec![("302 Moved\r\nLocation: /elsewhere", "")], "status 302"),
        (vec![busy; 5], "attempt 5"),
        (vec![("200 OK", "<html>")], "no list of embeddings"),
        (vec![("200 OK", r#"{"data":[]}"#)], "do not match"),
        (vec![("200 OK", r#"{"data":[{"embedding":[0,0]}]}"#)], "zero"),
    ] {
        script(&folder, &replies);
        let said = folder.fail(1, "--embedder openai:a-8 add x");
        assert!(said.contains(cause) && !said.contains(KEY), "{said}");
        assert_eq!((requests(&folder).len(), folder.json("list").len()), (replies.len(), 0));
    }
    script(&folder, &[("429 Slow\r\nretry-after-ms: 5", ""), busy]);
    folder.run("--embedder openai:a-8 add x");
    assert_says(&requests(&folder)[2].0, &["POST /v1/embeddings", &format!("Bearer {KEY}")]);
    assert!(!folder.holds(KEY));
}

#[test]
fn requests_keep_the_limits_and_survive_a_stall_and_a_smaller_server() {
    let folder = Folder::any();
    let endpoint = OpenAi::new(&folder.endpoint.url, None, "a-8", Duration::from_secs(3));
    let long = String::from_iter((0..60_000).map(|n| format!("猫{n}{}", [" ", ""][n / 3_000 % 2])));
    let texts =
        Vec::from_iter((0..5_000).map(|n| n.to_string()).chain([long.clone(), String::new()]));
    script(&folder, &[("stall", ""), ("413 Large", "")]);
    let chunks = endpoint.embed(&Vec::from_iter(texts.iter().map(String::as_str))).unwrap();
    for (_, inputs) in requests(&folder) {
        assert!(inputs.len() <= 2_048 && inputs.concat().len() <= 300_000);
        assert!(inputs.iter().all(|input| (1..=8_192).contains(&input.len())));
    }
    assert_eq!(chunks[4_321], endpoint.embed(&["4321"]).unwrap()[0]);
    let pieces = &chunks[5_000];
    assert_eq!((pieces[0].range.start, pieces[pieces.len() - 1].range.end), (0, long.len()));
    assert!(pieces.windows(2).all(|pair| pair[1].range.start < pair[0].range.end));
}

#[test]
fn a_search_that_has_no_use_for_a_vector_calls_no_embedder() {
    let folder = Folder::any();
    // This model cannot be loaded, so any call of it fails.
    folder.write("in", r#"{"text":"kiwi","embedding":[1,2],"embedding_model":"dir:/gone#0"}"#);
    let memory = Memory::open(folder.store()).unwrap();
    let hits = |branch| {
        let found = memory.search(&Query::new("kiwi"), &SearchOptions::new().branch(branch));
        found.map(|found| found.hits.len())
    };
    assert_eq!(
        [Branch::Sparse, Branch::Dense, Branch::Hybrid].map(|own| hits(own).unwrap()),
        [0; 3]
    );
    folder.run("import in");
    assert_eq!(hits(Branch::Sparse).unwrap(), 1);
    assert!(matches!(hits(Branch::Hybrid), Err(Error::Embedding(_))));
}
