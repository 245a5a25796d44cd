//! Vectors as they are kept and scored: 16 bits for each component, and one step for all of them.
//!
//! That halves their memory and the time to fetch one. A component moves by at most 1/32,768 of the
//! vector's largest. Queries are rounded alike, so a vector's distance to itself is zero.

use super::kernel::{ROUNDER, float};
use crate::Metric;

/// A vector, and the factor that brings it to the length at which the metric compares it.
#[derive(Clone, Copy)]
pub(crate) struct Scaled<'a> {
    pub values: &'a [i16],
    pub factor: f32,
}

impl<'a> Scaled<'a> {
    #[inline(always)]
    pub fn new(values: &'a [i16], step: f32, metric: Metric) -> Self {
        match metric {
            Metric::Cosine => Self::unit(values),
            Metric::L2 => Self { values, factor: step },
        }
    }

    #[inline(always)]
    pub fn unit(values: &'a [i16]) -> Self {
        Self { values, factor: float::dot(values, values).sqrt().recip() }
    }

    #[inline(always)]
    pub fn components(self) -> impl Iterator<Item = f32> + Clone {
        self.values.iter().map(move |&value| f32::from(value) * self.factor)
    }

    /// Both must be scaled for the cosine. A vector of length zero is like no other.
    #[inline(always)]
    pub fn cosine(self, other: Self) -> f32 {
        Some(self.score(other, Metric::Cosine)).filter(|cosine| !cosine.is_nan()).unwrap_or(0.0)
    }

    /// The score that hits report.
    #[inline(always)]
    pub fn score(self, other: Self, metric: Metric) -> f32 {
        match metric {
            Metric::Cosine => (float::dot(self.values, other.values)
                * (self.factor * other.factor))
                .clamp(-1.0, 1.0),
            Metric::L2 => {
                let square = |a: i16, b: i16| {
                    (f32::from(a) * self.factor - f32::from(b) * other.factor).powi(2)
                };
                -float::sum_of(self.values, other.values, square).sqrt()
            }
        }
    }
}

/// A vector on its way into a segment.
#[derive(Clone, Copy)]
pub(crate) enum Given<'a> {
    Floats(&'a [f32]),
    Rounded { values: &'a [i16], step: f32 },
}

impl Given<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Rounded { values, .. } => values.len(),
        }
    }

    /// Returns the step. It is a power of two, so rounding a second time changes nothing.
    #[inline(always)]
    pub fn round_into(self, out: &mut [i16]) -> f32 {
        const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
        /// The largest component comes to lie between 2^14 and 2^15 steps.
        const LEADING_BIT: u32 = 14;
        match self {
            Self::Rounded { values, step } => {
                out.copy_from_slice(values);
                step
            }
            Self::Floats(values) => {
                let largest = values.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0);
                let exponent = (largest >> MANTISSA_BITS).saturating_sub(LEADING_BIT).max(1);
                let step = f32::from_bits(exponent << MANTISSA_BITS);
                let (per_step, limit) = (step.recip(), f32::from(i16::MAX));
                for (out, &value) in out.iter_mut().zip(values) {
                    *out = ((value * per_step).clamp(-limit, limit) + ROUNDER).to_bits() as i16;
                }
                step
            }
        }
    }

    pub fn to_floats(self) -> Vec<f32> {
        match self {
            Self::Floats(values) => values.to_vec(),
            Self::Rounded { values, step } => {
                Scaled { values, factor: step }.components().collect()
            }
        }
    }
}

/// A query's vector, or a staged record's.
pub(crate) struct Rounded {
    values: Vec<i16>,
    step: f32,
    factor: f32,
}

impl Rounded {
    #[inline(always)]
    pub fn new(vector: &[f32], metric: Metric) -> Self {
        let mut values = vec![0; vector.len()];
        let step = Given::Floats(vector).round_into(&mut values);
        Self { factor: Scaled::new(&values, step, metric).factor, values, step }
    }

    #[inline(always)]
    pub fn scaled(&self) -> Scaled<'_> {
        Scaled { values: &self.values, factor: self.factor }
    }

    pub fn given(&self) -> Given<'_> {
        Given::Rounded { values: &self.values, step: self.step }
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn rounding_moves_a_component_little_and_only_once() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(5);
        let round = |vector: &[f32]| Rounded::new(vector, Metric::L2).given().to_floats();
        for case in 0..2_000 {
            let size = 2f32.powi(rng.random_range(-100..48));
            let mut vector = Vec::from_iter((0..=case % 40).map(|_| rng.random_range(-size..size)));
            if case % 3 == 0 {
                vector[0] = size.next_down();
            }
            let (rounded, largest) =
                (round(&vector), vector.iter().fold(0f32, |m, x| m.max(x.abs())));
            assert!(vector.iter().zip(&rounded).all(|(a, b)| (a - b).abs() <= largest / 32_767.0));
            assert_eq!(round(&rounded), rounded);
        }
        assert_eq!(round(&[0.0, 1e-45]), [0.0, 0.0]);
    }
}
