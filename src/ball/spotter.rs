//! From frames to spots: blobs with the classifier's opinion of each.

use anyhow::Result;

use super::blobs::BlobFinder;
use super::{Blob, Motion, PATCH_VALUES, Step, cut_patch, zone};
use crate::capture::{Frame, SharedFrame};
use crate::geometry::{Camera, Pixels, Size};
use crate::model::{self, Model, sigmoid};
use crate::time::MediaTime;

pub const MAX_SPOTS: usize = 16;
/// A frame that changes less than this share of what the last one did repeats it, give or take codec noise.
const REPEAT_SHARE: f32 = 0.1;
/// From frame to frame. A shift that lasts is the table tracker's to follow.
const SWAY_KEPT: f32 = 0.97;

#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub centre: Pixels,
    pub area_px: f32,
    /// The chance that this is a ball, from its looks alone.
    pub chance: f32,
}

pub struct Spotter {
    /// The last two frames that differed, oldest first.
    held: Option<[SharedFrame; 2]>,
    /// From the older of them to the newer.
    step: Step,
    /// How far the picture is from where it usually is.
    sway: Pixels,
    motion: Motion,
    /// Measured into first, so that a repeated frame leaves `motion` as it was.
    trial: Motion,
    recent_change: f32,
    finder: BlobFinder,
    classifier: Model,
    blobs: heapless::Vec<Blob, MAX_SPOTS>,
    patches: Box<[[f32; PATCH_VALUES]; MAX_SPOTS]>,
}

impl Spotter {
    pub fn new() -> Result<Self> {
        let size = Size::default();
        Ok(Self {
            held: None,
            step: Step::NONE,
            sway: Pixels::zeros(),
            motion: Motion::new(size),
            trial: Motion::new(size),
            recent_change: 0.0,
            finder: BlobFinder::new(size),
            classifier: Model::load(&model::BALL, &[MAX_SPOTS * PATCH_VALUES], &[MAX_SPOTS])?,
            blobs: heapless::Vec::new(),
            patches: Box::new([[0.0; PATCH_VALUES]; MAX_SPOTS]),
        })
    }

    /// Makes room for frames of this size.
    pub fn resize(&mut self, size: Size) {
        (self.motion, self.trial, self.finder) = (Motion::new(size), Motion::new(size), BlobFinder::new(size));
        self.reset();
    }

    /// The spots of the frame before this one, and that frame's time. A repeated frame gives `None`.
    pub fn push(
        &mut self,
        frame: &SharedFrame,
        camera: &Camera,
    ) -> Result<Option<(MediaTime, heapless::Vec<Spot, MAX_SPOTS>)>> {
        self.blobs.clear();
        let [before, middle] = self.held.get_or_insert_with(|| [frame.clone(), frame.clone()]);
        let frames: [&Frame; 3] = [before, middle, frame];
        let steps = [self.step, Step::between([middle.luma(), frame.luma()], frame.size(), &camera.table_outline())];
        let change = self.trial.measure(frames.map(Frame::luma), steps, zone(camera)) as f32;
        if change <= REPEAT_SHARE * self.recent_change {
            // Fading lets a scene that has really calmed down count as moving again.
            self.recent_change *= 0.5;
            return Ok(None);
        }
        (self.recent_change, self.step) = (change, steps[1]);
        self.sway = SWAY_KEPT * (self.sway + steps[0].shift.cast());
        std::mem::swap(&mut self.motion, &mut self.trial);

        self.blobs = self.finder.find(&self.motion.flashed, camera);
        for (blob, patch) in self.blobs.iter().zip(self.patches.iter_mut()) {
            cut_patch(frames, steps, blob, patch);
        }
        let time = middle.time;
        *before = std::mem::replace(middle, frame.clone());
        let [logits] =
            if self.blobs.is_empty() { [&[][..]] } else { self.classifier.run(&[self.patches.as_flattened()])? };
        let spots = self.blobs.iter().zip(logits).map(|(blob, &logit)| Spot {
            centre: blob.centre - self.sway,
            area_px: blob.area_px,
            chance: sigmoid(logit),
        });
        Ok(Some((time, spots.collect())))
    }

    pub fn motion(&self) -> &Motion {
        &self.motion
    }

    /// What the classifier was shown for the last frame, which is also what it is trained on.
    pub fn shown(&self) -> impl Iterator<Item = (&Blob, &[f32; PATCH_VALUES])> {
        self.blobs.iter().zip(self.patches.iter())
    }

    /// Lets go of the held frames, as after a gap in the video.
    pub fn reset(&mut self) {
        (self.held, self.recent_change, self.step, self.sway) = (None, 0.0, Step::NONE, Pixels::zeros());
    }
}
