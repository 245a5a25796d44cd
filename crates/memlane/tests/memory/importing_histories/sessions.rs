//! Files that continue, overlap or repeat each other's sessions.

use std::fs;

use memlane::ImportOptions;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::json;

use crate::run::{Folder, assert_says};

/// The undated turns of the session `s`: as a chat, as records and as a table.
const LAYOUTS: [fn(&[&str]) -> String; 3] = [
    |texts| {
        let turns = Vec::from_iter(texts.iter().map(|own| json!({"role": "user", "content": own})));
        json!({"session_id": "s", "messages": turns}).to_string()
    },
    |texts| {
        let line = |own| json!({"role": "user", "session_id": "s", "content": own}).to_string();
        texts.iter().map(line).collect()
    },
    |texts| {
        texts.iter().fold("role,session,text\n".into(), |rows, own| format!("{rows}user,s,{own}\n"))
    },
];

fn texts(folder: &Folder) -> Vec<String> {
    folder
        .json("list --session s")
        .iter()
        .map(|own| own["content"].as_str().unwrap().into())
        .collect()
}

/// In each layout, the files leave these texts in their session, and add none when they come again.
#[track_caller]
fn assert_gives(files: &[&[&str]], expected: &[&str]) {
    for layout in LAYOUTS {
        let folder = Folder::new();
        let memory = folder.open();
        let add = |turns: &&[&str]| {
            folder.write("in", &layout(turns));
            memory.import(folder.path("in"), &ImportOptions::new(), |_| ()).unwrap().added
        };
        files.iter().for_each(|turns| _ = add(turns));
        assert_eq!(texts(&folder), expected, "{files:?}");
        assert_eq!(files.iter().map(add).sum::<usize>(), 0, "{files:?}");
    }
}

#[test]
fn an_undated_yes_after_another_question_is_another_record() {
    let (a, b) = (["Deploy?", "yes", "Done"], ["Delete?", "yes", "Done"]);
    assert_gives(&[&a, &b], &[a, b].concat());
    assert_gives(&[&["A", "yes", "B"], &["B", "yes"]], &["A", "yes", "B", "yes"]);
    let longer = ["Deploy?", "Sure?", "yes", "Done", "Bye"];
    assert_gives(&[&a, &b, &b, &a, &longer], &[&["Deploy?"][..], &b, &longer[1..]].concat());
}

#[test]
fn short_turns_are_stored_once_if_what_follows_shows_them_to_be_a_copy() {
    let long = "word ".repeat(50) + "end";
    for copied in [&["a", "yes", "b", "yes", "c"][..], &["a", "yes", &long]] {
        let (first, second) = ([&["Start", "yes"], copied].concat(), [&["New"], copied].concat());
        assert_gives(&[&first, &second], &[&first[..2], &second].concat());
    }
}

#[test]
fn overlapping_parts_of_a_session_give_each_turn_once() {
    let mut rng = Pcg64::seed_from_u64(55);
    let questions = Vec::from_iter((0..12).map(|number| format!("Question {number}?")));
    for _ in 0..10 {
        let exchanges = questions.iter().map(|own| [own, ["yes", "no"][rng.random_range(0..2)]]);
        let (whole, mut parts, mut end) = (Vec::from_iter(exchanges.flatten()), Vec::new(), 0);
        while end < whole.len() {
            let start = rng.random_range(0..=end / 2) * 2;
            end = whole.len().min(end + rng.random_range(1..6));
            parts.push(&whole[start..end]);
        }
        parts.push(&whole);
        assert_gives(&parts, &whole);
    }
}

#[test]
fn a_forgotten_exchange_stays_so_though_the_next_answer_is_the_same() {
    let (folder, turns) = (Folder::new(), ["A", "yes", "B", "yes", "C"]);
    fs::create_dir(folder.path("in")).unwrap();
    folder.write("in/log.json", &LAYOUTS[0](&turns[..4]));
    folder.run("--embedder none import in");
    for record in &folder.json("list --session s")[1..3] {
        folder.run(&format!("forget {}", record["id"].as_str().unwrap()));
    }
    folder.write("in/log.json", &LAYOUTS[0](&turns));
    folder.run("import in");
    assert_eq!(texts(&folder), ["A", "yes", "C"]);
}

/// A file that is named by itself is compared with every session that opens as it does.
#[test]
fn a_folder_of_chats_that_open_alike_gives_what_its_files_give_one_by_one() {
    let (together, one_by_one, mut rng) = (Folder::new(), Folder::new(), Pcg64::seed_from_u64(53));
    fs::create_dir(together.path("in")).unwrap();
    let memory = one_by_one.open();
    for number in 100..400 {
        let mut turns = vec![json!({"role": "user", "content": "hi"})];
        turns.extend((0..rng.random_range(1..4)).map(|_| {
            json!({"role": "ai", "content": rng.random_range(0..8).to_string(), "ms": rng.random_range(0..3)})
        }));
        let chat = json!({"owner": rng.random_range(0..2), "title": number, "messages": turns});
        let name = format!("in/{number}.json");
        together.write(&name, &chat.to_string());
        let report = memory.import(together.path(&name), &ImportOptions::new(), |_| ()).unwrap();
        assert_eq!(report.faulty, 0);
    }
    assert_says(&together.run("--embedder none import in"), &["300 files read"]);
    assert!((120..280).contains(&together.json("sessions").len()));
    assert_eq!(together.json("list"), one_by_one.json("list"));
}
