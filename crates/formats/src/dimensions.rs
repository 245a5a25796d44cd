//! Holds a file to one vector size.

use crate::error::Cause;

/// Remembers a file's first vector, so that a mismatch can name both lines.
#[derive(Default)]
pub(crate) struct Dimensions {
    first_size_and_line: Option<(usize, usize)>,
}

impl Dimensions {
    pub(crate) fn check(&mut self, vector: &[f32], line: usize) -> Result<(), Cause> {
        let actual = vector.len();
        let (expected, first_line) = *self.first_size_and_line.get_or_insert((actual, line));
        if actual != expected {
            return Err(Cause::MixedDimensions { actual, expected, first_line });
        }
        Ok(())
    }
}
