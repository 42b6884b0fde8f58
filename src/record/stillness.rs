//! Whether the whole picture has been still for so long that recording can rest.

use crate::capture::Frame;
use crate::time::MediaTime;

const REST_AFTER_S: f32 = 180.0;
const LOOK_EVERY_S: f32 = 0.25;
/// About a far player's head. The mean of so many pixels hides a dark hall's noise.
const BLOCK: usize = 16;
const ROW_STEP: usize = 4;
const CHANGED_LEVELS: u32 = 9;

#[derive(Default)]
pub struct Stillness {
    sums: Vec<u32>,
    earlier: Vec<u32>,
    next_look: MediaTime,
    moved: MediaTime,
}

impl Stillness {
    pub fn is_resting(&mut self, frame: &Frame) -> bool {
        if frame.time >= self.next_look {
            // Nothing is known of the time without frames.
            let unwatched = frame.time - self.next_look > 2.0;
            self.next_look = frame.time + LOOK_EVERY_S;
            if self.changed(frame) || unwatched {
                self.moved = frame.time;
            }
        }
        frame.time - self.moved > REST_AFTER_S
    }

    fn changed(&mut self, frame: &Frame) -> bool {
        let blocks = frame.size().in_cells(BLOCK);
        std::mem::swap(&mut self.sums, &mut self.earlier);
        self.sums.clear();
        self.sums.resize(blocks.area(), 0);
        let bands = frame.luma().chunks_exact(frame.size().width * BLOCK);
        for (sums, band) in self.sums.chunks_exact_mut(blocks.width.max(1)).zip(bands) {
            for row in band.chunks_exact(frame.size().width).step_by(ROW_STEP) {
                for (sum, run) in sums.iter_mut().zip(row.as_chunks::<BLOCK>().0) {
                    *sum += run.iter().map(|level| u32::from(*level)).sum::<u32>();
                }
            }
        }
        let threshold = CHANGED_LEVELS * (BLOCK * BLOCK / ROW_STEP) as u32;
        self.sums.len() != self.earlier.len()
            || self.sums.iter().zip(&self.earlier).any(|(now, before)| now.abs_diff(*before) > threshold)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::geometry::Size;

    #[test]
    fn noise_is_stillness_and_a_far_walker_is_not() {
        let (mut stillness, mut frame, mut random) =
            (Stillness::default(), Frame::new(Size::new(160, 96)), rand_pcg::Pcg32::seed_from_u64(1));
        let mut rests = |second: usize, walker: bool| {
            frame.bytes_mut().iter_mut().for_each(|level| *level = random.random_range(45..70));
            for row in (30..54).filter(|_| walker) {
                frame.bytes_mut()[160 * row + 40..][..8].fill(110);
            }
            frame.time = MediaTime::from_secs(second as f64);
            stillness.is_resting(&frame)
        };
        assert_eq!((0..400).find(|second| rests(*second, false)), Some(181));
        assert!((182..400).all(|second| rests(second, false)));
        assert!(!rests(400, true) && !rests(401, false));
    }
}
