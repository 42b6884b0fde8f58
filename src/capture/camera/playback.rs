//! A video file, played in real time as if it were a camera.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Encoding, Layout, Sink};
use crate::capture::VideoFile;

pub fn stream(path: &Path, sink: &mut Sink) -> Result<()> {
    let mut file = VideoFile::open(path)?;
    let format = file.format();
    let layout = Layout { encoding: Encoding::Yu12, size: format.size, stride: 0, full_range: false };
    sink.opened(format!("{path:?}, {} at {:.0} fps", format.size, format.frames_per_s));
    let (mut began, interval) = (None, Duration::from_secs_f64(1.0 / format.frames_per_s));
    let mut last = Instant::now();
    while !sink.is_stopped()
        && let Some(frame) = file.next_frame()?
    {
        let taken = Duration::from_secs_f64(frame.time.as_secs());
        // A decoder that fell behind catches up at twice the speed at most: no camera sends a burst.
        let due = (*began.get_or_insert_with(Instant::now) + taken).max(last + interval / 2);
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        last = Instant::now();
        // Play goes on during a pause, unseen.
        if sink.wants_frames() {
            sink.deliver(frame.bytes(), &layout, Some(taken))?;
        }
    }
    Ok(())
}
