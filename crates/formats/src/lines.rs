//! Counts lines as an editor does: LF, CRLF and a lone CR are one break each.

#[derive(Clone, Copy, Default)]
pub(crate) struct LineCounter {
    breaks: usize,
    previous: u8,
    indent: usize,
    opener: Option<u8>,
}

impl LineCounter {
    #[inline]
    pub fn count(&mut self, byte: u8) {
        if matches!(byte, b'\r' | b'\n') {
            self.breaks += usize::from(byte == b'\r' || self.previous != b'\r');
            (self.indent, self.opener) = (0, None);
        } else if self.opener.is_none() {
            match byte {
                b' ' | b'\t' => self.indent += 1,
                _ => self.opener = Some(byte),
            }
        }
        self.previous = byte;
    }

    /// The current line, counted from 1.
    pub fn line(self) -> usize {
        self.breaks + 1
    }

    /// The blanks that the line starts with.
    pub fn indent(self) -> usize {
        self.indent
    }

    /// The line's first byte that is not blank, once that has come.
    pub fn opener(self) -> Option<u8> {
        self.opener
    }
}
