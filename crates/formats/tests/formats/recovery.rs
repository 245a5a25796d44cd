//! A stream goes on after a fault, and says how much that cost.

use memlane_formats::{Entry, ReadOptions, RecordReader};

use crate::with_file;

fn outline(content: impl AsRef<[u8]>) -> String {
    let word = |entry| match entry {
        Ok(Entry::Record(found)) => found.record.content,
        Ok(Entry::Bad { error, through: None }) => format!("!{}", error.line().unwrap()),
        Ok(Entry::Bad { error, through: Some(last) }) => {
            format!("!{}-{last}", error.line().unwrap())
        }
        Ok(Entry::Omitted { line, .. }) => format!("?{line}"),
        Err(memlane_formats::Stop { unread_from, .. }) => format!("stop{unread_from}"),
    };
    let read = |path: &_| {
        RecordReader::open(path, &ReadOptions::default()).unwrap().map(word).collect::<Vec<_>>()
    };
    with_file(content, read).join(" ")
}

#[test]
fn a_line_cut_anywhere_costs_no_other() {
    let line = r#"{"content":"é","metadata":{"k":1},"embedding":[[1,2]]}"#.as_bytes();
    for bad in (1..line.len()).map(|len| &line[..len]).chain([&b"junk {"[..], b"\xff"]) {
        let lines = [br#"{"text":"a"}"#, bad, br#"{"text":"b"}"#, br#"{"text":"c"}"#];
        assert_eq!(outline(lines.join(&b'\n')), "a !2 b c", "{}", bad.escape_ascii());
        assert_eq!(outline(lines[1..].join(&b"\r\n"[..])), "!1 b c", "{}", bad.escape_ascii());
    }
}

#[test]
fn in_other_layouts_the_lost_stretch_is_named() {
    let indented =
        "[\n  {\n    \"text\": \"a,\n    \"k\": [\n      {}\n    ]\n  },\n  {\"text\":\"b\"}\n]";
    assert_eq!(outline(indented), "!2-7 b");
    assert_eq!(outline(r#"[{"text":"a"},{"text":NaN},{"text":"b"}]"#), "a !1 b");
    assert_eq!(outline("[{\"text\":\"a\"},{\"text\":\"cut\n[{\"text\":\"b\"}]"), "a !1-1 b");
    assert_eq!(outline("text,role\na,user\nb,boss\n,user\nc,user\n\"d"), "a !3 ?4 c stop6");
}

#[test]
fn nothing_is_given_out_on_a_guess_about_its_date() {
    let table = "text,date\na,2026-03-01\nb,03/04/2026\nc,2026-03-01\n";
    assert_eq!(outline(table), "a stop3");
    assert_eq!(outline(format!("{table}d,25/04/2026")), "a b c d");
}
