//! The sum of a store's vectors, from which ranking learns what all of them have in common.

use std::io;

use super::rounded::ScaledVector;
use crate::arrays::{BlockWriter, Flat, Loader, Saved};
use crate::kernel::ROUNDER;
use crate::metric::Metric;

/// The number of steps in a component of 1.
const STEPS: f32 = (1 << 20) as f32;

/// A sum of vectors, each at unit length. It is kept in whole numbers, so it is the same in any
/// order of adding and taking away.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VectorSum {
    /// For each dimension, the sum in units of 2^-20. It is empty until a vector is added.
    pub components: Vec<i64>,
    /// The number of vectors.
    pub count: i64,
}

impl VectorSum {
    /// The sum of `count` vectors of unit length, from its plain components.
    pub fn of_floats(sum: &[f64], count: i64) -> Self {
        Self { components: sum.iter().map(|own| (own * f64::from(STEPS)) as i64).collect(), count }
    }

    /// Counts `vector` in, which is scaled for `metric`.
    #[inline(always)]
    pub fn add(&mut self, vector: ScaledVector, metric: Metric) {
        self.add_times(1, vector, metric);
    }

    pub(crate) fn subtract(&mut self, vector: ScaledVector, metric: Metric) {
        self.add_times(-1, vector, metric);
    }

    #[inline(always)]
    fn add_times(&mut self, times: i32, vector: ScaledVector, metric: Metric) {
        let unit = vector.at_unit_length(metric);
        self.components.resize(unit.values.len(), 0);
        self.count += i64::from(times);
        // A vector of length zero has no direction.
        if unit.factor.is_finite() {
            for (sum, component) in self.components.iter_mut().zip(unit.components()) {
                let steps = (component * STEPS + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
                *sum += i64::from(times * steps as i32);
            }
        }
    }

    pub(crate) fn join(&mut self, other: &Self) {
        self.components.resize(self.components.len().max(other.components.len()), 0);
        self.components.iter_mut().zip(&other.components).for_each(|(sum, more)| *sum += more);
        self.count += other.count;
    }

    pub(crate) fn mean(&self) -> Vec<f32> {
        let per_step = (STEPS * self.count.max(1) as f32).recip();
        self.components.iter().map(|&sum| sum as f32 * per_step).collect()
    }
}

impl Saved for VectorSum {
    fn save(&self, out: &mut BlockWriter) -> io::Result<()> {
        Flat::from(self.components.clone()).save(out).and_then(|()| [self.count].save(out))
    }

    fn load(from: &mut Loader) -> Option<Self> {
        let (components, [count]) = (Flat::<i64>::load(from)?.to_vec(), Saved::load(from)?);
        Some(Self { components, count })
    }

    fn size_bytes(&self) -> usize {
        size_of_val(&self.components[..])
    }
}
