//! The ball classifier's input.

use super::shake::Shift;
use super::{Blob, Step};
use crate::capture::{Frame, normalised};
use crate::geometry::Size;

const SIDE: usize = 16;
/// Three planes of luma, then the blob's U, V, isolation and size.
pub const PATCH_VALUES: usize = 3 * SIDE * SIDE + 4;
/// The patch is this many times as wide as the blob, so that it shows what the blob is part of.
const CONTEXT: f32 = 6.0;

/// Cuts the same square round a blob from three frames, oldest first, as they would be with a steady camera in steady light.
pub fn cut_patch(frames: [&Frame; 3], [into, out_of]: [Step; 2], blob: &Blob, patch: &mut [f32; PATCH_VALUES]) {
    let Size { width, height } = frames[1].size();
    let step = (CONTEXT * blob.area_px.sqrt() / SIDE as f32).max(1.0);
    let samples = |centre: f32, limit: usize| -> [usize; SIDE] {
        std::array::from_fn(|index| {
            ((centre + (index as f32 - (SIDE - 1) as f32 / 2.0) * step) as usize).min(limit - 1)
        })
    };
    let (planes, facts) = patch.split_at_mut(3 * SIDE * SIDE);
    let (gain, black) = (out_of.light.gain, normalised(16));
    let changes = [(-into.shift, -into.light.rise), (Shift::zeros(), 0), (out_of.shift, out_of.light.rise)];
    for ((plane, frame), (shift, rise)) in planes.chunks_exact_mut(SIDE * SIDE).zip(frames).zip(changes) {
        let (luma, centre) = (frame.luma(), blob.centre + shift.cast());
        let (columns, rows) = (samples(centre.x, width), samples(centre.y, height));
        let offset = black - gain * (black + f32::from(rise) * normalised(129));
        for (values, row) in plane.chunks_exact_mut(SIDE).zip(rows) {
            let line = &luma[row * width..][..width];
            for (value, column) in values.iter_mut().zip(columns) {
                *value = gain * normalised(line[column]) + offset;
            }
        }
    }
    let [_, u, v] = frames[1]
        .planes()
        .map(|(plane, size)| normalised(plane[blob.centre.y as usize / 2 * size.width + blob.centre.x as usize / 2]));
    facts.copy_from_slice(&[u, v, blob.isolation, step.ln()]);
}
