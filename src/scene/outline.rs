//! From the scene model's table maps to four corners.

use multiversion::multiversion;

use super::view::INPUT;
use crate::geometry::{Cell, Flood, Grid, Pixels, Quad, Rect, Size};
use crate::model::sigmoid;

const STRIDE: usize = 4;
const MAP: Size = INPUT.in_cells(STRIDE);
/// Surface, corner, and distance from the net.
pub const MAP_VALUES: usize = 3 * MAP.area();
const FEWEST_CELLS: usize = 20;
/// A patch that a quadrilateral covers worse than this is not a table.
const LEAST_FIT: f32 = 0.72;
/// What one sure corner is worth, in cells of wrongly covered surface.
const CORNER_WEIGHT: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outline {
    pub corners: Quad,
    /// False for a patch of another shape, which may yet prove to be a table from closer up.
    pub fits: bool,
}

pub struct OutlineFinder {
    flood: Flood,
    chosen: Vec<Cell>,
    /// The chance of surface, with other tables blanked out.
    surface: Grid<f32>,
}

impl OutlineFinder {
    pub fn new() -> Self {
        Self { flood: Flood::new(MAP), chosen: Vec::with_capacity(MAP.area()), surface: Grid::new(MAP) }
    }

    /// The outline of the table nearest `known`, or else of the largest central one. All in the model's input pixels.
    pub fn find(&mut self, maps: &[f32], shown: Rect, known: Option<Pixels>) -> Option<Outline> {
        let [surface, corner, from_net] = [0, 1, 2].map(|map| &maps[map * MAP.area()..][..MAP.area()]);
        let in_cells = |point: Pixels| point / STRIDE as f32;
        self.choose_patch(surface, known.map(in_cells));
        let rough = largest_quad(&self.chosen)?;
        let window = Rect::around(rough.0).grown(3.0).intersection(shown.map(in_cells));
        self.surface.cells.fill(0.0);
        for &(column, row) in &self.chosen {
            let (columns, rows) = self.surface.span(Rect::centred(middle((column, row)), Pixels::repeat(3.0)));
            for index in rows.flat_map(|row| columns.clone().map(move |column| row * MAP.width + column)) {
                if self.surface.cells[index] == 0.0 {
                    self.surface.cells[index] = sigmoid(surface[index]);
                }
            }
        }
        let fitted = descend(rough, |quad| {
            mismatch(&self.surface, quad, window)
                - CORNER_WEIGHT * quad.0.iter().map(|at| heat(corner, *at)).sum::<f32>()
        });
        let covered = self.chosen.iter().filter(|cell| fitted.contains(middle(**cell))).count() as f32;
        let fit = covered / (covered + mismatch(&self.surface, &fitted, window) * 2.0).max(self.chosen.len() as f32);
        let corners = Quad(self.end_line_first(fitted, from_net).0.map(|corner| corner * STRIDE as f32));
        Some(Outline { corners, fits: fit >= LEAST_FIT })
    }

    fn choose_patch(&mut self, surface: &[f32], known: Option<Pixels>) {
        for (marked, &logit) in self.flood.marked.cells.iter_mut().zip(surface) {
            *marked = logit > 0.0;
        }
        let (wanted, tolerance) = known.map_or((MAP.extent() / 2.0, 0.3), |known| (known, 0.08));
        let mut best = 0.0;
        self.chosen.clear();
        self.flood.drain(|patch| {
            let centre = patch.iter().map(|cell| middle(*cell)).sum::<Pixels>() / patch.len() as f32;
            let score =
                patch.len() as f32 / (1.0 + ((centre - wanted).norm() / (tolerance * MAP.width as f32)).powi(2));
            if patch.len() >= FEWEST_CELLS && score > best {
                best = score;
                self.chosen.clear();
                self.chosen.extend_from_slice(patch);
            }
        });
    }

    /// The distance from the net grows toward the end lines and not toward the side lines.
    fn end_line_first(&self, quad: Quad, from_net: &[f32]) -> Quad {
        let near_side = |quad: Quad| -> f32 {
            let points = [0.15, 0.35, 0.5, 0.65, 0.85].into_iter().flat_map(|across| {
                let (first, second) = (quad.0[0].lerp(&quad.0[1], across), quad.0[3].lerp(&quad.0[2], across));
                [0.1, 0.9].map(|along| first.lerp(&second, along))
            });
            points
                .map(|point| heat(from_net, point.sup(&Pixels::repeat(0.5)).inf(&MAP.extent().add_scalar(-1.6))))
                .sum()
        };
        if near_side(quad) >= near_side(quad.turned(1)) { quad } else { quad.turned(1) }
    }
}

/// The squared difference between the surface map and a quadrilateral with soft edges.
#[multiversion(targets("x86_64+avx2"))]
fn mismatch(surface: &Grid<f32>, quad: &Quad, window: Rect) -> f32 {
    const LANES: usize = 8;
    let edges = quad.sides().map(|(from, along)| {
        let inward = Pixels::new(-along.y, along.x).normalize();
        (inward, 0.5 + inward.dot(&(Pixels::repeat(0.5) - from)))
    });
    let (columns, rows) = surface.span(window);
    // Sums are kept lane by lane, since the compiler may not reorder one sum of floats.
    let mut sums = [0.0; LANES];
    for row in rows {
        let runs = surface.row(row).as_chunks::<LANES>().0.iter().enumerate();
        for (run, chances) in runs.take(columns.end.div_ceil(LANES)).skip(columns.start / LANES) {
            for lane in 0..LANES {
                let x = (run * LANES) as f32 + lane as f32;
                let inside = edges.iter().fold(1.0, |least: f32, (inward, offset)| {
                    let depth = inward.x * x + (inward.y * row as f32 + offset);
                    if depth < least { depth } else { least }
                });
                let error = if inside > 0.0 { inside } else { 0.0 } - chances[lane];
                sums[lane] += if x >= window.min.x.floor() && x < window.max.x { error * error } else { 0.0 };
            }
        }
    }
    sums.iter().sum()
}

fn middle((column, row): Cell) -> Pixels {
    Pixels::new(column as f32 + 0.5, row as f32 + 0.5)
}

/// A map's value between cells; 0 outside it.
fn heat(logits: &[f32], at: Pixels) -> f32 {
    let at = at.add_scalar(-0.5);
    if at.min() < 0.0 || at.x >= (MAP.width - 1) as f32 || at.y >= (MAP.height - 1) as f32 {
        return 0.0;
    }
    let along = |row: usize| {
        let first = row * MAP.width + at.x as usize;
        sigmoid(logits[first]) * (1.0 - at.x.fract()) + sigmoid(logits[first + 1]) * at.x.fract()
    };
    along(at.y as usize) * (1.0 - at.y.fract()) + along(at.y as usize + 1) * at.y.fract()
}

/// Four of the cells that enclose much area: each corner in turn goes as far out as it can.
fn largest_quad(cells: &[Cell]) -> Option<Quad> {
    let furthest = |direction: Pixels| {
        cells.iter().map(|cell| middle(*cell)).max_by(|a, b| a.dot(&direction).total_cmp(&b.dot(&direction)))
    };
    let from = |slant: f32| {
        let directions = [(-1.0, slant), (-slant, -1.0), (1.0, -slant), (slant, 1.0)];
        let mut corners = [Pixels::zeros(); 4];
        for (corner, (x, y)) in corners.iter_mut().zip(directions) {
            *corner = furthest(Pixels::new(x, y))?;
        }
        for index in (0..4).cycle().take(8) {
            let chord = corners[(index + 1) % 4] - corners[(index + 3) % 4];
            corners[index] = furthest(Pixels::new(chord.y, -chord.x))?;
        }
        Some(Quad(corners)).filter(Quad::is_convex)
    };
    [0.0, 1.0].into_iter().filter_map(from).max_by(|a, b| a.area().total_cmp(&b.area()))
}

/// Slides each corner along its two sides for as long as the cost falls, in ever smaller steps.
fn descend(mut quad: Quad, cost: impl Fn(&Quad) -> f32) -> Quad {
    let mut least = cost(&quad);
    for step in [1.5, 0.5, 0.17] {
        for _ in 0..6 {
            let before = least;
            for (corner, neighbour) in
                (0..4).flat_map(|corner| [(corner, (corner + 1) % 4), (corner, (corner + 3) % 4)])
            {
                for length in [step, -step] {
                    let mut tried = quad;
                    tried.0[corner] += (quad.0[corner] - quad.0[neighbour]).normalize() * length;
                    let tried_cost = if tried.is_convex() { cost(&tried) } else { f32::MAX };
                    if tried_cost < least {
                        (quad, least) = (tried, tried_cost);
                        break;
                    }
                }
            }
            if least == before {
                break;
            }
        }
    }
    quad
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quad(corners: [(f32, f32); 4]) -> Quad {
        Quad(corners.map(|(x, y)| Pixels::new(x, y)))
    }

    /// What a perfect model would give, less the corner map.
    fn maps(tables: &[Quad]) -> Vec<f32> {
        let mut maps = vec![-9f32; MAP_VALUES];
        for (index, table) in (0..MAP.area()).flat_map(|index| tables.iter().map(move |table| (index, table))) {
            let point = middle((index % MAP.width, index / MAP.width)) * STRIDE as f32;
            let depths = table.sides().map(|(from, along)| along.normalize().perp(&(point - from)));
            maps[index] = maps[index].max(depths.into_iter().fold(9.0, f32::min));
            if table.contains(point) {
                maps[2 * MAP.area() + index] = 8.0 * (depths[0] - depths[2]).abs() / (depths[0] + depths[2]) - 4.0;
            }
        }
        maps
    }

    #[test]
    fn finds_corners_and_end_lines_also_with_a_corner_out_of_the_picture() {
        let from_corner = quad([(210.0, 127.0), (126.0, 112.0), (214.0, 82.0), (290.0, 94.0)]);
        let end_on = quad([(230.0, 140.0), (150.0, 140.0), (162.0, 100.0), (218.0, 100.0)]);
        let cut_off = quad([(-16.0, 160.0), (60.0, 100.0), (250.0, 100.0), (300.0, 160.0)]);
        for truth in [from_corner, end_on, cut_off] {
            let found = OutlineFinder::new().find(&maps(&[truth]), INPUT.rect(), None).unwrap().corners;
            assert!(truth.distance(&found.with_ends_of(&truth)) < 0.02, "{found:?}");
        }
    }

    #[test]
    fn prefers_the_central_table_unless_another_is_known() {
        let central = quad([(140.0, 140.0), (150.0, 110.0), (240.0, 110.0), (250.0, 140.0)]);
        let outer = Quad(central.0.map(|corner| corner + Pixels::new(125.0, -70.0)));
        for (known, wanted) in [(None, central), (Some(outer.centre()), outer)] {
            let found = OutlineFinder::new().find(&maps(&[central, outer]), INPUT.rect(), known).unwrap().corners;
            assert!(wanted.contains(found.centre()));
        }
        assert_eq!(OutlineFinder::new().find(&maps(&[]), INPUT.rect(), None), None);
    }
}
