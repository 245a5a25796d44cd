//! Follows a session through the segments and the staging buffer.
//!
//! Deleted records are passed over, so a merge, which drops them, changes no record's neighbours.

use super::State;
use crate::features::Direction;
use crate::ids::{Position, Row};
use crate::segment::SegmentView;

impl State {
    /// The nearest live record of `session` in a direction from `position`, which is one of its
    /// own.
    #[inline]
    pub fn adjacent_turn(
        &self,
        position: Position,
        session: u64,
        direction: Direction,
    ) -> Option<Position> {
        let (mut index, mut base) = (0, Position(0));
        while let Some(view) = self.segments.get(index) {
            let row = position.row_from(base);
            if row.index() < view.rows() {
                let start = view.segment.turns[row.index()].adjacent_row(direction);
                if let Some(row) = first_live(view, start, direction) {
                    return Some(base + row);
                }
                break;
            }
            (index, base) = (index + 1, base + Row::at(view.rows()));
        }
        let staged = |base: Position| {
            let own = self.staging.live().filter(|(_, staged)| staged.turn.session == session);
            own.map(move |(row, _)| base + row)
        };
        let entered = |view: &SegmentView| {
            first_live(view, view.segment.entrance(session, direction), direction)
        };
        match direction {
            Direction::Earlier => {
                let is_staged = index == self.segments.len();
                let earlier = || staged(base).take_while(|&other| other < position).last();
                is_staged.then(earlier).flatten().or_else(|| {
                    self.segments[..index].iter().rev().find_map(|view| {
                        base.0 -= view.rows() as u32;
                        Some(base + entered(view)?)
                    })
                })
            }
            Direction::Later => {
                for (other, view) in self.segments.iter().enumerate().skip(index) {
                    if let Some(row) = (other > index).then(|| entered(view)).flatten() {
                        return Some(base + row);
                    }
                    base = base + Row::at(view.rows());
                }
                staged(base).find(|&other| other > position)
            }
        }
    }
}

/// The first live row of a session from `start` on.
#[inline(always)]
fn first_live(view: &SegmentView, start: Option<Row>, direction: Direction) -> Option<Row> {
    let mut row = start?;
    while !view.is_live(row) {
        row = view.segment.turns[row.index()].adjacent_row(direction)?;
    }
    Some(row)
}
