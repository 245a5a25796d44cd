//! Turns shapes and text into a PNG.

mod backend;
mod canvas;
mod font;
mod image;

pub use canvas::{Canvas, Rect, Xy};
pub use font::Font;
pub use image::Image;
