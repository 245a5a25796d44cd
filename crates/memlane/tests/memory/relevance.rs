//! Questions without an answer, copies, changed facts and reranking: through the library, the
//! command and MCP. The ignored tests do the same with real models, which they download.

use std::process::Command;

use memlane::{ContextOptions, Embedder, Memory, Record, Role, SearchOptions};
use serde_json::{Value, json};

use crate::mcp_client::{Client, ids};
use crate::run::{Folder, assert_says, note, succeeded};

const NOTES: [&str; 5] = [
    "Deployments go out every Tuesday after the smoke tests pass",
    "Backups run nightly at 02:00 and are kept for 30 days",
    "Roll back a deployment with the release script",
    "The backup bucket is in eu-west-1",
    "Staging deployments need no approval",
];
const UNANSWERABLE: [&str; 2] = ["asdf qwer", "how long should I knead sourdough"];
const PROMPT: &str = "Follow the refund policy";
const ANSWER: &str = "Our refund policy gives your money back within 30 days of the purchase";

/// A store, and the embedder that the library, the command and MCP use on it.
struct Store {
    folder: Folder,
    embedder: &'static str,
}

impl Store {
    fn new(embedder: &'static str) -> Self {
        Self { folder: Folder::any(), embedder }
    }

    fn open(&self) -> Memory {
        let embedder: Embedder = self.embedder.parse().unwrap();
        Memory::builder().embedder(embedder).open(self.folder.store()).unwrap()
    }

    /// The command, with the user's own cache and source of models.
    fn command(&self, line: &str) -> Command {
        let mut command = self.folder.command(&format!("--embedder {} {line}", self.embedder));
        command.env("MEMLANE_CACHE_DIR", memlane_embed::default_cache_dir().unwrap());
        match std::env::var_os("HF_ENDPOINT") {
            Some(endpoint) => command.env("HF_ENDPOINT", endpoint),
            None => command.env_remove("HF_ENDPOINT"),
        };
        command
    }

    fn run(&self, line: &str) -> String {
        succeeded(self.command(line).output().unwrap())
    }

    fn hits(&self, line: &str) -> Vec<Value> {
        let printed = self.run(&format!("search --json {line}"));
        printed.lines().map(|line| line.parse().unwrap()).collect()
    }

    fn client(&self) -> Client {
        Client::start_with(self.command("mcp"))
    }

    /// The texts of a context's memories, on which the library, the command and MCP must agree.
    #[track_caller]
    fn memories(&self, query: &str) -> Vec<String> {
        let context = self.open().context(query, &ContextOptions::new()).unwrap();
        assert_eq!(self.run(&format!("context {}", query.replace(' ', "+"))), context.rendered);
        let served = self.client().text("context", json!({ "query": query }));
        match context.memories.is_empty() {
            true => assert!(!served.contains('>'), "{served}"),
            false => assert_eq!(served, context.rendered),
        }
        context.memories.into_iter().map(|memory| memory.record.content).collect()
    }
}

fn assert_unanswerable_questions_get_no_memories(store: &Store, queries: &[&str]) {
    store.open().remember_all(NOTES.map(Record::new)).unwrap();
    for query in queries {
        assert_eq!(store.memories(query), [""; 0], "{query}");
    }
    assert_eq!(store.memories("when do backups run")[0], NOTES[1]);
}

fn assert_other_passwords_are_no_answer(store: &Store) {
    store.open().remember_all(NOTES.map(Record::new)).unwrap();
    let secrets = ["The wifi password is tulip-42", "The Grafana password is in the vault"];
    store.open().remember_all(secrets.map(Record::new)).unwrap();
    assert_eq!(store.memories("what is my bank password"), [""; 0]);
    assert_eq!(store.memories("what is the wifi password")[0], secrets[0]);
}

fn assert_a_prompt_comes_once(store: &Store) {
    let conversation = |n| {
        [(PROMPT.into(), Role::System), (format!("Where is my order {n}?"), Role::User)]
            .map(|(text, role)| Record::new(text).with_role(role).with_session(format!("s{n}")))
    };
    let memory = store.open();
    memory.remember(note("answer", ANSWER).with_session("s").with_timestamp_ms(0)).unwrap();
    memory.remember_all((0..200).flat_map(conversation)).unwrap();
    let options = SearchOptions::new().collapse_copies(true);
    let found = memory.search(&"refund policy".into(), &options).unwrap().hits;
    let found =
        found.iter().map(|hit| json!({"content": hit.record.content, "copies": hit.copies}));

    let mut client = store.client();
    let mut recalled =
        |arguments| client.call("recall", arguments)["hits"].as_array().unwrap().clone();
    let served = recalled(json!({"query": "refund policy"}));
    for hits in [found.collect(), store.hits("refund+policy"), served] {
        assert!(hits[..3].iter().any(|hit| hit["content"] == ANSWER), "{hits:?}");
        let prompts = hits.iter().filter(|hit| hit["content"] == PROMPT);
        assert_eq!(Vec::from_iter(prompts.map(|hit| &hit["copies"])), [200]);
    }
    let memories = store.memories("refund policy");
    assert!(memories.iter().take(3).any(|text| text == ANSWER), "{memories:?}");
    assert_says(&store.run("context refund+policy"), &[&format!("200 copies]\n> {PROMPT}")]);
    assert_says(&store.run("search refund+policy"), &["200 copies"]);

    let served = recalled(json!({"query": PROMPT, "all_copies": true}));
    for hits in [store.hits("Follow+the+refund+policy --all-copies"), served] {
        assert!(hits.len() == 10 && hits.iter().all(|hit| hit["content"] == PROMPT), "{hits:?}");
    }
    assert_eq!(memory.recall(PROMPT).unwrap().len(), 10);
}

/// Each change is an old statement, a new one, and a question that the new one answers.
fn assert_changes_are_noticed(store: &Store, changes: &[[&str; 3]]) {
    let mut client = store.client();
    for [old, new, _] in changes {
        client.call("remember", json!({"content": old, "id": old, "time": "200d"}));
        let similar = client.call("remember", json!({"content": new, "id": new}))["similar"].take();
        assert!(ids(&similar).contains(old), "{similar}");
    }
    for others in [&[][..], &NOTES] {
        store.open().remember_all(others.iter().copied().map(Record::new)).unwrap();
        for [old, new, question] in changes {
            let similar = store.open().similar(new, 3).unwrap();
            assert!(similar.iter().any(|hit| hit.record.id == *old), "{similar:?}");
            let memories = store.memories(question);
            assert!(memories.iter().any(|text| text == new), "{question}: {memories:?}");
        }
    }
}

const SEAT: [&str; 3] = [
    "I prefer window seats on flights",
    "From now on book me an aisle seat",
    "which seat do I like",
];

#[test]
fn a_question_without_an_answer_gets_no_memories() {
    assert_unanswerable_questions_get_no_memories(&Store::new("none"), &UNANSWERABLE);
    assert_other_passwords_are_no_answer(&Store::new("none"));
}

#[test]
fn copies_of_a_prompt_come_once_and_leave_room_for_the_answer() {
    assert_a_prompt_comes_once(&Store::new("none"));
}

#[test]
fn classic_lists_every_copy() {
    let store = Store::new("none");
    store.open().remember_all(["a", "b", "c"].map(|id| note(id, "build failed"))).unwrap();
    assert_eq!(store.hits("build").len(), 1);
    assert_eq!(store.hits("build --ranking classic").len(), 3);
}

#[test]
fn a_changed_fact_is_shown_as_similar_and_reaches_the_context() {
    assert_changes_are_noticed(&Store::new("none"), &[SEAT]);
}

#[test]
#[cfg(feature = "local")]
#[ignore = "downloads the model"]
fn all_that_holds_with_minilm_which_also_connects_statements_without_a_shared_word() {
    assert_unanswerable_questions_get_no_memories(&Store::new("minilm"), &UNANSWERABLE);
    assert_other_passwords_are_no_answer(&Store::new("minilm"));
    assert_a_prompt_comes_once(&Store::new("minilm"));
    let home = ["I live in Berlin", "We moved to Lisbon", "where do I live"];
    for changes in [&[SEAT, home][..], &[home]] {
        assert_changes_are_noticed(&Store::new("minilm"), changes);
    }
}

#[test]
#[cfg(feature = "local")]
#[ignore = "downloads the model"]
fn nonsense_copies_and_changes_are_told_by_a_model_whose_cosines_are_all_high() {
    let store = || Store::new("hf:intfloat/e5-small-v2?query=query:%20&passage=passage:%20");
    // This model takes "kept for 30 days" as an answer to any "how long".
    assert_unanswerable_questions_get_no_memories(&store(), &UNANSWERABLE[..1]);
    assert_a_prompt_comes_once(&store());
    assert_changes_are_noticed(&store(), &[SEAT]);
}

#[test]
fn the_cut_and_diversity_can_be_set_and_hits_show_their_measures() {
    let folder = Folder::any();
    let texts = ["disk full on host alpha", "disk full on host alpha again", "a disk was ordered"];
    for (text, id) in texts.iter().zip(["a", "b", "c"]) {
        let text = text.replace(' ', "+");
        folder.run(&format!("--embedder openai:a-64 add {text} --id {id} --time 2020-01-01"));
    }
    let mut client = Client::start_with(folder.command("mcp"));
    let mut both = |flags: &str, mut arguments: Value| {
        arguments["query"] = "disk full".into();
        let printed = Value::from(folder.json(&format!("search disk+full{flags}")));
        assert_eq!(ids(&client.call("recall", arguments)["hits"]), ids(&printed));
        printed
    };
    let hits = both("", json!({}));
    assert_eq!(ids(&hits), "a b c");
    assert!(
        ["relevance", "bm25", "cosine"]
            .iter()
            .all(|key| hits[0][key].as_f64() > hits[2][key].as_f64())
    );
    assert_eq!(ids(&both(" --min-relevance 0.7", json!({"min_relevance": 0.7}))), "a b");
    assert_eq!(ids(&both(" --diversity 1", json!({"diversity": 1}))), "a c b");
    assert_says(
        &folder.run("search disk --explain"),
        &["relevance 0.", "; BM25 0.", "; cosine 0."],
    );

    assert_eq!(folder.run("context asdf+qwer"), "");
    assert_says(&folder.run("context asdf+qwer --min-relevance 0"), &texts);
    assert_says(&client.text("context", json!({"query": "asdf", "min_relevance": 0})), &texts);
    for flag in ["--min-relevance", "--diversity"] {
        assert_says(&folder.fail(2, &format!("search x {flag} 1.5")), &[flag, "0 to 1"]);
    }
    let refusal = client.fail("recall", json!({"query": "x", "min_relevance": -1}));
    assert_says(&refusal, &["min_relevance", "0 to 1"]);
}

#[test]
fn a_reranker_that_cannot_be_had_is_an_error() {
    let folder = Folder::any();
    folder.open().remember(Record::new("kiwi")).unwrap();
    for line in
        ["search kiwi --rerank", "search --rerank kiwi", "context --rerank kiwi", "mcp --rerank"]
    {
        assert_says(&folder.fail(1, line), &["reranker"]);
    }
    assert_says(&folder.fail(2, "search kiwi --rerank openai:x"), &["--rerank"]);
    for line in ["search --rerank", "search --rerank hf:own/model", "context --rerank dir:model"] {
        assert_says(&folder.fail(2, line), &["text to search for"]);
    }
}

#[test]
#[cfg(feature = "local")]
#[ignore = "downloads the model"]
fn the_cross_encoder_puts_the_answer_before_a_closer_match_of_words() {
    let store = Store::new("none");
    let texts =
        ["France has much capital", "Paris is the capital city of France", "a capital idea"];
    store.open().remember_all(texts.map(|text| note(text, text))).unwrap();
    assert_eq!(store.hits("capital+of+France")[0]["id"], texts[0]);
    let hits = store.hits("--explain --rerank what+is+the+capital+of+France");
    assert_eq!(hits[0]["id"], texts[1]);
    assert_says(hits[0]["explanation"].as_str().unwrap(), &["× rerank"]);
    let query = json!({"query": "what is the capital of France"});
    let served = Client::start_with(store.command("mcp --rerank")).call("recall", query);
    assert_eq!(served["hits"][0]["id"], texts[1]);
}
