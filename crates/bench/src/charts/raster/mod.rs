//! Turns shapes and text into a PNG. zeno rasterises the shapes, and ab_glyph the letters.

mod canvas;
mod font;
mod png;
mod rect;

pub use canvas::{Align, Canvas, Colour};
pub use font::Font;
pub use rect::{Rect, Xy};
