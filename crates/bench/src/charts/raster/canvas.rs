//! A page of pixels, and what can be painted on it.

use anyhow::Result;
use zeno::{Cap, Command, Fill, Join, Mask, Stroke, Style};

use super::font::Font;
use super::png;
use super::rect::{Rect, Xy};

/// Edges look smooth with this many shades, and a chart then fits a palette almost exactly.
const COVERAGE_LEVELS: f32 = 15.0;

/// Red, green and blue.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Colour(pub u8, pub u8, pub u8);

/// Which part of a text lies at the place that is given for it.
#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

pub struct Canvas {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

impl Canvas {
    pub fn white(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![[255; 3]; width * height] }
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        png::encode(&self.pixels, self.width)
    }

    /// Fills whole pixels only, which keeps bars and grid lines crisp.
    pub fn rect(&mut self, rect: Rect, colour: Colour) {
        let ((left, top), (right, bottom)) =
            (pixel((rect.left, rect.top)), pixel((rect.right, rect.bottom)));
        for y in top.min(bottom)..top.max(bottom) {
            (left.min(right)..left.max(right)).for_each(|x| self.blend(x, y, colour, 1.0));
        }
    }

    pub fn polygon(&mut self, corners: impl Iterator<Item = Xy>, colour: Colour) {
        self.paint(corners, Fill::NonZero.into(), colour);
    }

    /// Strokes `path`. `dashes` has the lengths of a dash and a gap, or nothing for a solid line.
    pub fn line(&mut self, path: &[Xy], colour: Colour, width: f32, dashes: &[f32]) {
        let stroke = *Stroke::new(width).cap(Cap::Butt).join(Join::Bevel).dash(dashes, 0.0);
        self.paint(path.iter().copied(), stroke.into(), colour);
    }

    /// One line of text, whose middle is at the height of `at`.
    pub fn text(&mut self, text: &str, at: Xy, align: Align, font: Font, ink: Colour) {
        let (x, y) = pixel(at);
        let left = match align {
            Align::Left => x,
            Align::Centre => x - (font.width(text) / 2.0) as i32,
            Align::Right => x - font.width(text) as i32,
        };
        font.rasterize(text, |along, down, coverage| {
            self.blend(left + along, y + down, ink, coverage)
        });
    }

    /// Text that reads from bottom to top, centred on `at`.
    pub fn upright_text(&mut self, text: &str, at: Xy, font: Font, ink: Colour) {
        let (x, y) = pixel(at);
        let bottom = y + (font.width(text) / 2.0) as i32;
        font.rasterize(text, |along, down, coverage| {
            self.blend(x + down, bottom - along, ink, coverage)
        });
    }

    fn paint(&mut self, points: impl Iterator<Item = Xy>, style: Style, colour: Colour) {
        let mut points = points.map(|(x, y)| zeno::Point::new(x as f32, y as f32));
        let start = points.next().map(Command::MoveTo);
        let path = Vec::from_iter(start.into_iter().chain(points.map(Command::LineTo)));
        let (mask, place) = Mask::new(&path).style(style).render();
        for (y, row) in (place.top..).zip(mask.chunks(place.width.max(1) as usize)) {
            for (x, &coverage) in (place.left..).zip(row).filter(|(_, coverage)| **coverage > 0) {
                self.blend(x, y, colour, f32::from(coverage) / 255.0);
            }
        }
    }

    /// Paints the share `coverage` of a pixel, if it lies on the page.
    fn blend(&mut self, x: i32, y: i32, Colour(red, green, blue): Colour, coverage: f32) {
        let level = (coverage.min(1.0) * COVERAGE_LEVELS + 0.5) as u8;
        if level == 0 || y < 0 || !(0..self.width as i32).contains(&x) {
            return;
        }
        let Some(pixel) = self.pixels.get_mut(y as usize * self.width + x as usize) else { return };
        let share = f32::from(level) / COVERAGE_LEVELS;
        for (old, new) in pixel.iter_mut().zip([red, green, blue]) {
            *old = (f32::from(*old) * (1.0 - share) + f32::from(new) * share + 0.5) as u8;
        }
    }
}

fn pixel((x, y): Xy) -> (i32, i32) {
    (x.round() as i32, y.round() as i32)
}
