//! Random draws whose values no dependency update or platform can change.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// SplitMix64. Seeding is free, so each record, slot and word gets a stream of its own, and
/// nothing depends on the order in which threads reach them.
pub(crate) struct Rng(u64);

impl Rng {
    pub(crate) fn new(key: u64) -> Self {
        Self(key)
    }

    /// The stream of item `index` among the things called `purpose`.
    pub(crate) fn stream(seed: u64, purpose: &str, index: usize) -> Self {
        Self(xxh3_64_with_seed(&(index as u64).to_le_bytes(), subkey(seed, purpose)))
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `0..bound`, or 0 if that is empty.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Uniform in `low..=high`.
    pub(crate) fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below((high - low).saturating_add(1))
    }

    /// Uniform in `0.0..1.0`.
    pub(crate) fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    pub(crate) fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// An importance from `low` to `high` hundredths, most often near their middle.
    pub(crate) fn importance(&mut self, low: usize, high: usize) -> f32 {
        ((self.between(low, high) + self.between(low, high)) / 2) as f32 / 100.0
    }
}

pub(crate) fn subkey(key: u64, name: &str) -> u64 {
    xxh3_64_with_seed(name.as_bytes(), key)
}

/// Ranks from 0, drawn in proportion to `1 / (rank + shift)`. A larger shift flattens the head.
pub(crate) struct Zipf {
    cumulative: Vec<f64>,
}

impl Zipf {
    pub(crate) fn new(ranks: usize, shift: f64) -> Self {
        let mut total = 0.0;
        let running_total = |rank| {
            total += 1.0 / (rank as f64 + shift);
            total
        };
        Self { cumulative: (0..ranks).map(running_total).collect() }
    }

    pub(crate) fn draw(&self, rng: &mut Rng) -> usize {
        let Some((total, bounds)) = self.cumulative.split_last() else { return 0 };
        let target = rng.unit() * total;
        bounds.partition_point(|&bound| bound <= target)
    }
}
