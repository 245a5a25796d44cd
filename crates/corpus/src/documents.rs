//! Generic topical documents and keyword queries, for benchmarks at any size.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use memlane_core::{Query, Record, Role};
use rayon::prelude::*;

use crate::lexicon::{LEXICON, SUBTOPICS, Synonyms, TERMS_PER_SUBTOPIC};
use crate::random::{Rng, Zipf};
use crate::text::{capitalize, data_lines};
use crate::vectorizer::TextVectorizer;

/// 2025-03-01 00:00 UTC. A million records fill about a year from there.
const START_MS: i64 = 1_740_787_200_000;
const INTERVAL_MS: i64 = 30_000;
const RECORDS_PER_SESSION: usize = 20;
const AGENTS: usize = 16;
/// A record's struct, text, labels and allocator overhead.
const BYTES_BESIDE_VECTOR: usize = 570;

static WRITER: LazyLock<Writer> = LazyLock::new(Writer::new);

/// An endless sequence of documents of about 30 words, in topics and subtopics.
///
/// Record `i` depends only on the seed, the dimensions and `i`: a small corpus is a prefix of a
/// large one, and later ranges can serve as live writes.
#[derive(Debug, Clone, Copy)]
pub struct DocumentCorpus {
    seed: u64,
    vectorizer: TextVectorizer,
}

impl DocumentCorpus {
    /// The sequence for this seed, with vectors from [`TextVectorizer::new(dim)`](TextVectorizer).
    pub fn new(seed: u64, dim: usize) -> Self {
        Self { seed, vectorizer: TextVectorizer::new(dim) }
    }

    /// About how much memory `count` records take, for refusing a size before generating it.
    pub fn estimated_bytes(&self, count: usize) -> usize {
        count.saturating_mul(BYTES_BESIDE_VECTOR + self.vectorizer.dim() * size_of::<f32>())
    }

    /// The records at these positions, generated on the current rayon pool. They must fit in
    /// memory: see [`estimated_bytes`](Self::estimated_bytes).
    pub fn records(&self, range: Range<usize>) -> Vec<Record> {
        range.into_par_iter().map_init(String::new, |text, i| self.record(i, text)).collect()
    }

    /// `count` different unfiltered queries of 3 to 8 words, on the subtopics of the first
    /// `corpus_size` records, with the clock just after the last of those.
    pub fn queries(&self, count: usize, corpus_size: usize) -> Vec<Query> {
        let mut rng = Rng::stream(self.seed, "document queries", 0);
        let mut seen = HashSet::new();
        let candidates = std::iter::repeat_with(|| {
            let theme = self.theme(rng.below(corpus_size));
            WRITER.query(&theme, &mut rng)
        });
        let texts: Vec<_> = candidates.filter(|t| seen.insert(t.clone())).take(count).collect();
        let query = |text: String| {
            let embedding = self.vectorizer.embed(&text);
            Query::new(text).with_embedding(embedding).with_now_ms(timestamp_ms(corpus_size))
        };
        texts.into_par_iter().map(query).collect()
    }

    fn record(&self, index: usize, text: &mut String) -> Record {
        let mut rng = Rng::stream(self.seed, "document", index);
        text.clear();
        WRITER.document(&self.theme(index), &mut rng, text);
        let session = index / RECORDS_PER_SESSION;
        let agent = Rng::stream(self.seed, "document agent", session).below(AGENTS);
        // Labels are copied out of `format!`, which leaves spare capacity.
        Record::new(text.as_str())
            .with_id(format!("d{index}").as_str())
            .with_session(format!("s{session}").as_str())
            .with_agent(format!("a{agent}").as_str())
            .with_role(*rng.pick(Role::ALL))
            .with_timestamp_ms(timestamp_ms(index))
            .with_importance(rng.importance(0, 100))
            .with_embedding(self.vectorizer.embed(text))
    }

    /// A record's theme. A session keeps to one topic, and often returns to one subtopic of it.
    fn theme(&self, index: usize) -> Theme {
        let mut session = Rng::stream(self.seed, "session theme", index / RECORDS_PER_SESSION);
        let mut record = Rng::stream(self.seed, "record theme", index);
        let topic = WRITER.topics.draw(&mut session);
        let chooser = if record.chance(0.25) { &mut session } else { &mut record };
        let main = Subject { topic, subtopic: WRITER.subtopics.draw(chooser) };
        let aside_topic = if record.chance(0.5) { topic } else { WRITER.topics.draw(&mut record) };
        let aside = Subject { topic: aside_topic, subtopic: WRITER.subtopics.draw(&mut record) };
        Theme { main, aside, aside_share: 0.5 * record.unit() }
    }
}

fn timestamp_ms(index: usize) -> i64 {
    let index = i64::try_from(index).unwrap_or(i64::MAX);
    index.saturating_mul(INTERVAL_MS).saturating_add(START_MS)
}

#[derive(Clone, Copy)]
struct Subject {
    topic: usize,
    subtopic: usize,
}

/// What a text is about. The aside fills the space between clusters, as mixed real texts do.
struct Theme {
    main: Subject,
    aside: Subject,
    aside_share: f64,
}

impl Theme {
    fn subject(&self, rng: &mut Rng) -> Subject {
        if rng.chance(self.aside_share) { self.aside } else { self.main }
    }
}

/// Sentence frames, and the popularity of everything that goes into them.
struct Writer {
    frames: Vec<Vec<&'static str>>,
    topics: Zipf,
    subtopics: Zipf,
    jargon: Zipf,
    topic_nouns: Vec<Zipf>,
    nouns: Zipf,
    verbs: Zipf,
    adjectives: Zipf,
}

impl Writer {
    fn new() -> Self {
        let frames = data_lines(include_str!("../data/sentence_frames.txt"));
        let popularity = |words: &[Synonyms]| Zipf::new(words.len(), 2.0);
        Self {
            frames: frames.map(|frame| frame.split(' ').collect()).collect(),
            topics: Zipf::new(LEXICON.topics.len(), 6.0),
            subtopics: Zipf::new(SUBTOPICS, 4.0),
            jargon: Zipf::new(TERMS_PER_SUBTOPIC, 1.0),
            topic_nouns: LEXICON.topics.iter().map(|topic| popularity(&topic.nouns)).collect(),
            nouns: popularity(&LEXICON.nouns),
            verbs: popularity(&LEXICON.verbs),
            adjectives: popularity(&LEXICON.adjectives),
        }
    }

    fn document(&self, theme: &Theme, rng: &mut Rng, text: &mut String) {
        self.sentence(theme, rng, text);
        // Most documents are short and a few are long.
        for goes_on in [0.85, 0.6].into_iter().chain([0.45; 10]) {
            if !rng.chance(goes_on) {
                break;
            }
            text.push(' ');
            self.sentence(theme, rng, text);
        }
    }

    fn sentence(&self, theme: &Theme, rng: &mut Rng, text: &mut String) {
        let start = text.len();
        for &slot in rng.pick(&self.frames) {
            text.push_str(match slot {
                "T" => self.topic_noun(theme.subject(rng), rng),
                "J" => self.term(theme.subject(rng), rng),
                "N" => common_word(&LEXICON.nouns, &self.nouns, rng),
                "V" => common_word(&LEXICON.verbs, &self.verbs, rng),
                "A" => common_word(&LEXICON.adjectives, &self.adjectives, rng),
                function_word => function_word,
            });
            text.push(' ');
        }
        text.pop();
        text.push('.');
        capitalize(&mut text[start..]);
    }

    /// A query of content words only, so never a copy of a document, which has function words too.
    fn query(&self, theme: &Theme, rng: &mut Rng) -> String {
        let length = rng.between(3, 8);
        let mut words = vec![self.term(theme.main, rng), self.topic_noun(theme.main, rng)];
        while words.len() < length {
            let word = match rng.below(10) {
                0..4 => self.topic_noun(theme.subject(rng), rng),
                4..7 => self.term(theme.subject(rng), rng),
                7..9 => common_word(&LEXICON.nouns, &self.nouns, rng),
                _ => common_word(&LEXICON.adjectives, &self.adjectives, rng),
            };
            if !words.contains(&word) {
                words.push(word);
            }
        }
        rng.shuffle(&mut words);
        words.join(" ")
    }

    /// A noun of the subject's topic. Each subtopic favours other ones.
    fn topic_noun(&self, subject: Subject, rng: &mut Rng) -> &'static str {
        let nouns = &LEXICON.topics[subject.topic].nouns;
        let rank = self.topic_nouns[subject.topic].draw(rng);
        synonym(&nouns[(rank + subject.subtopic) % nouns.len()], rng)
    }

    fn term(&self, subject: Subject, rng: &mut Rng) -> &'static str {
        let jargon = &LEXICON.topics[subject.topic].jargon;
        &jargon[subject.subtopic * TERMS_PER_SUBTOPIC + self.jargon.draw(rng)]
    }
}

fn common_word(words: &[Synonyms], popularity: &Zipf, rng: &mut Rng) -> &'static str {
    synonym(&words[popularity.draw(rng)], rng)
}

fn synonym(synonyms: &Synonyms, rng: &mut Rng) -> &'static str {
    synonyms[if rng.chance(0.4) { 0 } else { rng.below(synonyms.len()) }]
}
