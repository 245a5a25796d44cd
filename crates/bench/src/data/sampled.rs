//! Stand-in queries for records that come without any.

use anyhow::Result;
use memlane_core::{Query, Record};
use rand::prelude::*;
use rand_pcg::Pcg64;

use super::VectorSource;

const MAX_WORDS: usize = 8;
/// Text without spaces is one long word.
const MAX_WORD_CHARS: usize = 40;

/// Queries that are short passages of records, embedded by `source`. If the vectors are a file's
/// own, a query gets its record's, moved a quarter of the way to another's so that it is no copy.
pub fn stand_in_queries(
    records: &[Record],
    source: &VectorSource,
    now_ms: i64,
    count: usize,
    seed: u64,
) -> Result<Vec<Query>> {
    let blends_vectors = matches!(source, VectorSource::File)
        && records.iter().any(|record| !record.embeddings.is_empty());
    let mut rng = Pcg64::seed_from_u64(seed);
    let sources: Vec<&Record> =
        records.iter().filter(|record| !blends_vectors || !record.embeddings.is_empty()).collect();
    let query = |_| {
        let (record, other) = (sources.choose(&mut rng)?, sources.choose(&mut rng)?);
        let mut query = Query::new(passage(&record.content, &mut rng)).with_now_ms(now_ms);
        if blends_vectors {
            query.embedding = Some(blend(&record.embeddings[0], &other.embeddings[0]));
        }
        Some(query)
    };
    let mut queries: Vec<Query> = (0..count).filter_map(query).collect();
    source.fill_queries(&mut queries)?;
    Ok(queries)
}

fn passage(text: &str, rng: &mut Pcg64) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let length = rng.random_range(3..=MAX_WORDS).min(words.len());
    let words = &words[rng.random_range(0..=words.len() - length)..][..length];
    let words = words.iter().map(|word| word.chars().take(MAX_WORD_CHARS).collect::<String>());
    words.collect::<Vec<_>>().join(" ")
}

fn blend(near: &[f32], far: &[f32]) -> Vec<f32> {
    let blended: Vec<f32> = near.iter().zip(far).map(|(a, b)| 0.75 * a + 0.25 * b).collect();
    // Opposite vectors can cancel out.
    match memlane_core::Metric::Cosine.validate(&blended) {
        Ok(()) => blended,
        Err(_) => near.to_vec(),
    }
}
