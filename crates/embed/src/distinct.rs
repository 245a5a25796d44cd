//! Agent logs repeat themselves, so equal texts are embedded once.

use std::collections::HashMap;

/// Runs `work` on the distinct texts, for which it must give one result each, and returns a result
/// for every one of `texts`.
pub(crate) fn once_each<T: Clone + Default, E>(
    texts: &[&str],
    work: impl FnOnce(&[&str]) -> Result<Vec<T>, E>,
) -> Result<Vec<T>, E> {
    let mut first_seen = HashMap::new();
    let mut distinct = Vec::new();
    for (position, &text) in texts.iter().enumerate() {
        first_seen.entry(text).or_insert_with(|| {
            distinct.push(text);
            position
        });
    }
    let mut results = work(&distinct)?.into_iter();
    let mut all = Vec::<T>::with_capacity(texts.len());
    for text in texts {
        let repeated = all.get(first_seen[text]).cloned();
        all.push(repeated.or_else(|| results.next()).unwrap_or_default());
    }
    Ok(all)
}
