//! Pixels, and their encoding as a small PNG.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;

type Rgb = [u8; 3];

/// Edges look smooth with this many shades, and a chart then fits a palette almost exactly.
const COVERAGE_LEVELS: f32 = 15.0;
const PALETTE_SIZE: usize = 256;

pub struct Image {
    pub width: usize,
    pub height: usize,
    pixels: Vec<Rgb>,
}

impl Image {
    pub fn white(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![[255; 3]; width * height] }
    }

    /// Paints the share `coverage` of a pixel, if it lies in the image.
    pub fn blend(&mut self, x: i32, y: i32, colour: Rgb, coverage: f32) {
        let level = (coverage.min(1.0) * COVERAGE_LEVELS + 0.5) as u8;
        let (Ok(x), Ok(y)) = (usize::try_from(x), usize::try_from(y)) else { return };
        if level == 0 || x >= self.width || y >= self.height {
            return;
        }
        let share = f32::from(level) / COVERAGE_LEVELS;
        for (old, new) in self.pixels[y * self.width + x].iter_mut().zip(colour) {
            *old = (f32::from(*old) * (1.0 - share) + f32::from(new) * share + 0.5) as u8;
        }
    }

    /// Encodes with a palette of the commonest colours, for a third of the size and time of RGB.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let runs: Vec<&[Rgb]> = self.pixels.chunk_by(|a, b| a == b).collect();
        let mut counts: HashMap<Rgb, usize> = HashMap::new();
        for run in &runs {
            *counts.entry(run[0]).or_default() += run.len();
        }
        let mut colours: Vec<Rgb> = counts.keys().copied().collect();
        colours.sort_unstable_by_key(|colour| (Reverse(counts[colour]), *colour));
        let palette = &colours[..colours.len().min(PALETTE_SIZE)];
        let index_of: HashMap<Rgb, u8> =
            colours.iter().map(|&colour| (colour, nearest(palette, colour))).collect();
        let mut indices = Vec::with_capacity(self.pixels.len());
        for run in runs {
            indices.resize(indices.len() + run.len(), index_of[&run[0]]);
        }

        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.as_flattened());
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&indices)?;
        writer.finish()?;
        Ok(bytes)
    }
}

fn nearest(palette: &[Rgb], colour: Rgb) -> u8 {
    let distance = |other: Rgb| -> u32 {
        other.into_iter().zip(colour).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (0..palette.len()).min_by_key(|&index| distance(palette[index])).unwrap_or(0) as u8
}
