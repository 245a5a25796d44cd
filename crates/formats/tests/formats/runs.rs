//! Run files keep six columns whatever the ids hold.

use std::collections::HashSet;

use memlane_formats::write_run;

fn run(query_id: &str, hits: &[(&str, f64)]) -> String {
    let mut out = Vec::new();
    write_run(&mut out, query_id, hits.iter().copied()).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn hits_are_ranked_from_one() {
    let expected = "q1 Q0 m7 1 0.5 memlane\nq1 Q0 猫/2 2 -3.0 memlane\n";
    assert_eq!(run("q1", &[("m7", 0.5), ("猫/2", -3.0)]), expected);
    assert_eq!(run("q1", &[]), "");
}

#[test]
fn awkward_ids_stay_one_column_and_stay_distinct() {
    assert_eq!(run("a b", &[("5%\n", 1.0)]), "a%20b Q0 5%25%0A 1 1.0 memlane\n");
    let ids = ["", "%", " ", "a b", "a%20b", "a_b", "a\tb", "a\r\nb", "a\u{A0}b", "\u{1b}[2J"];
    let mut seen = HashSet::new();
    for id in ids {
        let line = run(id, &[(id, 1.0)]);
        let columns: Vec<_> = line.split_whitespace().collect();
        assert_eq!((columns.len(), columns[0]), (6, columns[2]), "{line:?}");
        assert!(!columns[0].contains(char::is_control) && seen.insert(columns[0].to_owned()));
    }
}

#[test]
fn scores_read_back_exactly() {
    for score in [1.0 / 61.0, 0.1 + 0.2, 1e-300, -1e21] {
        let line = run("q", &[("r", score)]);
        assert_eq!(line.split(' ').nth(4).unwrap().parse(), Ok(score));
        assert!(line.len() < 50);
    }
}

#[test]
fn a_failed_write_is_reported() {
    assert!(write_run(&mut &mut [0; 8][..], "q", [("r", 1.0)]).is_err());
}
