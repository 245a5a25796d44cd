//! Cuts a table into rows of cells.
//!
//! The csv crate lets one unclosed quote swallow the rows after it without a word, and has no limit
//! on a row's size.

use std::io::{self, BufRead};

use memlane_core::limits::MAX_RECORD_BYTES;

use crate::Cause;
use crate::error::Fault;
use crate::lines::LineCounter;

pub(super) struct Row {
    pub line: usize,
    pub cells: Vec<Vec<u8>>,
}

pub(super) struct Rows<R> {
    source: R,
    /// `None` for a single column.
    pub delimiter: Option<u8>,
    lines: LineCounter,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Bare,
    Quoted,
    AfterQuote,
}

impl<R: BufRead> Rows<R> {
    pub fn new(source: R, delimiter: Option<u8>) -> Self {
        Self { source, delimiter, lines: LineCounter::default() }
    }

    fn next_byte(&mut self) -> io::Result<Option<u8>> {
        let Some(&byte) = self.source.fill_buf()?.first() else { return Ok(None) };
        self.source.consume(1);
        self.lines.count(byte);
        Ok(Some(byte))
    }

    /// The next row that is not blank. After a fault, it is unknown where rows begin.
    pub fn next(&mut self) -> Result<Option<Row>, Fault> {
        loop {
            let Some(row) = self.next_or_blank()? else { return Ok(None) };
            if row.cells.iter().any(|cell| !cell.trim_ascii().is_empty()) {
                return Ok(Some(row));
            }
        }
    }

    fn next_or_blank(&mut self) -> Result<Option<Row>, Fault> {
        let mut row = Row { line: self.lines.line(), cells: Vec::new() };
        let (mut cell, mut state, mut cell_line) = (Vec::new(), State::CellStart, row.line);
        for size in 0.. {
            if size > 4 * MAX_RECORD_BYTES {
                return Err(
                    Cause::TooLarge { what: "row", limit_bytes: MAX_RECORD_BYTES }.at(row.line)
                );
            }
            match (self.next_byte()?, state) {
                (None, State::Quoted) => return Err(Cause::UnclosedQuote.at(row.line)),
                (None, _) if size == 0 => return Ok(None),
                (Some(b'"'), State::Quoted) => state = State::AfterQuote,
                (Some(byte), State::Quoted) => cell.push(byte),
                (None | Some(b'\n' | b'\r'), _) => break,
                (byte, _) if byte == self.delimiter => {
                    row.cells.push(std::mem::take(&mut cell));
                    (state, cell_line) = (State::CellStart, self.lines.line());
                }
                (Some(b'"'), State::CellStart) => state = State::Quoted,
                (Some(b' '), State::CellStart) => {}
                (Some(b'"'), State::AfterQuote) => {
                    cell.push(b'"');
                    state = State::Quoted;
                }
                (Some(b' '), State::AfterQuote) if self.is_at_cell_end()? => {}
                (Some(_), State::AfterQuote) if self.lines.line() > cell_line => {
                    return Err(Cause::UnclosedQuote.at(row.line));
                }
                // A bare cell that happens to begin with a quotation.
                (Some(byte), State::AfterQuote) => {
                    cell = [b"\"", &cell[..], &[b'"', byte]].concat();
                    state = State::Bare;
                }
                (Some(byte), _) => {
                    cell.push(byte);
                    state = State::Bare;
                }
            }
        }
        row.cells.push(cell);
        Ok(Some(row))
    }

    fn is_at_cell_end(&mut self) -> io::Result<bool> {
        let next = self.source.fill_buf()?.iter().copied().find(|&byte| byte != b' ');
        Ok(matches!(next, None | Some(b'\n' | b'\r')) || next == self.delimiter)
    }
}
