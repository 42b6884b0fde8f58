//! A V4L2 camera, which is nearly always a USB one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rustix::io::Errno;
use v4l::buffer::{Flags, Type};
use v4l::frameinterval::FrameIntervalEnum;
use v4l::framesize::FrameSizeEnum;
use v4l::io::traits::{CaptureStream, Stream as _};
use v4l::prelude::{Device, MmapStream};
use v4l::video::Capture;
use v4l::video::capture::Parameters;
use v4l::{FourCC, Fraction};

use super::mode::{self, Mode, WANTED_RATE};
use super::usb_controls::Controls;
use super::{Encoding, Layout, STALL, Sink};
use crate::capture::LARGEST;
use crate::geometry::Size;

const ENCODINGS: [(&[u8; 4], Encoding); 4] =
    [(b"YU12", Encoding::Yu12), (b"NV12", Encoding::Nv12), (b"YUYV", Encoding::Yuyv), (b"MJPG", Encoding::Mjpeg)];
/// Parts of a Pi's own camera and image processor, which offer YUYV but give no picture by themselves.
const NOT_CAMERAS: [&str; 4] = ["bcm2835-isp", "unicam", "rp1-cfe", "pispbe"];
/// Webcams take longer over their first picture.
const START_UP: Duration = Duration::from_secs(4);

/// The first device that can give pictures. A webcam also has a device for metadata, which cannot.
pub fn find() -> Result<PathBuf> {
    let mut nodes = v4l::context::enum_devices();
    nodes.sort_by_key(v4l::context::Node::index);
    let mut refusal = anyhow!("no USB camera is plugged in");
    for node in nodes {
        match Device::with_path(node.path()) {
            Ok(device)
                if device.query_caps().is_ok_and(|caps| !NOT_CAMERAS.contains(&caps.driver.as_str()))
                    && best_mode(&device).is_some() =>
            {
                return Ok(node.path().into());
            }
            Err(error) if error.kind() == ErrorKind::PermissionDenied => refusal = cannot_open(node.path(), &error),
            _ => {}
        }
    }
    Err(refusal)
}

pub fn stream(path: &Path, sink: &mut Sink) -> Result<()> {
    let device = Device::with_path(path).map_err(|error| cannot_open(path, &error))?;
    let name = device.query_caps().with_context(|| format!("{} is not a camera", path.display()))?.card;
    let mode =
        best_mode(&device).with_context(|| format!("{} offers none of MJPEG, YUYV, NV12 and YU12", path.display()))?;
    let layout = set_mode(&device, mode)
        .with_context(|| format!("cannot set up {}; is another program using it?", path.display()))?;
    let mut controls = Controls::take(&device);
    let mut stream =
        MmapStream::new(&device, Type::VideoCapture).with_context(|| format!("cannot start {}", path.display()))?;
    sink.opened(format!(
        "{name} ({}), {}",
        path.display(),
        Mode { encoding: layout.encoding, size: layout.size, ..mode }
    ));
    let outcome =
        read_pictures(&mut stream, &layout, &mut controls, sink).with_context(|| format!("{} stopped", path.display()));
    // If stopping fails the crate panics twice over in its destructors, which would end the program.
    if stream.stop().is_err_and(|error| Errno::from_io_error(&error) != Some(Errno::NODEV)) {
        std::mem::forget(stream);
    }
    outcome
}

/// Any error ends the stream, since the crate cannot go on after one, not even after a timeout.
fn read_pictures(
    stream: &mut MmapStream<'_>,
    layout: &Layout,
    controls: &mut Controls<'_>,
    sink: &mut Sink,
) -> Result<()> {
    stream.set_timeout(START_UP);
    while sink.wants_frames() {
        let (bytes, facts) = match stream.next() {
            Err(error) if error.kind() == ErrorKind::TimedOut => bail!("it sends no pictures"),
            picture => picture?,
        };
        if facts.flags.contains(Flags::ERROR) {
            sink.corrupt(&anyhow!("the driver marks them as damaged"))?;
        } else {
            let taken =
                Duration::from_secs(facts.timestamp.sec as u64) + Duration::from_micros(facts.timestamp.usec as u64);
            sink.deliver(&bytes[..bytes.len().min(facts.bytesused as usize)], layout, Some(taken))?;
            controls.adjust(sink.mean_luma);
        }
        stream.set_timeout(STALL);
    }
    Ok(())
}

fn cannot_open(path: &Path, error: &std::io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound => anyhow!("there is no camera at {}", path.display()),
        ErrorKind::PermissionDenied => anyhow!("this user may not open {}; add it to the group video", path.display()),
        _ => anyhow!("cannot open {}: {error}", path.display()),
    }
}

fn best_mode(device: &Device) -> Option<Mode> {
    let mut modes = Vec::new();
    for offered in device.enum_formats().ok()? {
        let Some(encoding) = encoding_of(offered.fourcc) else { continue };
        for sizes in device.enum_framesizes(offered.fourcc).unwrap_or_default() {
            let (width, height) = match sizes.size {
                FrameSizeEnum::Discrete(size) => (size.width, size.height),
                FrameSizeEnum::Stepwise(range) => (
                    (LARGEST.width as u32).min(range.max_width).max(range.min_width),
                    (LARGEST.height as u32).min(range.max_height).max(range.min_height),
                ),
            };
            let rate = |interval: Fraction| interval.denominator as f32 / interval.numerator as f32;
            let intervals = device.enum_frameintervals(offered.fourcc, width, height).unwrap_or_default();
            let rates = intervals.iter().map(|intervals| match &intervals.interval {
                FrameIntervalEnum::Discrete(interval) => rate(*interval),
                FrameIntervalEnum::Stepwise(range) => WANTED_RATE.min(rate(range.min)).max(rate(range.max)),
            });
            let size = Size::new(width as usize, height as usize);
            modes.extend(rates.chain(intervals.is_empty().then_some(WANTED_RATE)).map(|frames_per_s| Mode {
                encoding,
                size,
                frames_per_s,
            }));
        }
    }
    mode::best(modes)
}

/// Returns what the driver settled on, which need not be what was asked.
fn set_mode(device: &Device, mode: Mode) -> Result<Layout> {
    let (code, _) =
        ENCODINGS.iter().find(|(_, encoding)| *encoding == mode.encoding).context("no code for the encoding")?;
    let format =
        device.set_format(&v4l::Format::new(mode.size.width as u32, mode.size.height as u32, FourCC::new(code)))?;
    // Some devices have one rate and refuse to be told it.
    let _ = device.set_params(&Parameters::new(Fraction::new(1000, (mode.frames_per_s * 1000.0).round() as u32)));
    Ok(Layout {
        encoding: encoding_of(format.fourcc).with_context(|| format!("it switched to {}", format.fourcc))?,
        size: Size::new(format.width as usize, format.height as usize),
        stride: format.stride as usize,
        full_range: matches!(format.quantization, v4l::format::Quantization::FullRange),
    })
}

fn encoding_of(fourcc: FourCC) -> Option<Encoding> {
    ENCODINGS.iter().find(|(code, _)| **code == fourcc.repr).map(|(_, encoding)| *encoding)
}
