//! The same records, laid out and encoded in different ways.

use crate::{assert_refused, records};

const A: &str = r#"{"content":"café 😀"}"#;
const B: &str = r#"{"content":"b","role":"user"}"#;

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn the_layout_does_not_matter() {
    let expected = records(format!("{A}\n{B}\n")).unwrap();
    assert_eq!(expected.len(), 2);
    let layouts = [
        format!("{A}\r\n{B}"),
        format!("{A}\r{B}\r"),
        format!("\n  {A}\t\n\n{B}\n\n"),
        format!("{A},\n{B},\n"),
        format!("[{A},{B}]"),
        format!("[\n{A},\n{}\n]\n", B.replace(',', ",\n  ")),
        format!("\u{FEFF}{A}\n\u{FEFF}{B}\n"),
    ];
    for layout in layouts {
        assert_eq!(records(&layout).unwrap(), expected, "{layout:?}");
    }
}

#[test]
fn utf16_is_read_in_either_byte_order() {
    // Long enough for an emoji's two halves to fall on either side of a block's end.
    for padding in ["", " "] {
        let text = format!("{padding}{{\"content\":\"{}\"}}\r\n{B}", "😀".repeat(5_000));
        let expected = records(&text).unwrap();
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_eq!(records(utf16(&text, to_bytes)).unwrap(), expected);
            assert_eq!(records(utf16(&format!("\u{FEFF}{text}"), to_bytes)).unwrap(), expected);
        }
    }
}

#[test]
fn lines_are_counted_as_an_editor_counts_them() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["[", A, "", "{", r#""content":"b""#, "},", "{}", "]"].join(end);
        assert_refused(records(text), 7, "needs \"content\"");
    }
}

#[test]
fn another_encoding_is_named_and_not_guessed() {
    assert_refused(records(b"{\"content\":\"a\"}\n{\"content\":\"caf\xE9\"}"), 2, "valid UTF-8");
    let mut cut = utf16(&format!("{A}\n{B}"), u16::to_le_bytes);
    cut.pop();
    assert_refused(records(cut), 2, "not valid UTF-16");
    for (start, expected) in [(&b"\x1F\x8B\x08\0"[..], "compressed"), (b"PK\x03\x04", "zip")] {
        assert!(records(start).unwrap_err().to_string().contains(expected));
    }
}
