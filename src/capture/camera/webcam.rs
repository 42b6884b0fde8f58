//! A laptop's webcam, through nokhwa.

use anyhow::{Context, Result};
use nokhwa::Camera;
use nokhwa::utils::{CameraFormat, CameraIndex, FrameFormat, RequestedFormat, RequestedFormatType};

use super::mode::{self, Mode};
use super::usb_controls::Controls;
use super::{Encoding, Layout, Sink};
use crate::geometry::Size;

const FORMATS: [FrameFormat; 3] = [FrameFormat::NV12, FrameFormat::YUYV, FrameFormat::MJPEG];

pub fn stream(index: u32, sink: &mut Sink) -> Result<()> {
    let request = |wanted| RequestedFormat::with_formats(wanted, &FORMATS);
    let mut camera = Camera::new(CameraIndex::Index(index), request(RequestedFormatType::None))
        .with_context(|| format!("cannot open webcam {index}"))?;
    let formats = camera.compatible_camera_formats()?;
    let best = mode::best(formats.iter().filter_map(mode_of));
    if let Some(format) = formats.iter().find(|format| best.is_some() && mode_of(format) == best) {
        camera.set_camera_requset(request(RequestedFormatType::Exact(*format)))?;
    }
    camera.open_stream().with_context(|| format!("cannot start webcam {index}"))?;
    let mode = mode_of(&camera.camera_format())
        .with_context(|| format!("webcam {index} offers none of MJPEG, YUYV and NV12"))?;
    sink.opened(format!("{}, {mode}", camera.info().human_name()));
    let layout = Layout { encoding: mode.encoding, size: mode.size, stride: 0, full_range: false };
    // Beneath nokhwa it is a V4L2 device, whose controls nokhwa does not all know.
    let device = v4l::Device::new(index as usize)?;
    let mut controls = Controls::take(&device);
    while sink.wants_frames() {
        // This has no timeout. The main loop notices a stall, and the call returns when the stall ends.
        let picture = camera.frame_raw().with_context(|| format!("webcam {index} stopped"))?;
        sink.deliver(&picture, &layout, None)?;
        controls.adjust(sink.mean_luma);
    }
    Ok(())
}

fn mode_of(format: &CameraFormat) -> Option<Mode> {
    let encoding = match format.format() {
        FrameFormat::MJPEG => Encoding::Mjpeg,
        FrameFormat::YUYV => Encoding::Yuyv,
        FrameFormat::NV12 => Encoding::Nv12,
        _ => return None,
    };
    Some(Mode {
        encoding,
        size: Size::new(format.width() as usize, format.height() as usize),
        frames_per_s: format.frame_rate() as f32,
    })
}
