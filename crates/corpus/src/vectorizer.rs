//! Text to vector without a model: a weighted sum of the directions that its words stand for.

use std::sync::LazyLock;

use memlane_core::limits::MAX_DIMENSIONS;

use crate::lexicon::{LEXICON, Sense};
use crate::random::Rng;

/// Components that one random byte yields.
const BLOCK: usize = 8;
/// Components that one random number yields.
const STRIPE: usize = BLOCK * size_of::<u64>();

/// A block for each byte. Its bits give the signs; the sizes vary so that few dimensions still
/// give many different vectors.
static BLOCKS: LazyLock<[[f32; BLOCK]; 256]> = LazyLock::new(|| {
    let mut rng = Rng::new(0);
    std::array::from_fn(|byte| {
        std::array::from_fn(|bit| {
            let size = 0.5 + rng.unit() as f32;
            if byte >> bit & 1 == 1 { size } else { -size }
        })
    })
});

/// Turns text into a unit vector, as a pure function of the text and the number of dimensions.
///
/// Synonyms and inflections lie close together, and words of one topic fairly close, as far as
/// the built-in word lists go. Any other word resembles only its own inflections.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TextVectorizer {
    dim: usize,
}

impl TextVectorizer {
    /// A vectorizer for `dim` dimensions, which is clamped to the engine's range of 1 to 8,192.
    pub fn new(dim: usize) -> Self {
        Self { dim: dim.clamp(1, MAX_DIMENSIONS) }
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    /// The text's vector: finite and of unit length, whatever the text.
    pub fn embed(&self, text: &str) -> Vec<f32> {
        let mut sum = Sum(vec![0.0; self.dim.next_multiple_of(STRIPE)]);
        let lower_case = text.to_lowercase();
        for run in lower_case.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
            if run.chars().any(is_written_without_spaces) {
                let mut buffer = [0; 4];
                run.chars().for_each(|c| sum.add_word(c.encode_utf8(&mut buffer)));
            } else {
                sum.add_word(run);
            }
        }
        unit_vector(&sum.0[..self.dim])
    }
}

/// Thai, Lao, kana and Han, where each character has to stand in for a word.
fn is_written_without_spaces(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// A running sum, padded to whole stripes.
struct Sum(Vec<f32>);

impl Sum {
    /// These weights set how hard nearest-neighbour search is: shared directions (topic, subtopic)
    /// make the clusters, and a word's own direction spreads texts out within them.
    fn add_word(&mut self, word: &str) {
        match LEXICON.sense(word) {
            Sense::Function { word } => self.add(&[(word, 0.06)]),
            Sense::Number { word } => self.add(&[(word, 0.2)]),
            Sense::General { concept } => self.add(&[(concept, 0.45)]),
            Sense::Unknown { stem } => self.add(&[(stem, 0.6)]),
            Sense::Topical { topic, concept, word } => {
                self.add(&[(topic, 0.5), (concept, 0.85), (word, 0.2)]);
            }
            Sense::Jargon { topic, subtopic, word } => {
                self.add(&[(topic, 0.3), (subtopic, 0.45), (word, 0.9)]);
            }
        }
    }

    /// Directions are drawn afresh from their keys: a table of them would not fit the cache.
    fn add(&mut self, weighted_directions: &[(u64, f32)]) {
        let blocks = &*BLOCKS;
        for &(key, weight) in weighted_directions {
            let mut rng = Rng::new(key);
            for stripe in self.0.as_chunks_mut::<STRIPE>().0 {
                let bytes = rng.bits().to_le_bytes();
                for (sums, byte) in stripe.as_chunks_mut::<BLOCK>().0.iter_mut().zip(bytes) {
                    let block = &blocks[usize::from(byte)];
                    *sums = std::array::from_fn(|i| sums[i] + weight * block[i]);
                }
            }
        }
    }
}

/// `sum` at unit length. A text without words has no direction of its own, and gets the diagonal.
fn unit_vector(sum: &[f32]) -> Vec<f32> {
    let length = sum.iter().map(|&x| f64::from(x) * f64::from(x)).sum::<f64>().sqrt();
    if length == 0.0 {
        return vec![1.0 / (sum.len() as f32).sqrt(); sum.len()];
    }
    sum.iter().map(|&x| (f64::from(x) / length) as f32).collect()
}
