//! Measures and sets text in the bundled DejaVu Sans, so that no system font is needed.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, Glyph, ScaleFont, point};

static FACES: LazyLock<[FontRef<'static>; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("the bundled font is valid"))
});

/// The height of capitals and digits, as a share of the font's size.
const CAP_HEIGHT: f64 = 0.63;

#[derive(Debug, Clone, Copy)]
pub struct Font {
    /// The height of a line in pixels.
    pub size: f64,
    pub bold: bool,
}

impl Font {
    pub const fn regular(size: f64) -> Self {
        Self { size, bold: false }
    }

    pub const fn bold(size: f64) -> Self {
        Self { size, bold: true }
    }

    pub fn width(self, text: &str) -> f64 {
        self.set(text).1.into()
    }

    /// `text`, cut short with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f64) -> String {
        let (glyphs, full_width) = self.set(text);
        if f64::from(full_width) <= width {
            return text.into();
        }
        let room = (width - self.width("…")) as f32;
        let kept = glyphs.iter().skip(1).take_while(|next| next.position.x <= room).count();
        text.chars().take(kept).chain(['…']).collect()
    }

    /// Breaks `text` between words into lines no wider than `width`.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= width => {
                    line.extend([" ", word]);
                }
                _ => lines.push(self.fit(word, width)),
            }
        }
        lines
    }

    /// Gives `paint` the coverage of each pixel, counted from the middle of the text's left end.
    pub(super) fn rasterize(self, text: &str, mut paint: impl FnMut(i32, i32, f32)) {
        let baseline = (self.size * CAP_HEIGHT / 2.0).round() as i32;
        for outline in self.set(text).0.into_iter().filter_map(|g| self.face().outline_glyph(g)) {
            let corner = outline.px_bounds().min;
            let (left, top) = (corner.x as i32, corner.y as i32 + baseline);
            outline.draw(|x, y, coverage| paint(left + x as i32, top + y as i32, coverage));
        }
    }

    fn face(self) -> &'static FontRef<'static> {
        &FACES[usize::from(self.bold)]
    }

    /// A glyph for each character, and their total width.
    fn set(self, text: &str) -> (Vec<Glyph>, f32) {
        let face = self.face().as_scaled(self.size as f32);
        let mut glyphs: Vec<Glyph> = Vec::new();
        let mut caret = 0.0;
        for character in text.chars() {
            let mut glyph = face.scaled_glyph(character);
            caret += glyphs.last().map_or(0.0, |previous| face.kern(previous.id, glyph.id));
            glyph.position = point(caret, 0.0);
            caret += face.h_advance(glyph.id);
            glyphs.push(glyph);
        }
        (glyphs, caret)
    }
}
