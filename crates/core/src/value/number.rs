//! Integers of any size and floats, in one exact order.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::Scalar;

/// Below this, every integer is a float.
pub(super) const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A whole number beyond the range of `i64`, as its digits. [`Scalar::from_json`] makes one.
#[derive(Debug, Clone, PartialEq)]
pub struct BigInt {
    digits: Box<str>,
    /// The nearest float, which may be infinite. It settles most comparisons.
    nearest: f64,
}

impl Eq for BigInt {}

impl BigInt {
    pub(crate) fn new(digits: &str) -> Self {
        Self { digits: digits.into(), nearest: digits.parse().unwrap_or_default() }
    }

    /// The decimal digits, after a minus sign if the number is negative.
    pub fn as_str(&self) -> &str {
        &self.digits
    }
}

impl Scalar {
    /// The float nearest to a number. Numbers that differ may share one, but never swap their
    /// order.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(whole) => Some(*whole as f64),
            Self::Float(number) => Some(*number),
            Self::BigInt(number) => Some(number.nearest),
            _ => None,
        }
    }
}

/// `None` unless both are numbers.
pub(super) fn order(a: &Scalar, b: &Scalar) -> Option<Ordering> {
    let (nearest_a, nearest_b) = (a.as_f64()?, b.as_f64()?);
    if nearest_a != nearest_b || nearest_a.abs() < EXACT {
        return nearest_a.partial_cmp(&nearest_b);
    }
    // Both are whole, and have one sign.
    Some(match (a, b) {
        (Scalar::Float(_), Scalar::Float(_)) => Ordering::Equal,
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(b),
        (&Scalar::Int(a), &Scalar::Float(b)) => i128::from(a).cmp(&(b as i128)),
        (&Scalar::Float(a), &Scalar::Int(b)) => (a as i128).cmp(&b.into()),
        _ => {
            let [a, b] = [a, b].map(digits);
            let by_size = a.len().cmp(&b.len()).then_with(|| a.cmp(&b));
            if nearest_a < 0.0 { by_size.reverse() } else { by_size }
        }
    })
}

fn digits(whole: &Scalar) -> Cow<'_, str> {
    match whole {
        Scalar::BigInt(number) => number.as_str().into(),
        Scalar::Float(number) => format!("{number:.0}").into(),
        _ => whole.to_string().into(),
    }
}
