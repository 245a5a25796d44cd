//! Vectors as 8-bit codes, and distances between them.
//!
//! A vector is coded as its offset from the segment's centre, with its own step size. Under cosine
//! it is first brought to unit length, where Euclidean distance orders vectors as cosine does. So
//! one formula serves both metrics, and a direction that all vectors share costs no precision.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::kernel::{BLOCK, Kernel, ROUNDER, fetch, prefetch};
use super::{Scaled, Vectors};
use crate::arrays::{Flat, Lazy, WINDOW};
use crate::parallel::BuildThreads;

/// The most nodes that one call of [`Gauge::distances`] scores.
pub(crate) const BATCH: usize = 64;
const SAMPLE: usize = 255;

/// Measures from one vector to a segment's nodes, on some compact form of them.
pub(crate) trait Gauge {
    fn kernel(&self) -> Kernel;

    fn bytes_per_node(&self) -> usize;

    fn prefetch(&self, nodes: &[u32]);

    fn fetch(&self, nodes: &[u32]);

    /// The squared distance to each of up to [`BATCH`] nodes.
    fn distances(&self, nodes: &[u32], out: &mut [f32]);

    /// Given a node's result from [`Self::distances`], what its true, unsquared distance is
    /// seldom below.
    fn likely_least(&self, node: u32, squared: f32) -> f32;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scale {
    /// What one unit of the code stands for.
    step: f32,
    squared_length: f32,
}

pub(crate) struct CodedQuery {
    code: Flat<i8>,
    scale: Scale,
}

pub(crate) struct CodeTable {
    kernel: Kernel,
    pub centre: Flat<f32>,
    codes: Lazy<i8>,
    scales: Flat<Scale>,
}

crate::arrays::saved_fields!(CodeTable { kernel, centre, codes, scales });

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
        Self { kernel, centre, codes: codes.into(), scales }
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

pub(super) fn sample_of(vectors: &Vectors) -> impl Iterator<Item = Scaled<'_>> {
    (0..vectors.len() as u32).step_by(vectors.len().div_ceil(SAMPLE)).map(|node| vectors.get(node))
}

/// A median rather than a mean, so that one huge vector cannot drag the centre away.
fn median(vectors: &Vectors) -> Flat<f32> {
    let sample = Vec::from_iter(sample_of(vectors));
    let component = |index: usize| {
        let mut values =
            Vec::from_iter(sample.iter().map(|v| f32::from(v.values[index]) * v.factor));
        *values.select_nth_unstable_by(sample.len() / 2, f32::total_cmp).1
    };
    (0..vectors.dim).map(component).collect()
}

fn encode(kernel: Kernel, vector: Scaled, centre: &[f32], code: &mut [i8]) -> Scale {
    kernel.vectorized(
        #[inline(always)]
        || {
            let step = encode_offsets(vector.components().zip(centre).map(|(x, c)| x - c), code);
            let squares: i32 = code.iter().map(|&c| i32::from(c) * i32::from(c)).sum();
            Scale { step, squared_length: step * step * squares as f32 }
        },
    )
}

/// Returns the step.
#[inline(always)]
pub(super) fn encode_offsets(offsets: impl Iterator<Item = f32> + Clone, code: &mut [i8]) -> f32 {
    let largest = offsets.clone().map(|x| x.abs().to_bits()).max().map_or(0.0, f32::from_bits);
    let step = (largest / 127.0).max(1e-30);
    let per_step = step.recip();
    for (code, offset) in code.iter_mut().zip(offsets) {
        *code = (offset * per_step + ROUNDER).to_bits() as i8;
    }
    step
}

#[derive(Clone, Copy)]
pub(crate) struct Codes<'a> {
    pub kernel: Kernel,
    dim: usize,
    stride: usize,
    codes: &'a Lazy<i8>,
    scales: &'a [Scale],
}

impl<'a> Codes<'a> {
    pub fn len(&self) -> usize {
        self.scales.len()
    }

    #[inline(always)]
    pub fn gauge_of_node(self, node: u32) -> CodeGauge<'a> {
        let start = node as usize * self.stride;
        let code = self.codes.get(start..start + self.stride);
        CodeGauge { codes: self, code, scale: self.scales[node as usize] }
    }

    #[inline(always)]
    pub fn gauge(self, query: &'a CodedQuery) -> CodeGauge<'a> {
        CodeGauge { codes: self, code: &query.code, scale: query.scale }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CodeGauge<'a> {
    codes: Codes<'a>,
    code: &'a [i8],
    scale: Scale,
}

impl CodeGauge<'_> {
    /// Like [`Gauge::likely_least`], but for certain: each component is off by half a step at most.
    #[inline(always)]
    pub fn certain_least(&self, node: u32, squared: f32) -> f32 {
        self.least(node, squared, 0.501 * (self.codes.dim as f32).sqrt(), 0.0)
    }

    #[inline(always)]
    fn least(&self, node: u32, squared: f32, steps: f32, bias: f32) -> f32 {
        /// Covers the cancellation in `distances`.
        const FLOAT_ERROR: f32 = 2e-6;
        let (own, other) = (self.scale, self.codes.scales[node as usize]);
        let excess = FLOAT_ERROR * (own.squared_length + other.squared_length)
            + bias * (own.step * own.step + other.step * other.step);
        (squared - excess).max(0.0).sqrt() - steps * (own.step + other.step)
    }
}

impl Gauge for CodeGauge<'_> {
    #[inline(always)]
    fn kernel(&self) -> Kernel {
        self.codes.kernel
    }

    #[inline(always)]
    fn bytes_per_node(&self) -> usize {
        self.codes.stride + size_of::<Scale>()
    }

    #[inline(always)]
    fn prefetch(&self, nodes: &[u32]) {
        let Codes { codes, scales, stride, .. } = self.codes;
        for &node in nodes {
            prefetch(codes.unverified_row(node, stride));
            prefetch(&scales[node as usize..][..1]);
        }
    }

    #[inline(always)]
    fn fetch(&self, nodes: &[u32]) {
        let Codes { codes, scales, stride, .. } = self.codes;
        fetch(nodes.iter().map(|&node| {
            prefetch(&scales[node as usize..][..1]);
            codes.unverified_row(node, stride)
        }));
    }

    #[inline(always)]
    fn distances(&self, nodes: &[u32], out: &mut [f32]) {
        let (Codes { kernel, codes, scales, stride, .. }, out) =
            (self.codes, &mut out[..nodes.len()]);
        kernel.dots(
            self.code,
            codes.with_rows(nodes, stride),
            nodes,
            bytemuck::cast_slice_mut(out),
        );
        for (out, &node) in out.iter_mut().zip(nodes) {
            let (own, other) = (self.scale, scales[node as usize]);
            let product = own.step * other.step * out.to_bits() as i32 as f32;
            let distance = (own.squared_length + other.squared_length) - 2.0 * product;
            *out = if distance > 0.0 { distance } else { 0.0 };
        }
    }

    /// Rounding errors mostly cancel, so this fails for about one pair in a thousand. Their
    /// variance of step²/12 in each component lengthens distances on average.
    #[inline(always)]
    fn likely_least(&self, node: u32, squared: f32) -> f32 {
        self.least(node, squared, 0.7, self.codes.dim as f32 / 12.0)
    }
}
