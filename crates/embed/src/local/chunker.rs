//! Cuts a text into overlapping windows of tokens that the model can take.

use std::ops::Range;

use tokenizers::Tokenizer;

use crate::error::EmbedError;

/// The tokenizer needs about a hundred times a text's size, so a long text is fed to it in pieces.
const PIECE_BYTES: usize = 64 << 10;

/// One input of the model.
pub(super) struct Window {
    /// The window's place in the text, in bytes.
    pub(super) range: Range<usize>,
    /// The window's tokens, between the two markers.
    pub(super) token_ids: Vec<i32>,
}

struct Token {
    id: i32,
    start: usize,
    starts_word: bool,
}

pub(crate) struct Chunker {
    tokenizer: Tokenizer,
    start_marker: i32,
    end_marker: i32,
    /// The tokens of text that fit between the markers.
    capacity: usize,
    overlap: usize,
}

impl Chunker {
    pub(crate) fn new(
        tokenizer_json: &[u8],
        max_tokens: usize,
        overlap: usize,
    ) -> Result<Self, EmbedError> {
        let mut tokenizer = Tokenizer::from_bytes(tokenizer_json).map_err(EmbedError::runtime)?;
        // The file asks for every text to be padded or cut to 128 tokens.
        tokenizer.with_padding(None).with_truncation(None).map_err(EmbedError::runtime)?;
        // "[SEP]" in a user's text is only text.
        tokenizer.set_encode_special_tokens(true);
        let marker =
            |bert, roberta| match tokenizer.token_to_id(bert).or(tokenizer.token_to_id(roberta)) {
                Some(id) => Ok(id.cast_signed()),
                None => Err(EmbedError::Model(format!("its tokenizer lacks {bert} and {roberta}"))),
            };
        // MPNet's vocabulary has both pairs, and only its template tells.
        let template = tokenizer.encode("", true).map_err(EmbedError::runtime)?;
        let (start_marker, end_marker) = match *template.get_ids() {
            [start, end] => (start.cast_signed(), end.cast_signed()),
            _ => (marker("[CLS]", "<s>")?, marker("[SEP]", "</s>")?),
        };
        Ok(Self { tokenizer, start_marker, end_marker, capacity: max_tokens - 2, overlap })
    }

    /// Windows that cover all of `text`. A text without tokens gets one with just the markers.
    pub(super) fn windows(&self, text: &str) -> Result<Vec<Window>, EmbedError> {
        let tokens = self.tokenize(text)?;
        let byte_at = |index: usize| tokens.get(index).map_or(text.len(), |token| token.start);
        let window = |span: Range<usize>| {
            let start = if span.start == 0 { 0 } else { byte_at(span.start) };
            let range = start..byte_at(span.end);
            let ids = tokens[span].iter().map(|token| token.id);
            let token_ids = [self.start_marker].into_iter().chain(ids).chain([self.end_marker]);
            Window { range, token_ids: token_ids.collect() }
        };
        Ok(spans(&tokens, self.capacity, self.overlap).into_iter().map(window).collect())
    }

    fn tokenize(&self, text: &str) -> Result<Vec<Token>, EmbedError> {
        let mut tokens = Vec::new();
        let mut done = 0;
        while done < text.len() {
            let piece = first_piece(&text[done..]);
            let encoding = self.tokenizer.encode(piece, false).map_err(EmbedError::runtime)?;
            let (words, offsets) = (encoding.get_word_ids(), encoding.get_offsets());
            tokens.extend(encoding.get_ids().iter().enumerate().map(|(index, id)| Token {
                id: id.cast_signed(),
                start: done + piece.floor_char_boundary(offsets[index].0),
                starts_word: index == 0 || words[index] != words[index - 1],
            }));
            done += piece.len();
        }
        Ok(tokens)
    }
}

/// The start of `text` for the tokenizer. It ends after any white space, so that no word is split.
fn first_piece(text: &str) -> &str {
    if text.len() <= PIECE_BYTES {
        return text;
    }
    let piece = &text[..text.floor_char_boundary(PIECE_BYTES)];
    piece.rfind([' ', '\n', '\t']).map_or(piece, |space| &piece[..=space])
}

/// Spans of at most `capacity` tokens that share at least `overlap`, which must be under a third of it.
fn spans(tokens: &[Token], capacity: usize, overlap: usize) -> Vec<Range<usize>> {
    // A cut moves back to the start of its word, unless that is far away.
    let cut_near = |index: usize| {
        (index - overlap..=index).rfind(|&index| tokens[index].starts_word).unwrap_or(index)
    };
    let mut spans = Vec::new();
    let mut start = 0;
    while tokens.len() - start > capacity {
        let end = cut_near(start + capacity);
        spans.push(start..end);
        start = cut_near(end - overlap);
    }
    spans.push(start..tokens.len());
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_cover_every_token_overlap_and_respect_words() {
        for word_len in [1, 3, 7, 100] {
            for len in [0, 1, 254, 255, 476, 477, 2_000] {
                let token = |start| Token { id: 0, start, starts_word: start % word_len == 0 };
                let spans = spans(&(0..len).map(token).collect::<Vec<_>>(), 254, 32);
                assert_eq!((spans[0].start, spans[spans.len() - 1].end), (0, len));
                assert_eq!(spans.len() == 1, len <= 254);
                assert!(spans.iter().all(|span| span.len() <= 254));
                assert!(spans.windows(2).all(|pair| pair[1].start + 32 <= pair[0].end));
                assert!(word_len > 32 || spans.iter().all(|span| span.start % word_len == 0));
            }
        }
    }

    #[test]
    fn pieces_end_between_words_or_at_least_between_characters() {
        assert!(first_piece(&"seven77 x ".repeat(10_000)).ends_with(' '));
        assert_eq!(first_piece(&"猫".repeat(30_000)).len(), PIECE_BYTES / 3 * 3);
    }
}
