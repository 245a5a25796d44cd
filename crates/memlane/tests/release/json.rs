//! Compares JSON output with the release's, allowing for keys that were added since.

use serde_json::Value;

const RECORD_KEYS: [&str; 12] = [
    "id",
    "content",
    "role",
    "tool",
    "session_id",
    "agent_id",
    "timestamp_ms",
    "importance",
    "metadata",
    "embedding",
    "embedding_model",
    "embedding_chunks",
];

pub fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().expect(line)).collect()
}

/// A record cut down to the release's keys, so that an absent key must also stay absent.
pub fn record(object: &Value) -> Value {
    RECORD_KEYS.iter().filter_map(|&key| Some((key, object.get(key)?.clone()))).collect()
}

pub fn ids<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vec<&'a str> {
    objects.into_iter().map(|object| object["id"].as_str().unwrap()).collect()
}

#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(actual.get(key), Some(value), "{key} of {actual}");
    }
}
