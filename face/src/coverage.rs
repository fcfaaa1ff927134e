//! The exact share of each pixel that an outline covers.
//!
//! An edge adds its width to every pixel below it, or takes it away. Only the changes from one row
//! to the next are stored, so an edge costs its length, and summing down the columns vectorises.

use std::ops::Range;

use crate::eye::Point;
use crate::light::LANES;
use crate::screen::{Area, Screen};

const BITS: u32 = 12;
/// A whole pixel: the unit of positions here, and full coverage.
pub(crate) const FULL: i64 = 1 << BITS;
/// Fractional bits of a slope.
const SLOPE_BITS: u32 = 24;
/// Positions are held within this many pixels, so that no product overflows.
const FAR: f32 = 1e6;

/// The coverage of one eye, over its area and one pixel more all round, which the blur reads.
#[derive(Debug)]
pub(crate) struct Coverage {
    /// Each pixel's coverage less that of the pixel above. All zero between eyes.
    changes: Vec<i16>,
    stride: usize,
    rows: usize,
}

impl Coverage {
    pub fn new(screen: &Screen) -> Self {
        let changes = vec![0; Self::stride_for(screen.width) * (screen.height + 2)];
        Self { changes, stride: 0, rows: 0 }
    }

    /// The length of a row, for an area of this width.
    pub fn stride_for(width: usize) -> usize {
        (width + 2).next_multiple_of(LANES)
    }

    /// Fills the region between two edges, and says which pixels it can light. Unless that is
    /// none, [`Self::rows`] must be drained next.
    pub fn fill(&mut self, top: &[Point], bottom: &[Point], screen: &Screen) -> Area {
        let span = |axis: usize, size: usize| -> Range<usize> {
            let (mut low, mut high) = (f32::MAX, f32::MIN);
            for &point in top.iter().chain(bottom) {
                low = if point[axis] < low { point[axis] } else { low };
                high = if point[axis] > high { point[axis] } else { high };
            }
            ((low - 1.0) as usize).min(size)..((high + 2.0) as usize).min(size)
        };
        let area = Area { columns: span(0, screen.width), rows: span(1, screen.height) };
        if area.is_empty() {
            return area;
        }
        self.stride = Self::stride_for(area.columns.len());
        self.rows = area.rows.len() + 2;

        let origin = [area.columns.start, area.rows.start].map(|start| (start as i64 - 1) * FULL);
        let fixed = |point: &Point| {
            [0, 1].map(|axis| (point[axis].clamp(-FAR, FAR) * FULL as f32) as i64 - origin[axis])
        };
        let mut from = fixed(&bottom[0]);
        for to in top.iter().chain(bottom.iter().rev()).map(fixed) {
            self.edge(from, to);
            from = to;
        }
        area
    }

    /// The rows of changes, from the one above the area. The reader leaves them zero.
    pub fn rows(&mut self) -> impl Iterator<Item = &mut [i16]> {
        self.changes.chunks_exact_mut(self.stride).take(self.rows)
    }

    /// An edge running to the right covers what is below it; one running left uncovers it.
    fn edge(&mut self, from: [i64; 2], to: [i64; 2]) {
        let (sign, [x0, y0], [x1, y1]) =
            if from[0] < to[0] { (1, from, to) } else { (-1, to, from) };
        let (mut x, end) = (x0.max(0), x1.min(self.stride as i64 * FULL));
        if x >= end {
            return;
        }
        let slope = ((y1 - y0) << SLOPE_BITS) / (x1 - x0);
        let height = |x: i64| y0 + ((slope * (x - x0)) >> SLOPE_BITS);
        let mut y = height(x);
        while x < end {
            let next_x = ((x | (FULL - 1)) + 1).min(end);
            let next_y = height(next_x);
            self.column((x >> BITS) as usize, sign * (next_x - x), y.min(next_y), y.max(next_y));
            (x, y) = (next_x, next_y);
        }
    }

    /// The piece of an edge in one column: `width` wide, between the heights `low` and `high`.
    fn column(&mut self, column: usize, width: i64, low: i64, high: i64) {
        let (first, last) = (low >> BITS, high >> BITS);
        let mut add = |row: i64, change: i64| {
            if row < self.rows as i64 {
                let cell = &mut self.changes[row as usize * self.stride + column];
                *cell = cell.wrapping_add(change as i16);
            }
        };
        if first == last && first >= 0 {
            let above = (width * (((low + high) >> 1) & (FULL - 1))) >> BITS;
            add(first, width - above);
            add(first + 1, above);
            return;
        }
        let rate = (width << SLOPE_BITS) / (high - low).max(1);
        let (mut y, mut covered) = (low.max(0), 0);
        let bottom = high.min(self.rows as i64 * FULL);
        while y < bottom {
            let row_end = (y | (FULL - 1)) + 1;
            let next_y = row_end.min(high);
            let beside = (rate * (((y + next_y) >> 1) - low)) >> SLOPE_BITS;
            let now = (beside * (next_y - y) + width * (row_end - next_y)) >> BITS;
            add(y >> BITS, now - covered);
            (y, covered) = (row_end, now);
        }
        add((y + FULL - 1) >> BITS, width - covered);
    }
}
