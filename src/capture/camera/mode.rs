//! Choosing among a camera's modes.

use std::fmt;

use super::Encoding;
use crate::capture::LARGEST;
use crate::geometry::Size;

pub const WANTED_RATE: f32 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub encoding: Encoding,
    pub size: Size,
    pub frames_per_s: f32,
}

/// A full frame rate matters most, since a ball crosses the table in a few frames; then a size near 720p.
pub fn best(modes: impl IntoIterator<Item = Mode>) -> Option<Mode> {
    let usable = modes.into_iter().filter(|mode| {
        mode.size.width >= 32 && mode.size.height >= 32 && (mode.size.width | mode.size.height) % 2 == 0
    });
    usable.min_by_key(|mode| {
        let (rate, wanted_width) = (mode.frames_per_s.round() as i32, LARGEST.width as i32);
        // Shrinking costs time, but enlarging is not possible.
        let width = mode.size.width as i32;
        let size_gap = if width < wanted_width { 2 * (wanted_width - width) } else { width - wanted_width };
        (
            width < 640,
            (24 - rate).max(0),
            size_gap,
            mode.size.height.abs_diff(LARGEST.height),
            rate.abs_diff(WANTED_RATE as i32),
            mode.encoding,
        )
    })
}

impl fmt::Display for Mode {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {} at {:.0} fps", self.size, format!("{:?}", self.encoding).to_uppercase(), self.frames_per_s)
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::*;
    use super::*;

    fn best_of(modes: &[(Encoding, usize, usize, f32)]) -> String {
        best(modes.iter().map(|&(encoding, width, height, frames_per_s)| Mode {
            encoding,
            size: Size::new(width, height),
            frames_per_s,
        }))
        .unwrap()
        .to_string()
    }

    #[test]
    fn rate_comes_before_size_and_size_before_encoding() {
        let usb2 = [
            (Yuyv, 640, 480, 30.0),
            (Yuyv, 1280, 720, 10.0),
            (Mjpeg, 1920, 1080, 30.0),
            (Mjpeg, 1280, 720, 60.0),
            (Mjpeg, 1280, 720, 30.0),
        ];
        assert_eq!(best_of(&usb2), "1280x720 MJPEG at 30 fps");
        assert_eq!(best_of(&usb2[..3]), "1920x1080 MJPEG at 30 fps");
        assert_eq!(best_of(&usb2[..2]), "640x480 YUYV at 30 fps");
        assert_eq!(best_of(&[(Mjpeg, 1280, 720, 30.0), (Nv12, 1280, 720, 30.0)]), "1280x720 NV12 at 30 fps");
        assert_eq!(best_of(&[(Yuyv, 160, 120, 30.0), (Yuyv, 640, 480, 15.0)]), "640x480 YUYV at 15 fps");
    }
}
