//! Three-frame differencing on luma: the one loop that reads every pixel of every frame.

use multiversion::multiversion;

use crate::geometry::{Grid, Rect, Size};

/// The side of a cell in pixels. Four counts of a byte each then fill a word.
pub const CELL: usize = 4;
/// A change of more luma levels than this is motion; sensor and codec noise stay below it.
const THRESHOLD: u8 = 14;

/// Counts of pixels, cell by cell.
pub struct Motion {
    /// Those that differ between the middle frame and the one after.
    pub changed: Grid<u8>,
    /// Those that are brighter in the middle frame than both before and after, as where a ball passes.
    pub flashed: Grid<u8>,
    columns: [Vec<u8>; 2],
    size: Size,
}

impl Motion {
    pub fn new(size: Size) -> Self {
        let cells = size.in_cells(CELL);
        Self {
            changed: Grid::new(cells),
            flashed: Grid::new(cells),
            columns: [(); 2].map(|()| vec![0; size.width]),
            size,
        }
    }

    /// Measures `zone` of three luma planes, oldest first, and returns how many pixels changed. Cells outside it are 0.
    pub fn measure(&mut self, lumas: [&[u8]; 3], zone: Rect) -> u32 {
        self.changed.cells.fill(0);
        self.flashed.cells.fill(0);
        let (columns, rows) = self.changed.span(zone.map(|corner| corner / CELL as f32));
        let [changed, flashed] = self.columns.each_mut().map(|counts| &mut counts[..columns.len() * CELL]);
        let mut total = 0;
        for row in rows {
            let band = lumas.map(|luma| &luma[(row * self.size.width + columns.start) * CELL..]);
            count_columns(band, self.size.width, changed, flashed);
            let first = row * self.changed.size.width + columns.start;
            total += sum_cells(changed, &mut self.changed.cells[first..][..columns.len()]);
            sum_cells(flashed, &mut self.flashed.cells[first..][..columns.len()]);
        }
        total
    }

    /// The share of a rectangle's pixels that changed.
    pub fn share_changed(&self, rect: Rect) -> f32 {
        self.changed.sum(rect.map(|corner| corner / CELL as f32)) as f32 / rect.area().max(1.0)
    }
}

/// Counts down each pixel column of a band of [`CELL`] rows.
#[multiversion(targets("x86_64+avx2"))]
fn count_columns(band: [&[u8]; 3], stride: usize, changed: &mut [u8], flashed: &mut [u8]) {
    let width = changed.len();
    let flashed = &mut flashed[..width];
    let rows = |plane: usize| -> [&[u8]; CELL] { std::array::from_fn(|row| &band[plane][row * stride..][..width]) };
    let (before, middle, after) = (rows(0), rows(1), rows(2));
    for x in 0..width {
        let (mut changes, mut flashes) = (0, 0);
        for row in 0..CELL {
            let (before, middle, after) = (before[row][x], middle[row][x], after[row][x]);
            changes += u8::from(middle.abs_diff(after) > THRESHOLD);
            flashes += u8::from(middle.saturating_sub(before.max(after)) > THRESHOLD);
        }
        (changed[x], flashed[x]) = (changes, flashes);
    }
}

/// Adds each [`CELL`] columns into a cell, and returns the total.
#[multiversion(targets("x86_64+avx2"))]
fn sum_cells(columns: &[u8], cells: &mut [u8]) -> u32 {
    let mut total = 0;
    for (cell, counts) in cells.iter_mut().zip(columns.as_chunks::<CELL>().0) {
        // The multiplication gathers the sum of the four bytes in the top one.
        let sum = u32::from_le_bytes(*counts).wrapping_mul(0x0101_0101) >> 24;
        *cell = sum as u8;
        total += sum;
    }
    total
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn agrees_with_a_plain_loop_at_awkward_sizes() {
        let mut rng = rand_pcg::Pcg32::seed_from_u64(1);
        for size in [Size::new(4, 4), Size::new(70, 10), Size::new(322, 38)] {
            let planes = [(); 3].map(|()| {
                (0..size.area())
                    .map(|_| rng.random_range(0..6) * 14 + rng.random_range(0..2) * 185)
                    .collect::<Vec<u8>>()
            });
            let cells = size.in_cells(CELL);
            let (mut changed, mut flashed) = (Grid::<u8>::new(cells), Grid::<u8>::new(cells));
            for y in 0..cells.height * CELL {
                for x in 0..cells.width * CELL {
                    let [before, middle, after] = planes.each_ref().map(|plane| i32::from(plane[y * size.width + x]));
                    changed[(x / CELL, y / CELL)] += u8::from((middle - after).abs() > 14);
                    flashed[(x / CELL, y / CELL)] += u8::from((middle - before).min(middle - after) > 14);
                }
            }
            let mut motion = Motion::new(size);
            let total = motion.measure(planes.each_ref().map(Vec::as_slice), size.rect());
            assert_eq!(total, changed.sum(cells.rect()));
            assert_eq!((motion.changed.cells, motion.flashed.cells), (changed.cells, flashed.cells));
        }
    }
}
