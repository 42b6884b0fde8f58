//! Frame buffers that are allocated once and lent out.

use std::sync::Arc;

use anyhow::Result;

use super::Frame;
use crate::geometry::Size;

/// A frame on loan. Its buffer is free again when the last clone is dropped.
pub type SharedFrame = Arc<Frame>;

pub struct FramePool {
    frames: Vec<SharedFrame>,
}

impl FramePool {
    pub fn new(size: Size, frames: usize) -> Self {
        Self { frames: (0..frames).map(|_| Arc::new(Frame::new(size))).collect() }
    }

    /// Has `fill` write a free buffer, and lends it. Gives `None` if every buffer is on loan.
    pub fn lend(&mut self, fill: impl FnOnce(&mut Frame) -> Result<()>) -> Result<Option<SharedFrame>> {
        // Always starting from the front keeps the fewest buffers in use, and so in the cache.
        for shared in &mut self.frames {
            if let Some(frame) = Arc::get_mut(shared) {
                fill(frame)?;
                return Ok(Some(shared.clone()));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_is_reused_only_after_its_last_holder_lets_go() {
        let mut pool = FramePool::new(Size::new(2, 2), 1);
        let first = pool.lend(|_| Ok(())).unwrap().unwrap();
        let (address, second) = (first.bytes().as_ptr(), first.clone());
        drop(first);
        assert!(pool.lend(|_| Ok(())).unwrap().is_none());
        drop(second);
        assert_eq!(pool.lend(|_| Ok(())).unwrap().unwrap().bytes().as_ptr(), address);
    }
}
