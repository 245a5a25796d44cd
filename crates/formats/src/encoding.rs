//! Opens a text file as a stream of UTF-8, however Windows saved it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use crate::Cause;

pub(crate) fn open_file(path: &Path) -> Result<File, Cause> {
    if path.is_dir() {
        return Err(Cause::Directory);
    }
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Cause::NotFound,
        _ => Cause::Io(error),
    })
}

/// A file's bytes without their byte-order mark. They may still be invalid UTF-8: the reader
/// checks that, because it knows the line.
pub(crate) struct TextFile {
    pub(crate) bytes: Rereadable,
    /// The encoding on disk, for messages.
    pub(crate) encoding: &'static str,
}

impl TextFile {
    pub(crate) fn open(path: &Path) -> Result<Self, Cause> {
        let mut file = open_file(path)?;
        // A pipe cannot seek, so the first bytes are put back in front of the rest.
        let mut head = Vec::new();
        file.by_ref().take(4).read_to_end(&mut head)?;
        let (mark_len, utf16_unit): (usize, Option<ReadUnit>) = match head[..] {
            [0xFF, 0xFE, 0, 0] | [0, 0, 0xFE, 0xFF] => return Err(Cause::NotText("UTF-32")),
            [0x1F, 0x8B, ..] | [0xFD, b'7', b'z', b'X'] | [0x28, 0xB5, 0x2F, 0xFD] => {
                return Err(Cause::NotText("compressed"));
            }
            [b'P', b'K', 3, 4] => return Err(Cause::NotText("a zip archive or a workbook")),
            [0xEF, 0xBB, 0xBF, ..] => (3, None),
            [0xFF, 0xFE, ..] => (2, Some(u16::from_le_bytes)),
            [0xFE, 0xFF, ..] => (2, Some(u16::from_be_bytes)),
            [1..=0x7F, 0, ..] => (0, Some(u16::from_le_bytes)),
            [0, 1..=0x7F, ..] => (0, Some(u16::from_be_bytes)),
            _ => (0, None),
        };
        let raw = Cursor::new(head.split_off(mark_len)).chain(file);
        let (bytes, encoding): (Box<dyn Read>, _) = match utf16_unit {
            None => (Box::new(raw), "UTF-8"),
            Some(unit) => {
                let source = BufReader::new(raw);
                (Box::new(Utf16 { source, unit, decoded: Cursor::default() }), "UTF-16")
            }
        };
        let rest = BufReader::with_capacity(64 << 10, bytes);
        Ok(Self { bytes: Rereadable { again: Cursor::default(), rest }, encoding })
    }

    /// Up to `len` bytes, which stay to be read.
    pub(crate) fn peek(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.bytes.by_ref().take(len).read_to_end(&mut head)?;
        self.bytes.unread(&head);
        Ok(head)
    }
}

/// A stream that takes bytes back, as a pipe cannot seek.
pub(crate) struct Rereadable {
    again: Cursor<Vec<u8>>,
    rest: BufReader<Box<dyn Read>>,
}

impl Rereadable {
    pub(crate) fn unread(&mut self, bytes: &[u8]) {
        self.again = Cursor::new([bytes, self.again.fill_buf().unwrap_or_default()].concat());
    }
}

impl Read for Rereadable {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(out)?;
        self.consume(len);
        Ok(len)
    }
}

impl BufRead for Rereadable {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match self.again.fill_buf()? {
            [] => self.rest.fill_buf(),
            again => Ok(again),
        }
    }

    fn consume(&mut self, len: usize) {
        match self.again.position() < self.again.get_ref().len() as u64 {
            true => self.again.consume(len),
            false => self.rest.consume(len),
        }
    }
}

type ReadUnit = fn([u8; 2]) -> u16;

/// Turns UTF-16 into UTF-8, and invalid UTF-16 into invalid UTF-8.
struct Utf16<R> {
    source: R,
    unit: ReadUnit,
    decoded: Cursor<Vec<u8>>,
}

impl<R: BufRead> Utf16<R> {
    fn decode_block(&mut self) -> io::Result<Vec<u8>> {
        const NEVER_IN_UTF8: u8 = 0xFF;
        const HIGH_SURROGATES: std::ops::Range<u16> = 0xD800..0xDC00;

        let mut raw = Vec::new();
        self.source.by_ref().take(8 << 10).read_to_end(&mut raw)?;
        if raw.last_chunk().is_some_and(|&last| HIGH_SURROGATES.contains(&(self.unit)(last))) {
            self.source.by_ref().take(2).read_to_end(&mut raw)?;
        }
        let (pairs, odd_byte) = raw.as_chunks();
        let mut utf8 = Vec::with_capacity(raw.len());
        for decoded in char::decode_utf16(pairs.iter().copied().map(self.unit)) {
            match decoded {
                Ok(c) => utf8.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(_) => utf8.push(NEVER_IN_UTF8),
            }
        }
        utf8.extend(odd_byte.iter().map(|_| NEVER_IN_UTF8));
        Ok(utf8)
    }
}

impl<R: BufRead> Read for Utf16<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.decoded.fill_buf()?.is_empty() {
            self.decoded = Cursor::new(self.decode_block()?);
        }
        self.decoded.read(out)
    }
}
