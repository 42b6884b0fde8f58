//! Where a person stands, from a box and the camera's pose.

use crate::geometry::{Camera, FLOOR_Z_M, Metres, Pixels, Rect};

/// From a crouching player to a tall one upright.
const HEIGHT_M: std::ops::RangeInclusive<f32> = 1.35..=1.9;
/// From steeper than this a box shows shoulders, not feet.
const OVERHEAD_SINE: f32 = 0.8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// On the floor.
    pub feet: Metres,
    pub height_m: f32,
}

pub fn place(rect: Rect, camera: &Camera) -> Placement {
    let on_floor = |point: Metres| Metres::new(point.x, point.y, FLOOR_Z_M);
    let middle = camera.ray(rect.centre());
    if camera.bearing().z > OVERHEAD_SINE {
        return Placement { feet: on_floor(middle.at(middle.depth_at_height(0.4).unwrap_or(0.0))), height_m: 1.6 };
    }
    let (top, bottom) = (Pixels::new(rect.centre().x, rect.min.y), Pixels::new(rect.centre().x, rect.max.y));
    let (to_head, to_feet) = (camera.ray(top), camera.ray(bottom));
    let far_m = 3.0 * camera.position.norm();
    let floor_depth = to_feet.depth_at_height(FLOOR_Z_M).unwrap_or(far_m).min(far_m);
    // The depth at which the head's ray is above the point that the feet's ray reaches at this depth.
    let level_ratio = to_feet.direction.xy().norm() / to_head.direction.xy().norm();
    let height_at = |depth: f32| to_head.at(depth * level_ratio).z - FLOOR_Z_M;

    let table = camera.table_outline();
    let margin = Pixels::y() * 0.12 * camera.px_per_m(Metres::zeros());
    let behind_table = [bottom - margin, bottom, bottom + margin].into_iter().any(|point| table.contains(point));
    let cut_off = rect.max.y > 0.98 * camera.size.height as f32;
    let mut depth = floor_depth;
    if behind_table || cut_off {
        // The feet are hidden, so the person is nearer than the box's lower edge suggests: as near as is likely for a head there.
        let usual = Metres::new(0.0, 0.0, FLOOR_Z_M + (HEIGHT_M.start() + HEIGHT_M.end()) / 2.0);
        let head = to_head.likeliest(usual, Metres::new(4.0, 1.5, 0.25));
        let nearest = if cut_off { 0.0 } else { to_feet.depth_at_height(0.0).unwrap_or(0.0) + 0.2 };
        depth = (camera.depth_m(head) / level_ratio).max(nearest).min(floor_depth);
    }
    Placement { feet: on_floor(to_feet.at(depth)), height_m: height_at(depth) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Size;

    #[test]
    fn a_player_is_placed_with_feet_seen_or_hidden_by_the_table() {
        let camera = Camera::looking_at(Metres::new(-8.0, -1.0, 2.4), Metres::zeros(), 1600.0, Size::new(1280, 720));
        for (x, lowest_z) in [(-2.2, FLOOR_Z_M), (2.0, -0.15)] {
            let ends = [lowest_z, FLOOR_Z_M + 1.65].map(|z| camera.project(Metres::new(x, 0.1, z)));
            let placed = place(Rect::around([ends[0] - Pixels::x() * 40.0, ends[1] + Pixels::x() * 40.0]), &camera);
            assert!((placed.feet - Metres::new(x, 0.1, FLOOR_Z_M)).norm() < 0.4, "{placed:?}");
            assert!((placed.height_m - 1.65).abs() < 0.15, "{placed:?}");
        }
    }
}
