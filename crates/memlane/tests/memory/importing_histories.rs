//! No text of a history is dropped in silence, or stored twice.

mod sessions;

use std::fs;
use std::path::Path;

use memlane::ImportOptions;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, json};

use crate::run::{Folder, assert_says, recalled};

/// Makes up blocks around words that occur once.
struct Planter {
    rng: Pcg64,
    words: Vec<String>,
}

impl Planter {
    fn word(&mut self) -> String {
        self.words.push(format!("zq{}x", self.rng.random_range(1e9 as u64..1e10 as u64)));
        format!("a {} b", self.words[self.words.len() - 1])
    }

    fn any_json(&mut self, depth: usize) -> Value {
        let key = ["body", "value", "note", "content", "text", "summary", "data"]
            [self.rng.random_range(0..7)];
        match self.rng.random_range(0..if depth == 0 { 1 } else { 4 }) {
            0 => self.word().into(),
            1 => json!([self.any_json(depth - 1), self.any_json(depth - 1)]),
            _ => json!({key: self.any_json(depth - 1), "n": 1}),
        }
    }

    fn block(&mut self) -> Value {
        match self.rng.random_range(0..10) {
            0 => json!({"type": "text", "text": self.word()}),
            1 => json!({"type": "thinking", "thinking": self.word(), "signature": "s"}),
            2 => {
                json!({"type": "tool_use", "id": self.words.len(), "name": "f", "input": self.any_json(2)})
            }
            3 => {
                json!({"type": "tool_result", "tool_use_id": "t", "content": [self.block(), self.any_json(2)]})
            }
            4 => {
                json!({"type": "document", "title": self.word(), "source": {"type": "text", "data": self.word()}})
            }
            5 => {
                json!({"type": "image", "caption": self.word(), "source": {"type": "base64", "data": "QUJD".repeat(300)}})
            }
            6 => json!({"functionResponse": {"name": "f", "response": self.any_json(2)}}),
            7 => json!({"type": "hologram", "text": self.word(), "more": self.any_json(2)}),
            _ => json!({"type": "from_next_month", "inside": self.any_json(3)}),
        }
    }

    /// One message in the format with this number.
    fn file(&mut self, format: usize, id: usize) -> String {
        let blocks = json!([self.block(), self.block()]);
        let message = json!({"role": "assistant", "content": blocks});
        match format {
            0 => json!({"messages": [message, self.block()]}),
            1 => json!({"type": "assistant", "uuid": id, "sessionId": "s", "message": message}),
            2 => json!({"type": "response_item", "payload": message}),
            3 => json!({"type": "message", "id": id, "message": message}),
            4 => json!({"contents": [{"role": "model", "parts": blocks}]}),
            5 => json!({"sessionId": "g", "projectHash": "h", "messages": [{"id": id, "type": "gemini", "content": blocks}]}),
            6 => json!({"uuid": id, "chat_messages": [{"uuid": "m", "sender": "assistant", "content": blocks}]}),
            7 => json!({"conversations": [{"from": "gpt", "value": blocks}]}),
            _ => json!({"id": id, "mapping": {"a": {"message": {"content": {"content_type": "new", "blocks": blocks}}}}}),
        }
        .to_string()
    }
}

#[test]
fn a_word_in_any_block_is_found_or_its_file_was_reported() {
    let (folder, mut planter) =
        (Folder::new(), Planter { rng: Pcg64::seed_from_u64(17), words: Vec::new() });
    let (memory, mut planted) = (folder.open(), Vec::new());
    for id in 0..450 {
        let file = planter.file(id % 9, id);
        folder.write("in", &file);
        let report = memory.import(folder.path("in"), &ImportOptions::new(), |_| ()).unwrap();
        assert!(report.stopped.is_none(), "{report:?} {file}");
        // That an image was passed over is no excuse for a word.
        let is_reported =
            report.faulty > 0 || report.omitted.keys().any(|what| what.contains("further details"));
        planted.extend(planter.words.drain(..).map(|word| (word, is_reported, file.clone())));
    }
    let is_found = |word: &str| {
        recalled(&memory, word)
            .iter()
            .any(|id| memory.get(id).unwrap().unwrap().content.contains(word))
    };
    let missing = Vec::from_iter(planted.iter().filter(|own| !is_found(&own.0)));
    missing.iter().for_each(|(word, is_reported, file)| assert!(is_reported, "{word} of {file}"));
    assert!(
        planted.len() > 1_000 && missing.len() * 20 < planted.len(),
        "{} of {}",
        missing.len(),
        planted.len()
    );
    assert!(!folder.holds("QUJDQUJD"));
}

#[test]
fn a_file_that_the_first_release_read_in_part_adds_only_what_that_dropped() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let samples = tests.join("../../formats/tests/samples");
    let mut count = 0;
    for export in
        fs::read_dir(tests.join("fixtures/read-in-part")).unwrap().map(|own| own.unwrap().path())
    {
        let name = export.file_stem().unwrap();
        let sample = [samples.join(name), samples.join("sdk").join(name)]
            .into_iter()
            .find(|own| own.exists())
            .unwrap();
        let (upgraded, fresh) = (Folder::any(), Folder::any());
        let import = |memory: &memlane::Memory, path: &Path| {
            memory.import(path, &ImportOptions::new(), |_| ()).unwrap()
        };
        let (upgraded, fresh) = (upgraded.open(), fresh.open());
        let (before, all) = (import(&upgraded, &export).added, import(&fresh, &sample).added);
        // That release also stored the notices of Gemini CLI.
        let notices = usize::from(name.to_str().unwrap().starts_with("gemini"));
        assert_eq!(import(&upgraded, &sample).added, all + notices - before, "{name:?}");
        let again = import(&upgraded, &sample);
        assert_eq!((again.added, again.replaced), (0, 0), "{name:?}");
        count += 1;
    }
    assert_eq!(count, 16);
}

#[test]
fn an_early_rollout_of_codex_keeps_the_ids_that_the_first_release_gave_it() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/early-codex");
    let [rollout, export] = ["rollout.jsonl", "first-release.jsonl"]
        .map(|own| fs::read_to_string(fixtures.join(own)).unwrap());
    for rollout in [rollout.clone(), rollout.replace(r#","instructions":null"#, "")] {
        let folder = Folder::any();
        folder.write("export", &export);
        folder.write("rollout", &rollout);
        folder.write("other", &rollout.replace("5973b6c0", "00000000"));
        let ids = || Vec::from_iter(folder.json("list").iter().map(|own| own["id"].clone()));
        folder.run("--embedder none import export");
        let before = ids();
        assert_says(&folder.run("import rollout"), &["0 added, 12 replaced"]);
        assert_eq!(ids(), before);
        assert_says(&folder.run("import other"), &["12 added, 0 replaced"]);
        assert_says(&folder.run("import rollout"), &["0 added, 0 replaced"]);
    }
}

#[test]
fn an_unknown_format_gets_one_message_with_its_keys() {
    let folder = Folder::any();
    folder.write("in", &"{\"who\":\"ada\",\"said\":\"hi\"}\n".repeat(400));
    let said = folder.fail(1, "--embedder none import in");
    assert_says(&said, &["no format that memlane knows", r#""who", "said""#]);
    assert_eq!((said.lines().count(), &*folder.run("count")), (3, "0\n"), "{said}");
    assert_says(&folder.fail(2, "import in --format yaml"), &["claude-code"]);
    assert_says(&folder.run("--embedder none import in --format markdown"), &["1 added"]);
}

#[test]
fn a_file_of_faulty_lines_gives_a_report_that_counts_them_and_one_message() {
    let folder = Folder::any();
    for line in [json!({"who": "ada"}), json!({"content": "x", "importance": 9})] {
        folder.write("in", &format!("{line}\n").repeat(7));
        let mut messages = 0;
        let report = folder
            .open()
            .import(folder.path("in"), &ImportOptions::new(), |_| messages += 1)
            .unwrap();
        assert_eq!((report.faulty, report.stopped.is_none(), messages), (7, true, 1), "{line}");
    }
}

#[test]
fn sentences_beside_a_formats_own_keys_are_counted() {
    let files: [fn(&str) -> String; 8] = [
        |text| {
            json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "c d e"}]}, "groundingMetadata": {"webSearchQueries": [text]}}]}).to_string()
        },
        |text| {
            json!({"contents": [{"parts": [{"text": "c d e"}]}], "response": {"promptFeedback": text}}).to_string()
        },
        |text| {
            json!({"title": "A long title", "answer": text, "messages": [{"role": "user", "content": "hi"}]}).to_string()
        },
        |text| {
            json!({"conversations": [{"from": "human", "value": "hi"}], "chosen": {"value": text}})
                .to_string()
        },
        |text| {
            json!({"name": "A", "entityType": "b", "observations": ["c d e"], "about": text})
                .to_string()
        },
        |text| {
            json!({"chat_messages": [{"sender": "human", "text": "c d e", "note": text}]})
                .to_string()
        },
        |text| {
            json!({"mapping": {"a": {"message": {"content": {"parts": ["c d e"]}, "metadata": {"snippet": text}}}}}).to_string()
        },
        |text| format!("---\ntitle: A long title\ndescription: {text}\n---\nhi"),
    ];
    let folder = Folder::any();
    let memory = folder.open();
    for file in files {
        for (text, kinds) in [("Porto", 0), ("Porto is a city", 1)] {
            folder.write("in", &file(text));
            let report = memory.import(folder.path("in"), &ImportOptions::new(), |_| ()).unwrap();
            assert_eq!((report.faulty, report.omitted.len()), (0, kinds), "{}", file(text));
        }
    }
}

#[test]
fn a_reply_of_claude_ai_keeps_its_text_beside_blocks_that_lack_it() {
    let (folder, blocks) = (Folder::any(), json!([{"type": "thinking", "thinking": "hm"}]));
    let reply = |text| json!({"sender": "assistant", "text": text, "content": blocks});
    folder.write("in", &json!({"chat_messages": [reply("Lisbon"), reply("hm")]}).to_string());
    folder.run("--embedder none import in");
    let texts = Vec::from_iter(folder.json("list").iter().map(|own| own["content"].clone()));
    assert_eq!(texts, ["hm", "Lisbon", "hm"]);
}

#[cfg(target_os = "linux")]
#[test]
fn what_would_fill_a_gibibyte_is_refused_within_one() {
    let (folder, turns) = (Folder::new(), vec![json!({"role": "user", "content": "a"}); 3_000]);
    folder.write("row", &format!("text,role\na{}\nb,user\n", ",".repeat(40_000_000)));
    folder.write("chat", &json!({"doc": "x ".repeat(500_000), "messages": turns}).to_string());
    let output = folder.limited("-d 1048576", "--embedder none import row chat").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_says(&said, &["limit of 16384 cells", "row: 1 added", "limit of 256 MiB"]);
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn an_export_cannot_drive_a_terminal_and_still_gives_the_same_text() {
    let (folder, text) = (Folder::any(), "\u{1b}[2J \u{9b}2J \u{202e} \u{7f} é");
    folder.write("in", &json!({"content": text, "metadata": {text: text}}).to_string());
    folder.run("--embedder none import in");
    let export = folder.run("export");
    assert!(!export.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7f}']), "{export}");
    assert_eq!(export.parse::<Value>().unwrap()["metadata"][text], text);
}
