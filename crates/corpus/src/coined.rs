//! Pronounceable made-up words: the names and jargon that form a vocabulary's long tail.

use std::sync::LazyLock;

use crate::random::{Rng, Zipf};

const VOWELS: &[&str] = &["a", "e", "i", "o", "u"];

/// Consonants and vowels alternate, so no two choices spell one word. No ending is an English
/// suffix, so a stemmer leaves every word whole.
const PARTS: [&[&str]; 6] = [
    &[
        "b", "c", "d", "f", "g", "h", "j", "k", "l", "m", "p", "r", "s", "t", "v", "z", "br", "cl",
        "dr", "fl", "gr", "pl", "qu", "st", "tr",
    ],
    VOWELS,
    &["b", "d", "l", "m", "n", "r", "s", "t", "v", "z", "ld", "lm", "nd", "nt", "rb", "rv"],
    VOWELS,
    &["b", "d", "l", "m", "n", "p", "r", "t", "v", "z"],
    &["ax", "ex", "ix", "ox", "ek", "ik", "um", "un", "ur", "ol"],
];
const WORDS: u64 = 1_000_000;
/// Coprime with `WORDS`, so multiplying by it permutes them: neighbouring numbers look unrelated.
const STRIDE: u64 = 618_031;

/// Names take the numbers from here on, and the documents' jargon those below.
const FIRST_NAME: usize = 500_000;
const NAMES: usize = 200_000;

/// The word with this number. Numbers below a million all give different words.
pub(crate) fn word(number: usize) -> String {
    let mut digits = (number as u64 * STRIDE % WORDS) as usize;
    let mut word = String::new();
    for choices in PARTS {
        word.push_str(choices[digits % choices.len()]);
        digits /= choices.len();
    }
    word
}

/// A name for a service, module, package or company: a few are everywhere and most are rare.
pub(crate) fn name(rng: &mut Rng) -> String {
    static POPULARITY: LazyLock<Zipf> = LazyLock::new(|| Zipf::new(NAMES, 8.0));
    word(FIRST_NAME + POPULARITY.draw(rng))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rust_stemmers::{Algorithm, Stemmer};

    use super::*;

    #[test]
    fn words_stay_distinct_under_stemming() {
        assert_eq!(PARTS.iter().map(|part| part.len() as u64).product::<u64>(), WORDS);
        let stemmer = Stemmer::create(Algorithm::English);
        let numbers = (0..60_000).chain(FIRST_NAME..FIRST_NAME + 20_000);
        let stems: HashSet<_> = numbers.map(|n| stemmer.stem(&word(n)).into_owned()).collect();
        assert_eq!(stems.len(), 80_000);
    }
}
