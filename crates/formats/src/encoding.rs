//! Turns a file's bytes into UTF-8, by its byte-order mark or by the encoding that the user names.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::rc::Rc;
use std::str::FromStr;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Cause, Fault};

/// A text encoding. It parses from a WHATWG label, such as `windows-1252` or `utf-16le`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = String;

    fn from_str(label: &str) -> Result<Self, String> {
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        let expected = "expected an encoding like utf-8, utf-16le, windows-1252 or shift_jis";
        known.map(Self).ok_or_else(|| expected.into())
    }
}

/// The text of `file` as UTF-8, without a byte-order mark. It may still be invalid: whoever cuts it
/// into pieces knows their lines, and passes each to the [`Validator`].
pub(crate) fn decode(
    mut file: impl Read + 'static,
    named: Option<Encoding>,
) -> Result<(Box<dyn Read>, Validator), Fault> {
    let mut start = Vec::new();
    file.by_ref().take(4).read_to_end(&mut start)?;
    let marked = encoding_rs::Encoding::for_bom(&start).map(|(encoding, _)| encoding);
    let encoding = marked.or(named.map(|named| named.0)).unwrap_or(UTF_8);
    refuse_other_than_text(&start, encoding)?;

    let validator = Validator { encoding, written: Rc::default() };
    let bytes = Cursor::new(start).chain(file);
    let bytes = CountReplacements { bytes, half_unit: None, validator: validator.clone() };
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes);
    Ok((Box::new(text), validator))
}

fn refuse_other_than_text(
    start: &[u8],
    encoding: &'static encoding_rs::Encoding,
) -> Result<(), Fault> {
    let kind = match start {
        [0xFF, 0xFE, 0, 0] | [0, 0, 0xFE, 0xFF] => "UTF-32",
        [0x1F, 0x8B, ..] | [0xFD, b'7', b'z', b'X'] | [0x28, 0xB5, 0x2F, 0xFD] => "compressed",
        [b'P', b'K', 3, 4] | [0xD0, 0xCF, 0x11, 0xE0] => "a zip archive or a workbook",
        // UTF-16 without a mark would pass as text that is full of zeros.
        [1..=0x7F, 0, ..] | [0, 1..=0x7F, ..] if encoding.is_ascii_compatible() => {
            return Err(Cause::Encoding(encoding.name()).at(1));
        }
        _ => return Ok(()),
    };
    Err(Cause::NotText(kind).into())
}

/// Finds invalid bytes in decoded text. In UTF-8 they are still there. In any other encoding the
/// decoder has put U+FFFD in their place.
#[derive(Clone)]
pub(crate) struct Validator {
    encoding: &'static encoding_rs::Encoding,
    /// How many U+FFFD the file itself has, up to where it is read, that no piece has shown yet.
    written: Rc<Cell<usize>>,
}

impl Validator {
    pub fn check<'a>(&self, piece: &'a [u8]) -> Result<&'a str, Cause> {
        let text = str::from_utf8(piece).map_err(|_| self.invalid())?;
        if self.encoding != UTF_8 {
            let found = text.matches(char::REPLACEMENT_CHARACTER).count();
            self.written.set(self.written.get().checked_sub(found).ok_or(self.invalid())?);
        }
        Ok(text)
    }

    pub fn invalid(&self) -> Cause {
        Cause::Encoding(self.encoding.name())
    }
}

/// Counts the U+FFFD of a UTF-16 file on its way to the decoder. A tool's output often has some.
struct CountReplacements<R> {
    bytes: R,
    half_unit: Option<u8>,
    validator: Validator,
}

impl<R: Read> Read for CountReplacements<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.bytes.read(out)?;
        let replacement = match self.validator.encoding {
            encoding if encoding == UTF_16LE => [0xFD, 0xFF],
            encoding if encoding == UTF_16BE => [0xFF, 0xFD],
            _ => return Ok(len),
        };
        for &byte in &out[..len] {
            match self.half_unit.take() {
                None => self.half_unit = Some(byte),
                Some(first) if [first, byte] == replacement => {
                    self.validator.written.update(|count| count + 1);
                }
                Some(_) => {}
            }
        }
        Ok(len)
    }
}
