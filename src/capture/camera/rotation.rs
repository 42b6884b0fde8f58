//! Turning frames upright for a camera that is mounted on its side or upside down.

use serde::Deserialize;

use crate::capture::Frame;
use crate::geometry::Size;

/// Clockwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Rotation {
    #[default]
    None,
    Quarter,
    Half,
    ThreeQuarters,
}

impl TryFrom<toml::Value> for Rotation {
    type Error = &'static str;

    fn try_from(degrees: toml::Value) -> Result<Self, Self::Error> {
        match degrees.as_integer() {
            Some(0) => Ok(Self::None),
            Some(90) => Ok(Self::Quarter),
            Some(180) => Ok(Self::Half),
            Some(270) => Ok(Self::ThreeQuarters),
            _ => Err("expected 0, 90, 180 or 270"),
        }
    }
}

impl Rotation {
    pub fn turned_size(self, size: Size) -> Size {
        match self {
            Self::None | Self::Half => size,
            Self::Quarter | Self::ThreeQuarters => Size::new(size.height, size.width),
        }
    }

    pub fn turn(self, from: &Frame, to: &mut Frame) {
        for ((from, size), (to, turned)) in from.planes().into_iter().zip(to.planes_mut()) {
            match self {
                Self::None => to.copy_from_slice(from),
                Self::Half => to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from),
                // A column's cache lines serve the next 63 columns too, and all of them fit in the cache.
                Self::Quarter => to.chunks_exact_mut(turned.width).enumerate().for_each(|(column, row)| {
                    row.iter_mut().zip(from.chunks_exact(size.width).rev()).for_each(|(to, line)| *to = line[column]);
                }),
                Self::ThreeQuarters => to.chunks_exact_mut(turned.width).rev().enumerate().for_each(|(column, row)| {
                    row.iter_mut().zip(from.chunks_exact(size.width)).for_each(|(to, line)| *to = line[column]);
                }),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_are_clockwise() {
        let mut frame = Frame::new(Size::new(4, 2));
        frame.bytes_mut().copy_from_slice(b"abcdefghUuVv");
        for (rotation, turned) in [
            (Rotation::Quarter, b"eafbgchdUuVv"),
            (Rotation::Half, b"hgfedcbauUvV"),
            (Rotation::ThreeQuarters, b"dhcgbfaeuUvV"),
        ] {
            let mut to = Frame::new(rotation.turned_size(frame.size()));
            rotation.turn(&frame, &mut to);
            assert_eq!(to.bytes(), turned);
        }
    }
}
