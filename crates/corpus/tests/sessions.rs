//! The properties of the agent corpus that the demo relies on.

mod common;

use std::collections::HashSet;
use std::sync::LazyLock;

use common::*;
use memlane_core::{Metric, Record, Role};
use memlane_corpus::{AgentCorpus, TextVectorizer};

const DAY_MS: i64 = 86_400_000;

static FULL: LazyLock<AgentCorpus> = LazyLock::new(|| AgentCorpus::builder().build());
static QUICK: LazyLock<AgentCorpus> =
    LazyLock::new(|| AgentCorpus::builder().sessions(750).build());

fn find<'a>(corpus: &'a AgentCorpus, id: &str) -> &'a Record {
    corpus.records().iter().find(|record| record.id == id).unwrap()
}

fn content_words(text: &str) -> HashSet<String> {
    let function_words = "what who is the of for s our do you know can tell me";
    words(text).filter(|word| !function_words.split(' ').any(|other| other == word)).collect()
}

#[test]
fn the_seed_decides_and_the_thread_count_does_not() {
    let generate = |seed| {
        let corpus = AgentCorpus::builder().sessions(200).dim(16).seed(seed).build();
        (corpus.facts().to_vec(), corpus.queries(100), corpus.into_records())
    };
    let (first, other) = (on_threads(1, || generate(1)), generate(2));
    assert!(first == on_threads(5, || generate(1)));
    assert!(first.0 != other.0 && first.1 != other.1 && first.2 != other.2);
}

#[test]
fn sessions_average_the_requested_turns() {
    assert!((5_800..6_200).contains(&QUICK.records().len()));
    assert!((39_000..41_000).contains(&FULL.records().len()));
    let long = AgentCorpus::builder().sessions(200).turns(40).dim(1).build();
    assert!((7_500..8_500).contains(&long.records().len()));
}

#[test]
fn the_log_has_every_role_and_many_tools_agents_and_users() {
    let records = QUICK.records();
    assert!(Role::ALL.iter().all(|&role| records.iter().any(|r| r.role == Some(role))));
    for tool in "web_search code_exec file_read file_write api_call db_query shell_cmd".split(' ') {
        assert!(records.iter().any(|r| r.tool.as_deref() == Some(tool)), "{tool}");
    }
    let kinds =
        |label: fn(&Record) -> String| records.iter().map(label).collect::<HashSet<_>>().len();
    assert_eq!(kinds(|r| r.agent_id.clone().unwrap()), 7);
    assert_eq!(kinds(|r| r.session_id.clone().unwrap()), 750);
    assert_eq!(kinds(|r| r.id.clone()), records.len());
    assert!(kinds(|r| r.metadata["user_id"].to_string()) > 50);
    assert!(kinds(|r| r.metadata["project"].to_string()) > 5);
    assert!(kinds(|r| r.importance.to_string()) > 80);
}

#[test]
fn every_tool_call_is_followed_by_its_output() {
    for pair in FULL.records().windows(2) {
        let is_call = pair[0].role == Some(Role::ToolCall);
        assert_eq!(is_call, pair[1].role == Some(Role::ToolOutput));
        if is_call {
            assert!(pair[0].tool.is_some() && pair[0].tool == pair[1].tool);
            assert_eq!(pair[0].session_id, pair[1].session_id);
        }
    }
}

#[test]
fn time_runs_forward_over_half_a_year() {
    let times: Vec<i64> = FULL.records().iter().map(|r| r.timestamp_ms.unwrap()).collect();
    assert!(times.is_sorted_by(|a, b| a < b));
    assert_eq!((FULL.now_ms() - times[0]) / DAY_MS, 180);
    assert!((1..DAY_MS).contains(&(FULL.now_ms() - times[times.len() - 1])));
}

#[test]
fn the_invoices_checked_in_february_are_those_of_january() {
    let february = FULL.now_ms() - 28 * DAY_MS;
    let requests = FULL.records().iter().filter(|r| r.content.contains(" invoice with "));
    let agree: HashSet<_> = requests
        .map(|r| (r.timestamp_ms >= Some(february), r.content.contains("January")))
        .collect();
    assert_eq!(agree, HashSet::from([(true, true), (false, false)]));
}

#[test]
fn no_template_notation_reaches_a_text() {
    let queries = FULL.queries(2_000);
    let records = FULL.records().iter().map(|record| record.content.as_str());
    for text in records.chain(queries.iter().map(text)) {
        let leaks = text.contains(['{', '}', '[', ']', '|']) || text.contains("=>");
        assert!(
            !leaks && !text.contains("  ") && !text.is_empty() && text == text.trim(),
            "{text:?}"
        );
    }
}

#[test]
fn texts_are_varied_and_their_vocabulary_follows_zipf() {
    assert!(distinct_share(FULL.records()) > 0.95);
    let counts = word_counts(FULL.records());
    assert!(counts.len() > 6_000, "{}", counts.len());
    let exponent = zipf_exponent(&counts, 1_000);
    assert!((0.8..1.3).contains(&exponent), "{exponent}");
}

#[test]
fn vectors_follow_from_texts_and_queries_are_new() {
    let vectorizer = TextVectorizer::new(128);
    assert!(QUICK.records().iter().all(|r| r.embeddings == [vectorizer.embed(&r.content)]));
    let queries = QUICK.queries(1_000);
    assert_new_and_distinct(&queries, QUICK.records());
    for query in &queries {
        assert_eq!(query.embedding, Some(vectorizer.embed(text(query))));
        assert_eq!(query.now_ms, Some(QUICK.now_ms()));
    }
}

#[test]
fn only_its_own_statements_have_all_the_words_of_a_question() {
    let records: Vec<_> =
        FULL.records().iter().map(|r| (&r.id, content_words(&r.content))).collect();
    for fact in FULL.facts().iter().take(100) {
        let asked = content_words(text(&fact.question));
        let found =
            records.iter().filter(|(_, words)| words.is_superset(&asked)).map(|&(id, _)| id);
        assert!(found.eq(fact.outdated_ids.iter().chain([&fact.answer_id])), "{asked:?}");
    }
}

#[test]
fn a_superseded_fact_is_older_and_has_another_value() {
    let value = |record: &Record| {
        let verbs = [" is now ", " changed to ", " is "];
        verbs.iter().find_map(|verb| record.content.split_once(verb)).unwrap().1.to_owned()
    };
    let changed: Vec<_> = FULL.facts().iter().filter(|f| !f.outdated_ids.is_empty()).collect();
    assert_eq!((FULL.facts().len(), changed.len()), (834, 209));
    for fact in changed {
        let answer = find(&FULL, &fact.answer_id);
        for outdated in fact.outdated_ids.iter().map(|id| find(&FULL, id)) {
            assert!(outdated.timestamp_ms < answer.timestamp_ms);
            assert_ne!(value(outdated), value(answer));
        }
    }
}

#[test]
fn a_paraphrase_finds_its_fact_by_meaning_alone() {
    let mut found = 0;
    for fact in QUICK.facts() {
        let answer = content_words(&find(&QUICK, &fact.answer_id).content);
        assert!(content_words(text(&fact.paraphrase)).is_disjoint(&answer), "{answer:?}");
        let best = &nearest(QUICK.records(), &fact.paraphrase, 1)[0].1.id;
        found += usize::from(*best == fact.answer_id || fact.outdated_ids.contains(best));
    }
    assert!(found * 100 >= QUICK.facts().len() * 95, "{found}");
}

#[test]
fn tiny_corpora_are_whole() {
    for (sessions, turns, seed) in (0..10).flat_map(|s| (0..14).map(move |t| (s, t, s * 14 + t))) {
        let builder = AgentCorpus::builder().sessions(sessions).turns(turns);
        let corpus = builder.dim(1).seed(seed as u64).build();
        assert!(corpus.records().len() >= sessions);
        corpus.records().iter().for_each(|record| record.validate(Metric::Cosine).unwrap());
        assert_eq!(corpus.facts().len(), sessions.div_ceil(6));
        for fact in corpus.facts() {
            let answer = content_words(&find(&corpus, &fact.answer_id).content);
            assert!(answer.is_superset(&content_words(text(&fact.question))));
        }
        let queries = corpus.queries(30);
        assert_eq!(queries.len(), 30);
        assert_new_and_distinct(&queries, corpus.records());
    }
}
