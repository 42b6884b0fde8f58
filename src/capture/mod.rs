//! Where frames come from.

pub mod camera;
mod file;
mod frame;
mod pool;
mod probe;

pub use file::VideoFile;
pub use frame::{Format, Frame, LARGEST, bounded_size, normalised};
pub use pool::{FramePool, SharedFrame};
pub use probe::{Probe, probe};
