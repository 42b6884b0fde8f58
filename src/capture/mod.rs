//! Where frames come from.

mod file;
mod frame;
mod pool;
mod probe;

pub use file::VideoFile;
pub use frame::{Format, Frame, normalised};
pub use pool::{FramePool, SharedFrame};
