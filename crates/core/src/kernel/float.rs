//! Float sums in a fixed order, so that every instruction set rounds them alike.

const LANES: usize = 32;

#[inline(always)]
pub(crate) fn sum_of<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f32) -> f32 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    // Hiding the lanes keeps the compiler from reshaping the loop above around the sum below.
    let lanes = std::hint::black_box(lanes);
    let eighth: [f32; 8] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 8]) + (lanes[i + 16] + lanes[i + 24]));
    let quarter: [f32; 4] = std::array::from_fn(|i| eighth[i] + eighth[i + 4]);
    let blocks = (quarter[0] + quarter[2]) + (quarter[1] + quarter[3]);
    a_rest.iter().zip(b_rest).fold(blocks, |sum, (&a, &b)| sum + term(a, b))
}

#[inline(always)]
pub(crate) fn dot(a: &[i16], b: &[i16]) -> f32 {
    sum_of(a, b, |a, b| f32::from(a) * f32::from(b))
}
