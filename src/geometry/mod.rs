//! Places in the picture, in pixels, and round the table, in metres.
//!
//! The table's frame has its origin at the middle of the playing surface. x runs toward the right end,
//! y toward the left hand of someone facing that way, and z up.

mod camera;
mod grid;
mod pose;
mod quad;
mod rect;

pub use camera::{Camera, Ray};
pub use grid::{Cell, Flood, Grid};
pub use pose::fit_camera;
pub use quad::Quad;
pub use rect::{Rect, Size};

/// A point or a displacement in the picture. A pixel's top left corner is at whole numbers.
pub type Pixels = nalgebra::Vector2<f32>;
/// A point or a displacement in the table's frame.
pub type Metres = nalgebra::Vector3<f32>;

// The sizes that the laws of table tennis give.
pub const HALF_LENGTH_M: f32 = 1.37;
pub const HALF_WIDTH_M: f32 = 0.7625;
pub const FLOOR_Z_M: f32 = -0.76;
pub const NET_HEIGHT_M: f32 = 0.1525;
pub const BALL_DIAMETER_M: f32 = 0.04;

/// Clockwise from above, the left end line first.
pub const TABLE_CORNERS: [Metres; 4] = [
    Metres::new(-HALF_LENGTH_M, -HALF_WIDTH_M, 0.0),
    Metres::new(-HALF_LENGTH_M, HALF_WIDTH_M, 0.0),
    Metres::new(HALF_LENGTH_M, HALF_WIDTH_M, 0.0),
    Metres::new(HALF_LENGTH_M, -HALF_WIDTH_M, 0.0),
];
