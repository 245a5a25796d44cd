//! The spelling by which `User Id` meets `user_id`. Both back ends store keys made from it.

/// What is left of a metadata key without letter case and punctuation.
pub(crate) fn spelling(key: &str) -> impl Iterator<Item = u8> {
    let kept = key.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
    kept.map(|byte| byte.to_ascii_lowercase())
}
