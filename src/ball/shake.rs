//! How far the whole picture has moved from one frame to the next, as it does on a mount that wobbles.

use nalgebra::Vector2;

use crate::geometry::{Pixels, Quad, Size};

/// In whole pixels: what is at `p` in one frame is at `p + shift` in the next.
pub type Shift = Vector2<i32>;

const SIDE: usize = 16;
/// A wobble is found within the first reach and a jolt within the second, each as a share of the picture's width.
const WOBBLE: f32 = 0.007;
const JOLT: f32 = 0.045;
/// A patch that differs by more than this a pixel shows a player, and counts no worse however much it differs.
const MOST_LEVELS: u32 = 20;
/// A shift must explain the picture this much better than none, and a wider search is made if the mean is worse than this.
const CONVINCING: f32 = 0.75;
const UNEXPLAINED_LEVELS: u32 = 8;

/// Matches patches on the table's edges, which nearly always show and have contrast, and on a grid over the rest.
pub fn shift_between(lumas: [&[u8]; 2], size: Size, table: &Quad) -> Shift {
    let edges = table.sides().into_iter().flat_map(|(from, along)| [0.0, 0.33, 0.67].map(|share| from + along * share));
    let grid = (0..12).map(|cell| {
        Pixels::new((cell % 4) as f32 * 0.26 + 0.11, (cell / 4) as f32 * 0.35 + 0.15).component_mul(&size.extent())
    });
    let margin = JOLT * size.width as f32 + 4.0;
    let allowed = size.rect().grown(-margin - SIDE as f32 / 2.0);
    let corners = edges
        .chain(grid)
        .filter(|centre| allowed.contains(*centre))
        .map(|centre| centre.map(|at| at as usize - SIDE / 2));
    let patches: heapless::Vec<usize, 24> = corners.map(|corner| corner.y * size.width + corner.x).collect();

    let cost = |shift: Shift, give_up: u32| {
        let (offset, mut sum) = (shift.y as isize * size.width as isize + shift.x as isize, 0);
        for first in &patches {
            sum += difference(&lumas[0][*first..], &lumas[1][first.wrapping_add_signed(offset)..], size.width)
                .min(MOST_LEVELS * (SIDE * SIDE) as u32);
            if sum >= give_up {
                break;
            }
        }
        sum
    };
    let search = |(centre, least): (Shift, u32), reach: i32, step: usize| {
        let range = || (-reach..=reach).step_by(step);
        let tried = range().flat_map(|y| range().map(move |x| centre + Shift::new(x, y)));
        tried.fold((centre, least), |best, shift| {
            Some((shift, cost(shift, best.1))).filter(|found| found.1 < best.1).unwrap_or(best)
        })
    };
    let still = (Shift::zeros(), cost(Shift::zeros(), u32::MAX));
    let per_level = (patches.len() * SIDE * SIDE) as u32;
    // A picture that differs by less than a level a pixel has not moved.
    if still.1 <= per_level {
        return Shift::zeros();
    }
    let mut best = search(search(still, 2 * (WOBBLE * size.width as f32 / 2.0).ceil() as i32, 2), 1, 1);
    if best.1 > UNEXPLAINED_LEVELS * per_level {
        best = search(search((Shift::zeros(), u32::MAX), (JOLT * size.width as f32) as i32, 3), 2, 1);
    }
    if (best.1 as f32) < CONVINCING * still.1 as f32 { best.0 } else { Shift::zeros() }
}

fn difference(first: &[u8], second: &[u8], stride: usize) -> u32 {
    let row = |row: usize| -> u32 {
        let (first, second) = (&first[row * stride..][..SIDE], &second[row * stride..][..SIDE]);
        first.iter().zip(second).map(|(a, b)| u32::from(a.abs_diff(*b))).sum()
    };
    (0..SIDE).map(row).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZE: Size = Size::new(640, 360);

    /// Soft blotches, with a player who has moved otherwise.
    fn picture(shift: Shift, player_x: i32) -> Vec<u8> {
        let level = |x: i32, y: i32| {
            let (u, v) = ((x - shift.x) as f32, (y - shift.y) as f32);
            let wall = 120.0
                + 50.0 * (u * 0.11 + (v * 0.05).sin() * 3.0).sin()
                + 50.0 * (v * 0.13 + (u * 0.03).cos() * 4.0).sin();
            if (x - player_x).abs() < 50 { 30 } else { wall as u8 }
        };
        (0..SIZE.area() as i32).map(|index| level(index % 640, index / 640)).collect()
    }

    #[test]
    fn a_wobble_and_a_jolt_are_measured_past_a_moving_player() {
        let table =
            Quad([(200.0, 240.0), (240.0, 170.0), (440.0, 170.0), (480.0, 240.0)].map(|(x, y)| Pixels::new(x, y)));
        for shift in [(0, 0), (1, 0), (-3, 4), (25, -14)].map(|(x, y)| Shift::new(x, y)) {
            assert_eq!(shift_between([&picture(Shift::zeros(), 200), &picture(shift, 230)], SIZE, &table), shift);
        }
    }
}
