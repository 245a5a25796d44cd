//! An anti-aliasing back end for plotters.
//!
//! The stock bitmap back end leaves thick lines and polygons jagged and spaces letters unevenly.
//! This one takes coordinates in fractions of a pixel and paints by exact coverage.

use std::convert::Infallible;

use ab_glyph_rasterizer::{Point, Rasterizer, point};
use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle,
};

use super::{Font, Image};

/// Units of plotters' whole-number coordinates in one pixel.
pub const SUBPIXELS: f64 = 16.0;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct SmoothBackend<'a>(pub &'a mut Image);

impl SmoothBackend<'_> {
    /// Fills the union of `polygons`, which must all wind the same way.
    fn fill(&mut self, polygons: &[Vec<Point>], colour: BackendColor) {
        let Some(&first) = polygons.iter().flatten().next() else { return };
        let (low, high) = polygons.iter().flatten().fold((first, first), |(low, high), p| {
            (point(low.x.min(p.x), low.y.min(p.y)), point(high.x.max(p.x), high.y.max(p.y)))
        });
        let origin = point(low.x.floor() - 1.0, low.y.floor() - 1.0);
        let size = high - origin;
        let mut rasterizer = Rasterizer::new(size.x as usize + 2, size.y as usize + 2);
        for polygon in polygons {
            for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                rasterizer.draw_line(from - origin, to - origin);
            }
        }
        rasterizer.for_each_pixel_2d(|x, y, coverage| {
            let (x, y) = (origin.x as i32 + x as i32, origin.y as i32 + y as i32);
            self.0.blend(x, y, colour.rgb.into(), coverage);
        });
    }
}

impl DrawingBackend for SmoothBackend<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        let units = |pixels: usize| (pixels as f64 * SUBPIXELS) as u32;
        (units(self.0.width), units(self.0.height))
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, colour: BackendColor) -> Drawn {
        let (x, y) = whole_pixel(at);
        self.0.blend(x, y, colour.rgb.into(), colour.alpha as f32);
        Ok(())
    }

    fn draw_line<S: BackendStyle>(&mut self, a: BackendCoord, b: BackendCoord, style: &S) -> Drawn {
        self.draw_path([a, b], style)
    }

    /// Snaps to whole pixels, which keeps bars and grid lines crisp.
    fn draw_rect<S: BackendStyle>(
        &mut self,
        a: BackendCoord,
        b: BackendCoord,
        style: &S,
        fill: bool,
    ) -> Drawn {
        if !fill {
            return self.draw_path([a, (b.0, a.1), b, (a.0, b.1), a], style);
        }
        let ((left, top), (right, bottom)) = (whole_pixel(a), whole_pixel(b));
        let colour = style.color().rgb.into();
        for y in top..bottom {
            (left..right).for_each(|x| self.0.blend(x, y, colour, 1.0));
        }
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Drawn {
        let mut points: Vec<Point> = path.into_iter().map(exact_pixel).collect();
        points.dedup();
        let half_width = (f64::from(style.stroke_width()) / SUBPIXELS / 2.0) as f32;
        let strips: Vec<Vec<Point>> = points
            .array_windows()
            .map(|&[from, to]| {
                let along = to - from;
                let scale = half_width / along.x.hypot(along.y);
                let across = point(-along.y * scale, along.x * scale);
                vec![from + across, to + across, to - across, from - across]
            })
            .collect();
        self.fill(&strips, style.color());
        Ok(())
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Drawn {
        self.fill(&[corners.into_iter().map(exact_pixel).collect()], style.color());
        Ok(())
    }

    /// Text is always centred on `at` across its line.
    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let font = Font { size: style.size(), bold: matches!(style.style(), FontStyle::Bold) };
        let start = match style.anchor().h_pos {
            HPos::Left => 0,
            HPos::Center => -(font.width(text) / 2.0) as i32,
            HPos::Right => -font.width(text) as i32,
        };
        let (at, turn, colour) = (whole_pixel(at), style.transform(), style.color().rgb.into());
        font.rasterize(text, |x, y, coverage| {
            let (x, y) = turn.transform(start + x, y);
            self.0.blend(at.0 + x, at.1 + y, colour, coverage);
        });
        Ok(())
    }
}

fn exact_pixel((x, y): BackendCoord) -> Point {
    point(x as f32 / SUBPIXELS as f32, y as f32 / SUBPIXELS as f32)
}

fn whole_pixel(at: BackendCoord) -> (i32, i32) {
    let exact = exact_pixel(at);
    (exact.x.round() as i32, exact.y.round() as i32)
}
