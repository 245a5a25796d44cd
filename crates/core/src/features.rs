//! The few numbers that ranking reads of every candidate. Segments store them as they are.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use crate::record::Record;

/// The byte that starts a session's id in an encoded record.
pub(crate) const SESSION_TAG: u8 = b's';

/// A record's time and importance, side by side so that reading both costs one cache miss.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct TimeAndImportance {
    timestamp_ms: i64,
    is_dated: u32,
    pub(crate) importance: f32,
}

impl TimeAndImportance {
    /// The time and the importance of `record`.
    pub fn of(record: &Record) -> Self {
        Self::new(record.timestamp_ms, record.importance)
    }

    /// A record's time, if it has one, and its importance.
    pub fn new(time_ms: Option<i64>, importance: f32) -> Self {
        Self { timestamp_ms: time_ms.unwrap_or(0), is_dated: time_ms.is_some().into(), importance }
    }

    #[inline(always)]
    pub(crate) fn timestamp_ms(self) -> Option<i64> {
        (self.is_dated != 0).then_some(self.timestamp_ms)
    }
}

/// A record as a part of a conversation.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Turn {
    /// The hash of the session's id; 0 if the record has no session.
    pub session: u64,
    /// The term by which a query names the record's agent; 0 if there is none.
    pub speaker: u32,
    /// The record's length in words, and the bit [`Self::ASKS`].
    length: u32,
}

impl Turn {
    const ASKS: u32 = 1 << 31;
    /// A turn asks something if a sentence in this many of its last bytes ends in a question mark.
    const QUESTION_BYTES: usize = 300;

    /// `speaker` comes from [`Analyzer::name_term`](crate::Analyzer::name_term), and `words` is the
    /// length of `text`.
    pub fn new(session_id: Option<&str>, speaker: u32, words: f32, text: &str) -> Self {
        let hash = |id: &str| xxh3_64(&[&[SESSION_TAG], id.as_bytes()].concat());
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(Self::QUESTION_BYTES))..];
        // In a URL, a letter follows the mark.
        let asks = end.split('?').skip(1).any(|rest| !rest.starts_with(char::is_alphanumeric))
            || !end.is_ascii() && end.contains(['？', '؟']);
        Self::of_parts(session_id.map_or(0, hash), speaker, words as u32, asks)
    }

    /// The turn whose parts a database has kept.
    pub fn of_parts(session: u64, speaker: u32, words: u32, asks: bool) -> Self {
        Self { session, speaker, length: words | if asks { Self::ASKS } else { 0 } }
    }

    /// The record's length in words, stop words aside.
    #[inline(always)]
    pub fn words(self) -> f32 {
        (self.length & !Self::ASKS) as f32
    }

    /// Whether the record asks a question near its end.
    #[inline(always)]
    pub fn asks(self) -> bool {
        self.length & Self::ASKS != 0
    }
}

/// The hash of a record's text without the white space at its ends, and of its agent. Records with
/// the same one are *copies*.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// The fingerprint of `text` as `agent` says it. "I am allergic" is another fact from each.
    pub fn of(text: &str, agent: Option<&str>) -> Self {
        let seed = agent.map_or(0, |agent| xxh3_64(agent.as_bytes()));
        Self(xxhash_rust::xxh3::xxh3_64_with_seed(text.trim().as_bytes(), seed))
    }
}

/// A way to follow a session.
#[derive(Debug, Clone, Copy)]
pub enum Direction {
    /// Towards the records that were added before.
    Earlier,
    /// Towards the records that were added after.
    Later,
}
