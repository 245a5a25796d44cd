//! Parsers for values that flags and MCP tools share.

use memlane::{Ranking, Role, Scalar};
use memlane_core::plumbing::clock_ms;
use memlane_formats::{parse_instant, parse_role, parse_scalar, parse_span};

/// A date, a count since 1970, or a span before now such as `7d`. In milliseconds.
pub fn time(text: &str) -> Result<i64, String> {
    let now = i128::from(clock_ms());
    match parse_span(text, "") {
        Some(span) => {
            i64::try_from(now - span.as_millis() as i128).map_err(|_| "that is too long ago".into())
        }
        None if text == "now" => Ok(now as i64),
        None => parse_instant(text).map_err(|cause| format!("{cause}, or like 7d, 12h or 30min")),
    }
}

pub fn role(text: &str) -> Result<Role, String> {
    parse_role(text).map_err(|cause| cause.to_string())
}

pub fn ranking(text: &str) -> Result<Ranking, String> {
    let found =
        [Ranking::balanced(), Ranking::classic()].into_iter().find(|own| own.as_str() == text);
    found.ok_or_else(|| "use balanced or classic".into())
}

pub fn importance(text: &str) -> Result<f32, String> {
    let number = text.parse().ok().filter(|number| (0.0..=1.0).contains(number));
    number.ok_or_else(|| "expected a number from 0 to 1".into())
}

/// `k=7` is a number, and `k="7"` is text.
pub fn metadata(text: &str) -> Result<(String, Scalar), String> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or("expected KEY=VALUE")?;
    let quoted = serde_json::from_str::<String>(value).map(Scalar::Text);
    Ok((key.into(), quoted.unwrap_or_else(|_| parse_scalar(value))))
}

pub fn label(text: &str) -> Result<String, String> {
    if text.trim().is_empty() { Err("it must not be blank".into()) } else { Ok(text.into()) }
}
