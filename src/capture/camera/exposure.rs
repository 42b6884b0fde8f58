//! Exposure for a fast ball. A webcam left to itself opens the shutter for the whole frame and smears the ball away,
//! so the gain is raised first and the shutter lengthened last.

use std::ops::RangeInclusive;

/// One cycle of the flicker of lights on 50 Hz mains, in V4L2's units of 100 µs.
const BALL_SHUTTER: f32 = 100.0;
const SHORTEST_SHUTTER: f32 = 2.0;
/// Still within a frame at 30 fps.
const LONGEST_SHUTTER: f32 = 300.0;
/// Mean luma that needs no change. It is wide, since each change disturbs the differencing.
const GOOD_LUMA: RangeInclusive<f32> = 75.0..=140.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Exposure {
    /// 0 to 1 lengthens the shutter to [`BALL_SHUTTER`], 1 to 2 raises the gain, and 2 to 3 lengthens the shutter further.
    level: f32,
}

impl Default for Exposure {
    fn default() -> Self {
        Self { level: 1.3 }
    }
}

impl Exposure {
    /// In units of 100 µs.
    pub fn shutter(self) -> f32 {
        let bright = (SHORTEST_SHUTTER / BALL_SHUTTER).powf((1.0 - self.level).max(0.0));
        BALL_SHUTTER * bright * (LONGEST_SHUTTER / BALL_SHUTTER).powf((self.level - 2.0).max(0.0))
    }

    /// From 0, the camera's least, to 1, its most.
    pub fn gain(self) -> f32 {
        (self.level - 1.0).clamp(0.0, 1.0)
    }

    /// The next setting, if this one's pictures are too dark or too bright.
    pub fn corrected(self, mean_luma: f32) -> Option<Self> {
        let step = ((GOOD_LUMA.start() + GOOD_LUMA.end()) / 2.0 / mean_luma.max(1.0)).ln().clamp(-0.8, 0.8) * 0.25;
        Some(Self { level: (self.level + step).clamp(0.0, 3.0) })
            .filter(|next| !GOOD_LUMA.contains(&mean_luma) && *next != self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lets the control settle on a sensor with a gain of up to 8, and returns its setting and mean luma.
    fn settled(light: f32) -> (Exposure, f32) {
        let luma = |exposure: Exposure| {
            (110.0 * (light * exposure.shutter() / 100.0 * (1.0 + 7.0 * exposure.gain())).powf(0.45)).min(235.0)
        };
        let steps: Vec<_> =
            std::iter::successors(Some(Exposure::default()), |exposure| exposure.corrected(luma(*exposure)))
                .take(30)
                .collect();
        assert!(steps.len() < 30, "it hunts in light {light}");
        (steps[steps.len() - 1], luma(steps[steps.len() - 1]))
    }

    #[test]
    fn the_shutter_stays_short_until_the_gain_runs_out() {
        for light in [40.0, 5.0, 1.0, 0.2, 0.06] {
            let (exposure, luma) = settled(light);
            assert!(GOOD_LUMA.contains(&luma) && exposure.shutter() <= 100.0, "{light} {exposure:?} {luma}");
        }
        assert!(settled(0.03).0.shutter() > 100.0);
        assert_eq!(settled(0.0).0.shutter(), LONGEST_SHUTTER);
    }
}
