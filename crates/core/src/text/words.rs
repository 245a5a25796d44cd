//! Splits text into words, identifiers and n-grams.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Whether a token adds to the record's length, or only spans other tokens that do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Span {
    Word,
    Whole,
}

/// What joins the parts of an identifier, loosest first: `pkg/net_io.rs` splits at `/`, `.`, `_`.
const JOINERS: [&[char]; 3] = [&['/', '\\', ':'], &['.', '@'], &['-', '_']];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Joiner,
    Unspaced,
    Other,
}

#[inline]
fn class_of(c: char) -> Class {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '\'' => Class::Letter,
        '/' | '\\' | ':' | '.' | '@' | '-' | '_' => Class::Joiner,
        '\0'..='\x7f' | '\u{fe00}'..='\u{fe0f}' => Class::Other,
        _ if !c.is_alphanumeric() && !is_combining_mark(c) => Class::Other,
        '\u{0e00}'..='\u{0eff}' // Thai, Lao
        | '\u{1000}'..='\u{109f}' // Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{3005}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '\u{ac00}'..='\u{d7af}' // Hangul, whose particles attach to the word
        => Class::Unspaced,
        _ => Class::Letter,
    }
}

/// Unifies compatibility forms and drops the accents of Latin and Greek letters. Marks in other
/// scripts make different letters, so they stay.
fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let mut base = ' ';
    let plain = text.nfkd().filter_map(|c| match c {
        '\u{300}'..='\u{36f}' => (base >= '\u{400}').then_some(c),
        '\u{ad}' => None,
        '\u{2019}' => Some('\''),
        '\u{2010}' => Some('-'),
        _ => {
            base = c;
            Some(c)
        }
    });
    plain.nfc().collect::<String>().into()
}

pub(super) fn split(text: &str, emit: &mut impl FnMut(&str, Span)) {
    let text = normalize(text);
    let (mut start, mut current, mut joined) = (0, Class::Other, false);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let class = class_of(c);
        let run = if class == Class::Joiner { Class::Letter } else { class };
        if run != current {
            match current {
                Class::Letter if joined => identifier(&text[start..at], &JOINERS, false, emit),
                Class::Letter => word(&text[start..at], emit),
                Class::Unspaced => ngrams(&text[start..at], emit),
                _ => {}
            }
            (start, current, joined) = (at, run, false);
        }
        joined |= class == Class::Joiner;
    }
}

fn identifier(text: &str, joiners: &[&[char]], emitted: bool, emit: &mut impl FnMut(&str, Span)) {
    let is_joiner = |c| class_of(c) == Class::Joiner;
    let text = text.trim_matches(|c| is_joiner(c) || c == '\'');
    let Some((loosest, tighter)) = joiners.split_first().filter(|_| text.contains(is_joiner))
    else {
        return word(text, emit);
    };
    if !emitted {
        emit(text, Span::Whole);
    }
    for part in text.split(*loosest) {
        identifier(part, tighter, part.len() == text.len(), emit);
    }
}

/// Emits a word, and the parts of a `camelCase` or `HTTPServer` one.
fn word(text: &str, emit: &mut impl FnMut(&str, Span)) {
    let text = text.trim_matches('\'');
    let bytes = text.as_bytes();
    let is_lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mut start = 0;
    for at in 1..bytes.len() {
        // Two lower-case letters must follow a run of capitals, so that "URLs" stays one word.
        let starts_part = bytes[at].is_ascii_uppercase()
            && (is_lower(at - 1) || bytes[at - 1] != b'\'' && is_lower(at + 1) && is_lower(at + 2));
        if starts_part {
            emit(&text[start..at], Span::Word);
            start = at;
        }
    }
    if start > 0 {
        emit(text, Span::Whole);
    }
    if !text.is_empty() {
        emit(&text[start..], Span::Word);
    }
}

/// Emits each character and each pair. Single characters find one-character words; pairs reward the
/// right order.
fn ngrams(text: &str, emit: &mut impl FnMut(&str, Span)) {
    let mut previous = None;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        emit(&text[at..end], Span::Word);
        if let Some(start) = previous.replace(at) {
            emit(&text[start..end], Span::Whole);
        }
    }
}
