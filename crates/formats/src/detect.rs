//! Tells a file's format by its first lines.

use crate::error::{Cause, Fault};
use crate::history::JsonSource;
use crate::options::ReadOptions;
use crate::source::Source;
use crate::table::{Column, Layout, Table};
use crate::text_file::TextFile;

enum Format {
    Json,
    Table(Layout),
}

pub(crate) fn open_source(
    mut file: TextFile,
    options: &ReadOptions,
) -> Result<Box<dyn Source>, Fault> {
    let ReadOptions { columns, session, labels, routing, .. } = options.clone();
    let mut head = Vec::new();
    let format = loop {
        let is_complete = file.extend_head(&mut head)?;
        let whole_lines =
            head.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1);
        let lines = &head[..whole_lines];
        if opens_json(&head) || is_complete && head.trim_ascii().is_empty() {
            break Format::Json;
        }
        match format_of(if is_complete { &head } else { lines }, &columns) {
            // On a pipe, what seems to be the header may be a title until a row follows it.
            Ok(Format::Table(layout)) if !is_complete && !layout.has_row_in(lines) => {}
            Ok(format) => break format,
            // In the wrong encoding, no column's name can be found.
            Err(cause) if is_complete => {
                return Err(file.check_lines(lines).err().unwrap_or(cause.into()));
            }
            Err(_) => {}
        }
    };
    file.unread(&head);
    Ok(match format {
        Format::Json => Box::new(JsonSource::new(file, session, labels, routing)),
        Format::Table(layout) => Box::new(Table::new(file, layout)?),
    })
}

fn format_of(head: &[u8], columns: &[Column]) -> Result<Format, Cause> {
    match Layout::find(head, columns) {
        // JSON lines may well start with a faulty one.
        Err(_) if head.split(|&byte| byte == b'\n').any(opens_json) => Ok(Format::Json),
        layout => layout.map(Format::Table),
    }
}

fn opens_json(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let inside = text.strip_prefix(b"[").map_or(text, <[u8]>::trim_ascii_start);
    matches!(inside.first(), Some(b'{' | b'[' | b']'))
}
