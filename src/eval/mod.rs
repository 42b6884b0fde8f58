//! Measuring the box against rallies that somebody has written down.

mod labels;
mod score;
mod timeline;

pub use labels::read_labels;
pub use score::Comparison;
pub use timeline::timeline_svg;
