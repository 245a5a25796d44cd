//! A store that the release's command wrote; `fixtures/README.md` says what is in it.

use std::fs;
use std::path::{Path, PathBuf};

use memlane::{
    Branch, Embedder, Error, Filter, Hit, Memory, Query, Ranking, Record, SearchOptions,
};
use serde_json::{Value, json};

use crate::json::{self, assert_has};
use crate::sandbox::Sandbox;

/// The time from which the recorded searches count ages: 2026-03-01.
const NOW_MS: i64 = 1_772_323_200_000;
/// Only forgotten and replaced texts have this word.
const GONE: &str = "quokka";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/release-0.1.0").join(name)
}

fn recorded(name: &str) -> Vec<Value> {
    json::lines(&fs::read_to_string(fixture(name)).unwrap())
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// A copy of the store and its input files, as opening a store may change it.
fn restored() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in files_under(&fixture("")) {
        let copy = sandbox.path("").join(file.strip_prefix(fixture("")).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, fs::read(file).unwrap()).unwrap();
    }
    sandbox
}

/// The recorded queries bring their vectors, so no embedder is needed.
fn open(sandbox: &Sandbox) -> Memory {
    Memory::builder().embedder(Embedder::None).create(false).open(sandbox.path("store")).unwrap()
}

fn query(search: &Value) -> Query {
    let mut filter = Filter::new();
    for (key, value) in search["filter"].as_object().unwrap() {
        filter = match (key.as_str(), value.as_str()) {
            ("session_id", Some(id)) => filter.session(id),
            ("agent_id", Some(id)) => filter.agent(id),
            ("role", Some(name)) => filter.role(name.parse().unwrap()),
            ("tool", Some(name)) => filter.tool(name),
            ("since_ms", _) => filter.since_ms(value.as_i64().unwrap()),
            ("until_ms", _) => filter.until_ms(value.as_i64().unwrap()),
            (_, Some(text)) => filter.metadata(key, text),
            (_, None) => filter.metadata(key, value.as_f64().unwrap()),
        };
    }
    let vector: Vec<f32> = serde_json::from_value(search["embedding"].clone()).unwrap();
    let query = Query::new(search["text"].as_str().unwrap()).with_embedding(vector);
    query.with_filter(filter).with_now_ms(NOW_MS)
}

/// The searches whose hits are recorded. `balanced` is not among them, as it may be retuned.
fn pinned_options() -> [(&'static str, SearchOptions); 3] {
    // What a walk misses depends on its graph, which each release builds anew.
    let exact = || SearchOptions::new().exact(true);
    [
        ("sparse", exact().branch(Branch::Sparse)),
        ("dense", exact().branch(Branch::Dense)),
        // Few candidates, as deeper ranks are close enough for rounding to swap them.
        ("classic", exact().ranking(Ranking::classic()).candidates(10)),
    ]
}

fn assert_recorded_hits(memory: &Memory) {
    for search in recorded("searches.jsonl") {
        for (name, options) in pinned_options() {
            let hits = memory.search(&query(&search), &options).unwrap().hits;
            let expected: Vec<(String, f64)> =
                serde_json::from_value(search[name].clone()).unwrap();
            let found = Vec::from_iter(hits.iter().map(|hit| (&hit.record.id, hit.score)));
            let agree = found.len() == expected.len()
                && found.iter().zip(&expected).all(|((id, score), (its_id, its_score))| {
                    *id == its_id && (score - its_score).abs() <= 1e-4 * its_score.abs()
                });
            assert!(agree, "{name} for {}:\n{found:?}\n{expected:?}", search["text"]);
        }
        let walked = memory.search(&query(&search), &SearchOptions::new().branch(Branch::Dense));
        let (walked, nearest) = (walked.unwrap().hits, search["dense"].as_array().unwrap());
        let missed =
            nearest.iter().filter(|pair| walked.iter().all(|hit| hit.record.id != pair[0]));
        assert!(missed.count() <= 2, "the walk for {}: {walked:?}", search["text"]);
    }
}

fn assert_whole(sandbox: &Sandbox) {
    let (exported, expected) = (sandbox.export(), recorded("export.jsonl"));
    assert_eq!(json::ids(&exported), json::ids(&expected));
    for (record, expected) in exported.iter().zip(&expected) {
        assert_eq!(record, expected);
    }
    for list in recorded("lists.jsonl") {
        assert_eq!(sandbox.ids(list["command"].as_str().unwrap()), list["ids"], "{list}");
    }
    let memory = open(sandbox);
    assert_recorded_hits(&memory);
    for id in recorded("forgotten.jsonl") {
        assert_eq!(memory.get(id.as_str().unwrap()).unwrap(), None);
    }
    assert_eq!(memory.recall(GONE).unwrap(), []);
}

#[test]
fn it_opens_whole_and_passes_its_check() {
    let sandbox = restored();
    assert_whole(&sandbox);
    assert_has(&sandbox.json("stats")[0], recorded("stats.jsonl").remove(0));
    assert_eq!(open(&sandbox).check().unwrap().records, recorded("export.jsonl").len());
    assert_whole(&sandbox);
    assert_eq!(sandbox.embedding_requests(), 0);
}

#[test]
fn its_database_alone_gives_the_same_answers() {
    let sandbox = restored();
    fs::remove_dir_all(sandbox.path("store/memlane.index")).unwrap();
    assert_whole(&sandbox);
}

#[test]
fn compacting_keeps_it_whole_and_erases_what_was_forgotten() {
    let sandbox = restored();
    let holds_forgotten_text = || {
        let mut files = files_under(&sandbox.path("store")).into_iter().map(fs::read);
        files.any(|bytes| bytes.unwrap().windows(GONE.len()).any(|own| own == GONE.as_bytes()))
    };
    assert!(holds_forgotten_text());
    sandbox.run("compact");
    assert!(!holds_forgotten_text());
    assert_whole(&sandbox);
}

#[test]
fn balanced_finds_the_plain_answer_among_live_records_that_pass_the_filter() {
    let sandbox = restored();
    let memory = open(&sandbox);
    for search in recorded("searches.jsonl") {
        let query = query(&search);
        let hits = memory.search(&query, &SearchOptions::new()).unwrap().hits;
        assert!(hits.len() <= 10 && hits.is_sorted_by(|a, b| a.score >= b.score));
        let is_answer = |hit: &Hit| hit.record.id == search["answer"];
        assert!(hits.iter().take(3).any(is_answer), "{}: {hits:?}", search["text"]);
        for hit in hits {
            let mut stored: Record = memory.get(&hit.record.id).unwrap().unwrap();
            (stored.embeddings, stored.chunks) = Default::default();
            assert!(hit.record == stored && query.filter.matches(&stored), "{hit:?}");
        }
    }
}

#[test]
fn importing_the_same_files_again_adds_nothing() {
    let sandbox = restored();
    for file in files_under(&sandbox.path("imported")) {
        let name = file.file_name().unwrap().to_str().unwrap();
        let tally = sandbox.run(&format!("import imported/{name}"));
        assert!(tally.contains(": 0 added, 0 replaced"), "{tally}");
    }
    assert!(sandbox.run("import export.jsonl").contains(": 0 added, 0 replaced"));
    assert_whole(&sandbox);
    assert_eq!(sandbox.embedding_requests(), 0);
}

#[test]
fn its_export_imports_into_an_equal_store() {
    let sandbox = restored();
    fs::remove_dir_all(sandbox.path("store")).unwrap();
    sandbox.run("import export.jsonl");
    assert_eq!(sandbox.export(), recorded("export.jsonl"));
    assert_recorded_hits(&open(&sandbox));
}

#[test]
fn it_takes_writes_with_the_embedder_that_it_remembers() {
    let sandbox = restored();
    sandbox.run("add a+new+zeppelin --id new --session mixed");
    sandbox.run("add another+zeppelin --id port");
    sandbox.run("forget manual");
    assert_has(sandbox.export().last().unwrap(), json!({"embedding_model": "openai:made-up-8"}));
    assert_eq!(sandbox.embedding_requests(), 2);
    assert_eq!(sandbox.ids("list --session mixed -n 1"), "new");

    // Enough changes that the index must be saved, and merged with the release's segments.
    let line = |number| format!("{}\n", json!({"content": format!("filler {number}")}));
    sandbox.write("more.jsonl", &String::from_iter((0..600).map(line)));
    sandbox.run("import more.jsonl");
    let memory = open(&sandbox);
    let sparse = SearchOptions::new().branch(Branch::Sparse);
    let hits = memory.search(&"zeppelin 6543 gearbox quokka".into(), &sparse).unwrap().hits;
    let mut found = Vec::from_iter(hits.iter().map(|hit| &hit.record.id));
    found.sort();
    assert_eq!(found, ["new", "port"]);
    assert_eq!(memory.get("port").unwrap().unwrap().content, "another zeppelin");
    assert_eq!(memory.check().unwrap().records, recorded("export.jsonl").len() + 600);
}

#[test]
fn vectors_of_an_unnamed_model_are_refused() {
    let sandbox = restored();
    let memory = Memory::open(sandbox.path("store")).unwrap();
    let stored = memory.remember(Record::new("kiwi").with_embedding([1.0; 8]));
    assert!(matches!(stored, Err(Error::ForeignVectors { .. })), "{stored:?}");
}

#[test]
fn a_format_from_the_future_is_refused() {
    let sandbox = restored();
    let database = sandbox.path("store/memlane.db");
    let mut bytes = fs::read(&database).unwrap();
    // SQLite's header keeps `user_version`, which is the format, here.
    bytes[60..64].copy_from_slice(&9_999_u32.to_be_bytes());
    fs::write(database, bytes).unwrap();
    let opened = Memory::open(sandbox.path("store"));
    assert!(matches!(opened, Err(Error::NewerFormat { found: 9_999, .. })), "{opened:?}");
}
