//! No import takes one owner's records for another's without a word.

use serde_json::json;

use crate::run::{Folder, assert_says};

const SESSIONS: [&str; 2] = ["", r#""session_id":"1","#];

fn log(keys: &str, texts: &str) -> String {
    let messages = texts.split(' ').map(|text| json!({ "role": "user", "content": text }));
    format!("{{{keys}\"messages\":{}}}\n", json!(Vec::from_iter(messages)))
}

/// Imports `file`, and returns how many records were added and replaced.
#[track_caller]
fn import(folder: &Folder, file: &str) -> (usize, usize) {
    folder.write("in", file);
    let options = memlane::ImportOptions::new();
    let report = folder.open().import(folder.path("in"), &options, |_| ()).unwrap();
    assert!(report.faulty == 0 && report.stopped.is_none(), "{report:?}");
    (report.added, report.replaced)
}

#[test]
fn two_owners_with_the_same_messages_both_keep_their_records() {
    let owners = [
        r#""user_id":"u@""#,
        r#""email":"u@.example.com""#,
        r#""tenant":@"#,
        r#""shop":"s@","user_id":"u""#,
        r#""accountNumber":922337203685477581@"#,
        r#""metadata":{"org":{"slug":"o@"}}"#,
        r#""customer":{"id":@}"#,
        r#""agent_id":"a@""#,
        r#""patient_number":"p@""#,
        r#""api_key_hash":"h@""#,
        r#""to":["t@"]"#,
    ];
    for session in SESSIONS {
        let folder = Folder::any();
        for owner in owners {
            for tally in ["2 added, 0 replaced", "0 added, 0 replaced"] {
                for number in ["1", "2"] {
                    let keys = format!("{session}{},", owner.replace('@', number));
                    folder.write("in", &log(&keys, "hi bye"));
                    assert_says(&folder.run("--embedder none import in"), &[tally]);
                }
            }
        }
        assert_eq!(folder.json("list").len(), 4 * owners.len());
        assert_eq!(folder.json("list --meta user_id=u1").len(), 2);
    }
}

#[test]
fn each_owners_log_continues_though_its_count_time_title_and_status_change() {
    for session in SESSIONS {
        let folder = Folder::any();
        let of = |email: &str, round: usize, texts| {
            let changing = format!(
                r#""message_count":{round},"updatedAt":{round},"sync":"2026-03-0{round}","title":"t{round}","metadata":{{"status":"s{round}"}},"#
            );
            log(&format!(r#"{session}"email":"{email}",{changing}"#), texts)
        };
        for (round, texts, tally) in [(1, "hi yes", (2, 0)), (2, "hi yes yes bye", (2, 2))] {
            for email in ["a", "b", "c"] {
                assert_eq!(import(&folder, &of(email, round, texts)), tally);
            }
        }
        folder.run("forget --meta email=a");
        assert_eq!(import(&folder, &of("c", 2, "hi yes yes bye")), (0, 0));
        let texts =
            folder.json("list --meta email=c").into_iter().map(|own| own["content"].clone());
        assert_eq!(Vec::from_iter(texts), ["hi", "yes", "yes", "bye"]);
    }
}

#[test]
fn owners_that_shared_a_file_may_come_again_alone_or_in_another_order() {
    for session in SESSIONS {
        let folder = Folder::any();
        let of = |email: &str, texts| log(&format!(r#"{session}"email":"{email}","#), texts);
        let [a, b, c] = ["a", "b", "c"].map(|email| of(email, "hi yes"));
        assert_eq!(import(&folder, &format!("{a}{b}")), (4, 0));
        assert_eq!(import(&folder, &b), (0, 0));
        let all = format!("{c}{b}{}", of("a", "hi yes yes"));
        assert_eq!([import(&folder, &all), import(&folder, &all)], [(3, 0), (0, 0)]);
        folder.run("forget --meta email=a");
        assert_eq!(import(&folder, &format!("{b}{c}")), (0, 0));
    }
}

#[test]
fn a_label_makes_another_owner_and_a_given_id_says_whose_record_it_replaces() {
    let folder = Folder::any();
    let logs = SESSIONS.map(|session| log(session, "hi")).concat();
    folder.write("in", &format!("{logs}{{\"text\":\"note\"}}"));
    folder.write("ids", "id,text\n1,note\n");
    for tally in ["3 added, 0 replaced", "0 added, 0 replaced"] {
        for shop in ["a", "b"] {
            let line = format!("--embedder none import in --meta shop={shop} --time now");
            assert_says(&folder.run(&line), &[tally]);
        }
    }
    assert!(!folder.fail(0, "import ids --meta shop=a").contains("owner"));
    let said = folder.fail(0, "import ids --meta shop=b");
    assert_says(
        &said,
        &[r#"ids, line 2: the id "1" replaces another owner's record, whose shop is "a""#],
    );
}

#[test]
fn an_id_that_repeats_is_named_with_its_lines_and_collections_keep_both() {
    let folder = Folder::any();
    folder.write("in", "id,text,user_id\n1,note,u1\n1,other note,u2\n");
    for tally in ["1 added, 1 replaced", "0 added, 0 replaced"] {
        let said = folder.fail(0, "--embedder none import in");
        assert_says(
            &said,
            &[tally, r#"in, line 3: the id "1" repeats"#, "line 2", "--collection-from"],
        );
    }
    assert!(
        !folder.fail(0, "--embedder none import in --collection-from user_id").contains("repeat")
    );
    for (user, text) in [("u1", "note"), ("u2", "other note")] {
        assert_eq!(folder.json(&format!("--collection {user} get 1"))[0]["content"], text);
    }

    folder.write("many", &format!("id,text\n{}", "2,note\n".repeat(100)));
    let said = folder.fail(0, "import many");
    assert!(said.contains("99 records repeated an id") && said.lines().count() < 10, "{said}");
}
