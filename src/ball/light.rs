//! How the light changes from one frame to the next, and how little of it there is.

use super::shake::Shift;
use crate::geometry::Size;

/// A prime step falls on no one column.
const SAMPLE_EVERY: usize = 1009;
/// A change of more luma levels than this is motion in a well-lit picture; codec noise stays below it.
const USUAL_THRESHOLD: f32 = 14.0;
/// The level above black of the brightest hundredth of such a picture.
const USUAL_WHITE: f32 = 180.0;
const GREATEST_GAIN: f32 = 2.0;
/// The threshold stays this many times above the median change between frames, which measures the sensor's noise.
const ABOVE_NOISE: f32 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// By how many levels the later frame is brighter all over, as under flickering lamps.
    pub rise: i16,
    /// What would bring a dim picture to the usual contrast.
    pub gain: f32,
    /// The least change that is motion.
    pub threshold: u8,
}

impl Light {
    pub const USUAL: Self = Self { rise: 0, gain: 1.0, threshold: USUAL_THRESHOLD as u8 };

    pub fn between([earlier, later]: [&[u8]; 2], size: Size, shift: Shift) -> Self {
        let offset = shift.y as isize * size.width as isize + shift.x as isize;
        let (mut levels, mut changes) = ([0u32; 256], [0u32; 511]);
        for index in (0..earlier.len()).step_by(SAMPLE_EVERY) {
            let Some(after) = later.get(index.wrapping_add_signed(offset)) else { continue };
            levels[usize::from(*after)] += 1;
            changes[255 + usize::from(*after) - usize::from(earlier[index])] += 1;
        }
        let gain = (USUAL_WHITE / (quantile(&levels, 0.99) - 16.0).max(1.0)).clamp(1.0, GREATEST_GAIN);
        let noise = (quantile(&changes, 0.75) - quantile(&changes, 0.25)) / 2.0;
        let threshold = (USUAL_THRESHOLD / gain).max((ABOVE_NOISE * noise).min(USUAL_THRESHOLD));
        Self { rise: quantile(&changes, 0.5) as i16 - 255, gain, threshold: threshold.round() as u8 }
    }
}

fn quantile(counts: &[u32], share: f32) -> f32 {
    let (wanted, mut seen) = ((share * counts.iter().sum::<u32>() as f32) as u32, 0);
    let reached = counts.iter().position(|count| {
        seen += count;
        seen > wanted
    });
    reached.unwrap_or(counts.len() / 2) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flicker_is_measured_and_a_dim_picture_gets_a_lower_threshold_unless_it_is_noisy() {
        let size = Size::new(640, 360);
        let light = |white: usize, rise: usize, noise: usize| {
            let earlier: Vec<u8> = (0..size.area()).map(|index| (16 + index % white) as u8).collect();
            let later: Vec<u8> = (0..size.area())
                .map(|index| (16 + index % white + rise + index / 7 % noise - noise / 2) as u8)
                .collect();
            let light = Light::between([&earlier, &later], size, Shift::zeros());
            (light.rise, light.threshold)
        };
        assert_eq!([light(210, 9, 1), light(90, 0, 1), light(90, 0, 17)], [(9, 14), (0, 7), (0, 14)]);
    }
}
