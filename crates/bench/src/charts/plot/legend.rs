//! The legend, which has its own rows above the panels and so never covers data.

use super::look::INK;
use super::{Figure, Look, Series};
use crate::charts::raster::{Align, Canvas, Colour, Font, Rect, Xy};

const FONT: Font = Font::regular(23.0);
const ROW_HEIGHT: f64 = 34.0;
const LABEL_GAP: f64 = 9.0;
const ENTRY_GAP: f64 = 30.0;

/// The sample beside a label.
#[derive(Clone, Copy)]
pub enum Key {
    Series(Look),
    Fill(Colour),
}

impl Key {
    fn width(self) -> f64 {
        match self {
            Self::Series(look) if look.stroke.is_some() => 52.0,
            _ => 26.0,
        }
    }
}

pub(super) struct Legend {
    /// Each entry with its offset from the legend's corner.
    entries: Vec<(String, Key, Xy)>,
    pub height: f64,
}

impl Legend {
    pub fn new(figure: &Figure, width: f64) -> Self {
        let all_series = figure.panels.iter().flat_map(|panel| &panel.series);
        let series = all_series.filter(|series| !series.points.is_empty());
        let bands = figure.panels.iter().filter_map(|panel| panel.band.as_ref());
        let (measured, guides): (Vec<_>, Vec<_>) =
            series.partition(|series| series.look.marker.is_some());
        let key_of = |series: &Series| (series.label.clone(), Key::Series(series.look));
        let explanations = (guides.into_iter().map(key_of))
            .chain(figure.keys.iter().cloned())
            .chain(bands.map(|band| (band.meaning.clone(), Key::Fill(band.colour))));
        let groups =
            [distinct(measured.into_iter().map(key_of), width), distinct(explanations, width)];

        let entry_width =
            |(label, key): &(String, Key)| key.width() + LABEL_GAP + FONT.width(label);
        let mut legend = Self { entries: Vec::new(), height: 0.0 };
        let mut x = f64::INFINITY;
        for group in groups {
            // A group that does not fit in the rest of a row starts its own.
            if x + group.iter().map(|entry| entry_width(entry) + ENTRY_GAP).sum::<f64>() > width {
                x = f64::INFINITY;
            }
            for entry in group {
                let needed = entry_width(&entry);
                if x + needed > width {
                    (x, legend.height) = (0.0, legend.height + ROW_HEIGHT);
                }
                legend.entries.push((entry.0, entry.1, (x, legend.height - ROW_HEIGHT / 2.0)));
                x += needed + ENTRY_GAP;
            }
        }
        legend
    }

    pub fn draw(&self, canvas: &mut Canvas, corner: Xy) {
        for (label, key, offset) in &self.entries {
            let (x, y) = (corner.0 + offset.0, corner.1 + offset.1);
            let middle = (x + key.width() / 2.0, y);
            match *key {
                Key::Series(look) => {
                    look.draw_line(canvas, &[(x, y), (x + key.width(), y)]);
                    look.draw_marker(canvas, middle, 7.5);
                }
                Key::Fill(colour) => {
                    canvas.rect(Rect::around(middle, 26.0, 20.0), Colour(170, 170, 170));
                    canvas.rect(Rect::around(middle, 24.0, 18.0), colour);
                }
            }
            canvas.text(label, (x + key.width() + LABEL_GAP, y), Align::Left, FONT, INK);
        }
    }
}

fn distinct(entries: impl Iterator<Item = (String, Key)>, width: f64) -> Vec<(String, Key)> {
    let mut seen = std::collections::HashSet::new();
    entries
        .filter(|(label, _)| !label.is_empty() && seen.insert(label.clone()))
        .map(|(label, key)| (FONT.fit(&label, width / 2.0), key))
        .collect()
}
