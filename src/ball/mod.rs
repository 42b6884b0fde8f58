//! The ball: what moves in a frame, which of it looks like a ball, and how those spots link into flights.

mod airspace;
mod blobs;
mod flights;
mod light;
mod motion;
mod patch;
mod shake;
mod spotter;

pub use airspace::{locate, zone};
pub use blobs::Blob;
pub use flights::{Flights, Sighting};
pub use motion::{Motion, Step};
pub use patch::{PATCH_VALUES, cut_patch};
pub use spotter::{MAX_SPOTS, Spot, Spotter};
