//! Numbers as we write them, and as spreadsheets in any locale write them back.

use anyhow::{Context, Result, bail};

const SIGNIFICANT_DIGITS: i32 = 6;

/// What a cell alone cannot say about its number.
#[derive(Debug, Clone, Copy)]
pub(super) struct Notation {
    /// The file's decimal mark, if its cells reveal one.
    pub decimal_mark: Option<char>,
    /// Whether the column is in percent already, so that `95%` is 95 and not 0.95.
    pub in_percent: bool,
}

/// Six significant digits or all the whole ones, with no exponent and no trailing zeros.
pub(super) fn format(value: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let whole_digits = value.abs().log10().floor() as i32 + 1;
    let decimals = (SIGNIFICANT_DIGITS - whole_digits).max(0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

pub(super) fn parse(text: &str, notation: Notation) -> Result<f64> {
    let plain = without_spacing(text);
    let digits = plain.strip_suffix('%').unwrap_or(&plain);
    let value = match (read_with(digits, '.'), read_with(digits, ',')) {
        (Some(point), Some(comma)) if point != comma => match notation.decimal_mark {
            Some('.') => point,
            Some(_) => comma,
            None => bail!("could be {point} or {comma}; save it without thousands separators"),
        },
        (point, comma) => point.or(comma).context("is not a number")?,
    };
    let is_share = plain.ends_with('%') && !notation.in_percent;
    Ok(if is_share { value / 100.0 } else { value })
}

/// The decimal mark that the unambiguous `cells` agree on, or `usual` if there are none.
pub(super) fn decimal_mark<'a>(
    cells: impl Iterator<Item = &'a str>,
    usual: Option<char>,
) -> Option<char> {
    let mut marks = cells.filter_map(|text| {
        let plain = without_spacing(text);
        let digits = plain.trim_end_matches('%');
        match (read_with(digits, '.'), read_with(digits, ',')) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    });
    match marks.next() {
        Some(first) => marks.all(|mark| mark == first).then_some(first),
        None => usual,
    }
}

/// Drops the spaces and apostrophes that group thousands in French and Swiss notation.
fn without_spacing(text: &str) -> String {
    text.chars()
        .filter(|&c| !c.is_whitespace() && c != '\'' && c != '\u{2019}')
        .map(|c| if c == '\u{2212}' { '-' } else { c })
        .collect()
}

/// The value of `text` if `mark` is its decimal mark and the other one groups thousands.
fn read_with(text: &str, mark: char) -> Option<f64> {
    let separator = if mark == '.' { ',' } else { '.' };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    if fraction.contains(separator) || (whole.contains(separator) && !is_grouped(whole, separator))
    {
        return None;
    }
    let value: f64 = text.replace(separator, "").replace(mark, ".").parse().ok()?;
    value.is_finite().then_some(value)
}

/// Whether `whole` is like `1,234,567`, or like the Indian `12,34,567`.
fn is_grouped(whole: &str, separator: char) -> bool {
    let groups: Vec<&str> = whole.trim_start_matches(['+', '-']).split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return false };
    groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit()))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3
}
