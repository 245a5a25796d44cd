//! Finds the days, months and years that a query names, in English or in ISO 8601.

use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

pub(crate) const DAY_MS: i64 = 86_400_000;
/// A text with more dates than this is a pasted log, not a question about a date.
const MAX_DATES: usize = 4;
const YEARS: Range<i16> = 1970..2200;
/// Before one of these units, "in 2024" is a measure.
const UNITS: [&str; 10] =
    ["ms", "s", "us", "µs", "ns", "milliseconds", "seconds", "bytes", "steps", "lines"];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];

/// Each named period in milliseconds, UTC. One without a year is the latest that has begun.
pub(crate) fn dates_in(text: &str, now_ms: i64) -> Vec<Range<i64>> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    let words = Vec::from_iter(words.filter(|w| !w.is_empty() && !w.eq_ignore_ascii_case("of")));
    let dates = (0..words.len()).filter_map(|at| date_at(&words, at, now_ms)).take(MAX_DATES + 1);
    Some(Vec::from_iter(dates)).filter(|dates| dates.len() <= MAX_DATES).unwrap_or_default()
}

fn date_at(words: &[&str], at: usize, now_ms: i64) -> Option<Range<i64>> {
    let word = |offset| at.checked_add_signed(offset).and_then(|at| words.get(at)).unwrap_or(&"");
    // Alone, "may" and "2048" are more often something else.
    let is_introduced = || ["in", "during"].iter().any(|it| word(-1).eq_ignore_ascii_case(it));
    let Some(month) = month_named(word(0)) else {
        return match year_named(word(0)) {
            Some(_) if !is_introduced() || UNITS.contains(word(1)) => None,
            Some(year) => Some(period(year, 1, None)?.start..period(year, 12, None)?.end),
            None => iso_date(word(0)),
        };
    };
    let (day, year) = match day_named(word(1)) {
        Some(day) => (Some(day), year_named(word(2))),
        None => (day_named(word(-1)), year_named(word(1))),
    };
    if let Some(year) = year {
        return period(year, month, day);
    }
    // "may" is a verb after a number, as in "Node 18 may break".
    let is_verb =
        *word(0) == "may" && day_named(word(1)).is_none() && word(-1).parse::<u8>().is_ok();
    (is_introduced() || day.is_some() && !is_verb).then_some(())?;
    let tomorrow_ms = now_ms.saturating_add(DAY_MS);
    let tomorrow = Timestamp::from_millisecond(tomorrow_ms.max(0)).unwrap_or(Timestamp::MAX);
    let latest_year = Offset::UTC.to_datetime(tomorrow).year().min(YEARS.end);
    // A leap day comes within eight years.
    let mut periods = (0..=9).filter_map(|back| period(latest_year - back, month, day));
    periods.find(|period| period.start <= tomorrow_ms)
}

/// The period of an ISO date like `2026-03`, `2026-03-01` or `2026-03-01T09`.
fn iso_date(word: &str) -> Option<Range<i64>> {
    let (year, rest) = (year_named(word.get(..4)?)?, word[4..].strip_prefix('-')?);
    let two_digits = |text: &str| text.parse::<i8>().ok().filter(|_| text.len() == 2);
    let (month, day) = match rest.split('T').next()?.split_once('-') {
        Some((month, day)) => (month, Some(two_digits(day)?)),
        None => (rest, None),
    };
    period(year, two_digits(month)?, day)
}

/// A month's number, from 1, given its name or the first three letters of that.
fn month_named(word: &str) -> Option<i8> {
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    let is_named = |name: &&str| [name, &name[..3]].iter().any(|it| word.eq_ignore_ascii_case(it));
    MONTHS.iter().position(is_named).map(|index| index as i8 + 1)
}

fn day_named(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    digits.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

fn year_named(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| YEARS.contains(year))
}

/// The milliseconds of a day, or without one of the month; `None` if there is no such date.
fn period(year: i16, month: i8, day: Option<i8>) -> Option<Range<i64>> {
    let first = Date::new(year, month, day.unwrap_or(1)).ok()?;
    let start = Offset::UTC.to_timestamp(first.into()).ok()?.as_millisecond();
    let days = if day.is_some() { 1 } else { first.days_in_month() };
    Some(start..start + i64::from(days) * DAY_MS)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2026-03-01, in days.
    const TODAY: i64 = 1_772_323_200_000 / DAY_MS;

    /// Each period's first day, counted from today, and its length.
    fn days(text: &str) -> Vec<(i64, i64)> {
        let days = |ms: Range<i64>| (ms.start / DAY_MS - TODAY, (ms.end - ms.start) / DAY_MS);
        dates_in(text, TODAY * DAY_MS).into_iter().map(days).collect()
    }

    #[test]
    fn one_day_has_many_spellings() {
        for text in ["2026-02-27", "at 2026-02-27T09:30Z", "27 February, 2026?", "Feb. 27th 2026"] {
            assert_eq!(days(text), [(-2, 1)], "{text}");
        }
        assert_eq!(days("the 27th of February"), [(-2, 1)]);
    }

    #[test]
    fn months_and_years_count_whole_and_know_leap_years() {
        assert_eq!(days("December 2025 or 2026-02"), [(-90, 31), (-28, 28)]);
        assert_eq!(days("in 2024"), [(-790, 366)]);
        assert_eq!(days("in April"), [(-334, 30)]);
        assert_eq!(days("February 29"), [(-731, 1)]);
    }

    #[test]
    fn other_words_and_numbers_are_no_dates() {
        let log = "2026-01-01 ".repeat(5);
        for text in [
            "it may fail",
            "Node 18 may fail",
            "in 2024 ms",
            "port 2024",
            "2026-13",
            "30 February 2026",
            "OPS-2026-01",
            &log,
        ] {
            assert_eq!(days(text), [], "{text}");
        }
        for now_ms in [i64::MIN, i64::MAX] {
            assert_eq!(dates_in("猫猫-01 in May", now_ms).len(), usize::from(now_ms > 0));
        }
    }
}
