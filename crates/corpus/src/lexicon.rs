//! The words that the vectorizer knows, and what each of them means.

use std::collections::HashMap;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

use crate::coined;
use crate::random::subkey;
use crate::text::data_lines;

pub(crate) const SUBTOPICS: usize = 96;
pub(crate) const TERMS_PER_SUBTOPIC: usize = 48;

pub(crate) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// Words that mean the same, the usual one first.
pub(crate) type Synonyms = Vec<&'static str>;

/// What a word means. Each number is the key of a direction in vector space.
#[derive(Clone, Copy)]
pub(crate) enum Sense {
    /// A function word or conversational filler.
    Function { word: u64 },
    /// An everyday word of no particular topic.
    General { concept: u64 },
    /// A word of one topic. Synonyms share their concept.
    Topical { topic: u64, concept: u64, word: u64 },
    /// A coined term of one subtopic.
    Jargon { topic: u64, subtopic: u64, word: u64 },
    /// A number, which says little about what a text is about.
    Number { word: u64 },
    /// Anything else: it resembles only its own inflections.
    Unknown { stem: u64 },
}

/// A topic that documents are written about.
pub(crate) struct Topic {
    pub(crate) nouns: Vec<Synonyms>,
    /// `TERMS_PER_SUBTOPIC` terms for each subtopic in turn.
    pub(crate) jargon: Vec<String>,
}

pub(crate) struct Lexicon {
    pub(crate) topics: Vec<Topic>,
    pub(crate) nouns: Vec<Synonyms>,
    pub(crate) verbs: Vec<Synonyms>,
    pub(crate) adjectives: Vec<Synonyms>,
    by_word: HashMap<String, Sense>,
    by_stem: HashMap<String, Sense>,
    stemmer: Stemmer,
}

impl Lexicon {
    /// The sense of a lower-case word.
    pub(crate) fn sense(&self, word: &str) -> Sense {
        // Stemming is slow, and generated documents use listed spellings only.
        if let Some(&sense) = self.by_word.get(word) {
            return sense;
        }
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Sense::Number { word: key("word", word) };
        }
        let stem = self.stemmer.stem(word);
        let known = self.by_stem.get(stem.as_ref()).copied();
        known.unwrap_or_else(|| Sense::Unknown { stem: key("word", &stem) })
    }

    /// Reads the word lists. A word listed twice keeps the sense that is loaded first.
    fn load() -> Self {
        let mut lexicon = Self {
            topics: Vec::new(),
            nouns: Vec::new(),
            verbs: Vec::new(),
            adjectives: Vec::new(),
            by_word: HashMap::new(),
            by_stem: HashMap::new(),
            stemmer: Stemmer::create(Algorithm::English),
        };
        for (name, groups) in sections(include_str!("../data/agent_topics.txt")) {
            lexicon.define_topic(name, &groups);
        }
        for (name, nouns) in sections(include_str!("../data/document_topics.txt")) {
            lexicon.define_topic(name, &nouns);
            let jargon = lexicon.coin_jargon(name);
            lexicon.topics.push(Topic { nouns, jargon });
        }
        for (name, groups) in sections(include_str!("../data/common_words.txt")) {
            lexicon.define_common(name, groups);
        }
        lexicon
    }

    fn define(&mut self, word: &str, sense: Sense) {
        self.by_word.entry(word.to_owned()).or_insert(sense);
        self.by_stem.entry(self.stemmer.stem(word).into_owned()).or_insert(sense);
    }

    fn define_topic(&mut self, name: &str, groups: &[Synonyms]) {
        let topic = key("topic", name);
        for synonyms in groups {
            let concept = key("concept", synonyms[0]);
            for word in synonyms {
                self.define(word, Sense::Topical { topic, concept, word: key("word", word) });
            }
        }
    }

    fn define_common(&mut self, section: &str, groups: Vec<Synonyms>) {
        for synonyms in &groups {
            for word in synonyms {
                let sense = match section {
                    "function" => Sense::Function { word: key("word", word) },
                    _ => Sense::General { concept: key("concept", synonyms[0]) },
                };
                self.define(word, sense);
            }
        }
        match section {
            "nouns" => self.nouns = groups,
            "verbs" => self.verbs = groups,
            "adjectives" => self.adjectives = groups,
            _ => {}
        }
    }

    fn coin_jargon(&mut self, topic_name: &str) -> Vec<String> {
        let count = SUBTOPICS * TERMS_PER_SUBTOPIC;
        let first = self.topics.len() * count;
        let jargon: Vec<String> = (first..first + count).map(coined::word).collect();
        let topic = key("topic", topic_name);
        for terms in jargon.chunks(TERMS_PER_SUBTOPIC) {
            let subtopic = key("subtopic", &terms[0]);
            for term in terms {
                let sense = Sense::Jargon { topic, subtopic, word: key("word", term) };
                self.by_word.entry(term.clone()).or_insert(sense);
            }
        }
        jargon
    }
}

fn key(kind: &str, name: &str) -> u64 {
    subkey(subkey(0, kind), name)
}

/// Reads `name:` lines and the words after each, where `/` joins synonyms.
fn sections(file: &'static str) -> Vec<(&'static str, Vec<Synonyms>)> {
    let mut sections: Vec<(_, Vec<Synonyms>)> = Vec::new();
    for token in data_lines(file).flat_map(str::split_whitespace) {
        if let Some(name) = token.strip_suffix(':') {
            sections.push((name, Vec::new()));
        } else if let Some((_, groups)) = sections.last_mut() {
            groups.push(token.split('/').collect());
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_word_is_listed_twice() {
        let files = [
            include_str!("../data/agent_topics.txt"),
            include_str!("../data/document_topics.txt"),
            include_str!("../data/common_words.txt"),
        ];
        let groups = files.into_iter().flat_map(sections).flat_map(|(_, groups)| groups);
        let mut seen = HashSet::new();
        let repeated: Vec<_> = groups.flatten().filter(|word| !seen.insert(*word)).collect();
        assert!(repeated.is_empty(), "{repeated:?}");
    }
}
