//! A record's text and attributes as bytes: length-prefixed fields, first the id, the content
//! and the ranges of its chunks.
//!
//! Each further field is an attribute: a tag and a value.

use std::ops::Range;

use crate::features::SESSION_TAG;
use crate::record::Record;
use crate::value::{BigInt, Scalar};

const ROLE_TAG: u8 = b'r';
const TOOL_TAG: u8 = b't';
const AGENT_TAG: u8 = b'a';
const EXPIRES_TAG: u8 = b'e';
const SUPERSEDES_TAG: u8 = b'p';
const SUPERSEDED_TAG: u8 = b'd';
const METADATA_TAG: u8 = b'm';

fn push_field(out: &mut Vec<u8>, parts: &[&[u8]]) {
    let mut len: usize = parts.iter().map(|part| part.len()).sum();
    while len >= 0x80 {
        out.push(len as u8 | 0x80);
        len >>= 7;
    }
    out.push(len as u8);
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// Reads what [`push_field`] wrote.
struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let (prefix, rest) = self.0.split_at(self.0.iter().position(|&byte| byte < 0x80)? + 1);
        let len = prefix.iter().rev().fold(0, |len, &byte| len << 7 | usize::from(byte & 0x7f));
        let (field, rest) = rest.split_at_checked(len)?;
        self.0 = rest;
        Some(field)
    }
}

/// Writes a value exactly: a byte for its kind, and then its contents.
fn push_value(out: &mut Vec<u8>, value: &Scalar) {
    let mut push = |kind: u8, bytes: &[u8]| push_field(out, &[&[kind], bytes]);
    let mut inner = Vec::new();
    match value {
        Scalar::Null => push(b'n', &[]),
        Scalar::Bool(truth) => push(b'b', &[u8::from(*truth)]),
        Scalar::Int(whole) => push(b'i', &whole.to_le_bytes()),
        Scalar::Float(number) => push(b'f', &number.to_le_bytes()),
        Scalar::BigInt(number) => push(b'g', number.as_str().as_bytes()),
        Scalar::Text(text) => push(b't', text.as_bytes()),
        Scalar::List(elements) => {
            elements.iter().for_each(|element| push_value(&mut inner, element));
            push(b'l', &inner);
        }
        Scalar::Object(object) => {
            object.iter().for_each(|(key, value)| push_member(&mut inner, key, value));
            push(b'o', &inner);
        }
    }
}

fn push_member(out: &mut Vec<u8>, key: &str, value: &Scalar) {
    push_field(out, &[key.as_bytes()]);
    push_value(out, value);
}

pub(crate) fn encode_record(record: &Record, out: &mut Vec<u8>) {
    push_field(out, &[record.id.as_bytes()]);
    push_field(out, &[record.content.as_bytes()]);
    let ends = record.chunks.iter().flat_map(|chunk| [chunk.start, chunk.end]);
    push_field(out, &[&Vec::from_iter(ends.flat_map(|end| (end as u32).to_le_bytes()))]);
    let labels = [&record.tool, &record.session_id, &record.agent_id, &record.supersedes];
    for (tag, label) in [TOOL_TAG, SESSION_TAG, AGENT_TAG, SUPERSEDES_TAG].into_iter().zip(labels) {
        if let Some(label) = label {
            push_field(out, &[&[tag], label.as_bytes()]);
        }
    }
    if let Some(role) = record.role {
        push_field(out, &[&[ROLE_TAG], role.as_str().as_bytes()]);
    }
    for (tag, time) in [(EXPIRES_TAG, record.expires_ms), (SUPERSEDED_TAG, record.superseded_ms)] {
        if let Some(time) = time {
            push_field(out, &[&[tag], &time.to_le_bytes()]);
        }
    }
    if !record.metadata.is_empty() {
        let mut members = Vec::new();
        record.metadata.iter().for_each(|(key, value)| push_member(&mut members, key, value));
        push_field(out, &[&[METADATA_TAG], &members]);
    }
}

fn text(bytes: &[u8]) -> &str {
    // The bytes came from a `str`, so only a damaged file makes them invalid.
    std::str::from_utf8(bytes).unwrap_or_default()
}

/// What [`encode_record`] wrote.
#[derive(Clone, Copy)]
pub(crate) struct Encoded<'a>(pub &'a [u8]);

impl<'a> Encoded<'a> {
    pub fn id(self) -> &'a [u8] {
        Fields(self.0).next().unwrap_or_default()
    }

    pub fn id_text(self) -> &'a str {
        text(self.id())
    }

    pub fn content(self) -> &'a str {
        text(Fields(self.0).nth(1).unwrap_or_default())
    }

    fn attributes(self) -> impl Iterator<Item = &'a [u8]> {
        Fields(self.0).skip(3)
    }

    pub fn chunks(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let ends = Fields(self.0).nth(2).unwrap_or_default().as_chunks().0;
        let offset = |bytes| u32::from_le_bytes(bytes) as usize;
        ends.as_chunks().0.iter().map(move |&[start, end]| offset(start)..offset(end))
    }

    pub fn session_and_agent(self) -> (Option<&'a str>, Option<&'a str>) {
        let label = |tag| self.attributes().find_map(|field| field.strip_prefix(&[tag])).map(text);
        (label(SESSION_TAG), label(AGENT_TAG))
    }

    pub fn decode_attributes(self) -> Record {
        let mut record = Record::new("");
        for (&tag, value) in self.attributes().filter_map(<[u8]>::split_first) {
            match tag {
                ROLE_TAG => record.role = text(value).parse().ok(),
                TOOL_TAG => record.tool = Some(text(value).to_owned()),
                SESSION_TAG => record.session_id = Some(text(value).to_owned()),
                AGENT_TAG => record.agent_id = Some(text(value).to_owned()),
                EXPIRES_TAG => record.expires_ms = whole(value),
                SUPERSEDED_TAG => record.superseded_ms = whole(value),
                SUPERSEDES_TAG => record.supersedes = Some(text(value).to_owned()),
                _ => record.metadata.extend(decode_members(value)),
            }
        }
        record
    }
}

fn whole(bytes: &[u8]) -> Option<i64> {
    bytes.try_into().ok().map(i64::from_le_bytes)
}

fn decode_members(bytes: &[u8]) -> impl Iterator<Item = (String, Scalar)> {
    let mut fields = Fields(bytes);
    std::iter::from_fn(move || {
        Some((text(fields.next()?).to_owned(), decode_value(fields.next()?)?))
    })
}

fn decode_value(bytes: &[u8]) -> Option<Scalar> {
    Some(match bytes.split_first()? {
        (b'b', truth) => Scalar::Bool(truth == [1]),
        (b'i', bytes) => Scalar::Int(whole(bytes)?),
        (b'f', number) => Scalar::Float(f64::from_le_bytes(number.try_into().ok()?)),
        (b'g', digits) => Scalar::BigInt(BigInt::new(text(digits))),
        (b't', words) => Scalar::Text(text(words).to_owned()),
        (b'l', elements) => Scalar::List(Fields(elements).filter_map(decode_value).collect()),
        (b'o', members) => Scalar::Object(decode_members(members).collect()),
        _ => Scalar::Null,
    })
}
