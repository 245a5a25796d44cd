//! Values as people type them, and text as it is safe to show.

use std::time::Duration;

use memlane_core::Scalar;

/// A boolean or a number if that would be written just so, and otherwise text: `007` stays text.
pub fn parse_scalar(text: &str) -> Scalar {
    let number =
        || text.parse().ok().filter(|number: &f64| number.is_finite() && text.contains('.'));
    let typed = text.parse().map(Scalar::Bool).ok().or(text.parse().map(Scalar::Int).ok());
    let typed = typed.or_else(|| number().map(Scalar::Float));
    typed.filter(|value| value.to_string() == text).unwrap_or_else(|| text.into())
}

/// A time above zero, like `90s` or `12h`. A bare number counts `default_unit`.
pub fn parse_span(text: &str, default_unit: &str) -> Option<Duration> {
    const SECONDS: [(&str, f64); 6] =
        [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("d", 86_400.0), ("w", 604_800.0)];
    let text = text.trim();
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let unit = if unit.is_empty() { default_unit } else { unit };
    let (_, scale) = SECONDS.iter().find(|(name, _)| unit.eq_ignore_ascii_case(name))?;
    let span = Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * scale).ok()?;
    (!span.is_zero()).then_some(span)
}

/// One line that cannot move the cursor, change colours or reorder what follows it.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if c.is_whitespace() => safe.push(' '),
            _ if c.is_control() || reorders(c) => safe.extend(c.escape_unicode()),
            _ => safe.push(c),
        }
    }
    safe
}
