//! Integers of any size and floats, in one exact order.

use std::cmp::Ordering;

use super::Scalar;

/// A whole number beyond the range of `i64`, as its digits. [`Scalar::from_json`] makes one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BigInt(pub(crate) String);

impl BigInt {
    /// The decimal digits, after a minus sign if the number is negative.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Scalar {
    /// The float nearest to a number. Numbers that differ may share one, but never swap their order.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(whole) => Some(*whole as f64),
            Self::Float(number) => Some(*number),
            Self::BigInt(number) => number.0.parse().ok(),
            _ => None,
        }
    }
}

/// `None` unless both are numbers.
pub(super) fn order(a: &Scalar, b: &Scalar) -> Option<Ordering> {
    /// Below this, every integer is a float.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    match (a, b) {
        (Scalar::Int(a), Scalar::Int(b)) => return Some(a.cmp(b)),
        (Scalar::Float(a), Scalar::Float(b)) => return a.partial_cmp(b),
        _ => {}
    }
    let (rough_a, rough_b) = (a.as_f64()?, b.as_f64()?);
    if rough_a != rough_b || rough_a.abs() < EXACT {
        return rough_a.partial_cmp(&rough_b);
    }
    // Both are whole and have one sign, so their digits decide.
    let [a, b] = [a, b].map(|number| match number {
        Scalar::Float(number) => format!("{number:.0}"),
        whole => whole.to_string(),
    });
    let by_size = a.len().cmp(&b.len()).then_with(|| a.cmp(&b));
    Some(if rough_a < 0.0 { by_size.reverse() } else { by_size })
}
