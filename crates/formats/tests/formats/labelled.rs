//! The readers of labelled data sets, on small files of our own in their formats.

use std::fs;

use memlane_core::Role;
use memlane_formats::{Collection, FormatError, read_beir, read_locomo, read_longmemeval};
use rand::SeedableRng;

use crate::mutations::damage;
use crate::{MARCH_1, assert_printable, assert_refused, with_file};

const LOCOMO: &str = r#"[{"observation":{"x":"kept out"},"conversation":{"speaker_a":"Ada",
"session_10_date_time":"12:30 am on 1 March, 2026","session_11_date_time":"1:00 pm on 9 May, 2026",
"session_10":[{"speaker":"Bo","dia_id":"D10:1","text":"Look!","blip_caption":"a cat"}],
"session_2_date_time":"1:56 pm on 8 May, 2023","session_2":[{"speaker":"Ada","dia_id":"D2:1","text":"Hi"}]},
"qa":[{"question":"lost","evidence":["D7:7"],"category":1},{"question":"odd","evidence":["D2:1"],"category":5},
{"question":"When?","answer":2023,"evidence":["D:10:01; D2:1","D"],"category":2}]}]"#;

const LONGMEMEVAL: &str = r#"[{"question_id":"q","question_type":"multi-session","question":"Why?",
"question_date":"2026/03/01 (Sun) 00:00","answer_session_ids":["answer_1"],
"haystack_session_ids":["x","answer_1","x"],
"haystack_dates":["2026/01/01 (Thu) 10:00","2026/02/01 (Sun) 10:00","2026/02/02 (Mon) 10:00"],
"haystack_sessions":[[{"role":"user","content":"a"}],
[{"role":"user","content":"b","has_answer":false},{"role":"assistant","content":"c","has_answer":true}],
[{"role":"user","content":"a"}]]}]"#;

const BEIR: [&str; 3] = [
    "{\"_id\":\"d1\",\"title\":\"Kiwi\",\"text\":\"a fruit\"}\n{\"_id\":2,\"title\":\"\",\"text\":\"plum\"}",
    "{\"_id\":\"q1\",\"text\":\"kiwi\"}\n{\"_id\":\"q2\",\"text\":\"unlabelled\"}",
    "query-id\tcorpus-id\tscore\r\nq1\td1\t2\r\nq1\t2\t0\r\n",
];

fn beir(files: [impl AsRef<[u8]>; 3]) -> Result<Collection, FormatError> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("qrels")).unwrap();
    for (name, text) in ["corpus.jsonl", "queries.jsonl", "qrels/test.tsv"].iter().zip(files) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    read_beir(folder.path())
}

fn contents(collection: &Collection) -> Vec<(&str, &str)> {
    collection.records.iter().map(|record| (&*record.id, &*record.content)).collect()
}

#[test]
fn locomo_gives_turns_in_order_and_only_questions_with_evidence() {
    let read = with_file(LOCOMO, read_locomo).unwrap().remove(0);
    assert_eq!(contents(&read), [("D2:1", "Ada: Hi"), ("D10:1", "Bo: Look! a cat")]);
    assert_eq!(read.records[1].agent_id.as_deref(), Some("Bo"));
    let [question] = &read.questions[..] else { panic!("{:?}", read.questions) };
    assert_eq!(question.relevant, [("D2:1".into(), 1), ("D10:1".into(), 1)].into());
    assert_eq!((&*question.id, &*question.categories[0]), ("c1-q3", "temporal"));
    assert_eq!(question.query.now_ms, Some(MARCH_1 + 30 * 60_000));
}

#[test]
fn longmemeval_hides_the_session_ids_and_counts_a_repeated_session_once() {
    let read = with_file(LONGMEMEVAL, read_longmemeval).unwrap().remove(0);
    assert_eq!(contents(&read), [("s1-t1", "a"), ("s2-t1", "b"), ("s2-t2", "c")]);
    assert_eq!(read.records[2].role, Some(Role::Assistant));
    assert!(!format!("{:?}", read.records).contains("answer"));
    let question = &read.questions[0];
    assert_eq!(question.relevant, [("s2-t2".into(), 1)].into());
    assert_eq!(question.relevant_sessions, [("s2".into(), 1)].into());
    assert_eq!(question.query.now_ms, Some(MARCH_1));

    let unanswerable = LONGMEMEVAL.replace("\"q\"", "\"q_abs\"");
    assert!(
        with_file(unanswerable, read_longmemeval).unwrap_err().to_string().contains("no questions")
    );
}

#[test]
fn beir_joins_title_and_text_and_keeps_only_labelled_queries() {
    let read = beir(BEIR).unwrap();
    assert_eq!(contents(&read), [("d1", "Kiwi a fruit"), ("2", "plum")]);
    let [question] = &read.questions[..] else { panic!("{:?}", read.questions) };
    assert_eq!(question.relevant, [("d1".into(), 2)].into());
    assert_eq!(beir([BEIR[0], BEIR[1], "\u{FEFF}q1\td1\t2"]).unwrap(), read);
    let rearranged = "score\tnote\tcorpus-id\tquery-id\n2.0\tx\td1\tq1";
    assert_eq!(beir([BEIR[0], BEIR[1], rearranged]).unwrap(), read);
}

#[test]
fn a_fault_is_named_with_its_place() {
    let locomo = |from, to| with_file(LOCOMO.replace(from, to), read_locomo);
    assert_refused(
        locomo("\"text\":\"Hi\"", "\"t\":1"),
        1,
        "in \"session_2\", missing field `text`",
    );
    assert_refused(
        locomo("8 May", "38 May"),
        1,
        "the time \"1:56 pm on 38 May, 2023\" is not like",
    );
    assert_refused(locomo("\"D10:1\"", "\"D2:1\""), 1, "the id \"D2:1\" is used twice");
    assert_refused(with_file(LONGMEMEVAL, read_locomo), 1, "not in LoCoMo's format");
    let uneven = LONGMEMEVAL.replace("[\"x\",", "[");
    assert_refused(with_file(uneven, read_longmemeval), 1, "3 sessions have 2 ids and 3 dates");
    let twice = [LONGMEMEVAL, LONGMEMEVAL].join("\n");
    assert_refused(with_file(twice, read_longmemeval), 8, "already used on line 1");

    for (labels, cause) in [
        (
            "q1\td1\t1\nq9\td1\t1",
            "test.tsv, line 2: this is not in BEIR's format: queries.jsonl has no query \"q9\"",
        ),
        ("q1\td1\thigh", "the grade \"high\""),
        ("q1\td9\t1", "none of its documents"),
        ("q1 d1 1", "between tabs"),
        ("q1\td1\t0", "no relevant documents"),
    ] {
        let message = beir([BEIR[0], BEIR[1], labels]).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_files_are_read_or_refused_in_one_printable_line() {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(2);
    let mut accepted = 0;
    for round in 0..1_500 {
        let mut files = BEIR.map(|text| text.as_bytes().to_vec());
        files[round % 3] = damage(BEIR[round % 3], &mut rng);
        for outcome in [
            with_file(damage(LOCOMO, &mut rng), read_locomo),
            with_file(damage(LONGMEMEVAL, &mut rng), read_longmemeval),
            beir(files).map(|collection| vec![collection]),
        ] {
            match outcome {
                Ok(read) => {
                    assert!(read.iter().flat_map(|c| &c.questions).all(|q| !q.relevant.is_empty()));
                    accepted += 1;
                }
                Err(error) => assert_printable(&error.to_string()),
            }
        }
    }
    assert!((50..2_000).contains(&accepted), "{accepted} accepted");
}
