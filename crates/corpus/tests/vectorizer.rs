//! Vectors are valid for any input, and their distances follow meaning.

mod common;

use common::cosine;
use memlane_corpus::TextVectorizer;

fn similarity(a: &str, b: &str) -> f32 {
    let vectorizer = TextVectorizer::new(512);
    cosine(&vectorizer.embed(a), &vectorizer.embed(b))
}

#[test]
fn any_text_has_unit_length_in_any_dimension() {
    let long = "outage ".repeat(2_000);
    let texts = ["", " ?!", "the", "zzqx", "42", "記憶の検索", "İß\0🙂", "disk full", &long];
    for dim in (1..=130).chain([384, 1_000, 8_191, 8_192]) {
        for text in texts {
            let vector = TextVectorizer::new(dim).embed(text);
            assert_eq!(vector.len(), dim);
            assert!((cosine(&vector, &vector) - 1.0).abs() < 1e-3, "{dim}: {text:.20}");
        }
    }
}

#[test]
fn dimensions_out_of_range_are_clamped() {
    assert_eq!(TextVectorizer::new(0).embed("disk").len(), 1);
    assert_eq!(TextVectorizer::new(usize::MAX).embed("disk").len(), 8_192);
}

#[test]
fn synonyms_are_nearer_than_topic_mates_and_those_than_strangers() {
    for [word, synonym, mate, stranger] in [
        ["outage", "downtime", "restart", "hotel"],
        ["refund", "reimbursement", "invoice", "galaxy"],
        ["doctor", "physician", "vaccine", "deploy"],
    ] {
        assert!(similarity(word, synonym) > 0.9, "{synonym}");
        assert!((0.12..0.5).contains(&similarity(word, mate)), "{mate}");
        assert!(similarity(word, stranger).abs() < 0.12, "{stranger}");
    }
}

#[test]
fn case_inflection_and_function_words_hardly_count() {
    assert!(similarity("Why were the deploys failing?", "deploy fail") > 0.97);
    assert!(similarity("juggling", "juggled") > 0.999);
    assert!(similarity("juggling", "whistling").abs() < 0.15);
}

#[test]
fn text_without_spaces_resembles_its_parts() {
    assert!(similarity("東京大学", "東京") > 0.5);
}
