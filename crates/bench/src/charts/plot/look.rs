//! Lines and markers.

use std::f64::consts::TAU;

use crate::charts::raster::{Canvas, Colour, Xy};

const WHITE: Colour = Colour(255, 255, 255);
pub(super) const INK: Colour = Colour(34, 34, 34);
pub(super) const SOFT_INK: Colour = Colour(85, 85, 85);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Marker {
    Circle,
    Square,
    Diamond,
    TriangleUp,
    TriangleDown,
    Cross,
    Star,
}

impl Marker {
    /// The corners round the origin, sized so that all markers look equally heavy at radius 1.
    fn outline(self) -> Vec<Xy> {
        let (radii, repeats, turn): (&[f64], usize, f64) = match self {
            Self::Circle => (&[1.0], 24, 0.0),
            Self::Square => (&[1.25], 4, 0.125),
            Self::Diamond => (&[1.28], 4, 0.0),
            Self::TriangleUp => (&[1.38], 3, 0.0),
            Self::TriangleDown => (&[1.38], 3, 0.5),
            Self::Cross => (&[0.55, 1.25, 1.25], 4, 0.0),
            Self::Star => (&[1.45, 0.68], 5, 0.0),
        };
        let count = radii.len() * repeats;
        let corner = |index: usize| {
            let (sin, cos) = (TAU * (turn + index as f64 / count as f64)).sin_cos();
            let radius = radii[index % radii.len()];
            (radius * sin, -radius * cos)
        };
        (0..count).map(corner).collect()
    }
}

/// A line's pattern. Lines that coincide show through each other when they differ in this.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stroke {
    Solid,
    Dashed,
    Dotted,
    /// Thin, for a line of reference.
    Rule,
    /// Thin and dashed, for a line that nobody measured.
    Guide,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Look {
    pub colour: Colour,
    pub marker: Option<Marker>,
    pub stroke: Option<Stroke>,
    pub hollow: bool,
}

impl Look {
    pub const fn new(colour: Colour, marker: Marker) -> Self {
        Self { colour, marker: Some(marker), stroke: Some(Stroke::Solid), hollow: false }
    }

    pub const fn line(colour: Colour, stroke: Stroke) -> Self {
        Self { colour, marker: None, stroke: Some(stroke), hollow: false }
    }

    pub const fn with_stroke(self, stroke: Stroke) -> Self {
        Self { stroke: Some(stroke), ..self }
    }

    /// The colour, darkened enough for small text.
    pub(super) fn label_ink(self) -> Colour {
        let Colour(red, green, blue) = self.colour;
        Colour(red - red / 4, green - green / 4, blue - blue / 4)
    }

    pub(super) fn draw_line(self, canvas: &mut Canvas, path: &[Xy]) {
        let (width, dashes): (f32, &[f32]) = match self.stroke {
            None => return,
            Some(Stroke::Solid) => (3.0, &[]),
            Some(Stroke::Dashed) => (3.0, &[11.0, 8.0]),
            Some(Stroke::Dotted) => (3.4, &[4.0, 5.0]),
            Some(Stroke::Rule) => (1.4, &[]),
            Some(Stroke::Guide) => (2.0, &[8.0, 6.0]),
        };
        canvas.line(path, self.colour, width, dashes);
    }

    pub(super) fn draw_marker(self, canvas: &mut Canvas, (x, y): Xy, radius: f64) {
        let Some(outline) = self.marker.map(Marker::outline) else { return };
        let mut fill = |radius: f64, colour| {
            canvas.polygon(outline.iter().map(|c| (x + c.0 * radius, y + c.1 * radius)), colour);
        };
        // A white rim parts the marker from whatever lies under it.
        fill(radius + 1.3, WHITE);
        fill(radius, self.colour);
        if self.hollow {
            fill(radius * 0.6, WHITE);
        }
    }
}
