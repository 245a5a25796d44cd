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
mod text;
mod vectorizer;

pub use agent::{AgentCorpus, AgentCorpusBuilder, PlantedFact};
pub use documents::DocumentCorpus;
pub use vectorizer::TextVectorizer;
