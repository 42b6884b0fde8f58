//! From the scene model's people maps to boxes, and from a box to the appearance model's input.

use super::view::INPUT;
use crate::geometry::{Pixels, Rect, Size};
use crate::model::sigmoid;

const STRIDE: usize = 8;
const MAP: Size = INPUT.in_cells(STRIDE);
/// Nearness to a person's centre, and the logarithm of the distance to each side of the box.
pub const MAP_VALUES: usize = 5 * MAP.area();
pub const MAX_PEOPLE: usize = 10;
pub const CROP: Size = Size::new(16, 32);
pub const APPEARANCE_VALUES: usize = 16;
const LEAST_CONFIDENCE: f32 = 0.25;
/// Boxes that overlap more than this are one person. Doubles partners overlap nearly as much.
const SAME_PERSON: f32 = 0.45;

/// A unit vector that stays much the same for one person in one outfit.
pub type Appearance = nalgebra::SVector<f32, APPEARANCE_VALUES>;

#[derive(Clone, Copy, Debug)]
pub struct Person {
    pub rect: Rect,
    pub confidence: f32,
    pub appearance: Appearance,
}

/// The surest people within `shown`, in the model's input pixels, each with its confidence.
pub fn boxes(maps: &[f32], shown: Rect) -> heapless::Vec<(Rect, f32), MAX_PEOPLE> {
    let cell = |index: usize| {
        let centre = Pixels::new((index % MAP.width) as f32 + 0.5, (index / MAP.width) as f32 + 0.5);
        let [left, top, right, bottom] = [1, 2, 3, 4].map(|map| maps[map * MAP.area() + index].exp());
        let rect = Rect { min: centre - Pixels::new(left, top), max: centre + Pixels::new(right, bottom) };
        (rect.map(|corner| corner * STRIDE as f32).intersection(shown), sigmoid(maps[index]))
    };
    let least_logit = (LEAST_CONFIDENCE / (1.0 - LEAST_CONFIDENCE)).ln();
    let cells = (0..MAP.area()).filter(|&index| maps[index] > least_logit).map(cell);
    let mut votes: heapless::Vec<(Rect, f32), { MAP.area() }> = cells.filter(|(rect, _)| rect.area() > 1.0).collect();
    let mut people = heapless::Vec::<(Rect, f32), MAX_PEOPLE>::new();
    while let Some(&(surest, confidence)) =
        votes.iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| !people.is_full())
    {
        let (mut mean, mut weight) = (surest, 0.0);
        for &(rect, vote) in votes.iter().filter(|(rect, _)| rect.overlap(surest) > 0.6) {
            weight += vote * vote;
            mean = mean.lerp(rect, vote * vote / weight);
        }
        // A weak box that lies within a sure one is a part of that person.
        let is_part =
            |rect: &Rect, vote: f32| vote < 0.6 * confidence && rect.intersection(mean).area() > 0.75 * rect.area();
        votes.retain(|(rect, vote)| {
            rect.overlap(surest).max(rect.overlap(mean)) <= SAME_PERSON && !is_part(rect, *vote)
        });
        people.extend([(mean, confidence)]);
    }
    people
}

/// Samples a box of the scene model's input.
pub fn crop(input: &[f32], rect: Rect) -> [f32; 3 * CROP.area()] {
    std::array::from_fn(|index| {
        let (plane, row, column) = (index / CROP.area(), index / CROP.width % CROP.height, index % CROP.width);
        let at = rect.min
            + Pixels::new(column as f32 + 0.5, row as f32 + 0.5)
                .component_div(&CROP.extent())
                .component_mul(&rect.extent());
        input[plane * INPUT.area()
            + (at.y as usize).min(INPUT.height - 1) * INPUT.width
            + (at.x as usize).min(INPUT.width - 1)]
    })
}
