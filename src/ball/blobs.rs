//! Small, lone patches of flashed pixels: the things that could be a ball.

use super::MAX_SPOTS;
use super::airspace::{locate, plausibility};
use super::motion::CELL;
use crate::geometry::{BALL_DIAMETER_M, Camera, Cell, Flood, Grid, Pixels, Rect, Size};

/// A blob's area in balls. The least is a ball mostly hidden, the most a near smash drawn out by the shutter.
const AREA_BALLS: std::ops::Range<f32> = 0.06..20.0;
const FEWEST_PIXELS: f32 = 3.0;
/// How far round a blob other flashed pixels count against it.
const SURROUNDINGS_M: f32 = 0.12;

#[derive(Clone, Copy, Debug)]
pub struct Blob {
    pub centre: Pixels,
    pub area_px: f32,
    /// The blob's share of the flashed pixels round it. A limb breaks into many blobs; a ball is one.
    pub isolation: f32,
    /// Which blobs are worth the classifier's time.
    promise: f32,
}

pub struct BlobFinder {
    flood: Flood,
}

impl BlobFinder {
    pub fn new(size: Size) -> Self {
        Self { flood: Flood::new(size.in_cells(CELL)) }
    }

    /// The most promising blobs, best first.
    pub fn find(&mut self, flashed: &Grid<u8>, camera: &Camera) -> heapless::Vec<Blob, MAX_SPOTS> {
        for (marked, &count) in self.flood.marked.cells.iter_mut().zip(&flashed.cells) {
            *marked = count > 0;
        }
        let mut best = heapless::Vec::<Blob, MAX_SPOTS>::new();
        self.flood.drain(|patch| {
            let Some(blob) = measure(patch, flashed, camera) else { return };
            let rank = best.partition_point(|other| other.promise >= blob.promise);
            if rank < MAX_SPOTS {
                best.truncate(MAX_SPOTS - 1);
                best.insert(rank, blob).expect("room was made");
            }
        });
        best
    }
}

fn measure(patch: &[Cell], flashed: &Grid<u8>, camera: &Camera) -> Option<Blob> {
    let area_px = patch.iter().map(|&cell| u32::from(flashed[cell])).sum::<u32>() as f32;
    if area_px < FEWEST_PIXELS {
        return None;
    }
    let middle = |&(column, row): &Cell| Pixels::new(column as f32 + 0.5, row as f32 + 0.5);
    let centre =
        patch.iter().map(|cell| middle(cell) * f32::from(flashed[*cell])).sum::<Pixels>() * CELL as f32 / area_px;
    let place = locate(centre, camera);
    let px_per_m = camera.px_per_m(place);
    let area_balls = area_px / (BALL_DIAMETER_M * px_per_m).powi(2);
    if !AREA_BALLS.contains(&area_balls) {
        return None;
    }
    let surroundings = Rect::around(patch.iter().map(middle)).grown(SURROUNDINGS_M * px_per_m / CELL as f32);
    let isolation = area_px / flashed.sum(surroundings) as f32;
    let sized_like_a_ball = (area_balls / 0.5).min(1.0).min(3.5 / area_balls);
    Some(Blob { centre, area_px, isolation, promise: isolation * sized_like_a_ball * plausibility(place) })
}
