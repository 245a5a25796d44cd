//! Keeps markers and labels out of each other's way.

use crate::charts::raster::{Rect, Xy};

/// A point of a series, in pixels.
pub(super) struct PlacedPoint {
    pub at: Xy,
    /// The ends of its error bar.
    pub range: Option<[f64; 2]>,
}

impl PlacedPoint {
    pub fn bounds(&self, radius: f64) -> Rect {
        let marker = Rect::around(self.at, 2.0 * radius, 2.0 * radius);
        let [a, b] = self.range.unwrap_or([self.at.1; 2]);
        Rect { top: marker.top.min(a).min(b), bottom: marker.bottom.max(a).max(b), ..marker }
    }
}

/// Spreads each group of touching marks sideways, over `room` at most, keeping their order.
/// Says whether it moved any.
pub(super) fn spread(marks: &mut [&mut PlacedPoint], radius: f64, room: f64) -> bool {
    let bounds: Vec<Rect> = marks.iter().map(|mark| mark.bounds(radius)).collect();
    let mut loose: Vec<usize> = (0..marks.len()).collect();
    let mut moved = false;
    while let Some(first) = loose.pop() {
        let x = marks[first].at.0;
        let mut group = vec![first];
        let mut next = 0;
        while let Some(&member) = group.get(next) {
            group.extend(loose.extract_if(.., |&mut other| {
                (marks[other].at.0 - x).abs() < radius && bounds[other].overlaps(bounds[member])
            }));
            next += 1;
        }
        group.sort_unstable();
        let gaps = (group.len() - 1) as f64;
        let step = (2.2 * radius).min(room / gaps.max(1.0));
        for (place, &member) in group.iter().enumerate() {
            marks[member].at.0 += (place as f64 - gaps / 2.0) * step;
        }
        moved |= group.len() > 1;
    }
    moved
}

/// The parts of `path` between the heights `top` and `bottom`.
pub(super) fn clip(path: &[Xy], top: f64, bottom: f64) -> Vec<Vec<Xy>> {
    let mut parts: Vec<Vec<Xy>> = Vec::new();
    for &[from, to] in path.array_windows() {
        if from.1.max(to.1) < top || from.1.min(to.1) > bottom {
            continue;
        }
        let [start, end] = [from, to].map(|point| match point.1.clamp(top, bottom) {
            y if y == point.1 => point,
            y => (from.0 + (to.0 - from.0) * (y - from.1) / (to.1 - from.1), y),
        });
        match parts.last_mut() {
            Some(part) if part.last() == Some(&start) => part.push(end),
            _ => parts.push(vec![start, end]),
        }
    }
    parts
}

/// What is left of a panel for labels.
pub(super) struct FreeSpace {
    frame: Rect,
    taken: Vec<Rect>,
}

impl FreeSpace {
    pub fn new(frame: Rect) -> Self {
        Self { frame, taken: Vec::new() }
    }

    pub fn take(&mut self, rect: Rect) {
        self.taken.push(rect);
    }

    pub fn take_line(&mut self, path: &[Xy]) {
        for &[from, to] in path.array_windows() {
            let (dx, dy) = (to.0 - from.0, to.1 - from.1);
            let steps = (dx.hypot(dy) / 4.0).ceil();
            for share in (0..steps as usize).map(|step| step as f64 / steps) {
                self.take(Rect::around((from.0 + dx * share, from.1 + dy * share), 4.0, 4.0));
            }
        }
    }

    /// Takes a free place of this size at `distance` from a point, and gives its centre.
    pub fn take_beside(&mut self, (x, y): Xy, distance: f64, (width, height): Xy) -> Option<Xy> {
        let (dx, dy) = (distance + width / 2.0, distance + height / 2.0);
        let (near_x, near_y) = (dx - distance / 3.0, dy - distance / 3.0);
        let offsets = [
            (dx, 0.0),
            (0.0, -dy),
            (-dx, 0.0),
            (0.0, dy),
            (near_x, -near_y),
            (-near_x, -near_y),
            (near_x, near_y),
            (-near_x, near_y),
        ];
        let place = offsets
            .map(|offset| Rect::around((x + offset.0, y + offset.1), width, height))
            .into_iter()
            .filter(|&place| self.frame.contains(place))
            .find(|&place| !self.taken.iter().any(|other| other.overlaps(place)))?;
        self.take(place);
        Some(place.centre())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_marks_that_touch_are_moved() {
        let mut marks = [10.0, 90.0, 12.0].map(|y| PlacedPoint { at: (50.0, y), range: None });
        assert!(spread(&mut marks.each_mut(), 5.0, 8.0));
        assert_eq!(marks.map(|mark| mark.at), [(46.0, 10.0), (50.0, 90.0), (54.0, 12.0)]);
    }

    #[test]
    fn a_line_ends_where_it_leaves_the_panel() {
        let path = [(0.0, 10.0), (10.0, -10.0), (20.0, -30.0)];
        assert_eq!(clip(&path, 0.0, 100.0), [[(0.0, 10.0), (5.0, 0.0)]]);
    }

    #[test]
    fn labels_never_share_a_place() {
        let mut space = FreeSpace::new(Rect::around((0.0, 0.0), 200.0, 200.0));
        let mut place = || space.take_beside((0.0, 0.0), 10.0, (60.0, 20.0));
        let places: Vec<Xy> = std::iter::from_fn(&mut place).take(20).collect();
        assert_eq!(places, [(40.0, 0.0), (0.0, -20.0), (-40.0, 0.0), (0.0, 20.0)]);
    }
}
