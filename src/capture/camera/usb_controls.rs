//! A V4L2 camera's controls, set for table tennis and put back afterwards. A camera that lacks one is left as it is.

use v4l::Device;
use v4l::control::{Control, Value};
use v4l::v4l_sys::{
    V4L2_CID_AUTOGAIN, V4L2_CID_EXPOSURE_ABSOLUTE, V4L2_CID_EXPOSURE_AUTO, V4L2_CID_EXPOSURE_AUTO_PRIORITY,
    V4L2_CID_FOCUS_ABSOLUTE, V4L2_CID_FOCUS_AUTO, V4L2_CID_GAIN, v4l2_queryctrl,
};

use super::exposure::Exposure;

const MANUAL_EXPOSURE: i64 = 1;
/// A change takes a few frames to show.
const FRAMES_BETWEEN_CHANGES: u32 = 8;

pub struct Controls<'a> {
    device: &'a Device,
    before: Vec<Control>,
    /// With the ranges of the shutter and the gain.
    exposure: Option<(Exposure, v4l2_queryctrl, v4l2_queryctrl)>,
    frames: u32,
}

impl<'a> Controls<'a> {
    pub fn take(device: &'a Device) -> Self {
        let mut controls = Self { device, before: Vec::new(), exposure: None, frames: 0 };
        // Otherwise a dim hall halves the frame rate.
        controls.replace(V4L2_CID_EXPOSURE_AUTO_PRIORITY, 0);
        // Otherwise the focus hunts after the players. The lens goes to its resting place, not where the hunt left it.
        if controls.replace(V4L2_CID_FOCUS_AUTO, 0)
            && let Some(focus) = controls.range(V4L2_CID_FOCUS_ABSOLUTE)
        {
            controls.set(focus.id, focus.default_value.into());
        }
        if let Some((shutter, gain)) = controls.range(V4L2_CID_EXPOSURE_ABSOLUTE).zip(controls.range(V4L2_CID_GAIN))
            && controls.replace(V4L2_CID_EXPOSURE_AUTO, MANUAL_EXPOSURE)
        {
            controls.replace(V4L2_CID_AUTOGAIN, 0);
            controls.before.extend(device.control(V4L2_CID_GAIN));
            controls.exposure = Some((Exposure::default(), shutter, gain));
            controls.expose();
        }
        controls
    }

    /// Call with each frame's mean luma.
    pub fn adjust(&mut self, mean_luma: f32) {
        self.frames = (self.frames + 1) % FRAMES_BETWEEN_CHANGES;
        if let Some((exposure, ..)) = self.exposure.as_mut().filter(|_| self.frames == 0)
            && let Some(corrected) = exposure.corrected(mean_luma)
        {
            *exposure = corrected;
            self.expose();
        }
    }

    fn expose(&self) {
        let Some((exposure, shutter, gain)) = self.exposure else { return };
        self.set(shutter.id, (exposure.shutter() as i32).max(shutter.minimum).min(shutter.maximum).into());
        self.set(gain.id, i64::from(gain.minimum) + (exposure.gain() * (gain.maximum - gain.minimum) as f32) as i64);
    }

    fn replace(&mut self, id: u32, value: i64) -> bool {
        let before = self.device.control(id).ok().filter(|_| self.set(id, value));
        let replaced = before.is_some();
        self.before.extend(before);
        replaced
    }

    fn set(&self, id: u32, value: i64) -> bool {
        self.device.set_control(Control { id, value: Value::Integer(value) }).is_ok()
    }

    /// The crate can only list all controls at once, and panics on types that are newer than it is.
    fn range(&self, id: u32) -> Option<v4l2_queryctrl> {
        // SAFETY: the struct is plain data, and is the one that this request reads and writes.
        unsafe {
            let mut query = v4l2_queryctrl { id, ..std::mem::zeroed() };
            v4l::v4l2::ioctl(self.device.handle().fd(), v4l::v4l2::vidioc::VIDIOC_QUERYCTRL, (&raw mut query).cast())
                .ok()?;
            Some(query)
        }
    }
}

impl Drop for Controls<'_> {
    fn drop(&mut self) {
        for control in self.before.drain(..).rev() {
            // An unplugged camera forgets its settings anyway.
            let _ = self.device.set_control(control);
        }
    }
}
