//! The one place that tells formats apart: a file by its first lines, and JSON by each object's keys.

mod objects;

use std::path::Path;

pub(crate) use objects::{format_of_object, reader_of};

use crate::error::{Cause, Fault};
use crate::format::Format;
use crate::limits::HEAD_BYTES;
use crate::options::ReadOptions;
use crate::table::Layout;
use crate::text_file::TextFile;

pub(crate) enum Shape {
    /// With the format of its first lines, if they are a log's.
    Json(Option<Format>),
    Table(Layout),
    Notes,
}

/// The kind of file that a name such as `MEMORY.md` or `notes.csv.gz` promises.
fn format_by_name(path: &Path) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    match name.trim_end_matches(".gz").rsplit_once('.')?.1 {
        "md" | "markdown" | "mdx" | "mdc" => Some(Format::Markdown),
        "csv" | "tsv" => Some(Format::Table),
        "json" | "jsonl" | "ndjson" => Some(Format::Messages),
        _ => None,
    }
}

/// Opens a file, and tells its shape by as little of it as can, which it then puts back.
pub(crate) fn open(path: &Path, options: &ReadOptions) -> Result<(TextFile, Shape), Fault> {
    let (mut head, named) = (Vec::new(), format_by_name(path));
    let mut file = TextFile::open(path, options.encoding).map_err(|fault| match fault.cause() {
        // Many binary files start as UTF-16 without a mark would.
        Cause::Encoding(_) if options.is_in_folder && named.is_none() => {
            Cause::NotText("binary").into()
        }
        _ => fault,
    })?;
    let shape = loop {
        let is_complete = file.extend_head(&mut head)?;
        let whole_lines =
            head.iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1);
        let lines = &head[..whole_lines];
        match guess(&head, if is_complete { &head } else { lines }, named, options) {
            // On a pipe, what seems to be the header may be a title until a row follows it.
            Ok(Shape::Table(layout)) if !is_complete && !layout.has_row_in(lines) => {}
            Ok(shape) => break shape,
            Err(_) if !is_complete => {}
            Err(_) if head.trim_ascii().is_empty() => break Shape::Json(None),
            Err(cause @ (Cause::NoHistory | Cause::NotText(_))) => return Err(cause.into()),
            Err(_) if head.len() - lines.len() > HEAD_BYTES / 2 && head.len() == HEAD_BYTES => {
                return Err(Cause::LongHeader { limit_bytes: HEAD_BYTES }.at(1));
            }
            // In the wrong encoding, no column's name can be found.
            Err(cause) => return Err(file.check_lines(lines).err().unwrap_or(cause.into())),
        }
    };
    file.unread(head);
    Ok((file, shape))
}

/// `lines` is as much of `head` as will not grow.
fn guess(
    head: &[u8],
    lines: &[u8],
    named: Option<Format>,
    options: &ReadOptions,
) -> Result<Shape, Cause> {
    let table = || Layout::find(lines, &options.columns);
    let json = || Ok(Shape::Json(objects::log_in(lines)));
    let is_binary = || head.windows(2).any(|pair| pair == [0, 0]);
    match options.format {
        _ if options.is_in_folder && named.is_none() && is_binary() => {
            return Err(Cause::NotText("binary"));
        }
        Some(Format::Markdown) => return Ok(Shape::Notes),
        Some(Format::Table) => return table().map(Shape::Table),
        Some(_) => return Ok(Shape::Json(None)),
        None => {}
    }
    // A note may open with a link, or with a template's braces.
    if named == Some(Format::Markdown) && options.columns.is_empty() && !opens_object(head) {
        return Ok(Shape::Notes);
    }
    if opens_json(head) {
        return json();
    }
    if options.is_in_folder && !matches!(named, Some(Format::Table | Format::Messages)) {
        return Err(Cause::NoHistory);
    }
    let may_be_notes = named.is_none() && options.columns.is_empty() && opens_notes(lines);
    match table() {
        Ok(layout) if may_be_notes && (layout.is_markdown_in(lines) || !layout.has_columns()) => {
            Ok(Shape::Notes)
        }
        Ok(layout) => Ok(Shape::Table(layout)),
        // JSON lines may well start with a faulty one. In notes they would stand in a fence.
        Err(_)
            if split_lines(lines).take_while(|own| !own.starts_with(b"```")).any(opens_object) =>
        {
            json()
        }
        Err(_) if may_be_notes => Ok(Shape::Notes),
        Err(_) if split_lines(lines).any(opens_json) => json(),
        Err(_) if is_binary() => Err(Cause::NotText("binary")),
        Err(cause) => Err(cause),
    }
}

fn split_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|own| !own.is_empty())
}

fn opens_json(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let inside = text.strip_prefix(b"[").map_or(text, <[u8]>::trim_ascii_start);
    matches!(inside.first(), Some(b'{' | b'[' | b']'))
}

fn opens_object(text: &[u8]) -> bool {
    let marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    marks.skip_while(|&&byte| byte == b'[').take(2).eq(b"{\"")
}

/// Whether it starts with a heading, a bullet or front matter, and has more than that one line,
/// which alone might be the title of a table.
fn opens_notes(text: &[u8]) -> bool {
    let mut lines = split_lines(text);
    let first = lines.next().unwrap_or_default();
    let after_hashes = &first[first.iter().take_while(|&&byte| byte == b'#').count()..];
    let is_marked = first.starts_with(b"#") && after_hashes.starts_with(b" ")
        || [&b"- "[..], b"* ", b"---"].iter().any(|mark| first.starts_with(mark));
    is_marked && lines.next().is_some()
}
