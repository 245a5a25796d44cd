//! Vectors as 8-bit codes, and distances between them.
//!
//! A vector is coded as its offset from the segment's centre, with its own step size. Under cosine
//! it is first brought to unit length, where Euclidean distance orders vectors as cosine does. So
//! one formula serves both metrics, and a direction that all vectors share costs no precision.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::kernel::{BLOCK, Kernel, prefetch};
use super::vectors::{Scaled, Vectors};
use crate::arrays::{Flat, WINDOW};
use crate::parallel::BuildThreads;

/// The most nodes that one call of [`Codes::distances`] scores.
pub(crate) const BATCH: usize = 64;
const CENTRE_SAMPLE: usize = 255;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scale {
    /// What one unit of the code stands for.
    step: f32,
    squared_length: f32,
}

/// A coded vector from which distances are measured.
#[derive(Clone, Copy)]
pub(crate) struct Probe<'a> {
    code: &'a [i8],
    scale: Scale,
}

pub(crate) struct CodedQuery {
    code: Flat<i8>,
    scale: Scale,
}

impl CodedQuery {
    pub fn probe(&self) -> Probe<'_> {
        Probe { code: &self.code, scale: self.scale }
    }
}

pub(crate) struct CodeTable {
    kernel: Kernel,
    centre: Flat<f32>,
    codes: Flat<i8>,
    scales: Flat<Scale>,
}

impl CodeTable {
    pub fn new(vectors: &Vectors, kernel: Kernel, threads: BuildThreads) -> Self {
        let centre = median(vectors);
        let stride = vectors.dim.next_multiple_of(BLOCK);
        let (mut codes, mut scales) =
            (Flat::zeroed(vectors.len() * stride), Flat::zeroed(vectors.len()));
        let encode_chunk = |(chunk, (codes, scales)): (usize, (&mut [i8], &mut [Scale]))| {
            for (index, (code, scale)) in codes.chunks_mut(stride).zip(scales).enumerate() {
                *scale =
                    encode(kernel, vectors.get((chunk * WINDOW + index) as u32), &centre, code);
            }
        };
        let chunks = codes.par_chunks_mut(WINDOW * stride).zip(scales.par_chunks_mut(WINDOW));
        let min_len = threads.min_job_len();
        chunks.enumerate().with_min_len(min_len).for_each(encode_chunk);
        Self { kernel, centre, codes, scales }
    }

    pub fn encode(&self, query: Scaled) -> CodedQuery {
        let mut code = Flat::zeroed(self.centre.len().next_multiple_of(BLOCK));
        let scale = encode(self.kernel, query, &self.centre, &mut code);
        CodedQuery { code, scale }
    }

    #[inline(always)]
    pub fn view(&self) -> Codes<'_> {
        let dim = self.centre.len();
        let stride = dim.next_multiple_of(BLOCK);
        Codes { kernel: self.kernel, dim, stride, codes: &self.codes, scales: &self.scales }
    }

    pub fn size_bytes(&self) -> usize {
        self.centre.size_bytes() + self.codes.size_bytes() + self.scales.size_bytes()
    }
}

/// A median rather than a mean, so that one huge vector cannot drag the centre away.
fn median(vectors: &Vectors) -> Flat<f32> {
    let nodes = (0..vectors.len() as u32).step_by(vectors.len().div_ceil(CENTRE_SAMPLE));
    let sample: Vec<Scaled> = nodes.map(|node| vectors.get(node)).collect();
    let component = |index: usize| {
        let mut values: Vec<f32> = sample.iter().map(|v| v.values[index] * v.factor).collect();
        *values.select_nth_unstable_by(sample.len() / 2, f32::total_cmp).1
    };
    (0..vectors.dim).map(component).collect()
}

fn encode(kernel: Kernel, vector: Scaled, centre: &[f32], code: &mut [i8]) -> Scale {
    /// Adding this leaves a small number, rounded, in the low bits of a float.
    const ROUNDER: f32 = (3 << 22) as f32;
    kernel.vectorized(
        #[inline(always)]
        || {
            let offsets = || vector.values.iter().zip(centre).map(|(x, c)| x * vector.factor - c);
            let largest = offsets().map(|x| x.abs().to_bits()).max().map_or(0.0, f32::from_bits);
            let step = (largest / 127.0).max(1e-30);
            let per_step = step.recip();
            for (code, offset) in code.iter_mut().zip(offsets()) {
                *code = (offset * per_step + ROUNDER).to_bits() as i8;
            }
            let squares: i32 = code.iter().map(|&c| i32::from(c) * i32::from(c)).sum();
            Scale { step, squared_length: step * step * squares as f32 }
        },
    )
}

/// How far the true distance may lie below the distance between two codes.
#[derive(Clone, Copy)]
pub(crate) enum Margin {
    /// For certain: each component is off by half a step at most.
    Certain,
    /// For all but about one pair in a thousand, as rounding errors mostly cancel.
    Likely,
}

#[derive(Clone, Copy)]
pub(crate) struct Codes<'a> {
    pub kernel: Kernel,
    dim: usize,
    stride: usize,
    codes: &'a [i8],
    scales: &'a [Scale],
}

impl<'a> Codes<'a> {
    pub fn len(&self) -> usize {
        self.scales.len()
    }

    pub fn bytes_per_node(&self) -> usize {
        self.stride + size_of::<Scale>()
    }

    #[inline(always)]
    pub fn probe(&self, node: u32) -> Probe<'a> {
        let code = &self.codes[node as usize * self.stride..][..self.stride];
        Probe { code, scale: self.scales[node as usize] }
    }

    #[inline(always)]
    pub fn prefetch(&self, nodes: &[u32]) {
        for &node in nodes {
            prefetch(&self.codes[node as usize * self.stride..][..self.stride]);
            prefetch(&self.scales[node as usize..][..1]);
        }
    }

    /// The squared distance from `probe` to each of up to [`BATCH`] nodes.
    #[inline(always)]
    pub fn distances(&self, probe: Probe, nodes: &[u32], out: &mut [f32]) {
        let out = &mut out[..nodes.len()];
        self.kernel.dots(probe.code, self.codes, nodes, bytemuck::cast_slice_mut(out));
        for (out, &node) in out.iter_mut().zip(nodes) {
            let (own, other) = (probe.scale, self.scales[node as usize]);
            let product = own.step * other.step * out.to_bits() as i32 as f32;
            let distance = (own.squared_length + other.squared_length) - 2.0 * product;
            *out = if distance > 0.0 { distance } else { 0.0 };
        }
    }

    /// A function from a node and its result from [`Self::distances`] to a lower bound on the
    /// true, unsquared distance.
    #[inline(always)]
    pub fn lower_bound(&self, probe: Probe, margin: Margin) -> impl Fn(u32, f32) -> f32 {
        /// Covers the cancellation in `distances`.
        const FLOAT_ERROR: f32 = 2e-6;
        let dim = self.dim as f32;
        // Rounding noise of variance step²/12 in each component lengthens distances on average.
        let (steps, bias) = match margin {
            Margin::Certain => (0.501 * dim.sqrt(), 0.0),
            Margin::Likely => (0.7, dim / 12.0),
        };
        let (own, scales) = (probe.scale, self.scales);
        #[inline(always)]
        move |node, squared| {
            let other = scales[node as usize];
            let excess = FLOAT_ERROR * (own.squared_length + other.squared_length)
                + bias * (own.step * own.step + other.step * other.step);
            (squared - excess).max(0.0).sqrt() - steps * (own.step + other.step)
        }
    }
}
