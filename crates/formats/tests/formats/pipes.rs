//! A pipe's records come out as their lines arrive.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::sync::mpsc;
use std::time::Duration;

use memlane_formats::{Entry, FileRecord, ReadOptions, RecordReader};

/// Writes each piece, and waits for its records' texts while the pipe stays open.
#[track_caller]
fn assert_arrive(pieces: &[(impl AsRef<[u8]>, &[&str])]) {
    let (read_end, mut write_end) = std::io::pipe().unwrap();
    let (sender, entries) = mpsc::channel();
    let reader = std::thread::spawn(move || {
        let path = format!("/dev/fd/{}", read_end.as_raw_fd());
        let reader = RecordReader::open(path.as_ref(), &ReadOptions::default()).unwrap();
        let records = reader.filter(|entry| matches!(entry, Ok(Entry::Record(_))));
        records.for_each(|entry| sender.send(entry).unwrap());
    });
    for (piece, texts) in pieces {
        write_end.write_all(piece.as_ref()).unwrap();
        for &text in *texts {
            let entry = entries.recv_timeout(Duration::from_secs(30));
            let Ok(Ok(Entry::Record(FileRecord { record, .. }))) = entry else {
                panic!("no record {text:?}")
            };
            assert_eq!(record.content, text);
        }
    }
    drop(write_end);
    reader.join().unwrap();
    assert_eq!(entries.iter().count(), 0);
}

#[test]
fn json_lines_do_not_wait_even_behind_a_faulty_one() {
    assert_arrive(&[("{\"text\":\"a\"}\n", &["a"]), ("x\n{\"text\":\"b\"}\n", &["b"])]);
    assert_arrive(&[
        ("junk\n{\"text\":\"a\"}\n", &["a"]),
        ("{\"text\":\"cut\n{\"text\":\"b\"}\n", &["b"]),
    ]);
}

#[test]
fn a_conversation_on_one_line_does_not_wait_for_the_next() {
    let list = r#"[{"role":"user","content":"a"}, {"role":"assistant","content":"b"} ]"#;
    let (bare, wrapped) = (format!("{list}\n"), format!("{{\"messages\":{list}}}\n"));
    assert_arrive(&[(&bare, &["a", "b"]), (&wrapped, &["a", "b"]), (&bare, &["a", "b"])]);
}

#[test]
fn rows_do_not_wait_once_their_header_is_there() {
    assert_arrive(&[("Notes\n", &[]), ("role;text\r\n", &[]), ("user;a\r\n", &["a"])]);
    assert_arrive(&[("text\trole\n\"a\n", &[]), ("b\"\tuser\n", &["a\nb"]), ("c\t\n", &["c"])]);
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_arrive(&[(utf16("\u{FEFF}text\na\n"), &["a"]), (utf16("b\n"), &["b"])]);
}
