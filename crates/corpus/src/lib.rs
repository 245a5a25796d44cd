//! Seeded synthetic corpora and queries for memlane.
//!
//! [`AgentCorpus`] is a log of agent sessions with planted facts, and [`DocumentCorpus`] is an
//! endless stream of topical documents. Both are the same on any number of threads, and every
//! vector in them is what [`TextVectorizer`] makes of the text.
//!
//! ```
//! use memlane_corpus::{AgentCorpus, TextVectorizer};
//!
//! let corpus = AgentCorpus::builder().sessions(50).dim(64).seed(7).build();
//! let fact = &corpus.facts()[0];
//! let answer = corpus.records().iter().find(|record| record.id == fact.answer_id).unwrap();
//! assert_eq!(answer.embeddings[0], TextVectorizer::new(64).embed(&answer.content));
//! ```

mod agent;
mod coined;
mod documents;
mod grammar;
mod lexicon;
mod random;
mod vectorizer;

pub use agent::{AgentCorpus, AgentCorpusBuilder, PlantedFact};
pub use documents::DocumentCorpus;
pub use vectorizer::TextVectorizer;

const DAY_MS: i64 = 86_400_000;

/// The lines of a data file, less comments and blank lines.
fn data_lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
}

fn capitalize(text: &mut str) {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
}
