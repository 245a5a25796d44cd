//! Vectors as 4-bit sketches, which a search walks the graph on.
//!
//! A walk waits for memory, and a sketch is half the cache lines of a code. Like a code it is an
//! offset from the segment's centre; each dimension is first divided by its spread. Its noise is
//! some fifteen times a code's, so a walk that it leaves in doubt is repeated on the codes.

use rayon::prelude::*;

use super::codes::{Estimator, encode_offsets, sample_of};
use super::rounded::ScaledVector;
use super::vectors::Vectors;
use crate::arrays::{Flat, Lazy, WINDOW};
use crate::ids::Node;
use crate::kernel::{BLOCK, Kernel, ROUNDER, float};

/// The dimensions in one cache line. Byte j holds the line's dimensions j and j + 64.
const PER_LINE: usize = 2 * BLOCK;
/// The nibble that stands for zero.
const ZERO: u8 = 8;
/// The number of steps tried for a sketch. A finer one cuts off the largest components but suits
/// the rest.
const STEPS_TRIED: u32 = 4;
/// No dimension counts as having less than this share of the mean spread.
const LEAST_SPREAD: f32 = 0.25;

/// A step with two bits of mantissa, in the last ten bits of a squared length.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Scale(u32);

impl Scale {
    const STEP_BITS: u32 = 0x3ff;
    const STEP_SHIFT: u32 = 21;

    #[inline(always)]
    fn step(self) -> f32 {
        f32::from_bits((self.0 & Self::STEP_BITS) << Self::STEP_SHIFT)
    }

    /// The sketch's squared length less its squared error, by which it would otherwise seem farther
    /// from everything.
    #[inline(always)]
    fn squared_length(self) -> f32 {
        f32::from_bits(self.0)
    }
}

pub(crate) struct Sketches {
    kernel: Kernel,
    /// Each dimension's spread, scaled so that their root mean square is 1.
    spreads: Flat<f32>,
    nibbles: Lazy<u8>,
    scales: Flat<Scale>,
}

crate::arrays::saved_fields!(Sketches { kernel, spreads, nibbles, scales });

impl Sketches {
    /// Sketches every node; `None` where a code is a single cache line itself.
    pub fn new(vectors: &Vectors, centre: &[f32], kernel: Kernel) -> Option<Self> {
        if vectors.dim <= BLOCK {
            return None;
        }
        let (spreads, stride) = (spreads(vectors, centre), vectors.dim.div_ceil(PER_LINE) * BLOCK);
        let (mut nibbles, mut scales) =
            (Flat::zeroed(vectors.len() * stride), Flat::zeroed(vectors.len()));
        let chunks = nibbles.par_chunks_mut(WINDOW * stride).zip(scales.par_chunks_mut(WINDOW));
        chunks.enumerate().for_each(|(chunk, (nibbles, scales))| {
            let mut units = vec![0.0; 2 * stride];
            for (index, (nibbles, scale)) in nibbles.chunks_mut(stride).zip(scales).enumerate() {
                let vector = vectors.get(Node::at(chunk * WINDOW + index));
                *scale = kernel.vectorized(
                    #[inline(always)]
                    || {
                        let offsets = vector.components().zip(centre).zip(spreads.iter());
                        for (unit, ((value, centre), spread)) in units.iter_mut().zip(offsets) {
                            *unit = (value - centre) / spread;
                        }
                        sketch(&units, &spreads, nibbles)
                    },
                );
            }
        });
        Some(Self { kernel, spreads, nibbles: nibbles.into(), scales })
    }

    pub fn estimator(&self, query: ScaledVector, centre: &[f32]) -> SketchEstimator<'_> {
        let mut code = vec![0; self.spreads.len().next_multiple_of(PER_LINE)];
        self.kernel.vectorized(
            #[inline(always)]
            || {
                let offsets = Vec::from_iter(query.components().zip(centre).map(|(x, c)| x - c));
                let weighted =
                    offsets.iter().zip(self.spreads.iter()).map(|(x, spread)| x * spread);
                let step = encode_offsets(weighted, &mut code);
                SketchEstimator {
                    kernel: self.kernel,
                    nibbles: &self.nibbles,
                    scales: &self.scales,
                    dot_with_zero: i32::from(ZERO)
                        * code.iter().map(|&c| i32::from(c)).sum::<i32>(),
                    code,
                    step,
                    squared_length: float::sum_of(&offsets, &offsets, |a, b| a * b),
                }
            },
        )
    }
}

/// Each dimension's spread around the centre. A sampled offset counts at length 1, so that one huge
/// vector decides nothing.
fn spreads(vectors: &Vectors, centre: &[f32]) -> Flat<f32> {
    let mut squares = vec![f32::MIN_POSITIVE; vectors.dim];
    for vector in sample_of(vectors) {
        let own = || vector.components().zip(centre).map(|(x, c)| (x - c).powi(2));
        let total = own().sum::<f32>().max(f32::MIN_POSITIVE);
        squares.iter_mut().zip(own()).for_each(|(sum, square)| *sum += square / total);
    }
    let mean = |squares: &[f32]| squares.iter().sum::<f32>() / squares.len() as f32;
    let least = LEAST_SPREAD.powi(2) * mean(&squares);
    squares.iter_mut().for_each(|square| *square = square.max(least));
    let mean = mean(&squares);
    squares.iter().map(|square| (square / mean).sqrt()).collect()
}

/// Writes one sketch. `units` is the vector's offset divided by the spreads, padded with zeros to
/// whole lines.
#[inline(always)]
fn sketch(units: &[f32], spreads: &[f32], nibbles: &mut [u8]) -> Scale {
    let (lowest, highest) = (-f32::from(ZERO), f32::from(ZERO - 1));
    let level = |unit: f32, per_step: f32| (unit * per_step).clamp(lowest, highest) + ROUNDER;
    let largest = units.iter().map(|x| x.abs().to_bits()).max().map_or(0.0, f32::from_bits);
    let coarsest = ((largest / highest).max(1e-30).to_bits() >> Scale::STEP_SHIFT) + 1;
    let own = &units[..spreads.len()];
    let (mut best, mut least_error) = (Scale(coarsest), f32::INFINITY);
    for tried in 0..STEPS_TRIED {
        let scale = Scale(coarsest - tried);
        let (step, per_step) = (scale.step(), scale.step().recip());
        let error = float::sum_of(own, spreads, |unit, spread| {
            (((level(unit, per_step) - ROUNDER) * step - unit) * spread).powi(2)
        });
        if error < least_error {
            (best, least_error) = (scale, error);
        }
    }
    let (step, per_step) = (best.step(), best.step().recip());
    let nibble = |unit| (level(unit, per_step).to_bits() as u8).wrapping_add(ZERO);
    for (line, units) in nibbles.chunks_mut(BLOCK).zip(units.chunks(PER_LINE)) {
        for ((byte, &low), &high) in line.iter_mut().zip(units).zip(&units[BLOCK..]) {
            *byte = nibble(low) | nibble(high) << 4;
        }
    }
    let squared_length = float::sum_of(own, spreads, |unit, spread| {
        ((level(unit, per_step) - ROUNDER) * step * spread).powi(2)
    });
    Scale((squared_length - least_error).to_bits() & !Scale::STEP_BITS | best.0)
}

/// Estimates distances from a query, at 8 bits, to sketches.
pub(crate) struct SketchEstimator<'a> {
    kernel: Kernel,
    nibbles: &'a Lazy<u8>,
    scales: &'a [Scale],
    code: Vec<i8>,
    dot_with_zero: i32,
    step: f32,
    squared_length: f32,
}

impl SketchEstimator<'_> {
    /// The standard deviation of the error in the node's unsquared distance: that of rounding a
    /// component to its step, and a little for the components that were cut off.
    #[inline(always)]
    pub fn noise(&self, node: Node) -> f32 {
        0.32 * self.scales[node.index()].step()
    }
}

impl Estimator for SketchEstimator<'_> {
    #[inline(always)]
    fn kernel(&self) -> Kernel {
        self.kernel
    }

    #[inline(always)]
    fn bytes_per_node(&self) -> usize {
        self.code.len() / 2 + size_of::<Scale>()
    }

    #[inline(always)]
    fn bytes_of(&self, node: Node) -> [&[u8]; 2] {
        let scale = bytemuck::bytes_of(&self.scales[node.index()]);
        [self.nibbles.unverified(node, self.code.len() / 2), scale]
    }

    #[inline(always)]
    fn distances(&self, nodes: &[Node], out: &mut [f32]) {
        let out = &mut out[..nodes.len()];
        let nibbles = self.nibbles.verified_for(nodes, self.code.len() / 2);
        self.kernel.nibble_dots(&self.code, nibbles, nodes, bytemuck::cast_slice_mut(out));
        for (out, &node) in out.iter_mut().zip(nodes) {
            let (scale, dot) =
                (self.scales[node.index()], out.to_bits() as i32 - self.dot_with_zero);
            let product = self.step * scale.step() * dot as f32;
            let distance = (self.squared_length + scale.squared_length()) - 2.0 * product;
            *out = if distance > 0.0 { distance } else { 0.0 };
        }
    }

    #[inline(always)]
    fn likely_least(&self, node: Node, squared: f32) -> f32 {
        /// The true distance is less for about one pair in forty.
        const NOISES: f32 = 2.0;
        squared.sqrt() - NOISES * self.noise(node)
    }
}
