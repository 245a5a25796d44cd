//! English function words. Words that are also names or nouns ("may", "us") are not among them.

#[rustfmt::skip]
pub(super) const STOP_WORDS: &[&str] = &[
    "a", "an", "the", "this", "that", "these", "those", "such", "there", "then",
    "and", "or", "but", "if", "no", "not", "so", "than",
    "as", "at", "by", "for", "from", "in", "into", "of", "on", "to", "with", "about",
    "am", "is", "are", "was", "were", "be", "been", "being",
    "do", "does", "did", "has", "have", "had",
    "will", "would", "can", "could", "should",
    "i", "me", "my", "we", "our", "you", "your", "he", "him", "his", "she", "her",
    "it", "its", "they", "them", "their",
    "i'm", "i'd", "i'll", "i've", "we're", "we've", "you're", "you've", "they're",
    "what", "when", "where", "which", "who", "whom", "whose", "why", "how",
];
