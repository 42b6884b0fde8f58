//! Where round the table a ball in play can be, and is likely to be.

use crate::geometry::{Camera, Metres, Pixels, Rect};

/// Balls are sought this far from the table's middle, and down to this height.
const REACH_M: Metres = Metres::new(3.2, 1.3, 1.5);
const LOWEST_M: f32 = -0.3;
const USUALLY_AT_M: Metres = Metres::new(0.0, 0.0, 0.2);
const SPREAD_M: Metres = Metres::new(2.5, 0.5, 0.3);

/// The part of the picture in which balls are sought.
pub fn zone(camera: &Camera) -> Rect {
    camera.region(REACH_M, LOWEST_M)
}

/// One camera gives only a ball's ray. Its likeliest point is near the table's long axis, a little above the net.
pub fn locate(pixel: Pixels, camera: &Camera) -> Metres {
    camera.ray(pixel).likeliest(USUALLY_AT_M, SPREAD_M)
}

/// 1 over the net, falling off slowly upward, for tosses and lobs, and fast toward the floor, where the shoes are.
pub fn plausibility(place: Metres) -> f32 {
    let strangeness = (place - USUALLY_AT_M).component_div(&SPREAD_M).norm_squared();
    1.0 / (1.0 + strangeness * if place.z > USUALLY_AT_M.z { 0.15 } else { 0.6 })
}
