//! How vectors are compared, and which vectors can be.

use crate::error::{Error, Result};
use crate::kernel::float;
use crate::limits;

/// Squares of lengths in this range, and their sums, stay normal 32-bit numbers.
const MIN_LENGTH: f64 = 1e-15;
const MAX_LENGTH: f64 = 1e15;

/// The similarity of two vectors. A higher score is always better.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The cosine of the angle between the vectors.
    #[default]
    Cosine,
    /// The Euclidean distance between the vectors, negated.
    L2,
}

impl Metric {
    /// Checks that every score of `vector` will be a finite number.
    pub fn validate(self, vector: &[f32]) -> Result<()> {
        if vector.is_empty() {
            return Err(Error::EmptyVector);
        }
        limits::check("the number of dimensions", vector.len(), limits::MAX_DIMENSIONS)?;
        // Most vectors pass this check, whose loop vectorises. One with a NaN fails it.
        let squared = float::sum_of(vector, vector, |a, b| a * b);
        if (4.0 * MIN_LENGTH.powi(2)..MAX_LENGTH.powi(2) / 4.0).contains(&squared.into()) {
            return Ok(());
        }
        if let Some(index) = vector.iter().position(|x| !x.is_finite()) {
            return Err(Error::NonFiniteComponent { index, value: vector[index] });
        }
        let length = vector.iter().map(|&x| f64::from(x).powi(2)).sum::<f64>().sqrt();
        if length > MAX_LENGTH {
            return Err(Error::VectorTooLong { length });
        }
        if self == Self::Cosine && length < MIN_LENGTH {
            return Err(Error::ZeroVector);
        }
        Ok(())
    }
}
