//! plotters' elements, placed in pixels.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::backend::{SUBPIXELS, SmoothBackend};
use super::{Font, Image};

/// Pixels from the left and from the top.
pub type Xy = (f64, f64);

#[derive(Debug, Clone, Copy)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn around((x, y): Xy, width: f64, height: f64) -> Self {
        let (left, top) = (x - width / 2.0, y - height / 2.0);
        Self { left, top, right: left + width, bottom: top + height }
    }

    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn centre(self) -> Xy {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right
            && other.left < self.right
            && self.top < other.bottom
            && other.top < self.bottom
    }

    pub fn contains(self, other: Self) -> bool {
        self.left <= other.left
            && other.right <= self.right
            && self.top <= other.top
            && other.bottom <= self.bottom
    }
}

pub struct Canvas<'a>(DrawingArea<SmoothBackend<'a>, Shift>);

impl<'a> Canvas<'a> {
    pub fn new(image: &'a mut Image) -> Self {
        Self(SmoothBackend(image).into_drawing_area())
    }

    pub fn rect(&self, rect: Rect, colour: RGBColor) -> Result<()> {
        let corners = [(rect.left, rect.top), (rect.right, rect.bottom)].map(units);
        Ok(self.0.draw(&Rectangle::new(corners, colour.filled()))?)
    }

    pub fn polygon(&self, corners: impl Iterator<Item = Xy>, colour: RGBColor) -> Result<()> {
        Ok(self.0.draw(&Polygon::new(corners.map(units).collect::<Vec<_>>(), colour))?)
    }

    /// `dashes` gives the lengths of a dash and of a gap.
    pub fn line(
        &self,
        path: &[Xy],
        colour: RGBColor,
        width: f64,
        dashes: Option<Xy>,
    ) -> Result<()> {
        let style = colour.stroke_width((width * SUBPIXELS) as u32);
        let path: Vec<_> = path.iter().copied().map(units).collect();
        match dashes.map(units) {
            Some((dash, gap)) => self.0.draw(&DashedPathElement::new(path, dash, gap, style))?,
            None => self.0.draw(&PathElement::new(path, style))?,
        }
        Ok(())
    }

    /// One line of text, whose middle is at the height of `at`.
    pub fn text(&self, text: &str, at: Xy, align: HPos, font: Font, ink: RGBColor) -> Result<()> {
        Ok(self.0.draw_text(text, &text_style(font, ink, align), units(at))?)
    }

    /// Text that reads from bottom to top, centred on `at`.
    pub fn upright_text(&self, text: &str, at: Xy, font: Font, ink: RGBColor) -> Result<()> {
        let style = text_style(font, ink, HPos::Center).transform(FontTransform::Rotate270);
        Ok(self.0.draw_text(text, &style, units(at))?)
    }
}

fn text_style(font: Font, ink: RGBColor, align: HPos) -> TextStyle<'static> {
    let weight = if font.bold { FontStyle::Bold } else { FontStyle::Normal };
    FontDesc::new(FontFamily::SansSerif, font.size, weight)
        .color(&ink)
        .pos(Pos::new(align, VPos::Center))
}

fn units((x, y): Xy) -> (i32, i32) {
    ((x * SUBPIXELS).round() as i32, (y * SUBPIXELS).round() as i32)
}
