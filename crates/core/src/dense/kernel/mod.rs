//! The SIMD kernels, chosen at run time. All give the same integers and the same floats.

pub(crate) mod float;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

use std::sync::OnceLock;

use crate::{Error, Result};

/// Rows of codes are padded to a multiple of this: one cache line, one AVX-512 register.
pub(crate) const BLOCK: usize = 64;

/// An instruction set that this CPU is known to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kernel(Isa);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Isa {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Vnni(x86::Vnni),
}

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        let mut found = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            found.extend(x86::Vnni::detect().map(Isa::Vnni));
            found.extend(x86::Avx2::detect().map(Isa::Avx2));
        }
        found.push(Isa::Portable);
        found.into_iter().map(Self).collect()
    }

    /// The fastest kernel, or the one that the environment variable `MEMLANE_KERNEL` names.
    pub fn selected() -> Result<Self> {
        static SELECTED: OnceLock<Result<Kernel>> = OnceLock::new();
        let select = || {
            let wanted = std::env::var("MEMLANE_KERNEL").unwrap_or_default();
            let available = Self::available();
            let found = available.iter().find(|k| wanted.is_empty() || k.name() == wanted);
            found.copied().ok_or_else(|| Error::UnknownKernel {
                wanted,
                available: available.iter().map(|k| k.name()).collect::<Vec<_>>().join(", "),
            })
        };
        SELECTED.get_or_init(select).clone()
    }

    /// `avx512-vnni`, `avx2` or `portable`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Isa::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Isa::Vnni(_) => "avx512-vnni",
        }
    }

    /// Writes the dot product of `query` with each of the given rows of `codes` to `out`.
    /// Rows are as long as `query`, a multiple of [`BLOCK`]; no code is -128.
    #[inline(always)]
    pub(crate) fn dots(self, query: &[i8], codes: &[i8], rows: &[u32], out: &mut [i32]) {
        match self.0 {
            Isa::Portable => portable_dots(query, codes, rows, out),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(isa) => isa.dots(query, codes, rows, out),
            #[cfg(target_arch = "x86_64")]
            Isa::Vnni(isa) => isa.dots(query, codes, rows, out),
        }
    }

    /// Runs `work` compiled for this instruction set, as far as it is `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn vectorized<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            Isa::Portable => work(),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(isa) => isa.vectorized(work),
            #[cfg(target_arch = "x86_64")]
            Isa::Vnni(isa) => isa.vectorized(work),
        }
    }
}

fn portable_dots(query: &[i8], codes: &[i8], rows: &[u32], out: &mut [i32]) {
    for (&row, out) in rows.iter().zip(out) {
        let row = &codes[row as usize * query.len()..][..query.len()];
        *out = query.iter().zip(row).map(|(&q, &x)| i32::from(q) * i32::from(x)).sum();
    }
}

/// Starts loading `values` into the cache.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    x86::prefetch(values);
    #[cfg(not(target_arch = "x86_64"))]
    let _no_stable_intrinsic = values;
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn every_kernel_equals_the_portable_one() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(2);
        for case in 0..400 {
            let stride = BLOCK * [1, 2, 3, 6, 128][case % 5];
            // Rows at the extremes are where 16-bit sums would saturate.
            let palette: Vec<i8> = match case % 4 {
                0 => vec![127],
                1 => vec![-127, 127],
                _ => (-127..=127).collect(),
            };
            let mut draw = |len| (0..len).map(|_| *palette.choose(&mut rng).unwrap()).collect();
            let (query, codes): (Vec<i8>, Vec<i8>) = (draw(stride), draw(stride * 9));
            let rows: Vec<u32> = (0..case % 11).map(|_| rng.random_range(0..9)).collect();
            let mut expected = vec![0; rows.len()];
            portable_dots(&query, &codes, &rows, &mut expected);
            for kernel in Kernel::available() {
                let mut found = vec![0; rows.len()];
                kernel.dots(&query, &codes, &rows, &mut found);
                assert_eq!(found, expected, "{} at stride {stride}", kernel.name());
            }
        }
    }

    #[test]
    fn float_kernels_agree_bit_for_bit_and_match_plain_sums() {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(3);
        for dim in 1..200 {
            let mut draw = || (0..dim).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f32>>();
            let (a, b) = (draw(), draw());
            let expected = (float::dot(&a, &b), float::squared_distance(&a, &b));
            let pairs = || a.iter().zip(&b).map(|(&x, &y)| (f64::from(x), f64::from(y)));
            assert!(
                (f64::from(expected.0) - pairs().map(|(x, y)| x * y).sum::<f64>()).abs() < 1e-4
            );
            let squared: f64 = pairs().map(|(x, y)| (x - y).powi(2)).sum();
            assert!((f64::from(expected.1) - squared).abs() < 1e-4);
            for kernel in Kernel::available() {
                let found = kernel.vectorized(
                    #[inline(always)]
                    || (float::dot(&a, &b), float::squared_distance(&a, &b)),
                );
                assert_eq!(found, expected, "{}", kernel.name());
            }
        }
    }
}
