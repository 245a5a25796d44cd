//! Prints some sessions, facts, documents and queries. The argument is a seed.

use memlane_core::Query;
use memlane_corpus::{AgentCorpus, DocumentCorpus};

fn main() -> Result<(), std::num::ParseIntError> {
    let seed = std::env::args().nth(1).map_or(Ok(42), |seed| seed.parse())?;
    let corpus = AgentCorpus::builder().sessions(30).seed(seed).build();
    for record in corpus.records() {
        let role = record.role.map_or("", |role| role.as_str());
        let tool = record.tool.as_ref().map(|tool| format!("{tool}: ")).unwrap_or_default();
        println!("{:7} {role:11} {:.2} {tool}{}", record.id, record.importance, record.content);
    }
    for fact in corpus.facts() {
        let (question, paraphrase) = (text(&fact.question), text(&fact.paraphrase));
        println!("{question} {paraphrase} {}, not {:?}", fact.answer_id, fact.outdated_ids);
    }
    corpus.queries(10).iter().for_each(|query| println!("query: {}", text(query)));

    let documents = DocumentCorpus::new(seed, 128);
    for record in documents.records(15..25) {
        println!("{:7} {}", record.id, record.content);
    }
    documents.queries(5, 10_000).iter().for_each(|query| println!("query: {}", text(query)));
    Ok(())
}

fn text(query: &Query) -> &str {
    query.text.as_deref().unwrap_or_default()
}
