//! Live cameras, and a file that stands in for one.
//!
//! Each kind has a `stream` function that hands pictures to a [`Sink`] until it is told to stop or fails.
//! [`Feed`] runs one on a thread, and runs it again after a failure.

mod convert;
mod csi;
mod exposure;
mod feed;
mod mode;
mod playback;
mod rotation;
mod sink;
mod source;
mod usb;
mod usb_controls;
mod webcam;

pub use convert::{Converter, Encoding, Layout};
pub use feed::{Feed, News, QUEUED_FRAMES, STALL};
pub use rotation::Rotation;
use sink::Sink;
pub use source::Source;
