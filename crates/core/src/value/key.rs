//! One order for all values, and bytes that sort in it.

use std::cmp::Ordering;

use super::Scalar;
use super::number::EXACT;

/// The kinds of value, in their order. A value's sort key starts with its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Null,
    Bool,
    Number,
    Text,
    List,
    Object,
}

impl Scalar {
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Null => Kind::Null,
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) | Self::Float(_) | Self::BigInt(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::List(_) => Kind::List,
            Self::Object(_) => Kind::Object,
        }
    }

    /// An order in which any two values have a place, and which agrees with `==` and
    /// [`Self::order`].
    #[inline]
    pub(crate) fn total_order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a
                .len()
                .cmp(&b.len())
                .then_with(|| first_difference(a.iter().zip(b).map(|(a, b)| a.total_order(b)))),
            (Self::Object(a), Self::Object(b)) => a.len().cmp(&b.len()).then_with(|| {
                let members = a.iter().zip(b);
                first_difference(
                    members.map(|(a, b)| a.0.cmp(b.0).then_with(|| a.1.total_order(b.1))),
                )
            }),
            _ => self.order(other).unwrap_or_else(|| self.kind().cmp(&other.kind())),
        }
    }

    /// Appends the value's sort key. Two keys are equal exactly if their values are. Except among
    /// lists and among objects, keys sort in [`Self::total_order`].
    pub(crate) fn push_key(&self, out: &mut Vec<u8>) {
        out.push(self.kind() as u8);
        match self {
            Self::Null => {}
            Self::Bool(truth) => out.push(u8::from(*truth)),
            Self::Int(_) | Self::Float(_) | Self::BigInt(_) => push_number(self, out),
            Self::Text(text) => out.extend(text.as_bytes()),
            Self::List(elements) => {
                elements.iter().for_each(|element| delimited(out, |out| element.push_key(out)));
            }
            Self::Object(object) => {
                for (key, value) in object {
                    delimited(out, |out| out.extend(key.as_bytes()));
                    delimited(out, |out| value.push_key(out));
                }
            }
        }
    }
}

fn first_difference(mut orders: impl Iterator<Item = Ordering>) -> Ordering {
    orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
}

/// Follows what `push` appends with its length, so that no two runs of parts have the same bytes.
fn delimited(out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    push(out);
    out.extend(((out.len() - start) as u32).to_le_bytes());
}

/// Appends the nearest float. Where integers share one, the number's side of it and its digits
/// follow.
fn push_number(number: &Scalar, out: &mut Vec<u8>) {
    // Adding zero turns -0 into 0.
    let nearest = number.as_f64().unwrap_or_default() + 0.0;
    let flip = if nearest < 0.0 { u64::MAX } else { 1 << 63 };
    out.extend((nearest.to_bits() ^ flip).to_be_bytes());
    if nearest.abs() < EXACT {
        return;
    }
    let side = number.total_order(&Scalar::Float(nearest));
    out.push((side as i8 + 1) as u8);
    if side.is_ne() {
        let digits = number.to_string();
        let size = (digits.len() as u32).to_be_bytes().into_iter().chain(digits.bytes());
        out.extend(size.map(|byte| if nearest < 0.0 { !byte } else { byte }));
    }
}
