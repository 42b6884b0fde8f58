//! Coarse maps of a picture, and their connected patches.

use std::ops::{Index, IndexMut, Range};

use super::{Rect, Size};

/// A column and a row.
pub type Cell = (usize, usize);

#[derive(Clone, Debug)]
pub struct Grid<T> {
    pub size: Size,
    pub cells: Vec<T>,
}

impl<T: Copy + Default> Grid<T> {
    pub fn new(size: Size) -> Self {
        Self { size, cells: vec![T::default(); size.area()] }
    }

    /// The columns and rows that `rect`, given in cells, touches.
    pub fn span(&self, rect: Rect) -> (Range<usize>, Range<usize>) {
        let range = |min: f32, max: f32, limit: usize| {
            let end = (max.ceil() as usize).min(limit);
            (min as usize).min(end)..end
        };
        (range(rect.min.x, rect.max.x, self.size.width), range(rect.min.y, rect.max.y, self.size.height))
    }

    pub fn row(&self, row: usize) -> &[T] {
        &self.cells[row * self.size.width..][..self.size.width]
    }
}

impl Grid<u8> {
    pub fn sum(&self, rect: Rect) -> u32 {
        let (columns, rows) = self.span(rect);
        rows.map(|row| self.row(row)[columns.clone()].iter().map(|&count| u32::from(count)).sum::<u32>()).sum()
    }
}

impl<T> Index<Cell> for Grid<T> {
    type Output = T;

    fn index(&self, (column, row): Cell) -> &T {
        &self.cells[row * self.size.width + column]
    }
}

impl<T> IndexMut<Cell> for Grid<T> {
    fn index_mut(&mut self, (column, row): Cell) -> &mut T {
        &mut self.cells[row * self.size.width + column]
    }
}

/// Finds the patches of marked cells that touch at a side or a corner.
pub struct Flood {
    pub marked: Grid<bool>,
    patch: Vec<Cell>,
}

impl Flood {
    pub fn new(size: Size) -> Self {
        Self { marked: Grid::new(size), patch: Vec::with_capacity(size.area()) }
    }

    /// Visits each patch, and leaves no cell marked.
    pub fn drain(&mut self, mut visit: impl FnMut(&[Cell])) {
        const RUN: usize = 32;
        let Size { width, height } = self.marked.size;
        for first in (0..width * height).step_by(RUN) {
            let run = first..(first + RUN).min(width * height);
            // Nearly every run is empty, and without an early exit this test is one vector instruction.
            if !self.marked.cells[run.clone()].iter().fold(false, |any, &marked| any | marked) {
                continue;
            }
            for index in run {
                if self.marked.cells[index] {
                    self.fill((index % width, index / width));
                    visit(&self.patch);
                }
            }
        }
    }

    fn fill(&mut self, seed: Cell) {
        let Size { width, height } = self.marked.size;
        self.marked[seed] = false;
        self.patch.clear();
        self.patch.push(seed);
        let mut next = 0;
        while let Some(&(column, row)) = self.patch.get(next) {
            next += 1;
            for row in row.saturating_sub(1)..(row + 2).min(height) {
                for column in column.saturating_sub(1)..(column + 2).min(width) {
                    if std::mem::take(&mut self.marked[(column, row)]) {
                        self.patch.push((column, row));
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patches_join_at_corners_but_not_round_the_edge() {
        let mut flood = Flood::new(Size::new(5, 3));
        flood.marked.cells = "#...##....###..".chars().map(|cell| cell == '#').collect();
        let mut sizes = vec![];
        flood.drain(|patch| sizes.push(patch.len()));
        assert_eq!(sizes, [5, 1]);
        assert!(!flood.marked.cells.contains(&true));
    }
}
