//! Judges doubtful times, such as 03/04/2026, by the other times in their file.

use crate::error::{Cause, Fault, quote};
use crate::time::{Readings, Unit, parse_time};

/// The years 2001 to 2039 in seconds. As milliseconds, they are two weeks of January 1970.
const LIKE_SECONDS: std::ops::Range<f64> = 1e9..2.2e9;

/// Where in an item a time belongs.
pub(crate) type Slot<T> = fn(&mut T) -> &mut Option<i64>;

/// Reads the times of a file's items, and holds back those that can be read in two ways.
pub(crate) struct FileTimes<T> {
    saw_day_first: bool,
    saw_month_first: bool,
    undecided: Vec<Undecided<T>>,
    unit: UnitEvidence,
}

/// Whether the file has seconds under keys that name milliseconds.
enum UnitEvidence {
    NoTimes,
    AllLikeSeconds { first_line: usize, quoted: String },
    Plausible,
}

struct Undecided<T> {
    place: Place,
    slot: Slot<T>,
    quoted: String,
    readings: Readings,
}

/// An item's position among the items, and in the file.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) index: usize,
    pub(crate) line: usize,
}

impl<T> FileTimes<T> {
    pub(crate) fn new() -> Self {
        Self {
            saw_day_first: false,
            saw_month_first: false,
            undecided: Vec::new(),
            unit: UnitEvidence::NoTimes,
        }
    }

    /// Puts the time `text` into `item`'s slot, now or in [`resolve`](Self::resolve).
    pub(crate) fn read(
        &mut self,
        (text, unit): (String, Unit),
        item: &mut T,
        slot: Slot<T>,
        place: Place,
    ) -> Result<(), Cause> {
        let readings = parse_time(&text, unit)?;
        self.weigh_unit(&text, unit, place.line);
        let Readings { day_first, month_first } = readings;
        self.saw_day_first |= month_first.is_none();
        self.saw_month_first |= day_first.is_none();
        if day_first.zip(month_first).is_some_and(|(one, other)| one != other) {
            self.undecided.push(Undecided { place, slot, quoted: quote(&text), readings });
        } else {
            *slot(item) = day_first.or(month_first);
        }
        Ok(())
    }

    fn weigh_unit(&mut self, text: &str, unit: Unit, line: usize) {
        let is_like_seconds = matches!(unit, Unit::Milliseconds)
            && text.trim().parse().is_ok_and(|number: f64| LIKE_SECONDS.contains(&number));
        if !is_like_seconds {
            self.unit = UnitEvidence::Plausible;
        } else if matches!(self.unit, UnitEvidence::NoTimes) {
            self.unit = UnitEvidence::AllLikeSeconds { first_line: line, quoted: quote(text) };
        }
    }

    /// Whether [`resolve`](Self::resolve) may still change or refuse a time that was read.
    pub(crate) fn is_in_doubt(&self) -> bool {
        !self.undecided.is_empty() || matches!(self.unit, UnitEvidence::AllLikeSeconds { .. })
    }

    /// Fills in the times held back, if the file's other dates all have the same order.
    pub(crate) fn resolve(self, items: &mut [T]) -> Result<(), Fault> {
        if let UnitEvidence::AllLikeSeconds { first_line, quoted } = self.unit {
            return Err(Cause::SecondsAsMilliseconds(quoted).at(first_line));
        }
        for Undecided { place, slot, quoted, readings } in self.undecided {
            *slot(&mut items[place.index]) = match (self.saw_day_first, self.saw_month_first) {
                (true, false) => readings.day_first,
                (false, true) => readings.month_first,
                _ => {
                    let problem = "is ambiguous: the file does not show whether the day or the month comes first";
                    return Err(Cause::Time { value: quoted, problem }.at(place.line));
                }
            };
        }
        Ok(())
    }
}
